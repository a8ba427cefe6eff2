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
  const chooser = element("input", "", el);
  let received = () => {};
  model.on("msg:custom", (message) => message.received && received());
  Object.assign(chooser, { type: "file", multiple: true, hidden: true });
  button.textContent = "Upload";
  button.title = "Upload images from this computer, and any masks named like a_mask.png";
  button.onclick = () => chooser.click();

  // Each piece waits for the kernel to take the one before, so that none pile up on the way.
  chooser.onchange = async () => {
    const files = [...chooser.files];
    button.disabled = true;
    try {
      for (const file of files) {
        const details = { name: file.name, size: file.size, last: file === files.at(-1) };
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
      chooser.value = "";
    }
  };
}

export default { initialize, render };
