// Whether the kernel behind a widget can still be reached.

const KERNEL_GONE =
  "The kernel has stopped or restarted, so this widget no longer responds or saves anything. " +
  "To bring it back, run its cell again, after the cells that it needs.";
const KERNEL_AWAY =
  "The connection to the kernel is lost, so this widget does not respond or save anything. " +
  "If it does not come back, start JupyterLab and run the notebook again.";

// Call `update` with what is wrong, or with "", whenever that may have changed.
function watchKernel(model, el, update, signal) {
  const kernel = model.widget_manager?.kernel;
  let gone = false;
  const check = () => {
    gone ||= kernel.isDisposed || ["restarting", "autorestarting", "dead"].includes(kernel.status);
    update(gone ? KERNEL_GONE : kernel.connectionStatus === "connected" ? "" : KERNEL_AWAY);
  };
  const signals = [kernel?.statusChanged, kernel?.connectionStatusChanged, kernel?.disposed];
  for (const each of signals.filter(Boolean)) {
    each.connect(check);
    signal.addEventListener("abort", () => each.disconnect(check));
  }
  // ipywidgets marks the views of a restarted kernel, those that are drawn afterwards too.
  const checkMark = () => {
    gone ||= el.classList.contains("jupyter-widgets-disconnected");
    if (gone) update(KERNEL_GONE);
  };
  model.on("comm_live_update", () => queueMicrotask(checkMark));
  checkMark();
}
