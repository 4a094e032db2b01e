// What the dialogs share: waiting for the server, showing a refusal, and being cancelled.

import { fill, sentence } from "./dom.js";

export function show(dialog) {
  fill(dialog.querySelector(".problem"));
  dialog.showModal();
}

/**
 * Run the async `task(signal)` for a dialog, or say why it failed. Closing the dialog aborts it.
 * If the task returns a function, the dialog closes and that function takes over.
 */
export async function attempt(dialog, task) {
  if (dialog.ariaBusy) return;
  const [problem, cancel] = [dialog.querySelector(".problem"), new AbortController()];
  dialog.onclose = () => cancel.abort();
  dialog.ariaBusy = "true";
  fill(problem);
  const next = await task(cancel.signal).catch((error) => {
    if (!cancel.signal.aborted) fill(problem, sentence(error.message));
  });
  dialog.ariaBusy = null;
  if (next && dialog.open && !cancel.signal.aborted) {
    dialog.close();
    document.activeElement.blur(); // lets the table take the focus
    next();
  }
}

/** Wire every dialog's closing buttons. `onClosed` is called when the last open one closes. */
export function prepareDialogs(onClosed) {
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.querySelector("[data-close]").onclick = () => dialog.close();
    dialog.addEventListener("close", () => document.querySelector("dialog[open]") || onClosed());
  }
}
