// The Studio's Upload button, and its downloads.

const PIECE_BYTES = 2 ** 21;

function saveFile(name, content) {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function initialize({ model }) {
  recoverFromSlowStart({ model });
  model.on("msg:custom", (message, buffers) => {
    if (message.download) saveFile(message.download, buffers[0]);
  });
}

function render({ model, el }) {
  const button = element("button", "jupyter-button sw-button", el);
  const afresh = element("button", "jupyter-button sw-button", el);
  const chooser = element("input", "", el);
  let [received, fresh] = [() => {}, false];
  el.classList.add("sw-transfer");
  model.on("msg:custom", (message) => message.received && received());
  Object.assign(chooser, { type: "file", multiple: true, hidden: true });
  button.textContent = "Upload";
  button.title = "Upload images from this computer, and any masks named like a_mask.png";
  afresh.textContent = "New set";
  afresh.title = "Upload images to a new set, and leave this one as it is";
  watch(model, ["adding"], () => (afresh.hidden = !model.get("adding")));
  button.onclick = afresh.onclick = (event) => {
    fresh = event.target === afresh;
    chooser.click();
  };

  // Each piece waits for the kernel to take the one before, so that none pile up on the way.
  chooser.onchange = async () => {
    const files = [...chooser.files];
    button.disabled = afresh.disabled = true;
    try {
      for (const file of files) {
        const place = { fresh: fresh && file === files[0], last: file === files.at(-1) };
        const details = { name: file.name, size: file.size, ...place };
        button.textContent = `${files.indexOf(file) + 1} of ${files.length}`;
        for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE_BYTES) {
          const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
          await new Promise((resolve) => {
            received = resolve;
            model.send({ ...details, offset }, undefined, [piece]);
          });
        }
      }
    } finally {
      Object.assign(button, { disabled: false, textContent: "Upload" });
      afresh.disabled = fresh = false;
      chooser.value = "";
    }
  };
}

export default { initialize, render };
