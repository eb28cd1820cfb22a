// Runs in a Node debuggee, inside a function that calls one of the exported
// ones.
/* exported findHooks, installFilter, removeFilter, readText, breaksOnStart, terminate */
/* exported keepInspector, closeInspector */

/**
 * Finds the lines at which Node's loaders have compiled a function, and are about to run or return it.
 * @param {Record<string, string | undefined>} [sources] The loaders' texts, if the program may not read them
 * @returns {{url: string, line: number, arguments: string, function: string}[] | null} null until Node has started up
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
  const hooks = [];
  for (const [name, inside, line, variables, entrance] of [
    ['internal/modules/cjs/loader', '.prototype._compile = ', 'dirname(filename)', 'content,filename', `${builtin}('module').prototype._compile`],
    ['internal/modules/esm/translators', 'function loadCJSModule(', 'dirname(filename)', 'source,filename', ''],
    ['internal/vm', 'function internalCompileFunction(', 'return result', 'code,arguments[2]?.filename??arguments[1]', `${builtin}('vm').compileFunction`],
  ]) {
    const text = natives[name] ?? '';
    const start = text.indexOf(inside);
    const at = start < 0 ? -1 : text.indexOf(line, start);
    if (at >= 0) hooks.push({ url: `node:${name}`, line: text.slice(0, at).split('\n').length - 1, arguments: variables, function: entrance });
  }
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
 * Installs the condition of the hooks. When in doubt it holds the module: that only costs time.
 * @param {{name: string, words: string[], holdsFirst: boolean}} wanted holdsFirst holds the next module whatever it has
 */
function installFilter({ name, words, holdsFirst }) {
  const anyWord = new RegExp(words.map((word) => word.replace('.', '\\.')).join('|'));
  const comment = 'sourceMappingURL=';
  /** @type {Buffer | undefined} */
  let buffer;
  /** @type {typeof import('node:fs') | undefined} */
  let fs;

  /**
   * @param {unknown} source
   * @param {unknown} given
   */
  function mayHoldBreakpoint(source, given) {
    const filename = typeof given === 'string' ? given : '';
    const text = `${source}`;
    if (anyWord.test(filename.slice(filename.lastIndexOf('/') + 1)) || anyWord.test(text)) return true;
    const at = text.lastIndexOf(comment);
    const url = at < 0 ? '' : (/^\S*/.exec(text.slice(at + comment.length))?.[0] ?? '');
    if (url.startsWith('data:')) {
      const comma = url.indexOf(',');
      return url.slice(0, comma).endsWith('base64') && anyWord.test(Buffer.from(url.slice(comma + 1), 'base64').toString('latin1'));
    }
    fs ??= fileSystem();
    if (url === '') return fs.existsSync(`${filename}.map`);
    const path = filename.slice(0, Math.max(filename.lastIndexOf('/'), filename.lastIndexOf('\\')) + 1) + url;
    // A read at a position fails on a pipe, and so takes nothing from the program.
    const file = fs.openSync(path, fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0));
    try {
      buffer ??= Buffer.allocUnsafeSlow(1 << 18);
      const length = fs.readSync(file, buffer, 0, buffer.length, 0);
      // A large map is read faster by the debugger, which needs it anyway. So is one that starts with the mark of UTF-16.
      return length === buffer.length || buffer[0] >= 0xfe || anyWord.test(buffer.toString('latin1', 0, length));
    } finally {
      fs.closeSync(file);
    }
  }

  Object.defineProperty(globalThis, name, {
    configurable: true,
    /** @type {(source: unknown, filename: unknown) => boolean} */
    value: (source, filename) => {
      const first = holdsFirst;
      holdsFirst = false;
      try {
        return first || mayHoldBreakpoint(source, filename);
      } catch {
        return true;
      }
    },
  });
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
