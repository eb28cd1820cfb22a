// Runs before a file of `deno test`: see tests.go.
/* exported watchForLastTest */

/**
 * @param {string} binding Has stepgate leave.
 * @param {string} name That of the global which stepgate then calls last.
 */
function watchForLastTest(binding, name) {
  // Nothing shows that a debugger's connection has closed, so there is a second wait for that.
  const PATIENCE_MS = 10_000, CLOSING_MS = 500;
  /** @type {any} */
  const global = globalThis;
  const { Deno, queueMicrotask, [binding]: ended } = global;
  const { notify, store, wait } = Atomics;
  const { eventLoopHasMoreWork } = Deno[Deno.internal].core;
  const told = new Int32Array(new SharedArrayBuffer(4));
  delete global[binding];

  function leave() {
    if (!eventLoopHasMoreWork()) return;
    global[name] = () => void (store(told, 0, 1), notify(told, 0));
    ended('');
    wait(told, 0, 0, PATIENCE_MS);
    wait(told, 0, 1, CLOSING_MS);
  }

  // A test may dispatch this event too. The program's own listeners run before the microtask.
  global.addEventListener('unload', () => `${new Error().stack}`.includes('dispatchUnloadEvent') && queueMicrotask(leave));
}
