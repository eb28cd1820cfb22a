/* exported enter, leave, watchSignal, readText, terminate */

/**
 * @typedef {object} Listeners
 * @property {(signal: string, change: number) => void} watchSignal
 * @property {() => void} remove
 */

/** @type {any} */
const scope = globalThis;

/**
 * Has the process halt for the debugger as it exits. Bun waits for no debugger then, and drops the events that are still on their way.
 * @param {string} key The global that is to hold the listeners.
 * @param {string} hostFunction The name by which the debugger knows that halt.
 */
function enter(key, hostFunction) {
  // No debugger halts in this script, so that statement needs one of its own.
  const halt = (0, scope.eval)(`(function ${hostFunction}(note){debugger})`);
  const { queueMicrotask } = scope;
  let entered = true;
  /** @type {(code: number) => void} */
  const onExit = (code) => halt({ code: Number(process.exitCode ?? code), parentPID: process.ppid });
  /** @type {(event: string | symbol, listener: unknown) => void} Ours goes last, so that points in the program's listeners are still in force. */
  const onListener = (event, listener) => {
    if (event === "exit" && listener !== onExit) queueMicrotask(() => entered && process.off("exit", onExit).on("exit", onExit));
  };
  process.on("exit", onExit).on("newListener", onListener);

  /** @type {Record<string, number>} */
  const watchers = {};
  /** @param {string} signal */
  function onSignal(signal) {
    if (process.listenerCount(signal) > 1) return;
    halt({ signal, parentPID: process.ppid });
    process.off(signal, onSignal).kill(process.pid, signal);
  }

  /** @type {Listeners} */
  const listeners = {
    watchSignal(signal, change) {
      process.off(signal, onSignal);
      watchers[signal] = (watchers[signal] ?? 0) + change;
      if (watchers[signal] > 0) process.on(signal, onSignal);
    },
    remove() {
      entered = false;
      process.off("exit", onExit).off("newListener", onListener);
      for (const signal in watchers) process.off(signal, onSignal);
    },
  };
  Object.defineProperty(scope, key, { value: listeners, configurable: true });
  return { pid: process.pid, main: scope.Bun.main };
}

/** @param {string} key */
function leave(key) {
  scope[key]?.remove();
  delete scope[key];
}

/** @type {(key: string, signal: string, change: number) => void} Counts the watches for which a signal, unless that is "", is an exit. */
function watchSignal(key, signal, change) {
  if (signal !== "") scope[key]?.watchSignal(signal, change);
}

/** @type {(path: string, maxBytes: number) => string} */
function readText(path, maxBytes) {
  const fs = process.getBuiltinModule("node:fs");
  const stats = fs.statSync(path);
  if (!stats.isFile() || stats.size > maxBytes) throw new Error(`${path} is too large, or no file`);
  return fs.readFileSync(path, "utf8");
}

function terminate() {
  process.kill(process.pid, "SIGTERM");
}
