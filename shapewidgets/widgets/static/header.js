// The bar along the top of a widget.

function codeSheet(model, parent) {
  const sheet = element("div", "sw-code", parent);
  const bar = element("div", "sw-code-bar", sheet);
  const verdict = element("span", "", bar);
  const listing = element("pre", "", sheet);
  const hide = () => (sheet.hidden = true);
  let receive = () => {};
  iconButton(bar, "close", "Close", hide);
  parent.addEventListener("keydown", (event) => event.key === "Escape" && hide());
  model.on("change:state", () => model.get("state") !== "ready" && hide()); // It is out of date.
  model.on("msg:custom", (message) => receive(message.code));
  hide();

  return async () => {
    const code = new Promise((resolve) => (receive = resolve));
    model.send({ type: "code" });
    try {
      // The clipboard must be claimed during the click, so it is handed a promise.
      const text = code.then((source) =>
        source ? new Blob([source], { type: "text/plain" }) : Promise.reject(),
      );
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
      verdict.textContent = "Copied to the clipboard";
    } catch {
      verdict.textContent = "Select this and copy it";
    }
    listing.textContent = await code;
    sheet.hidden = !listing.textContent; // Without code, there is an error on show.
  };
}

function render({ model, el }) {
  el.classList.add("sw-header");
  const row = element("div", "sw-header-row", el);
  const title = element("span", "sw-name", row);
  element("span", "sw-light", row);
  const status = element("span", "sw-status", row);
  const ask = (type) => () => model.send({ type });
  iconButton(row, "stop", "Stop the work in hand", ask("stop"), "Stop").classList.add("sw-stop");
  const resume = iconButton(row, "play", "Do the work that was stopped", ask("resume"), "Resume");
  const copy = codeSheet(model, row);
  iconButton(row, "code", "Copy the call that reproduces this result", copy, "Copy as code");
  const bar = element("div", "sw-progress", row);
  const strip = element("div", "sw-error", el);
  const problem = element("span", "", strip);
  iconButton(strip, "close", "Dismiss", ask("dismiss"));
  status.role = "status";
  problem.role = "alert";
  let lost = ""; // Why the kernel cannot be reached.

  function update() {
    const failed = model.get("state") === "error";
    const words = lost ? "Not connected" : failed ? "Could not go on" : model.get("text");
    el.dataset.state = lost ? "lost" : model.get("state");
    title.textContent = model.get("title");
    status.textContent = status.title = words;
    problem.textContent = lost || (failed ? model.get("text") : "");
    strip.hidden = !problem.textContent;
    resume.hidden = !model.get("resumable");
    bar.style.width = `${100 * (model.get("fraction") ?? 0)}%`;
    if (el.nextElementSibling) el.nextElementSibling.inert = lost !== "";
  }

  const life = new AbortController();
  const attached = new ResizeObserver(() => {
    const app = el.closest(".sw-app");
    if (!app) return;
    attached.disconnect();
    claimKeys(app, life.signal);
    update();
  });
  attached.observe(el);
  const loseOrRegain = (reason) => {
    if (reason === lost) return;
    lost = reason;
    update();
  };
  watchKernel(model, el, loseOrRegain, life.signal);
  watch(model, ["title", "state", "text", "fraction", "resumable"], update);
  model.set("seen", true);
  model.save_changes();

  return () => {
    attached.disconnect();
    life.abort();
  };
}

export default { initialize: recoverFromSlowStart, render };
