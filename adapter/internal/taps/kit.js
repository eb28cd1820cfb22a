// Runs in a Node debuggee, ahead of each tap.
/* exported builtin, guarded, callSites, framesOf, inLibrary, openTap, tapOf, closeTap */

/** @typedef {{name: string, url: string, line: number, column: number}} Frame */

/**
 * @param {string} id
 * @returns {any}
 */
function builtin(id) {
  return process.getBuiltinModule?.(id) ?? process.mainModule?.require(id);
}

/**
 * A throw in a hook or a subscriber would end the program.
 * @template {any[]} Arguments
 * @param {(...args: Arguments) => void} work
 * @returns {(...args: Arguments) => void}
 */
function guarded(work) {
  return (...args) => {
    try {
      work(...args);
    } catch {
      // What could not be read is missing from the answer.
    }
  };
}

/**
 * Takes the stack in generated positions, whatever the program does to its own stacks.
 * @param {number} depth
 * @param {Function} below Its call and all above are left out.
 * @returns {NodeJS.CallSite[]} Nothing where the program has frozen Error.
 */
function callSites(depth, below) {
  const settings = { stackTraceLimit: depth, prepareStackTrace: (/** @type {unknown} */ _error, /** @type {unknown} */ sites) => sites };
  const before = Object.entries(settings).map(([key, value]) => {
    const descriptor = Reflect.getOwnPropertyDescriptor(Error, key);
    return { key, descriptor, changed: descriptor?.configurable !== false && Reflect.defineProperty(Error, key, { value, configurable: true }) };
  });
  try {
    /** @type {{stack?: unknown}} */
    const holder = {};
    if (before.every(({ changed }) => changed)) Error.captureStackTrace(holder, below);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    for (const { key, descriptor } of before) {
      if (descriptor) Reflect.defineProperty(Error, key, descriptor);
      else Reflect.deleteProperty(Error, key);
    }
  }
}

/**
 * Leaves out the built-ins, Node's own code and ours.
 * @param {NodeJS.CallSite[]} sites
 * @returns {Frame[]} Lines and columns count from 0.
 */
function framesOf(sites) {
  const frames = [];
  for (const site of sites) {
    const url = site.getScriptNameOrSourceURL();
    if (!url || url.startsWith('node:') || url.startsWith('stepgate:')) continue;
    frames.push({ name: site.getFunctionName() ?? '', url, line: (site.getLineNumber() ?? 1) - 1, column: (site.getColumnNumber() ?? 1) - 1 });
  }
  return frames;
}

/** @param {Frame} frame */
function inLibrary(frame) {
  return frame.url.includes('node_modules');
}

/**
 * Keeps a tap's state on a listener for the event by which a session undoes its work, and takes its binding out of the globals.
 * @param {string} session The name of the session's global.
 * @param {string} key The binding's name.
 * @param {object} state
 * @param {() => void} undo
 * @returns {(message: object) => void} Tells stepgate.
 */
function openTap(session, key, state, undo) {
  /** @type {import('node:events').EventEmitter} */
  const host = process;
  const binding = Reflect.get(globalThis, key);
  Reflect.deleteProperty(globalThis, key);
  const listener = (wanted = key) => {
    if (wanted !== key) return;
    host.off(session, listener);
    undo();
  };
  host.on(session, Object.assign(listener, { [key]: state }));
  const { stringify } = JSON;
  return (message) => binding(stringify(message));
}

/**
 * @param {string} session
 * @param {string} key
 * @returns {any} The state of a tap that is open.
 */
function tapOf(session, key) {
  /** @type {import('node:events').EventEmitter} */
  const host = process;
  return host.listeners(session).map((listener) => Reflect.get(listener, key)).find(Boolean);
}

/**
 * @param {string} session
 * @param {string} key
 */
function closeTap(session, key) {
  /** @type {import('node:events').EventEmitter} */
  const host = process;
  Reflect.deleteProperty(globalThis, key);
  host.emit(session, key);
}
