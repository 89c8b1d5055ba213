// Zoom and search for the flame graph. The writer defines MARGIN, WIDTH, PADDING and COLUMN.
const frames = Array.from(document.querySelectorAll(".frame"), (group) => ({
  group,
  name: group.dataset.name,
  brief: group.dataset.brief || group.dataset.name,
  start: Number(group.dataset.start),
  share: Number(group.dataset.share),
  depth: Number(group.dataset.depth),
}));

function holds(outer, inner) {
  const middle = inner.start + inner.share / 2;
  return outer.depth <= inner.depth && middle > outer.start && middle < outer.start + outer.share;
}

function place(frame, x, width) {
  const [, box, label] = frame.group.children;
  const columns = Math.floor((width - PADDING) / COLUMN);
  const name = frame.name.length > columns ? frame.brief : frame.name;
  const cut = name.length > columns ? name.slice(0, columns - 1) + "\u2026" : name;
  box.setAttribute("x", x);
  box.setAttribute("width", width);
  label.setAttribute("x", x + PADDING / 2);
  label.textContent = columns < 3 ? "" : cut;
}

function zoom(chosen) {
  const scale = WIDTH / chosen.share;
  for (const frame of frames) {
    const below = holds(chosen, frame);
    const above = !below && holds(frame, chosen);
    frame.group.style.display = above || below ? "" : "none";
    frame.group.classList.toggle("above", above);
    if (above) place(frame, MARGIN, WIDTH);
    if (below) place(frame, MARGIN + (frame.start - chosen.start) * scale, frame.share * scale);
  }
}

function search(text) {
  let share = 0;
  let counted = null;
  // Frames come depth first, so a match within a match follows it and is not counted again.
  for (const frame of frames) {
    const matches = text !== "" && frame.depth > 0 && frame.name.toLowerCase().includes(text.toLowerCase());
    frame.group.classList.toggle("match", matches);
    if (matches && !(counted && holds(counted, frame))) {
      counted = frame;
      share += frame.share;
    }
  }
  document.getElementById("matched").textContent = text ? `${text}: at least ${(100 * share).toFixed(1)} % of all` : "";
}

function ask() {
  search(prompt("Part of a function's name:") || "");
}

for (const frame of frames) {
  frame.group.addEventListener("click", () => zoom(frame));
  frame.group.addEventListener("mouseover", () => {
    document.getElementById("detail").textContent = frame.group.firstChild.textContent;
  });
}
document.getElementById("search").addEventListener("click", ask);
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    zoom(frames[0]);
    search("");
  }
  if (event.key !== "/") return;
  event.preventDefault();
  ask();
});
