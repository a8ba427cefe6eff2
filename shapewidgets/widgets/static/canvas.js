// The grid of panels, and the widget that holds it.

const SCENE_TRAITS = ["_backdrop", "_panels", "_legend", "columns", "row_height", "variant", "hint"];

class Cell {
  view = { scale: 1, x: 0, y: 0 };
  size = [0, 0];

  constructor(select) {
    this.node = element("div", "sw-panel");
    this.title = element("div", "sw-title", this.node);
    this.meter = element("div", "sw-meter", this.node);
    this.level = element("div", "", this.meter);
    this.frame = element("div", "sw-view", this.node);
    this.canvas = element("canvas", "", this.frame);
    this.caption = element("div", "sw-caption", this.node);
    this.node.onclick = () => this.key && select(this.key);
  }

  update(panel, backdrop) {
    this.key = panel.key;
    this.layers = [...backdrop, ...panel.layers.map(decodeLayer)];
    this.box = panel.box ?? boxOf(this.layers);
    this.title.textContent = panel.title;
    this.caption.textContent = this.lastCaption = panel.caption;
    this.meter.hidden = panel.meter === null;
    this.level.style.width = `${100 * (panel.meter ?? 0)}%`;
    this.frame.hidden = !this.layers.length;
    this.frame.style.aspectRatio = this.box[3] / this.box[2];
    this.node.classList.toggle("sw-titled", panel.title !== "");
    this.node.classList.toggle("sw-bare", !this.layers.length);
    this.node.title = this.node.ariaLabel = panel.tooltip;
    this.node.role = panel.key ? "button" : null;
  }

  get lastFrame() {
    return Math.max(0, ...this.layers.map(({ frames }) => (frames?.length ?? 1) - 1));
  }

  // A caption describes one frame, and keeps its line empty at the others.
  captionAt(frame, text = "\u00a0") {
    const words = frame >= this.lastFrame || !this.lastCaption ? this.lastCaption : text;
    if (this.caption.textContent !== words) this.caption.textContent = words;
  }

  measure() {
    this.size = [this.frame.clientWidth, this.frame.clientHeight];
  }

  aim(camera) {
    this.view = camera.view(this.box, ...this.size);
  }

  draw(tools, position) {
    const [width, height] = this.size.map((side) => Math.round(side * devicePixelRatio));
    if (!width || !height) return;
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    const context = this.canvas.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...this.size);
    this.aim(tools.camera);
    for (const layer of this.layers) DRAW[layer.kind](context, this.view, layer, position);
    tools.drawPreview(context, this.view);
  }
}

class Grid {
  cells = [];

  constructor(model, parent) {
    this.model = model;
    this.node = element("div", "sw-grid", parent);
    this.node.role = "group";
    this.node.addEventListener("keydown", (event) => this.key(event));
  }

  get lastFrame() {
    return this.cells.reduce((last, cell) => Math.max(last, cell.lastFrame), 0);
  }

  // Cells are reused by key, so that meters slide and the keyboard's focus stays put.
  update(panels, backdrop) {
    const identify = (key, index) => key || `#${index}`;
    const known = new Map(this.cells.map((cell, i) => [identify(cell.key, i), cell]));
    const select = (key) => this.model.send({ type: "select", key });
    const tops = new Map(this.cells.map((cell) => [cell, cell.node.offsetTop]));
    const focused = this.node.contains(document.activeElement) && document.activeElement;
    this.cells = panels.map((panel, i) => {
      const cell = known.get(identify(panel.key, i)) ?? new Cell(select);
      known.delete(identify(panel.key, i));
      cell.update(panel, backdrop);
      return cell;
    });
    for (const cell of known.values()) cell.node.remove();
    this.cells.forEach(({ node }, i) => {
      if (this.node.children[i] !== node) this.node.insertBefore(node, this.node.children[i]);
    });
    if (focused) focused.focus({ preventScroll: true });
    this.arrange();
    this.glide(tops);
  }

  arrange() {
    const columns = this.model.get("columns") ?? this.cells.length;
    const height = this.model.get("row_height");
    this.node.style.gridTemplateColumns =
      typeof columns === "number" ? `repeat(${columns}, minmax(0, 1fr))` : columns;
    this.node.style.gridAutoRows = height ? `${height}px` : "minmax(0, 1fr)";
    this.node.dataset.hint = this.model.get("hint");
    this.node.dataset.variant = this.model.get("variant");
    this.node.ariaLabel = this.model.get("label");
    const clickable = this.cells.filter((cell) => cell.key);
    const selected = clickable.filter((cell) => this.model.get("_selected").includes(cell.key));
    for (const cell of clickable) {
      cell.node.ariaPressed = selected.includes(cell);
      cell.node.tabIndex = cell === (selected[0] ?? clickable[0]) ? 0 : -1;
    }
  }

  glide(tops) {
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    const shifts = this.cells.map((cell) => tops.get(cell) - cell.node.offsetTop);
    this.cells.forEach(({ node }, i) => {
      const path = { transform: [`translateY(${shifts[i]}px)`, "none"] };
      if (shifts[i]) node.animate(path, { duration: 220, easing: "ease-out", composite: "add" });
    });
  }

  // Arrows move among the clickable panels, and Enter or Space clicks.
  key(event) {
    const nodes = this.cells.map((cell) => cell.node);
    const index = nodes.indexOf(event.target);
    if (index < 0) return;
    const columns = nodes.filter((node) => node.offsetTop === nodes[0].offsetTop).length;
    const [down, right] = ARROWS[event.key] ?? [];
    if (event.key in ARROWS) nodes[index + down * columns + right]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}

function showLegend(node, entries) {
  node.replaceChildren();
  for (const [name, key] of entries) {
    const entry = element("span", "", node);
    const swatch = element("i", "");
    if (typeof key === "string") {
      swatch.style.background = key;
      entry.append(swatch, name);
    } else {
      const [colors, low, high] = key;
      swatch.className = "sw-scale";
      swatch.style.background = `linear-gradient(to right, ${colors})`;
      entry.append(`${name} ${low}`, swatch, high);
    }
  }
}

function render({ model, el }) {
  el.classList.add("sw-canvas");
  const bar = element("div", "sw-toolbar", el);
  const surface = element("div", "sw-surface", el);
  const grid = new Grid(model, surface);
  const legend = element("div", "sw-legend", surface);
  let [request, backdrop, outdated, resized] = [0, [], true, true];

  const redraw = () => (request ||= requestAnimationFrame(draw));
  const tools = new Tools(model, grid, redraw);
  const player = new Player(model, el, redraw);

  // However many scenes arrive between two screen refreshes, only the last is decoded.
  // The event at the end lets benchmarks time it.
  function draw() {
    const fresh = outdated;
    request = 0;
    if (outdated) {
      grid.update(model.get("_panels"), backdrop);
      showLegend(legend, model.get("_legend"));
      tools.acknowledge();
    }
    if (outdated || resized) for (const cell of grid.cells) cell.measure();
    outdated = resized = false;
    player.advance(grid.lastFrame);
    const { frame, texts } = model.get("_captions");
    grid.cells.forEach((cell, i) => {
      cell.captionAt(player.frame, frame === player.frame ? texts[i] : undefined);
      cell.draw(tools, player.position);
    });
    el.dispatchEvent(new CustomEvent("sw-drawn", { bubbles: true, detail: { fresh } }));
  }

  if (model.get("_tools").length) tools.mount(bar);
  watch(model, ["_backdrop"], () => (backdrop = model.get("_backdrop").map(decodeLayer)));
  watch(model, SCENE_TRAITS, () => {
    outdated = true;
    redraw();
  });
  watch(model, ["_captions", "film_name"], redraw);
  watch(model, ["_selected"], () => grid.arrange());
  const resizes = new ResizeObserver(() => {
    resized = true;
    redraw();
  });
  resizes.observe(surface);

  return () => {
    resizes.disconnect();
    cancelAnimationFrame(request);
  };
}

export default { initialize: recoverFromSlowStart, render };
