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
  model.on("msg:custom", (message) => receive(message.code));
  hide();

  return async () => {
    const code = new Promise((resolve) => (receive = resolve));
    model.send({ type: "code" });
    try {
      // The clipboard must be claimed during the click, so it is handed a promise.
      const text = code.then((source) => new Blob([source], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
      verdict.textContent = "Copied to the clipboard";
    } catch {
      verdict.textContent = "Select this and copy it";
    }
    listing.textContent = await code;
    sheet.hidden = false;
  };
}

// A plain key on a control must not reach the notebook, where X would cut the cell.
// Keys such as Ctrl+S and Shift+Enter still do.
function keepKey(event) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (!(event.ctrlKey || event.metaKey || event.altKey || runsCell)) event.stopPropagation();
}

function render({ model, el }) {
  el.classList.add("sw-header");
  const title = element("span", "sw-name", el);
  element("span", "sw-light", el);
  const status = element("span", "sw-status", el);
  const stop = () => model.send({ type: "stop" });
  iconButton(el, "stop", "Stop the work in hand", stop, "Stop").classList.add("sw-stop");
  const copy = codeSheet(model, el);
  iconButton(el, "code", "Copy the call that reproduces this result", copy, "Copy as code");
  const bar = element("div", "sw-progress", el);
  const error = element("div", "sw-error", el);
  status.role = "status";
  error.role = "alert";

  const claimKeys = () => el.closest(".sw-app")?.addEventListener("keydown", keepKey);
  const attached = new ResizeObserver(claimKeys);
  attached.observe(el);

  watch(model, ["title", "state", "text", "fraction"], () => {
    const failed = model.get("state") === "error";
    el.dataset.state = model.get("state");
    title.textContent = model.get("title");
    status.textContent = status.title = failed ? "Could not go on" : model.get("text");
    error.textContent = failed ? model.get("text") : "";
    bar.style.width = `${100 * (model.get("fraction") ?? 0)}%`;
  });
  return () => attached.disconnect();
}

export default { render };
