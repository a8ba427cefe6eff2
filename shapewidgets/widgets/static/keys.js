// The keys that belong to a widget, and must not reach the notebook round it.

const TEXT_FIELDS = "textarea, input:not([type=range], [type=checkbox], [type=file])";

// "undo" or "redo", if a key press asks for one.
function historyCommand(event) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return null;
  // On a keyboard with no Latin letters, shortcuts go by the key's place.
  const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  return { z: event.shiftKey ? "redo" : "undo", y: "redo" }[letter.toLowerCase()];
}

function claimKeys(app, signal) {
  const options = { capture: true, signal };
  const owns = (node) => node.closest?.(".sw-app") === app;
  let lastUsed = false; // A control that is hidden or removed leaves the focus on the page's body.

  // A plain key must not reach the notebook, where X would cut the cell. Ctrl+S and Shift+Enter do.
  function keepKey(event) {
    const runsCell = event.shiftKey && event.key === "Enter";
    if (!(event.ctrlKey || event.metaKey || event.altKey || runsCell)) event.stopPropagation();
  }

  function undoOrRedo(event) {
    const command = historyCommand(event);
    if (!command || !(owns(event.target) || (lastUsed && event.target === document.body))) return;
    event.stopPropagation();
    if (event.target.matches(TEXT_FIELDS)) return;
    event.preventDefault();
    const usable = (button) => button.offsetParent && !button.closest("[inert]");
    [...app.querySelectorAll(`.sw-${command}`)].find(usable)?.click();
  }

  // When a text field has nothing to undo, the browser turns to what was edited before it.
  function keepUndoInside(event) {
    const strays = owns(document.activeElement) && !owns(event.target);
    if (!strays || !event.inputType.startsWith("history")) return;
    event.preventDefault();
    event.stopPropagation();
  }

  // Sliders and labels take no focus when they are pressed, which would leave it in the cell.
  function follow(event) {
    lastUsed = owns(event.target);
    if (lastUsed && !owns(document.activeElement)) app.focus({ preventScroll: true });
  }

  app.tabIndex = -1;
  app.addEventListener("keydown", keepKey, { signal });
  document.addEventListener("keydown", undoOrRedo, options);
  document.addEventListener("beforeinput", keepUndoInside, options);
  document.addEventListener("pointerdown", follow, options);
  document.addEventListener("focusin", follow, options);
}
