// The toolbar, zoom and pan, and strokes made with the pointer or the keyboard.

const BRUSH_REPORT_MS = 30;
const PREVIEW_MS = 250;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const PREVIEW_HALO = "#10141a";

// Which part of its box every panel shows: a zoom, and a centre in fractions of the box.
class Camera {
  zoom = 1;
  centre = [0.5, 0.5];

  view([top, left, height, width], screenWidth, screenHeight) {
    const scale = this.zoom * Math.min(screenWidth / width, screenHeight / height);
    const x = screenWidth / 2 - (left + this.centre[1] * width) * scale;
    const y = screenHeight / 2 - (top + this.centre[0] * height) * scale;
    return { scale, x, y };
  }

  pan(box, rows, columns) {
    const slack = 0.5 - 0.5 / this.zoom;
    const moved = [this.centre[0] + rows / box[2], this.centre[1] + columns / box[3]];
    this.centre = moved.map((value) => clamp(value, 0.5 - slack, 0.5 + slack));
  }

  // Zoom by a factor, keeping a point still if one is given.
  zoomBy(factor, box, point) {
    const zoom = clamp(this.zoom * factor, 1, 64);
    const pull = (i) => (point[i] - box[i] - this.centre[i] * box[i + 2]) * (1 - this.zoom / zoom);
    const shift = point ? [pull(0), pull(1)] : [0, 0];
    this.zoom = zoom;
    this.pan(box, ...shift);
  }
}

class Tools {
  camera = new Camera();
  cell = null; // The panel under the pointer.
  cursor = null; // (row, column) of the pointer, or of the keyboard's crosshair.
  points = []; // The stroke being made.
  undone = []; // The corners that were taken back from it.
  sent = 0; // How many of a brush's points the kernel has.
  timer = 0;
  pressed = null; // The kind of drag in progress.
  byKeyboard = false;
  subject = ""; // What the stroke is being made on.

  constructor(model, grid, redraw) {
    Object.assign(this, { model, grid, redraw });
  }

  get tool() {
    return this.model.get("_tools").find(({ name }) => name === this.model.get("tool")) ?? {};
  }

  set(name, value) {
    this.model.set(name, value);
    this.model.save_changes();
  }

  // While an outline is being made, undo and redo work on its corners.
  act(name) {
    const outlining = this.tool.kind !== "brush" && this.points.length > 0;
    if (name === "undo" && outlining) this.undone.push(this.points.pop());
    else if (name === "redo" && this.undone.length) this.points.push(this.undone.pop());
    else if (!(name === "redo" && outlining)) {
      this.undone = [];
      this.model.send({ type: "action", name });
    }
    this.redraw();
  }

  zoom(factor, point) {
    if (this.grid.cells.length)
      this.camera.zoomBy(factor, (this.cell ?? this.grid.cells[0]).box, point);
    this.redraw();
  }

  mount(bar) {
    const { model } = this;
    const group = element("div", "sw-tools", bar);
    const buttons = model
      .get("_tools")
      .map(({ name, kind, icon, tooltip, label }) =>
        iconButton(group, icon ?? kind, tooltip, () => this.set("tool", name), label),
      );
    const size = rangeInput(bar, "Brush size ([ and ])", (value) => this.set("brush_size", value));
    Object.assign(size, { min: 2, max: 60 });
    element("span", "sw-spacer", bar);
    for (const [name, tooltip] of Object.entries(model.get("_actions"))) {
      const button = iconButton(bar, name, tooltip, () => this.act(name));
      if (name !== "undo" && name !== "redo") continue;
      button.classList.add(`sw-${name}`);
      button.onmousedown = (event) => event.preventDefault(); // An open polygon keeps the focus.
    }
    const zooms = element("div", "sw-zooms", this.grid.node.parentNode);
    iconButton(zooms, "plus", "Zoom in (+)", () => this.zoom(1.5));
    iconButton(zooms, "minus", "Zoom out (−)", () => this.zoom(1 / 1.5));
    iconButton(zooms, "fit", "Show the whole image (0)", () => this.zoom(0));

    watch(model, ["tool"], () => {
      model.get("_tools").forEach((tool, i) => (buttons[i].ariaPressed = tool === this.tool));
      size.hidden = this.tool.kind !== "brush";
      this.grid.node.dataset.tool = this.tool.kind;
      this.cancel();
    });
    watch(model, ["brush_size"], () => (size.value = model.get("brush_size")));
    this.listen(this.grid.node);
  }

  listen(node) {
    node.tabIndex = 0;
    const on = (type, handler) =>
      node.addEventListener(type, (event) => {
        if (this.grid.cells.length) handler.call(this, event);
        this.redraw();
      });
    on("pointerdown", this.press);
    on("pointermove", this.move);
    on("pointerup", this.release);
    on("pointercancel", this.release);
    on("pointerleave", () => (this.cursor = null));
    on("dblclick", () => (this.tool.kind === "pan" ? this.zoom(0) : this.closeOutline()));
    on("keydown", this.key);
    // A polygon that is left for another control is closed first, so that it is never lost.
    on("focusout", (event) => {
      if (document.hasFocus() && !node.parentNode.contains(event.relatedTarget))
        this.closeOutline();
    });
    watch(this.model, ["subject"], () => {
      if (this.tool.kind === "polygon") this.closeOutline();
      else this.cancel();
      this.subject = this.model.get("subject");
    });
    on("wheel", (event) => {
      // An unmodified wheel scrolls the notebook, until the canvas is clicked with Pan in hand.
      const inHand = this.tool.kind === "pan" && document.activeElement === node;
      if (!(event.ctrlKey || event.metaKey || inHand)) return;
      event.preventDefault();
      this.locate(event);
      this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 160), this.cursor);
    });
  }

  locate(event) {
    if (!this.pressed) {
      this.cell =
        this.grid.cells.find(({ node }) => node.contains(event.target)) ?? this.grid.cells[0];
    }
    const { left, top } = this.cell.canvas.getBoundingClientRect();
    const { x, y, scale } = this.cell.view;
    this.cursor = [(event.clientY - top - y) / scale, (event.clientX - left - x) / scale];
    this.byKeyboard = false;
  }

  press(event) {
    if (event.button > 1) return;
    this.locate(event);
    this.grid.node.setPointerCapture(event.pointerId);
    this.pressed = event.button === 1 || event.shiftKey ? "pan" : this.tool.kind;
    if (this.pressed === "point") this.send([this.cursor]);
    if (this.pressed === "polygon") this.addCorner();
    if (this.pressed === "freehand" || this.pressed === "brush") this.points = [this.cursor];
    if (this.pressed === "brush") this.sendBrush(true, false);
  }

  move(event) {
    const before = this.cursor;
    this.locate(event);
    if (this.pressed === "pan" && before) {
      this.camera.pan(this.cell.box, before[0] - this.cursor[0], before[1] - this.cursor[1]);
      this.cursor = before;
      this.cell.aim(this.camera);
    } else if (this.pressed === "freehand" || this.pressed === "brush") {
      if (this.screenDistance(this.points.at(-1)) > 2) this.points.push(this.cursor);
      if (this.pressed === "brush") this.timer ||= setTimeout(() => this.flush(), BRUSH_REPORT_MS);
    }
  }

  release() {
    const kind = this.pressed;
    this.pressed = null;
    if (kind === "brush") this.sendBrush(false, true);
    if (kind === "freehand") {
      const wandered = this.points.some((point) => this.screenDistance(point) > 6);
      this.send(wandered ? this.points : [this.points[0]]);
      this.cancel();
    }
  }

  key(event) {
    const { kind } = this.tool;
    const grow = (factor) =>
      this.set("brush_size", clamp(this.model.get("brush_size") * factor, 2, 60));
    const commands = {
      "+": () => this.zoom(1.5),
      "=": () => this.zoom(1.5),
      "-": () => this.zoom(1 / 1.5),
      0: () => this.zoom(0),
      "[": () => grow(0.8),
      "]": () => grow(1.25),
      " ": () => this.tap(kind),
      Enter: () => {
        if (kind === "brush" || !this.points.length) this.tap(kind);
        if (kind === "freehand" || this.points.length > 2) this.closeOutline();
      },
      Backspace: () => this.points.length && this.act("undo"),
      Escape: () => this.cancel(),
    };
    if (event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) this.nudge(ARROWS[event.key], event.shiftKey ? 2 : 10);
    else if (event.key in commands) commands[event.key]();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // The arrow keys move the view with Pan in hand, and otherwise a crosshair.
  nudge(direction, screenPixels) {
    this.cell ??= this.grid.cells[0];
    const { box, view } = this.cell;
    const step = direction.map((sign) => (sign * screenPixels) / view.scale);
    if (this.tool.kind === "pan") return this.camera.pan(box, 3 * step[0], 3 * step[1]);
    const from = this.cursor ?? this.camera.centre.map((part, i) => box[i] + part * box[i + 2]);
    this.cursor = from.map((value, i) => clamp(value + step[i], box[i], box[i] + box[i + 2]));
    this.byKeyboard = true;
  }

  tap(kind) {
    this.nudge([0, 0], 0);
    if (kind === "point") this.send([this.cursor]);
    if (kind === "polygon" || kind === "freehand") this.addCorner();
    if (kind === "brush") {
      this.points = [this.cursor];
      this.sendBrush(true, true);
    }
  }

  screenDistance([row, column]) {
    return Math.hypot(row - this.cursor[0], column - this.cursor[1]) * this.cell.view.scale;
  }

  addCorner() {
    this.undone = [];
    if (this.points.length > 2 && this.screenDistance(this.points[0]) < 8) this.closeOutline();
    else if (!this.points.length || this.screenDistance(this.points.at(-1)) > 3)
      this.points.push(this.cursor);
  }

  closeOutline() {
    const { kind } = this.tool;
    if (kind === "brush") return;
    if (this.points.length > 2 || (kind === "freehand" && this.points.length === 1))
      this.send(this.points);
    this.cancel();
  }

  send(points, details = {}) {
    const { subject } = this;
    this.model.send({ type: "stroke", tool: this.tool.name, points, subject, ...details });
  }

  sendBrush(first, last) {
    const radius = this.model.get("brush_size") / this.cell.view.scale;
    this.send(this.points.slice(first ? 0 : this.sent - 1), { radius, first, last });
    this.sent = this.points.length;
    // A stroke that changes nothing brings no new scene.
    if (last) setTimeout(() => this.pressed || this.cancel(), PREVIEW_MS);
  }

  flush() {
    this.timer = 0;
    if (this.pressed === "brush" && this.points.length > this.sent) this.sendBrush(false, false);
  }

  // A new scene shows what the kernel has of a brush stroke, so only the rest is previewed.
  acknowledge() {
    if (this.tool.kind !== "brush") return;
    this.points = this.pressed === "brush" ? this.points.slice(this.sent - 1) : [];
    this.sent = 1;
  }

  cancel() {
    this.points = [];
    this.undone = [];
    this.pressed = null;
    this.redraw();
  }

  drawPreview(context, view) {
    const { kind, color } = this.tool;
    const style = { color, halo: PREVIEW_HALO, width: 1.5 };
    const radius = this.model.get("brush_size");
    const path = kind === "brush" || !this.cursor ? this.points : [...this.points, this.cursor];
    if (this.points.length) {
      context.beginPath();
      trace(context, view, [path[0], ...path].flat(), false);
      if (kind === "brush") strokePath(context, { color, width: 2 * radius }, 0.4);
      else strokePath(context, style);
      if (kind === "polygon") drawDots(context, view, { ...style, points: this.points.flat() }, 2);
    }
    if (this.cursor && (kind === "brush" || this.byKeyboard)) {
      drawDots(context, view, { ...style, points: this.cursor }, kind === "brush" ? radius : 5);
    }
  }
}
