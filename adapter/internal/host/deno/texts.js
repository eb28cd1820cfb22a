// Runs in a Deno thread that has yet to load its modules, with no more permissions than the program: see texts.go.
/* exported watchTexts */

/**
 * @typedef {object} Setup
 * @property {string} name The global through which stepgate answers.
 * @property {string} helper The global that compiled probes call.
 * @property {string} asking The binding that takes questions.
 * @property {{skip: string[], global: string, sending: string} | null} pass
 */

/** @type {any} */
const scope = globalThis;

/**
 * @param {Setup} setup
 * @param {() => boolean} disguise
 * @param {((require: (name: string) => unknown, send: (text: string) => void) => object) | undefined} makeRuntime That of a pass.
 */
function watchTexts({ name, helper, asking, pass }, disguise, makeRuntime) {
  const { getBuiltinModule } = scope.process;
  const Module = getBuiltinModule('node:module');
  const line = createLine(takeGlobal(asking));
  const send = pass && takeGlobal(pass.sending);
  /** @type {string[]} */
  let words = [];
  let entered = false;
  /** @type {unknown[]} V8 keeps a script only while something of it lives. */
  const drafts = [];

  /** @type {(url: string) => boolean} */
  const isOffered = (url) => /^file:[^?#]*\.(?:[cm]?[jt]s|[jt]sx)(?:$|[?#])/.test(url) && !(pass?.skip ?? ['/node_modules/']).some((part) => url.includes(part));

  /** @type {(url: string, code: string) => boolean} A file that is passed over wrongly gets breakpoints. */
  const isWanted = (url, code) => pass !== null || words.some((word) => (word.endsWith('.') ? url.slice(url.lastIndexOf('/')) : code).includes(word));

  function enter() {
    if (!disguise()) throw new Error('the built-in objects are frozen');
    if (pass && send && makeRuntime) Object.defineProperty(scope, pass.global, { configurable: true, value: makeRuntime(getBuiltinModule, send) });
    // Deno ends at an uncaught error without waiting for what is on its way to us, and evaluates nothing once it is ending.
    for (const event of ['error', 'unhandledrejection']) scope.addEventListener(event, () => (scope[helper]?.c?.flush(), line.ask({})));
    const leave = () => scope[helper]?.c?.leave({ persisted: false });
    scope.addEventListener('unload', leave);
    if (!pass && scope.WorkerGlobalScope && scope.close) scope.close = new Proxy(scope.close, { apply: (close, self, args) => (leave(), Reflect.apply(close, self, args)) });
    entered = true;
  }

  /** @type {(url: string, code: string, commonJS: boolean) => string} Gives "" for a text that stays as it is. */
  function rewritten(url, code, commonJS) {
    try {
      const edited = isWanted(url, code) ? line.ask({ url, code, commonJS }) : '';
      if (edited && !entered) enter();
      return edited;
    } catch (error) {
      line.tell({ url, refusal: `${error}` });
      return '';
    }
  }

  hookModules(Module, isOffered, rewritten, line.tell);
  if (pass) hookCommonJS(Module, getBuiltinModule('node:url').pathToFileURL, isOffered, rewritten, line.tell);
  // When its work has run out, Deno dismisses the debugger before this event.
  scope.addEventListener('beforeunload', line.stop);
  const orders = {
    answer: line.answer,
    stop: line.stop,
    /** @param {{words: string[] | null, rewrites: boolean}} wish */
    want: (wish) => void (words = (wish.rewrites && wish.words) || []),
    /** @type {(filename: string, body: string) => void} */
    draft: (filename, body) => void (drafts[0] = getBuiltinModule('node:vm').compileFunction(body, [], { filename })),
  };
  Object.defineProperty(scope, name, { configurable: true, value: orders });
}

/** @type {(name: string) => (text: string) => void} */
function takeGlobal(name) {
  const value = scope[name];
  delete scope[name];
  return value;
}

/**
 * Asks stepgate, and stands still until it answers. Deno serves a debugger's calls during that wait, as interrupts.
 * @param {(text: string) => void} binding
 */
function createLine(binding) {
  const PATIENCE_MS = 60_000;
  const { notify, store, wait } = Atomics;
  const { stringify } = JSON;
  const answered = new Int32Array(new SharedArrayBuffer(4));
  let last = 0;
  let answer = '';
  let stopped = false;
  /** @param {object} question */
  const tell = (question) => binding(stringify({ __proto__: null, ...question }));
  const wake = () => void (store(answered, 0, 1), notify(answered, 0));
  return {
    tell,
    /** @param {object} question */
    ask(question) {
      if (stopped) return '';
      answer = '';
      store(answered, 0, 0);
      tell({ id: ++last, ...question });
      if (wait(answered, 0, 0, PATIENCE_MS) !== 'timed-out') return answer;
      stopped = true;
      throw new Error('stepgate was not heard in time, so this and all later scripts of its thread ran as they are');
    },
    /** @type {(id: number, text: string) => void} */
    answer(id, text) {
      if (id !== last) return;
      answer = text;
      wake();
    },
    stop: () => void ((stopped = true), wake()),
  };
}

/**
 * Sees the ES modules. The default hook reads and transpiles a file of the module graph without a permission.
 * @param {any} Module
 * @param {(url: string) => boolean} isOffered
 * @param {(url: string, code: string, commonJS: boolean) => string} rewritten
 * @param {(note: object) => void} tell
 */
function hookModules(Module, isOffered, rewritten, tell) {
  const { captureStackTrace } = Error;
  const { set } = Reflect;
  let programHasHooks = false;
  let registered = Module.registerHooks({ load });

  /** The latest hook runs first. So one of the program's is seen on the stack, below two frames of Deno's. */
  function isCalledByProgram() {
    const { stackTraceLimit, prepareStackTrace } = /** @type {any} */ (Error);
    const holder = { stack: '' };
    set(Error, 'stackTraceLimit', 3);
    if (prepareStackTrace) set(Error, 'prepareStackTrace', undefined);
    captureStackTrace(holder, load);
    const caller = `${holder.stack}`.split('\n')[3] ?? '';
    set(Error, 'stackTraceLimit', stackTraceLimit);
    if (prepareStackTrace) set(Error, 'prepareStackTrace', prepareStackTrace);
    return caller !== '' && !/[( ](?:node|ext):/.test(caller);
  }

  /** @type {(url: string, context: any, next: (url: string, context: unknown) => any) => unknown} */
  function load(url, context, next) {
    const imported = context.conditions?.includes('import');
    const offered = imported && isOffered(url) && !context.importAttributes?.type;
    if (isCalledByProgram()) {
      // From the next module on, we have the last turn again.
      programHasHooks = true;
      registered.deregister();
      registered = Module.registerHooks({ load });
      if (offered) tell({ url, refusal: 'the program had just added a load hook of its own' });
      return next(url, context);
    }
    // Deno cannot find one of its own that it has yet to load, such as node:worker_threads, if a hook has answered for it.
    if (url.startsWith('node:')) return next(url, context);
    // Any source that a hook gives takes the place of Deno's own loading, which knows more: JSON, addons, CommonJS.
    const untouched = { source: null, shortCircuit: imported };
    if (!offered && !programHasHooks) {
      // Under require(), a hook without a source must have called the next one. For this name that reads nothing.
      if (!imported) next('node:module', context);
      return untouched;
    }
    const result = next(url, context);
    const edited = offered && typeof result?.source === 'string' && (result.format ?? 'module') === 'module' && rewritten(url, result.source, false);
    if (edited) return { ...result, source: edited };
    return programHasHooks ? result : untouched;
  }
}

/**
 * Sees the CommonJS modules, after any compiler that the program has registered.
 * @param {any} Module
 * @param {(path: string) => URL} toURL
 * @param {(url: string) => boolean} isOffered
 * @param {(url: string, code: string, commonJS: boolean) => string} rewritten
 * @param {(note: object) => void} tell
 */
function hookCommonJS(Module, toURL, isOffered, rewritten, tell) {
  const { apply } = Reflect;
  /** @type {(original: Function, self: unknown, args: any[]) => unknown} */
  function compile(original, self, args) {
    const [code, filename, format] = args;
    const url = typeof code === 'string' && typeof filename === 'string' ? toURL(filename).href : '';
    if (isOffered(url) && format === 'module') tell({ url, refusal: 'Deno shows no hook an ES module that require() loads, nor its imports' });
    else if (isOffered(url)) args[0] = rewritten(url, code, true) || code;
    return apply(original, self, args);
  }
  Module.prototype._compile = new Proxy(Module.prototype._compile, { apply: compile });
}
