// Runs in a Node thread that has yet to start, as a part of texts.js. It gets between Node's loaders and V8's compiler.
// Each function that it replaces returns before the compiled code runs, so no stack of that code has a frame of ours.
/* exported withInternals, interceptCompilers */

/** @typedef {(id: string) => any} Internal The require of Node's own modules. */

/**
 * A text on its way to the compiler.
 * @typedef {object} Source
 * @property {string} code
 * @property {string} name A path or a URL, or "".
 * @property {number} goal A value of instrument.Goal.
 * @property {number} [lineOffset]
 * @property {number} [columnOffset]
 * @property {object} [context] The vm context that it is compiled in.
 * @property {boolean} [cached] It comes with compiled code, or is to give some, which only fits the text as it is.
 * @property {boolean} [wrapped] The program has Node put more around it.
 * @property {() => boolean} [isModule] Whether Node will find an ES module in it, and compile it again as one.
 * @property {unknown} [filter] The rest belongs to the watcher: the filter that last judged it, what that said, and whether it was changed.
 * @property {boolean} [wanted]
 * @property {boolean} [rewritten]
 */

/**
 * @typedef {object} Watcher
 * @property {(text: Source) => string} before Gives the code to compile.
 * @property {(text: Source, refusal: unknown) => void} after The text has been compiled, as it was if there is a refusal.
 * @property {(texts: Source[]) => void} announced V8 has announced their scripts to any debugger, and none has run.
 * @property {(text: Source, context: object | undefined) => void} running A vm.Script is about to run.
 * @property {() => void} measuring The program has asked V8 for its own coverage.
 */

/**
 * Evaluates code among the variables that a function sees. The code calls take by the name $.
 * @callback Inside
 * @param {Function} harmless
 * @param {unknown} argument What it is called with.
 * @param {string} code
 * @param {(...values: any[]) => unknown} take
 * @returns {void}
 */

/**
 * Takes the variables of Node's own modules, which only a debugger reaches. This one is on for a few milliseconds.
 * @template T
 * @param {string} name A global that is free.
 * @param {(internal: Internal, inside: Inside) => T} use
 * @returns {T}
 */
function withInternals(name, use) {
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  const ownScript = '\n//# sourceURL=stepgate:';
  /** @type {(method: string, params?: object) => any} The reply is synchronous. */
  const ask = (method, params) => {
    let reply;
    session.post(method, params, (/** @type {unknown} */ _, /** @type {unknown} */ result) => (reply = result));
    return reply;
  };
  /** @type {Inside} */
  function inside(harmless, argument, code, take) {
    let taken = false;
    Reflect.set(globalThis, name, harmless);
    const { objectId } = ask('Runtime.evaluate', { expression: name + ownScript }).result;
    Reflect.set(globalThis, name, (/** @type {unknown[]} */ ...values) => ((taken = true), take(...values)));
    const condition = `${code.replace('$', name)},false${ownScript}`;
    const { breakpointId } = ask('Debugger.setBreakpointOnFunctionCall', { objectId, condition });
    try {
      harmless(argument);
    } finally {
      ask('Debugger.removeBreakpoint', { breakpointId });
    }
    if (!taken) throw new Error(`this Node lacks a variable of ${code}`);
  }
  session.connect();
  try {
    ask('Debugger.enable');
    /** @type {any} */
    let internal;
    inside(process.getBuiltinModule, '', '$(require)', (found) => (internal = found));
    return use(internal, inside);
  } finally {
    session.disconnect();
    Reflect.deleteProperty(globalThis, name);
  }
}

/**
 * Shows a watcher each text but those of eval and of the Function constructors.
 * @param {Internal} internal
 * @param {Inside} inside
 * @param {Watcher} watcher It must not throw.
 * @returns {boolean} false if code that came before us has a loader of ES modules, some of whose texts then go unseen.
 */
function interceptCompilers(internal, inside, watcher) {
  const [FUNCTION_BODY, CLASSIC, MODULE] = [0, 1, 2];
  const { apply, construct, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, set, setPrototypeOf } = Reflect;
  const { Error, Proxy } = globalThis;
  const { BuiltinModule, internalBinding } = internal('internal/bootstrap/realm');
  /** @type {WeakMap<object, Source>} */
  const scripts = new WeakMap();
  const [remember, recall] = [scripts.set.bind(scripts), scripts.get.bind(scripts)];
  /** @type {{module: any, text: Source}[]} The ES modules that have yet to be instantiated. */
  let unlinked = [];

  /** @type {(error: any, frames: number) => void} */
  function dropOwnFrames(error, frames) {
    try {
      for (let i = 0; i < frames; i++) error.stack = error.stack.replace(/\n {4}at .*stepgate::\d+:\d+\)?$/m, '');
    } catch {
      // It has no such stack.
    }
  }

  /**
   * Calls one of Node's functions from a trap. A syntax error's stack is then as it would be without these two frames.
   * @type {(how: (target: any, second: any, third: any) => any, target: Function, second: unknown, third: unknown) => any}
   */
  function unseen(how, target, second, third) {
    const limit = getOwnPropertyDescriptor(Error, 'stackTraceLimit')?.value;
    const raised = typeof limit === 'number' && limit > 0 && set(Error, 'stackTraceLimit', limit + 2);
    try {
      return how(target, second, third);
    } catch (error) {
      dropOwnFrames(error, 2);
      throw error; /* node-do-not-add-exception-line */
    } finally {
      if (raised) set(Error, 'stackTraceLimit', limit);
    }
  }

  /**
   * @param {Function} compiler
   * @param {number} at Which argument is the code.
   * @param {(args: any[]) => Omit<Source, 'code'>} describe
   */
  function intercepted(compiler, at, describe) {
    /** @type {(how: typeof apply | typeof construct) => (target: any, second: any, third: any) => any} */
    const trap = (how) => (target, second, third) => {
      const args = how === apply ? third : second;
      const code = args[at];
      if (typeof code !== 'string') return unseen(how, target, second, third);
      /** @type {Source} */
      const text = { code, ...describe(args) };
      let result, refusal;
      if ((args[at] = watcher.before(text)) !== code) {
        try {
          result = unseen(how, target, second, third);
        } catch (error) {
          refusal = error;
        }
      }
      args[at] = code;
      result ??= unseen(how, target, second, third);
      watcher.after(text, refusal);
      if (text.goal === FUNCTION_BODY) watcher.announced([text]);
      else if (text.goal === CLASSIC) remember(result, text);
      else unlinked[unlinked.length] = { module: result, text };
      return result;
    };
    return new Proxy(compiler, /** @type {ProxyHandler<Function>} */ ({ __proto__: null, apply: trap(apply), construct: trap(construct) }));
  }

  /** @type {(original: Function, after: (args: any[]) => void) => Function} */
  function observed(original, after) {
    /** @type {ProxyHandler<Function>['apply']} */
    const trap = (target, receiver, args) => {
      const result = unseen(apply, target, receiver, args);
      after(args);
      return result;
    };
    return new Proxy(original, /** @type {ProxyHandler<Function>} */ ({ __proto__: null, apply: trap }));
  }

  // The loader of ES modules keeps what it finds here as it loads.
  const contextify = internalBinding('contextify');
  const utilities = internal('internal/modules/esm/utils');
  const loaders = ['internal/modules/esm/loader', 'internal/modules/esm/translators'];
  /** @type {(id: string) => boolean} */
  const isLoaded = (id) => BuiltinModule.map.get(id).loaded;
  // Node 24 starts with one that is loaded and unused. It is loaded anew when it is needed.
  if (isLoaded(loaders[0]) && !isLoaded('module') && internal(loaders[0]).isCascadedLoaderInitialized?.() === false) {
    for (const id of loaders) BuiltinModule.map.set(id, new BuiltinModule(id));
  }
  const isComplete = !loaders.some(isLoaded);

  const { Module } = internal('internal/modules/cjs/loader');
  inside(Module._nodeModulePaths, '/', 'wrapSafe=$(wrapSafe,()=>patched)', (wrapSafe, isPatched) =>
    intercepted(wrapSafe, 1, ([name, code, , format]) => ({
      name: `${name}`,
      goal: FUNCTION_BODY,
      wrapped: isPatched(),
      isModule: () => format !== 'commonjs' && /\b(?:import[\s{*'".]|export[\s{*])|^(?:\S.*\W)?await\b/m.test(code) && contextify.containsModuleSyntax(code, name),
    })),
  );
  utilities.compileSourceTextModule = intercepted(utilities.compileSourceTextModule, 1, (args) => ({ name: args[0], goal: MODULE }));
  contextify.compileFunctionForCJSLoader = intercepted(contextify.compileFunctionForCJSLoader, 0, (args) => ({ name: args[1], goal: FUNCTION_BODY }));

  // V8 announces an ES module only when it is instantiated, with the rest of its graph.
  const { ModuleWrap, kUninstantiated } = internalBinding('module_wrap');
  function announceModules() {
    const all = unlinked;
    /** @type {Source[]} */
    const linked = [];
    unlinked = [];
    for (let i = 0; i < all.length; i++) {
      // A vm.SourceTextModule keeps its own under a symbol.
      const { module } = all[i];
      const wrap = module instanceof ModuleWrap ? module : ownKeys(module).map((key) => module[key]).find((member) => member instanceof ModuleWrap);
      if (wrap?.getStatus() === kUninstantiated) unlinked[unlinked.length] = all[i];
      else linked[linked.length] = all[i].text;
    }
    watcher.announced(linked);
  }
  for (const name of ['instantiate', 'instantiateSync']) {
    if (ModuleWrap.prototype[name]) defineProperty(ModuleWrap.prototype, name, { value: observed(ModuleWrap.prototype[name], announceModules) });
  }

  const vm = internal('vm');
  /** @type {(goal: number, contextAt: number) => (args: any[]) => Omit<Source, 'code'>} Both of vm's compilers start with the same arguments. */
  const describeVM = (goal, contextAt) => (args) => ({
    name: args[1], goal, lineOffset: args[2], columnOffset: args[3], cached: args[4] !== undefined || args[5], context: args[contextAt],
  });
  // A second copy of the module vm gives a compileFunction that is Node's own, but calls ours.
  const vmUtilities = internal('internal/vm');
  const { internalCompileFunction } = vmUtilities;
  vmUtilities.internalCompileFunction = intercepted(internalCompileFunction, 0, describeVM(FUNCTION_BODY, 6));
  vm.compileFunction = new BuiltinModule('vm').compileForInternalLoader().compileFunction;
  vmUtilities.internalCompileFunction = internalCompileFunction;

  // V8 announces a vm.Script only as it runs. Node looks its method up just before, with the script as the receiver.
  /** @type {object | undefined} */
  let nextContext;
  inside(vm.isContext, {}, 'getRunInContextArgs=$(getRunInContextArgs)', (original) =>
    observed(original, (args) => (nextContext = args[0] ?? undefined)),
  );
  const native = /** @type {Function} */ (getPrototypeOf(vm.Script));
  const { runInContext } = native.prototype;
  setPrototypeOf(vm.Script, intercepted(native, 0, describeVM(CLASSIC, 6)));
  const lookUp = {
    configurable: true,
    get() {
      const [text, context] = [recall(this), nextContext];
      nextContext = undefined;
      if (text) watcher.running(text, context);
      return runInContext;
    },
  };
  setPrototypeOf(vm.Script.prototype, Object.defineProperty({ __proto__: native.prototype }, 'runInContext', lookUp));

  const modules = internal('internal/vm/module');
  modules.SourceTextModule = intercepted(modules.SourceTextModule, 0, (args) => {
    const { identifier = '', context, cachedData, lineOffset, columnOffset } = args[1] ?? {};
    return { name: `${identifier}`, goal: MODULE, lineOffset, columnOffset, context, cached: cachedData !== undefined };
  });
  if (vm.SourceTextModule) vm.SourceTextModule = modules.SourceTextModule;

  const { prototype } = internalBinding('inspector').Connection;
  const { dispatch } = prototype;
  const noteCoverage = (/** @type {unknown[]} */ args) => /"method":"Profiler\.\w*Coverage"/.test(`${args[0]}`) && watcher.measuring();
  defineProperty(prototype, 'dispatch', { value: new Proxy(dispatch, { apply: (target, receiver, args) => (noteCoverage(args), apply(target, receiver, args)) }) });
  return isComplete;
}
