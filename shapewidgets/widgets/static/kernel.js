// Whether the kernel behind a widget can still be reached.

const KERNEL_GONE =
  "The kernel has stopped or restarted, so this widget no longer responds or saves anything. " +
  "To bring it back, run its cell again, after the cells that it needs.";
const KERNEL_AWAY =
  "The connection to the kernel is lost, so this widget does not respond or save anything. " +
  "If it does not come back, start JupyterLab and run the notebook again.";

// Call `update` with what is wrong, or with "", whenever that may have changed.
function watchKernel(model, update, signal) {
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
  // ipywidgets also tells of a restart, in front ends that give no access to the kernel.
  model.on("comm_live_update", () => {
    gone = true;
    update(KERNEL_GONE);
  });
}
