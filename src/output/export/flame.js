// Zoom and search for the flame graph, from the whole tree that flame_tree.h describes. A node is
// its place in depth-first order. The writer defines the constants in capitals that are not here.
const MOST_DRAWN = 20000; // More make a browser slow.
const ROOT = 0;
const page = document.documentElement;
const byId = (id) => document.getElementById(id);

async function unpack() {
  const pieces = Array.from(document.querySelectorAll("metadata"), (piece) =>
    Uint8Array.from(atob(piece.textContent), (byte) => byte.charCodeAt(0)));
  return new Response(new Blob(pieces).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Tree {
  constructor({ nodes, functions, weights }) {
    this.weights = weights;
    this.functions = functions.map(([name, brief, origin, colour, callees]) =>
      ({ name, brief: brief || name, origin, colour, callees, matches: false }));
    this.count = nodes.length / 3;
    this.function = new Uint32Array(this.count);
    this.weight = new Uint32Array(this.count).fill(nodes[2] - 1);
    this.parent = new Uint32Array(this.count);
    this.depth = new Uint32Array(this.count);
    this.before = new Float64Array(this.count); // The period to its left.
    this.end = new Uint32Array(this.count).fill(this.count); // The first node that is not under it.
    for (let node = 1; node < this.count; node++) {
      let parent = node - 1;
      this.before[node] = this.before[parent];
      for (let rise = nodes[3 * node]; rise > 0; rise--) {
        this.end[parent] = node;
        this.before[node] = this.before[parent] + this.period(parent);
        parent = this.parent[parent];
      }
      this.function[node] = this.functionOf(parent).callees[nodes[3 * node + 1]];
      this.weight[node] = nodes[3 * node + 2] ? nodes[3 * node + 2] - 1 : this.weight[parent];
      this.parent[node] = parent;
      this.depth[node] = this.depth[parent] + 1;
    }
  }

  functionOf(node) {
    return this.functions[this.function[node]];
  }

  period(node) {
    return this.weights[this.weight[node]][0];
  }

  percent(period) {
    return (100 * period) / this.period(ROOT);
  }

  title(node) {
    const { name, origin } = this.functionOf(node);
    const [period, amount] = this.weights[this.weight[node]];
    return `${name}${origin}: ${amount}, ${this.percent(period).toFixed(2)} %`;
  }

  // The nodes to draw when `top` fills the width. None comes before its parent.
  visibleUnder(top) {
    const least = (this.period(top) * LEAST_WIDTH) / WIDTH;
    const wide = [];
    for (let node = top; node < this.end[top]; ) {
      if (this.period(node) >= least) wide.push(node++);
      else node = this.end[node];
    }
    // As in flame_svg.c: deep recursions must not crowd out the rest.
    const prominence = (node) => this.period(node) / (this.depth[node] - this.depth[top] + 1);
    if (wide.length > MOST_DRAWN) wide.sort((first, second) => prominence(second) - prominence(first));
    return wide.slice(0, MOST_DRAWN);
  }

  // The matches that have none above them, so that each sample is under one at most.
  search(text) {
    const wanted = text.toLowerCase();
    for (const each of this.functions.slice(1)) each.matches = wanted !== "" && each.name.toLowerCase().includes(wanted);
    const outermost = [];
    for (let node = 1; node < this.count; ) {
      if (this.functionOf(node).matches) {
        outermost.push(node);
        node = this.end[node];
      } else {
        node++;
      }
    }
    return outermost;
  }
}

function element(parent, tag, attributes, text) {
  const made = document.createElementNS(page.namespaceURI, tag);
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  if (text) made.textContent = text;
  return parent.appendChild(made);
}

function cut({ name, brief }, width) {
  const columns = Math.floor((width - PADDING) / COLUMN);
  const text = name.length > columns ? brief : name;
  if (columns < 3) return "";
  return text.length > columns ? text.slice(0, columns - 1) + "\u2026" : text;
}

class Graph {
  constructor(tree) {
    this.tree = tree;
    this.drawn = new Map();
    this.matches = [];
    // The writer has shortened these so that they stay different.
    this.firstLabels = new Map(Array.from(document.querySelectorAll("text[data-node]"), (label) =>
      [Number(label.dataset.node), label.textContent]));
  }

  draw(parent, node, x, width, label) {
    const y = TOP + this.tree.depth[node] * ROW;
    const group = element(parent, "g", { class: "frame", "data-node": node });
    element(group, "title", {}, this.tree.title(node));
    element(group, "rect", { x, y, width, height: ROW - 1, fill: this.tree.functionOf(node).colour });
    if (label) element(group, "text", { x: x + PADDING / 2, y: y + BASELINE }, label);
    this.drawn.set(node, group);
    return group;
  }

  zoom(top) {
    const tree = this.tree;
    const frames = document.createDocumentFragment();
    const scale = WIDTH / tree.period(top);
    this.top = top;
    this.drawn.clear();
    for (let node = top; node !== ROOT; ) {
      node = tree.parent[node];
      this.draw(frames, node, MARGIN, WIDTH, cut(tree.functionOf(node), WIDTH)).classList.add("above");
    }
    let deepest = 0;
    for (const node of tree.visibleUnder(top)) {
      const width = tree.period(node) * scale;
      const label = (top === ROOT && this.firstLabels.get(node)) || cut(tree.functionOf(node), width);
      this.draw(frames, node, MARGIN + (tree.before[node] - tree.before[top]) * scale, width, label);
      deepest = Math.max(deepest, tree.depth[node]);
    }
    this.mark();
    const height = TOP + (deepest + 1) * ROW + MARGIN;
    page.setAttribute("height", height);
    page.setAttribute("viewBox", `0 0 ${WIDTH + 2 * MARGIN} ${height}`);
    byId("frames").replaceChildren(frames);
  }

  // A match that is too narrow to draw outlines its nearest caller that is drawn.
  mark() {
    const tree = this.tree;
    const hiding = new Set();
    for (let node of this.matches) {
      if (node < this.top || node >= tree.end[this.top] || this.drawn.has(node)) continue;
      for (; !hiding.has(node); node = tree.parent[node]) {
        hiding.add(node);
        if (this.drawn.has(node)) break;
      }
    }
    for (const [node, group] of this.drawn) {
      group.classList.toggle("match", tree.functionOf(node).matches);
      group.classList.toggle("hides", hiding.has(node));
    }
  }

  search(text) {
    this.matches = this.tree.search(text);
    const percent = this.tree.percent(this.matches.reduce((sum, node) => sum + this.tree.period(node), 0));
    const share = percent > 0 && percent < 0.01 ? percent.toPrecision(2) : percent.toFixed(2);
    byId("matched").textContent = text ? `${text}: ${share} % of all` : "";
    this.mark();
  }
}

function listen(graph) {
  const ask = () => graph.search(prompt("Part of a function's name:") || "");
  const onFrame = (type, act) => byId("frames").addEventListener(type, (event) => {
    // There is none if a zoom has just removed it.
    const group = event.target.closest(".frame");
    if (group) act(Number(group.dataset.node));
  });
  onFrame("click", (node) => graph.zoom(node));
  onFrame("mouseover", (node) => (byId("detail").textContent = graph.tree.title(node)));
  byId("search").addEventListener("click", ask);
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      graph.search("");
      graph.zoom(ROOT);
    }
    if (event.key !== "/") return;
    event.preventDefault();
    ask();
  });
}

unpack().then((packed) => {
  const graph = new Graph(new Tree(packed));
  graph.zoom(ROOT);
  listen(graph);
}).catch((error) => {
  byId("detail").textContent = `This browser cannot zoom or search here. ${error}`;
});
