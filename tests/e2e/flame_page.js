// Runs a flame graph's script on just enough of a page. Standard input has the script, the packed
// tree and what a user does. It prints what the page shows at first and after each step.
const { script, pieces, steps } = JSON.parse(require("fs").readFileSync(0));

class Element {
  constructor(tag) {
    Object.assign(this, { tag, attributes: {}, children: [], listeners: {}, textContent: "" });
    this.classList = new Set();
    this.classList.toggle = (name, on) => this.classList[on ? "add" : "delete"](name);
  }
  get dataset() { return { node: this.attributes["data-node"] }; }
  setAttribute(name, value) { this.attributes[name] = value; }
  addEventListener(type, listener) { this.listeners[type] = listener; }
  replaceChildren(fragment) { this.children = fragment.children; }
  closest() { return this; }
  appendChild(child) {
    this.children.push(child);
    return child;
  }
}

const parts = Object.fromEntries(["frames", "matched", "detail", "search"].map((id) => [id, new Element()]));
const window = new Element();
const document = {
  documentElement: new Element(),
  getElementById: (id) => parts[id],
  querySelectorAll: (what) => (what === "metadata" ? pieces.map((textContent) => ({ textContent })) : []),
  createElementNS: (_, tag) => new Element(tag),
  createDocumentFragment: () => new Element(),
};
let typed = "";
const prompt = () => typed;

function shown() {
  const frames = parts.frames.children.map(({ classList, children: [title, box, label] }) =>
    ({ title: title.textContent, label: label?.textContent, classes: [...classList], ...box.attributes }));
  return { frames, matched: parts.matched.textContent, detail: parts.detail.textContent };
}

function act([action, text]) {
  if (action === "key") {
    window.listeners.keydown({ key: text });
  } else if (action === "search") {
    typed = text;
    parts.search.listeners.click();
  } else {
    const target = parts.frames.children.find((group) => group.children[0].textContent.startsWith(text));
    parts.frames.listeners[action]({ target });
  }
  return shown();
}

require("vm")
  .runInNewContext(script, { window, document, prompt, atob, Blob, Response, DecompressionStream })
  .then(() => console.log(JSON.stringify([shown(), ...steps.map(act)])));
