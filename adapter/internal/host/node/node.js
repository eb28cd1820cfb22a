// Runs in a Node debuggee, inside a function that calls one of the exported
// ones.
/* exported findHooks, installFilter, removeFilter, readText, breaksOnStart, terminate */
/* exported keepInspector, closeInspector */

/**
 * Finds the lines at which Node's loaders have compiled a function, and are about to run or return it.
 * @param {boolean} withGates Also finds those at which they are about to compile a text.
 * @param {Record<string, string | undefined>} [sources] The loaders' texts, if the program may not read them
 * @returns {object[] | null} null until Node has started up
 */
function findHooks(withGates, sources) {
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
  /** @type {(name: string, inside: string, line: string, variables: string, entrance: string, more?: object) => boolean} */
  const find = (name, inside, line, variables, entrance, more) => {
    const text = natives[name] ?? '';
    const start = text.indexOf(inside);
    const at = start < 0 ? -1 : text.indexOf(line, start);
    if (at >= 0) hooks.push({ url: `node:${name}`, line: text.slice(0, at).split('\n').length - 1, arguments: variables, function: entrance, ...more });
    return at >= 0;
  };
  const holdsModules = find('internal/modules/cjs/loader', '.prototype._compile = ', 'dirname(filename)', 'content,filename', compileModule);
  find('internal/modules/esm/translators', 'function loadCJSModule(', 'dirname(filename)', 'source,filename', '');
  const holdsFunctions = find('internal/vm', 'function internalCompileFunction(', 'return result', 'code,arguments[2]?.filename??arguments[1]', compileFunction);
  // A rewritten script must be held before it runs, and coverage must be noticed.
  if (!withGates || !holdsModules || !holdsFunctions) return hooks;
  if (!find('inspector', ' post(method', 'validateString(method', 'method', `${builtin}('inspector').Session.prototype.post`, { ask: 'posted' })) return hooks;

  // These are the values of instrument.Goal.
  const [FUNCTION_BODY, CLASSIC, MODULE] = [0, 1, 2];
  /** @type {[string, string, string, string, {goal: number, text: string, options: string, check: string}][]} */
  const gates = [
    ['internal/modules/cjs/loader', '.prototype._compile = ', '  ', compileModule,
      { goal: FUNCTION_BODY, text: 'content', options: 'filename', check: "(t,vm)=>vm.compileFunction(t,['exports','require','module','__filename','__dirname'])" }],
    ['vm', 'function compileFunction(', 'validateString(code', compileFunction,
      { goal: FUNCTION_BODY, text: 'code', options: 'arguments[2]', check: '(t,vm)=>vm.compileFunction(t,arguments[1])' }],
    ['vm', 'class Script ', 'code = `', `${builtin}('vm').Script`, { goal: CLASSIC, text: 'code', options: 'arguments[1]', check: '(t,vm)=>new vm.Script(t)' }],
    ['internal/modules/esm/translators', "translators.set('module',", 'debug(`Translating', '',
      { goal: MODULE, text: 'source', options: 'url', check: 't=>new ModuleWrap(url,undefined,t,0,0)' }],
  ];
  for (const [name, inside, line, entrance, gate] of gates) find(name, inside, line, `${gate.text},${gate.options}`, entrance, { ask: 'mayRewrite', gate });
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
  // The word for a file ends in a dot, and a text that has it only imports that file.
  const anyFunction = new RegExp(words.filter((word) => !word.endsWith('.')).join('|') || '^\\b\\B');
  const comment = 'sourceMappingURL=';
  /** @type {Buffer | undefined} */
  let buffer;
  /** @type {typeof import('node:fs') | undefined} */
  let fs;

  /**
   * @param {unknown} source
   * @param {unknown} given
   * @param {boolean} [probably] Passes over more, for a caller that can afford to miss one.
   */
  function mayHoldBreakpoint(source, given, probably) {
    const filename = typeof given === 'string' ? given : '';
    const text = `${source}`;
    if (anyWord.test(filename.slice(filename.lastIndexOf('/') + 1))) return true;
    if (probably && filename.includes('node_modules')) return false;
    if ((probably ? anyFunction : anyWord).test(text)) return true;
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

  /** @type {(source: unknown, filename: unknown) => boolean} */
  const filter = (source, filename) => {
    const first = holdsFirst;
    holdsFirst = false;
    try {
      return first || mayHoldBreakpoint(source, filename);
    } catch {
      return true;
    }
  };
  const rewriter = createRewriter((text, filename) => mayHoldBreakpoint(text, filename, true), Reflect.get(globalThis, name)?.coverage ?? { on: false });
  Object.defineProperty(globalThis, name, { configurable: true, value: Object.assign(filter, rewriter) });
}

/**
 * What the gates ask and do: see texts.go. Whatever throws here leaves the text as it is.
 * @param {(text: string, filename: unknown) => boolean} isWanted
 * @param {{on: boolean}} coverage Whether the program has asked V8 for its own, which counts by offsets.
 */
function createRewriter(isWanted, coverage) {
  /** @typedef {{at: number, removed: number, text: string}[]} Splices */
  /** @typedef {string | import('node:vm').ScriptOptions | undefined} Options */
  /** @type {() => typeof import('node:vm')} */
  const vm = () => process.getBuiltinModule('node:vm');
  /** @type {(options: Options) => import('node:vm').ScriptOptions} */
  const asObject = (options) => (typeof options === 'string' ? { filename: options } : (options ?? {}));

  /** @type {(text: string, splices: Splices) => string} */
  function spliced(text, splices) {
    let result = '';
    let copied = 0;
    for (const splice of splices) {
      result += text.slice(copied, splice.at) + splice.text;
      copied = splice.at + splice.removed;
    }
    return result + text.slice(copied);
  }

  return {
    coverage,
    /** @type {(method: unknown) => boolean} Sees each call of the program's own to the inspector. */
    posted(method) {
      coverage.on ||= typeof method === 'string' && method.includes('Coverage');
      return false;
    },
    /** @type {(text: unknown, options: Options) => boolean} */
    mayRewrite(text, options) {
      const { filename, cachedData, produceCachedData } = asObject(options);
      if (typeof text !== 'string' || !filename || cachedData || produceCachedData || coverage.on || !isWanted(text, filename)) return false;
      if (process.env.NODE_V8_COVERAGE || `${process.execArgv}`.includes('coverage')) return false;
      // Otherwise toString would give the rewriting away.
      return Object.getOwnPropertyDescriptor(Function.prototype, 'toString')?.configurable === true;
    },
    /** @type {(text: string, splices: Splices, options: Options) => Function} */
    draft(text, splices, options) {
      const { filename, lineOffset, columnOffset } = asObject(options);
      return vm().compileFunction(spliced(text, splices), [], { filename, lineOffset, columnOffset });
    },
    /** @type {(text: string, splices: Splices, check: (text: string, module: typeof import('node:vm')) => void) => string} */
    rewritten(text, splices, check) {
      const result = spliced(text, splices);
      check(result, vm());
      return result;
    },
  };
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
