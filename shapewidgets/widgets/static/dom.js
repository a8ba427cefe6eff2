// Elements and icons. The scripts in this folder are joined in order into one module.

const ICONS = {
  pan: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  point: "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 6.5a1.5 1.5 0 1 0 0 3a1.5 1.5 0 1 0 0-3",
  polygon: "M2.5 6.5l6-4.5 5 4-2 7.5h-7z",
  freehand: "M5 11C1 9 1.5 3 8 2.5s8 7 2 8.5c-3 .7-6-1.5-5.5 0 .4 1.2 1.5 2-.5 3.5",
  brush: "M13.5 2.5l-6.5 7M7 9.5c-3-1-2.5 3-5 3.5 3 1.5 6.5 0 5-3.5",
  eraser: "M6 13.5l-3.5-3.5 7-7.5 4.5 4.5-6.5 6.5zM5.5 7l4.2 4.3M6 13.5h8",
  hide: "M1.5 8c3-5.5 10-5.5 13 0-3 5.5-10 5.5-13 0M3 13.5l10-11",
  undo: "M5.5 2.5l-3 3 3 3M2.5 5.5h7a4 4 0 0 1 0 8h-3",
  redo: "M10.5 2.5l3 3-3 3M13.5 5.5h-7a4 4 0 0 0 0 8h3",
  inside: "M8 2a6 6 0 1 0 0 12a6 6 0 1 0 0-12M8 5v6M5 8h6",
  outside: "M8 2a6 6 0 1 0 0 12a6 6 0 1 0 0-12M5 8h6",
  clear: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  blank: "M4 1.5h5l3.5 3.5v9.5h-8.5zM9 1.5v3.5h3.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6v-3.5h3.5M10 2.5h3.5v3.5M13.5 10v3.5h-3.5M6 13.5h-3.5v-3.5",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 4v8M12 4l-5.5 4 5.5 4z",
  forward: "M12 4v8M4 4l5.5 4-5.5 4z",
  stop: "M4.5 4.5h7v7h-7z",
  code: "M5 4.5l-3.5 3.5 3.5 3.5M11 4.5l3.5 3.5-3.5 3.5M9 3l-2 10",
  close: "M4 4l8 8M12 4l-8 8",
};

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function element(tag, className, parent) {
  const node = document.createElement(tag);
  node.className = className;
  parent?.append(node);
  return node;
}

function setIcon(button, name) {
  button.firstChild.innerHTML = `<svg viewBox="0 0 16 16"><path d="${ICONS[name]}"/></svg>`;
}

function iconButton(parent, icon, tooltip, action, label = "") {
  const button = element("button", "sw-icon-button", parent);
  element("span", "sw-icon", button);
  if (label) element("span", "sw-icon-label", button).textContent = label;
  setIcon(button, icon);
  button.title = tooltip;
  button.ariaLabel = label || tooltip;
  button.onclick = action;
  return button;
}

function rangeInput(parent, tooltip, action) {
  const input = element("input", "sw-range", parent);
  input.type = "range";
  input.title = input.ariaLabel = tooltip;
  input.oninput = () => action(input.valueAsNumber);
  return input;
}

// Call `update` now, and whenever one of some traits changes.
function watch(model, names, update) {
  for (const name of names) model.on(`change:${name}`, update);
  update();
}
