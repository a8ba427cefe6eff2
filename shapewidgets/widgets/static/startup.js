// anywidget gives a script two seconds to load. After that the widget is still drawn, but its
// model refuses every message from the kernel, for good. Such a model is given the plain
// ipywidgets handler, and asks for the state that it missed.
function recoverFromSlowStart({ model }) {
  model.widget_manager?.get_model?.(model.get("_id")).then(async (real) => {
    try {
      await real._handle_comm_msg({ content: { data: {} } });
    } catch {
      const plain = Object.getPrototypeOf(real.constructor).prototype._handle_comm_msg;
      real.comm.on_msg(plain.bind(real));
      real.comm.send({ method: "request_state" }, {});
    }
  });
}
