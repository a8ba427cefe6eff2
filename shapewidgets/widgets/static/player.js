// Play, pause, step and scrub. Films are replayed here, so the kernel sets no limit on the rate.

const FRAME_REPORT_MS = 120;
const FRAMES_A_SECOND = 8; // Slow enough for the eye to follow each step.
const FILM_SECONDS = [1.4, 4]; // The shortest and the longest that a whole film may take.

class Player {
  position = 0; // In frames, and fractional while playing.
  last = 0;
  playing = false;
  starting = false; // Playing from the end starts again at the beginning.
  movedAt = 0;
  reportedAt = 0;

  constructor(model, parent, redraw) {
    Object.assign(this, { model, redraw });
    this.node = element("div", "sw-player", parent);
    this.button = iconButton(this.node, "play", "Play or pause", () => this.toggle());
    iconButton(this.node, "back", "One step back", () => this.seek(this.frame - 1));
    iconButton(this.node, "forward", "One step forward", () => this.seek(this.frame + 1));
    this.scrubber = rangeInput(this.node, "Scrub through the steps", (frame) => this.seek(frame));
    this.counter = element("span", "sw-counter", this.node);
    this.node.hidden = !model.get("player");
    watch(model, ["_cue"], () => this.go(model.get("_cue").frame, model.get("_cue").playing));
  }

  get frame() {
    return Math.min(Math.round(this.position), this.last);
  }

  go(position, playing) {
    Object.assign(this, { position, playing, starting: playing, movedAt: performance.now() });
    if (this.node.dataset.playing !== `${playing}`)
      setIcon(this.button, playing ? "pause" : "play");
    this.node.dataset.playing = playing;
    this.redraw();
  }

  seek(frame, playing = false) {
    this.go(clamp(frame, 0, this.last), playing);
    this.report();
  }

  toggle() {
    this.seek(this.frame, !this.playing);
  }

  report() {
    const { frame, playing } = this;
    this.model.send({ type: "frame", cue: this.model.get("_cue").number, frame, playing });
    this.reportedAt = performance.now();
  }

  // Called before each drawing, with the number of the film's last frame.
  advance(last) {
    const now = performance.now();
    this.last = last;
    if (this.starting && this.position >= last) this.position = 0;
    this.starting = false;
    if (this.playing) {
      const seconds = clamp(last / FRAMES_A_SECOND, ...FILM_SECONDS);
      this.position += (Math.min(now - this.movedAt, 50) / 1000) * (last / seconds);
      this.movedAt = now;
      if (this.position >= last) this.seek(last);
      else if (now - this.reportedAt > FRAME_REPORT_MS) this.report();
      this.redraw();
    }
    const count = `${this.model.get("film_name")} ${this.frame} / ${last}`.trim();
    if (this.counter.textContent === count) return;
    this.counter.textContent = count;
    this.node.inert = !last;
    Object.assign(this.scrubber, { max: last, value: this.frame });
  }
}
