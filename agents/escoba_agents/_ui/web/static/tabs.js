// A game is played in one tab at a time. That tab holds a lock, which goes when the tab does.

let held = null; // { id, release }

/** Make a game this tab's, in place of its last. `onLost` is called if another tab takes it. */
export function hold(id, onLost) {
  if (held?.id === id) return;
  held?.release();
  const { promise, resolve } = Promise.withResolvers();
  held = { id, release: resolve };
  navigator.locks
    .request(id, { steal: true }, () => promise)
    .catch((error) => {
      if (error.name !== "AbortError") throw error;
      held = null;
      onLost();
    });
}

export async function isHeld(id) {
  const locks = await navigator.locks.query();
  return locks.held.some((lock) => lock.name === id);
}
