// Runs in a Node debuggee, inside a function that calls one of the exported
// ones.
/* exported findHooks, installFilter, removeFilter, readText, breaksOnStart, terminate */
/* exported keepInspector, closeInspector */
/* global createFilter */

/**
 * Finds the lines at which Node's loaders have compiled a function, and are about to run or return it.
 * @param {Record<string, string | undefined>} [sources] The loaders' texts, if the program may not read them
 * @returns {object[] | null} null until Node has started up
 */
function findHooks(sources) {
  if (typeof process === 'undefined') return null;
  const deprecationsWereOff = process.noDeprecation;
  if (!deprecationsWereOff) process.noDeprecation = true;
  /** @type {Record<string, string | undefined>} */
  const natives = sources ?? /** @type {any} */ (process).binding('natives');
  if (!deprecationsWereOff) delete process.noDeprecation;

  // In a process or worker that is still held, require does not work yet.
  const builtin = '(process.getBuiltinModule??require)';
  const compileModule = `${builtin}('module').prototype._compile`;
  const compileFunction = `${builtin}('vm').compileFunction`;
  /** @type {object[]} */
  const hooks = [];
  /** @type {(name: string, inside: string, line: string, variables: string, entrance: string) => void} */
  const find = (name, inside, line, variables, entrance) => {
    const text = natives[name] ?? '';
    const start = text.indexOf(inside);
    const at = start < 0 ? -1 : text.indexOf(line, start);
    if (at >= 0) hooks.push({ url: `node:${name}`, line: text.slice(0, at).split('\n').length - 1, arguments: variables, function: entrance });
  };
  find('internal/modules/cjs/loader', '.prototype._compile = ', 'dirname(filename)', 'content,filename', compileModule);
  find('internal/modules/esm/translators', 'function loadCJSModule(', 'dirname(filename)', 'source,filename', '');
  find('internal/vm', 'function internalCompileFunction(', 'return result', 'code,arguments[2]?.filename??arguments[1]', compileFunction);
  return hooks;
}

/**
 * @returns {typeof import('node:fs')}
 * @throws where Node is too old to hand it out
 */
function fileSystem() {
  return process.getBuiltinModule?.('node:fs') ?? /** @type {any} */ (process).mainModule.require('node:fs');
}

/**
 * Installs the condition of the hooks.
 * @param {{name: string, words: string[], holdsFirst: boolean}} wanted holdsFirst holds the next module whatever it has
 */
function installFilter({ name, words, holdsFirst }) {
  /** @type {typeof import('node:fs') | undefined} */
  let fs;
  const mayHoldPoint = createFilter(words, () => (fs ??= fileSystem()));
  /** @type {(source: unknown, filename: unknown) => boolean} */
  const filter = (source, filename) => {
    const first = holdsFirst;
    holdsFirst = false;
    return first || mayHoldPoint(`${source}`, typeof filename === 'string' ? filename : '');
  };
  Object.defineProperty(globalThis, name, { configurable: true, value: filter });
}

/** @param {string} name */
function removeFilter(name) {
  Reflect.deleteProperty(globalThis, name);
}

/**
 * Reads a source map as the program sees it, in its container or on its host.
 * @param {{path: string, maxBytes: number}} file
 * @returns {string}
 */
function readText({ path, maxBytes }) {
  const fs = fileSystem();
  const info = fs.statSync(path);
  if (!info.isFile() || info.size > maxBytes) throw new Error('not a source map');
  return fs.readFileSync(path, 'utf8');
}

/** @returns {boolean} */
function breaksOnStart() {
  return typeof process === 'undefined' || !process.execArgv || `${process.execArgv} ${process.env.NODE_OPTIONS}`.includes('--inspect-brk');
}

function terminate() {
  process.kill(process.pid, 'SIGTERM');
}

const keepInspectorEvent = Symbol.for('stepgate.keepInspector');

/**
 * Node acts on SIGUSR1 twice: in an interrupt, and again at the next turn of its event loop.
 * So the inspector of a program that has been busy ever since opens once more.
 * @param {boolean} mayReopen Also closes it after that turn, unless a stepgate has come back.
 */
function closeInspector(mayReopen) {
  /** @type {import('node:events').EventEmitter & {_debugEnd(): void}} */
  const host = /** @type {any} */ (process);
  if (mayReopen) {
    const keep = () => {};
    host.once(keepInspectorEvent, keep);
    setImmediate(setImmediate, () => {
      if (!host.listeners(keepInspectorEvent).includes(keep)) return;
      host.off(keepInspectorEvent, keep);
      host._debugEnd();
    });
  }
  host._debugEnd();
}

function keepInspector() {
  /** @type {import('node:events').EventEmitter} */
  const host = process;
  if (host.listenerCount(keepInspectorEvent) > 0) host.emit(keepInspectorEvent);
}
