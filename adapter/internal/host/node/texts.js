// Runs in a Node thread that has yet to start. It passes over the texts that stepgate has no use for, and waits with the others: see texts.go.
/* exported watchTexts */
/* global createFilter, interceptCompilers, withInternals */

/** @typedef {{at: number, removed: number, text: string}[]} Splices */
/** @typedef {(require: NodeJS.Require, send: (text: string) => void) => object} Runtime */

/**
 * @typedef {object} Setup
 * @property {string} name The global through which stepgate answers.
 * @property {string} asking The binding that takes questions.
 * @property {{dir: string, alive: string}} scratch
 * @property {{root: string, skip: string[], global: string, sending: string} | null} pass
 * @property {string} ownScript The name of stepgate's code, and the start of that of a user's evaluation.
 * @property {string} turnFunction
 */

/**
 * @param {Setup} setup
 * @returns {boolean} See interceptCompilers.
 * @throws if this Node's loaders are not as we know them
 */
function watchTexts(setup) {
  const ask = takeGlobal(setup.asking);
  const send = setup.pass && takeGlobal(setup.pass.sending);
  // Such a program may not be let at its inspector, nor at our folder.
  if (process.permission) throw new Error("it runs under Node's permission model");
  return withInternals(`${setup.name}i`, (internal, inside) => {
    const line = createLine(setup, internal, ask);
    const { watcher, orders } = createWatcher(setup, internal, line, send && createSender(setup, internal, send));
    Object.defineProperty(globalThis, setup.name, { configurable: true, value: { ...orders, answer: line.answer } });
    return interceptCompilers(internal, inside, watcher);
  });
}

/** @type {(name: string) => (text: string) => void} */
function takeGlobal(name) {
  const value = Reflect.get(globalThis, name);
  Reflect.deleteProperty(globalThis, name);
  return value;
}

/**
 * Sends a pass's texts: "=" and the text, or for a long one "@" and the name of a scratch file, which is many times as fast.
 * @param {Setup} setup
 * @param {Internal} internal
 * @param {(text: string) => void} binding
 * @returns {(text: string) => void}
 */
function createSender({ scratch }, internal, binding) {
  const MAX_INLINE_CHARS = 1 << 14;
  const { writeFileSync } = internal('fs');
  const thread = `${process.pid}-${internal('internal/bootstrap/realm').internalBinding('worker').threadId}`;
  let count = 0;
  return (text) => {
    let payload = `=${text}`;
    if (text.length > MAX_INLINE_CHARS) {
      attempt(() => {
        writeFileSync(`${scratch.dir}/sent-${thread}-${++count}`, text, { mode: 0o600, encoding: 'utf8' });
        payload = `@sent-${thread}-${count}`;
      });
    }
    binding(payload);
  };
}

/**
 * Asks stepgate, and stands still until it answers. Node serves a debugger's calls during that wait, as interrupts.
 * @param {Setup} setup
 * @param {Internal} internal
 * @param {(text: string) => void} binding
 */
function createLine({ scratch, ownScript, turnFunction }, internal, binding) {
  const SLICE_MS = 100;
  const MAX_SLICES = 600;
  // A longer text goes through a file, which is many times as fast as the inspector.
  const MAX_INLINE_CHARS = 1 << 16;
  const { existsSync, writeFileSync } = internal('fs');
  const { overrideStackTrace } = internal('internal/errors');
  const { threadId } = internal('internal/bootstrap/realm').internalBinding('worker');
  const { notify, store, wait } = Atomics;
  const { captureStackTrace } = Error;
  const { stringify } = JSON;
  const { get, set } = Reflect;
  const answered = new Int32Array(new SharedArrayBuffer(4));
  // No question has the id 0, which is for telling.
  let last = 1;
  /** @type {Splices | undefined} */
  let answer;

  /** Node serves no call while it is inside one, as it is for an evaluation that has not had a turn of its own. */
  function isInsideCall() {
    const holder = {};
    const limit = get(Error, 'stackTraceLimit');
    overrideStackTrace.set(holder, (/** @type {unknown} */ _, /** @type {unknown} */ sites) => sites);
    set(Error, 'stackTraceLimit', Infinity);
    captureStackTrace(holder);
    set(Error, 'stackTraceLimit', limit);
    /** @type {NodeJS.CallSite[]} */
    const sites = get(holder, 'stack');
    /** @type {(at: number) => string} */
    const nameAt = (at) => sites[at]?.getScriptNameOrSourceURL() ?? '';
    let at = 0;
    // Our own frames come first, with those of the built-in functions that we call.
    while (at < sites.length && (nameAt(at) === ownScript || nameAt(at) === '')) at++;
    while (at < sites.length && !nameAt(at).startsWith(ownScript)) at++;
    if (at === sites.length) return false;
    for (; nameAt(at).startsWith(ownScript) || nameAt(at) === 'node:inspector'; at++) if (sites[at].getFunctionName() === turnFunction) return false;
    return true;
  }

  /** @type {(id: number, kind: string, text: Source, more: string) => void} */
  const tell = (id, kind, { goal, name }, more) => binding(`${id} ${kind} ${goal} ${stringify(name)}\n${more}`);

  /** @type {(kind: string, text: Source, more?: string) => Splices | undefined} */
  function ask(kind, text, more = '') {
    const id = ++last;
    answer = undefined;
    tell(id, kind, text, more);
    for (let slices = 0; slices < MAX_SLICES && wait(answered, 0, 0, SLICE_MS) === 'timed-out' && existsSync(scratch.alive); ) slices++;
    last++;
    store(answered, 0, 0);
    return answer;
  }

  return {
    /** @type {(kind: string, text: Source, more?: string) => void} Does not wait. */
    tell: (kind, text, more = '') => tell(0, kind, text, more),
    /** @type {(kind: string, text: Source) => void} Waits where it can. */
    hold: (kind, text) => (isInsideCall() ? tell(0, kind, text, '') : void ask(kind, text)),
    /** @type {(text: Source) => Splices | undefined} */
    offer(text) {
      if (isInsideCall()) return undefined;
      if (text.code.length <= MAX_INLINE_CHARS) return ask('text', text, text.code);
      const file = `text-${process.pid}-${threadId}`;
      writeFileSync(`${scratch.dir}/${file}`, text.code, { mode: 0o600 });
      return ask('file', text, file);
    },
    /** @type {(id: number, splices?: Splices) => void} */
    answer(id, splices) {
      if (id !== last) return;
      answer = splices;
      store(answered, 0, 1);
      notify(answered, 0);
    },
  };
}

/**
 * Whether a text may pass a file's code to eval or to a Function constructor. Many libraries
 * use those for code of their own making, so a dependency must also name a script near the call.
 * @param {Source} text
 */
function mayEvaluate({ code, name, context }) {
  const NEAR_CHARS = 1000;
  // That of the main realm is watched: see watchAsyncFunction.
  if (context && code.includes('AsyncFunction(') && /\bAsyncFunction\(/.test(code)) return true;
  if (!name.includes('node_modules')) return /\beval[()]|\bFunction\(/.test(code);
  for (let at = code.indexOf('sourceURL='); at >= 0; at = code.indexOf('sourceURL=', at + NEAR_CHARS)) {
    // Comments say "eval()", and Vite has "worker-eval(". lodash and jsdom name what they make, but call Function without new.
    if (/(?<![\w-])eval(?:\([^)]|\)\s*\()|\bnew Function\(/.test(code.slice(Math.max(at - NEAR_CHARS, 0), at + 2 * NEAR_CHARS))) return true;
  }
  return isEvalBundle(code);
}

/** @type {(code: string) => boolean} Whether it holds named scripts as strings for eval, as webpack's bundles do in development. */
function isEvalBundle(code) {
  return code.includes('\\n//# sourceURL=') && /^eval\(/m.test(code);
}

/**
 * Vite runs a server's modules as async functions that it makes from strings, and many tools load that code and never use it.
 * The proxy has no traps, only their look-ups: a frame of ours would become the referrer of the new code's imports.
 * @param {() => void} calling Runs before each call of the constructor.
 */
function watchAsyncFunction(calling) {
  const prototype = Object.getPrototypeOf(async () => {});
  const lookUp = { get: () => void calling() };
  const handler = Object.create(null, { apply: lookUp, construct: lookUp });
  Object.defineProperty(prototype, 'constructor', { value: new Proxy(prototype.constructor, handler) });
}

/** @type {(code: string, splices: Splices) => string} */
function spliced(code, splices) {
  let result = '';
  let copied = 0;
  for (let i = 0; i < splices.length; i++) {
    result += code.slice(copied, splices[i].at) + splices[i].text;
    copied = splices[i].at + splices[i].removed;
  }
  return result + code.slice(copied);
}

/**
 * @param {Setup} setup
 * @param {Internal} internal
 * @param {ReturnType<typeof createLine>} line
 * @param {((text: string) => void) | null} send
 */
function createWatcher({ pass }, internal, line, send) {
  const [CLASSIC, MODULE] = [1, 2];
  // The program may replace these later.
  const { constants, existsSync, openSync, readSync, closeSync } = internal('fs');
  const { fileURLToPath } = internal('internal/url');
  const { getOwnPropertyDescriptor } = Object;
  const { parse, stringify } = JSON;
  /** @type {typeof import('node:vm') | undefined} */
  let ownVM;
  /** @returns {typeof import('node:vm')} A copy whose texts are not watched. */
  const vm = () => (ownVM ??= new (internal('internal/bootstrap/realm').BuiltinModule)('vm').compileForInternalLoader());
  const files = { constants, existsSync, openSync, readSync, closeSync };
  const runtime = pass && send && createRuntime(pass.global, internal, vm, send);
  /** @type {ReturnType<typeof createFilter> | undefined} */
  let filter;
  let first = false;
  let rewrites = false;
  let ownOnly = false;
  let evaluates = false;
  let watchesAsyncFunction = false;
  let measuring = false;
  /** @type {Source | undefined} */
  let offered;

  /** @type {(text: Source) => string} */
  const pathOf = ({ name }) => (name.startsWith('file:///') ? fileURLToPath(name) : name);

  /** @type {(text: Source) => boolean} */
  const isPassedOver = ({ name }) => ownOnly && name.includes('node_modules');

  /** @type {(text: Source) => boolean} */
  function mayHoldPoint(text) {
    if (isPassedOver(text)) return false;
    if (text.filter !== filter) [text.filter, text.wanted] = [filter, filter?.(text.code, pathOf(text))];
    return text.wanted === true;
  }

  /** @type {(text: Source) => boolean} As rewrite.Pass.Offers. */
  function isForPass(text) {
    const windows = process.platform === 'win32';
    const path = windows ? pathOf(text).replaceAll('\\', '/') : pathOf(text);
    if (!pass || path === '' || path === 'evalmachine.<anonymous>' || pass.skip.some((part) => path.includes(part))) return false;
    // Node keeps the letter case in which it was given a path.
    const inRoot = process.platform === 'linux' ? path.startsWith(pass.root) : path.toLowerCase().startsWith(pass.root.toLowerCase());
    return (inRoot || !(windows ? /^(?:[a-z]:)?\//i : /^\//).test(path)) && !text.isModule?.();
  }

  /** @type {(text: Source) => string} Why it must stay as it is, or "". */
  function obstacle(text) {
    if (text.cached) return 'it comes with cached code';
    // V8 counts coverage by offsets. Node's test runner gives each child the flags for thresholds, such as --test-coverage-lines.
    if (measuring || process.env.NODE_V8_COVERAGE || /test-coverage(,|$)/.test(`${process.execArgv}`)) return 'the program measures its own coverage';
    // Otherwise toString would give the rewriting away.
    return getOwnPropertyDescriptor(Function.prototype, 'toString')?.configurable && Object.isExtensible(Error) ? '' : 'the built-in objects are frozen';
  }

  /** @type {(text: Source) => string} */
  function rewritten(text) {
    if (pass ? !isForPass(text) : !rewrites || text.wrapped || !text.name || !mayHoldPoint(text) || !filter?.(text.code, pathOf(text), true)) return text.code;
    const why = obstacle(text);
    if (why) line.tell('refused', text, why);
    offered = text;
    const splices = why ? undefined : line.offer(text);
    offered = undefined;
    if (!splices?.length) return text.code;
    runtime?.enter(text.context);
    text.rewritten = true;
    return spliced(text.code, splices);
  }

  /** @type {(bundle: Source) => string} See isEvalBundle. */
  function withPartsRewritten(bundle) {
    return bundle.code.replace(/^(eval\((?:[\w.]+\()?)(".*\\n\/\/# sourceURL=([^\s\\"]+).*")(?=\)+;?$)/gm, (whole, call, literal, name) => {
      if (pass && !isForPass({ code: '', name, goal: CLASSIC })) return whole;
      /** @type {Source} */
      const part = { code: parse(literal), name, goal: CLASSIC, context: bundle.context, cached: bundle.cached };
      const code = rewritten(part);
      if (!part.rewritten) return whole;
      try {
        // Nothing could take the original's place once eval has failed. V8 announces a Script only if it runs.
        new (vm().Script)(code);
      } catch (error) {
        line.tell('refused', part, `${error}`);
        return whole;
      }
      bundle.rewritten = true;
      return call + stringify(code);
    });
  }

  /** @type {Watcher} */
  const watcher = {
    before(text) {
      try {
        return (pass || rewrites) && !isPassedOver(text) && isEvalBundle(text.code) ? withPartsRewritten(text) : rewritten(text);
      } catch (error) {
        attempt(() => line.tell('refused', text, `${error}`));
        return text.code;
      }
    },
    after: (text, refusal) =>
      attempt(() => {
        if (refusal) line.tell('refused', text, `${refusal}`);
        if (pass || evaluates || isPassedOver(text)) return;
        if (mayEvaluate(text)) {
          evaluates = true;
          line.hold('evaluates', text);
        } else if (!watchesAsyncFunction && text.code.includes('AsyncFunction')) {
          watchesAsyncFunction = true;
          watchAsyncFunction(() => attempt(() => filter && !evaluates && line.hold('running', { code: '', name: '', goal: CLASSIC })));
        }
      }),
    announced: (texts) =>
      attempt(() => {
        const wanted = texts.find((text) => mayHoldPoint(text) || (first && text.goal !== MODULE));
        if (wanted) line.hold('announced', wanted);
      }),
    running: (text, context) =>
      attempt(() => {
        if (text.rewritten) runtime?.enter(context);
        if (mayHoldPoint(text)) line.hold('running', text);
      }),
    measuring: () => void (measuring = true),
  };
  const orders = {
    /** @param {{words: string[] | null, first: boolean, rewrites: boolean, ownOnly: boolean}} wish */
    want(wish) {
      filter = wish.words?.length ? createFilter(wish.words, () => files) : undefined;
      ({ first, rewrites, ownOnly } = wish);
    },
    /** @param {Splices} splices */
    draft(splices) {
      const { code, name: filename, lineOffset, columnOffset } = /** @type {Source} */ (offered);
      // V8 keeps a script only while something of it lives.
      Reflect.set(offered ?? {}, 'draft', vm().compileFunction(spliced(code, splices), [], { filename, lineOffset, columnOffset }));
    },
    /** @type {(make: Runtime, disguise: string) => void} */
    provide: (make, disguise) => runtime?.provide(make, disguise),
  };
  return { watcher, orders };
}

/** @param {() => unknown} action The program goes on, whatever becomes of it. */
function attempt(action) {
  try {
    action();
  } catch {
    // The script then runs as it is.
  }
}

/**
 * Keeps the object that a pass's code calls.
 * @param {string} name
 * @param {Internal} internal
 * @param {() => typeof import('node:vm')} vm
 * @param {(text: string) => void} send
 */
function createRuntime(name, internal, vm, send) {
  const { defineProperty, hasOwn } = Object;
  /** @type {Runtime} */
  let make;
  let disguise = '';
  /** @type {{value: object} | undefined} */
  let made;
  return {
    /** @type {(given: Runtime, script: string) => void} The script hides the rewriting from a realm. */
    provide: (given, script) => void ([make, disguise] = [given, script]),
    /** @param {object | undefined} context A vm context that is about to have rewritten code. */
    enter(context) {
      if (!made) {
        vm().runInThisContext(disguise);
        made = { value: make(internal('internal/modules/cjs/loader').Module.createRequire(process.execPath), send) };
        defineProperty(globalThis, name, { ...made, configurable: true });
      }
      if (!context || hasOwn(context, name)) return;
      defineProperty(context, name, { ...made, configurable: true });
      vm().runInContext(disguise, context);
      // Each use of a property of that global object is a call into Node, and one of a constant is not.
      vm().runInContext(`const ${name}=this.${name}`, context, 'stepgate:');
    },
  };
}
