// Runs in a Bun process that has yet to start: see texts.go.
/* exported watchTexts */

/**
 * @typedef {object} Setup
 * @property {string} name Without a pass, the global that takes the words of the wanted files.
 * @property {string} root
 * @property {string[]} skip
 * @property {{global: string, spool: string} | null} pass spool starts the names of the files that take what it sends.
 * @property {string} hostFunction
 * @property {string} fault
 */

/** @typedef {(load: object) => {text?: string, next?: boolean, starting?: boolean}} Ask */

/** @type {any} */
const realm = globalThis;

/**
 * @param {Setup} setup
 * @param {() => boolean} disguise
 * @param {(require: (name: string) => unknown, send: (text: string) => void) => object} makeRuntime
 */
function watchTexts(setup, disguise, makeRuntime) {
  const { getBuiltinModule } = process;
  // No debugger halts in this script, so that statement needs one of its own. Without a debugger it does nothing.
  const halt = (0, realm.eval)(`(function ${setup.hostFunction}(note){debugger})`);
  // See Starting in package jsc.
  const pauseLater = setup.pass ? undefined : (0, realm.eval)('(function(){debugger})\n//# sourceURL=bun:stepgate');
  /** @type {Ask} */
  function ask(load) {
    /** @type {{load: object, answer?: ReturnType<Ask>}} */
    const note = { load };
    halt(note);
    if (note.answer?.starting) pauseLater();
    return note.answer ?? {};
  }

  const { pass } = setup;
  const { readFileSync } = getBuiltinModule('node:fs');
  const { basename } = getBuiltinModule('node:path');
  /** @type {string[]} */
  let words = [];
  if (!pass) Object.defineProperty(realm, setup.name, { configurable: true, value: (/** @type {string[]} */ given) => void (words = given) });

  /** @type {(path: string) => boolean} A file that is passed over wrongly gets breakpoints. */
  function isWanted(path) {
    try {
      return pass !== null || words.some((word) => (word.endsWith('.') ? basename(path) : readFileSync(path, 'utf8')).includes(word));
    } catch {
      return false;
    }
  }

  const drafter = createDrafter(setup.fault, ask);
  let entered = false;
  /** @type {(path: string) => object | undefined} */
  function rewritten(path) {
    try {
      const contents = drafter.rewritten(path);
      if (!contents) return undefined;
      if (!entered && !disguise()) throw new Error('the built-in objects are frozen');
      if (!entered && pass) Object.defineProperty(realm, pass.global, { configurable: true, value: makeRuntime(getBuiltinModule, createSender(pass.spool)) });
      entered = true;
      return { contents, loader: 'js' };
    } catch (error) {
      ask({ path, refusal: /** @type {Error} */ (error).message });
      return undefined;
    }
  }

  /** @type {(path: string) => boolean} As rewrite.Pass.Offers. */
  function isOffered(path) {
    const slashed = process.platform === 'win32' ? path.replaceAll('\\', '/') : path;
    const inRoot = process.platform === 'linux' ? slashed.startsWith(setup.root) : slashed.toLowerCase().startsWith(setup.root.toLowerCase());
    return inRoot && !setup.skip.some((part) => slashed.includes(part));
  }
  loadLast(isOffered, isWanted, drafter, rewritten, ask);
}

/**
 * Bun asks its plugins in the order of their coming, and the program's come after ours. So a
 * new one is added at the end whenever a file of the project is about to load others.
 * @param {(path: string) => boolean} isOffered
 * @param {(path: string) => boolean} isWanted
 * @param {ReturnType<typeof createDrafter>} drafter
 * @param {(path: string) => object | undefined} rewritten
 * @param {Ask} ask
 */
function loadLast(isOffered, isWanted, drafter, rewritten, ask) {
  const SCRIPT = /\.(?:[cm]?[jt]s|[jt]sx)$/;
  const { queueMicrotask } = realm;
  const { isAbsolute } = process.getBuiltinModule('node:path');
  /** @type {(setup: (build: any) => unknown) => void} */
  const plugin = (setup) => void realm.Bun.plugin({ name: 'stepgate', setup: (/** @type {unknown} */ build) => void setup(build) });
  /** @type {Set<string>} The files that the first plugin has seen, and the last has not. */
  const passing = new Set();
  const data = createDataImports();
  let latest = 0;
  /** @type {string | undefined} The file for which the latest was added, until other code may have run. */
  let addedFor;

  function addLast() {
    const own = ++latest;
    plugin((build) => build.onLoad({ filter: SCRIPT }, (/** @type {{path: string}} */ { path }) => (own === latest && passing.delete(path) ? rewritten(path) : undefined)));
  }

  plugin((build) => {
    drafter.setUp(build);
    build.onResolve({ filter: /^/ }, (/** @type {{path: string, importer: string}} */ { path, importer }) => {
      if (drafter.isBusy() || (isAbsolute(importer) && !isOffered(importer))) return;
      if (SCRIPT.test(path)) data.note(path, importer);
      if (importer === addedFor) return;
      addedFor = importer;
      queueMicrotask(() => (addedFor = undefined));
      addLast();
    });
    build.onLoad({ filter: SCRIPT }, (/** @type {{path: string}} */ { path }) => {
      if (!isOffered(path) || drafter.isBusy() || !isWanted(path)) return;
      if (data.has(path)) return void ask({ path, refusal: 'it is imported as a text or a file, which Bun does not tell a plugin' });
      passing.add(path);
      queueMicrotask(() => passing.delete(path) && ask({ path, refusal: "a plugin of the program's loads it" }));
    });
  });
  addLast();
}

/** Finds the scripts that are imported with an attribute such as `type: "text"`. A plugin's answer would make them code. */
function createDataImports() {
  const { readFileSync } = process.getBuiltinModule('node:fs');
  const { basename } = process.getBuiltinModule('node:path');
  /** @type {Set<string>} A name is enough: resolving it would call the plugins again. */
  const names = new Set();
  let last = { importer: '', source: '' };
  return {
    /** @type {(specifier: string, importer: string) => void} */
    note(specifier, importer) {
      try {
        if (importer !== last.importer) last = { importer, source: readFileSync(importer, 'utf8') };
      } catch {
        return;
      }
      if (!/\b(?:with|assert)\s*:?\s*\{\s*["']?type\b/.test(last.source)) return;
      // One that is not in the text was computed.
      const rests = last.source.split(specifier).slice(1);
      if (rests.length === 0 || rests.some((rest) => /^["'`]\s*(?:,|with\b|assert\b)/.test(rest))) names.add(basename(specifier));
    },
    /** @param {string} path */
    has: (path) => names.has(basename(path)),
  };
}

/**
 * Has Bun compile copies of a file that never run, and whose imports are never loaded.
 * @param {string} fault
 * @param {Ask} ask
 */
function createDrafter(fault, ask) {
  const NAMESPACE = 'stepgate', STAND_IN = 'imports';
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const { dirname, extname, join } = process.getBuiltinModule('node:path');
  const load = process.getBuiltinModule('node:module').createRequire(process.execPath);
  const { parse, stringify } = JSON;
  /** @type {{path: string, name: string, contents: string} | undefined} */
  let draft;
  let count = 0;

  /** @type {(path: string, contents: string) => string} Returns why it failed, which it always does. */
  function compile(path, contents) {
    draft = { path, contents, name: `${path}?${NAMESPACE}${++count}` };
    try {
      return load(`${NAMESPACE}:${count}`);
    } catch (error) {
      return /** @type {Error} */ (error).message;
    } finally {
      for (const name of [draft.name, `${NAMESPACE}:${count}`, `${NAMESPACE}:${STAND_IN}${count}`]) delete load.cache[name];
      draft = undefined;
    }
  }

  /** Its second import fails once the draft is compiled, and before anything runs. */
  const importer = () => `import ${stringify(draft?.name)};import {"not there" as missing} from "${NAMESPACE}:${STAND_IN}${count}";export default missing`;

  /** Takes the place of each import. A draft is compiled only if the names that it exports again are found, so this has all its words. */
  function standIn() {
    const names = new Set(['default', ...(draft?.contents.match(/[\p{ID_Continue}$]+/gu) ?? [])]);
    return `const none=0;export {${[...names].map((name) => `none as "${name}"`)}}`;
  }

  /** @type {(dir: string) => boolean} */
  function isCommonJSPackage(dir) {
    const path = join(dir, 'package.json');
    if (existsSync(path)) return parse(readFileSync(path, 'utf8')).type === 'commonjs';
    return dirname(dir) !== dir && isCommonJSPackage(dirname(dir));
  }

  /** @type {(path: string) => string} Bun takes JSX in any JavaScript file. */
  const loaderOf = (path) => ({ '.ts': 'ts', '.mts': 'ts', '.cts': 'ts', '.tsx': 'tsx', '.mjs': 'js', '.cjs': 'js' })[extname(path)] ?? 'jsx';

  return {
    isBusy: () => draft !== undefined,
    /** @param {any} build */
    setUp(build) {
      build.onResolve({ filter: /^/ }, (/** @type {{importer: string}} */ args) => (draft && args.importer === draft.path ? { path: STAND_IN + count, namespace: NAMESPACE } : undefined));
      build.onResolve({ filter: /^/, namespace: NAMESPACE }, (/** @type {{path: string}} */ { path }) => ({ path, namespace: NAMESPACE }));
      build.onLoad({ filter: /^/, namespace: NAMESPACE }, (/** @type {{path: string}} */ { path }) => ({ loader: 'js', contents: path.startsWith(STAND_IN) ? standIn() : importer() }));
      build.onLoad({ filter: new RegExp(`\\?${NAMESPACE}\\d+$`) }, () => draft && { contents: draft.contents, loader: loaderOf(draft.path) });
    },
    /** @type {(path: string) => string | undefined} */
    rewritten(path) {
      const source = readFileSync(path, 'utf8');
      if (/\btype\s*:\s*["']macro["']|["']macro:/.test(source)) throw new Error('its macros would run again');
      if (/^(?:#!.*\n)?\/\/ @bun/.test(source)) throw new Error('it is a bundle of `bun build`. Run its sources');
      // Bun goes by package.json for a file that does not show its kind, but not for a plugin's text.
      const hint = !/^\s*(?:import|export)\b[^(.]/m.test(source) && !/\.m[jt]s$/.test(path) && isCommonJSPackage(dirname(path));
      // CommonJS runs as soon as it is loaded, so the first draft is one that does not compile.
      compile(path, `${source}\n;/*stepgate*/${hint ? fault.replace('(0)', '(module)') : fault}`);
      const first = ask({ path, commonJS: true });
      if (!first.next) return first.text;
      compile(path, `${source}\n;/*stepgate*/`);
      return ask({ path }).text;
    },
  };
}

/** @type {(name: string) => (text: string) => void} Appends lines to a series of files: see spool.go. */
function createSender(name) {
  const FULL_BYTES = 8 << 20;
  const { closeSync, openSync, writeFileSync } = process.getBuiltinModule('node:fs');
  let number = 0, size = 0;
  let file = openSync(name + number, 'a', 0o600);
  return (text) => {
    const isLast = (size += text.length) > FULL_BYTES;
    writeFileSync(file, text + (isLast ? '\n\n' : '\n'));
    if (!isLast) return;
    closeSync(file);
    // If the next cannot be made, the old number may soon be a file of the program's.
    [file, size] = [-1, 0];
    file = openSync(name + ++number, 'a', 0o600);
  };
}
