// Runs in a Node debuggee, inside a function that calls one of the exported
// ones. Each takes the name of the session's global first.
/* exported watchExit, holdStill, undoOne, undoAll, undoAbandoned, watchWorkers, startingWorkers */

/** @returns {import('node:events').EventEmitter} */
const emitter = () => process;

/**
 * Keeps undo where the session's name finds it, without a global: as a listener for an event of that name.
 * @param {string} name
 * @param {string} key
 * @param {() => void} undo
 */
function undoable(name, key, undo) {
  const listener = (wanted = key) => {
    if (wanted !== key) return;
    emitter().off(name, listener);
    undo();
  };
  emitter().on(name, listener);
}

/**
 * V8 serves the inspector during the wait.
 * @param {number} holdMs How long to wait for a stepgate that has gone.
 */
function latch(holdMs) {
  const released = holdMs > 0 ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
  return {
    wait: () => void (released && Atomics.wait(released, 0, 0, holdMs)),
    release() {
      if (!released) return;
      Atomics.store(released, 0, 1);
      Atomics.notify(released, 0);
    },
  };
}

/**
 * Tells of the exit through a binding, which it takes out of the globals.
 * @param {string} name
 * @param {{key: string, holdMs: number, signal: string}} watch Its key is the binding's name.
 */
function watchExit(name, { key, holdMs, signal }) {
  /** @type {(payload: string) => void} */
  const tell = Reflect.get(globalThis, key);
  Reflect.deleteProperty(globalThis, key);
  const { wait, release } = latch(holdMs);
  /** @type {(code: unknown, bySignal: boolean) => void} */
  const hold = (code, bySignal) => {
    tell?.(`${code} ${bySignal} ${process.ppid}`);
    wait();
  };
  /** @param {number} code */
  const exiting = (code) => hold(process.exitCode ?? code, false);
  const resend = () => {
    if (process.listenerCount(signal) > 0) return;
    hold(0, true);
    process.kill(process.pid, signal);
  };
  process.on('exit', exiting);
  if (signal) emitter().prependOnceListener(signal, resend);
  undoable(name, key, () => {
    emitter().off('exit', exiting).off(signal, resend);
    release();
  });
}

/**
 * @param {string} name
 * @param {{key: string, holdMs: number}} hold
 */
function holdStill(name, { key, holdMs }) {
  const { wait, release } = latch(holdMs);
  // The inspector hears nothing more until this evaluation has returned.
  setImmediate(wait);
  undoable(name, key, release);
}

/**
 * Keeps count of the workers that have been created and do not run yet.
 * @param {string} name
 */
function watchWorkers(name) {
  if (emitter().listenerCount(name) > 0) return;
  /** @type {Set<() => void>} */
  const starting = new Set();
  const watch = { starting, closed: false };
  /** @param {import('node:events').EventEmitter} worker */
  const created = (worker) => {
    if (watch.closed) return;
    const forget = () => {
      starting.delete(forget);
      worker.off('online', forget).off('exit', forget);
    };
    starting.add(forget);
    worker.on('online', forget).on('exit', forget);
  };
  emitter().on('worker', Object.assign(created, { [name]: watch }));
  undoable(name, name, () => {
    emitter().off('worker', created);
    for (const forget of starting) forget();
  });
}

/**
 * Workers that are created after the first call do not count.
 * @param {string} name
 * @returns {boolean}
 */
function startingWorkers(name) {
  const watch = emitter().listeners('worker').map((listener) => Reflect.get(listener, name)).find(Boolean);
  if (watch) watch.closed = true;
  return watch?.starting.size > 0;
}

/**
 * @param {string} name
 * @param {string} key
 */
function undoOne(name, key) {
  emitter().emit(name, key);
}

/** @param {string} name */
function undoAll(name) {
  try {
    Reflect.get(globalThis, name)?.probes().leave();
  } finally {
    for (const key of Object.getOwnPropertyNames(globalThis)) if (key.startsWith(name)) Reflect.deleteProperty(globalThis, key);
    // This comes last, since a process that is held at its exit then ends.
    if (typeof process !== 'undefined') emitter().emit?.(name);
  }
}

/** @param {string} prefix What the names of all sessions start with. */
function undoAbandoned(prefix) {
  const names = [...Object.getOwnPropertyNames(globalThis), ...emitter().eventNames()].map(String);
  // A session's own name is the start of its others, and so sorts first.
  for (const name of names.filter((one) => one.startsWith(prefix)).sort()) undoAll(name);
}
