/* exported extendWithProbes */
/* global createSites, createWatches */
/// <reference path="../../../../logpoints/helper/reports.js" />
/// <reference path="../../../../logpoints/helper/captures.js" />
/// <reference path="../../../../logpoints/helper/previews.js" />
/// <reference path="../../../../logpoints/helper/shapes.js" />
/// <reference path="../../../../logpoints/helper/install.js" />

/** @param {Kit} kit */
function extendWithProbes(kit) {
  /** @type {ReturnType<typeof createProbes> | undefined} */
  let probes;
  return { probes: () => (probes ??= createProbes(kit)) };
}

/**
 * What probes need in a debuggee, beyond what logpoints do.
 * @param {Kit} kit
 */
function createProbes(kit) {
  const { nodeRequire } = kit;
  const { uncurry, bare, field, isProxy } = kit.shapes;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const functionText = uncurry(Function.prototype.toString);
  const includes = uncurry(String.prototype.includes);
  const slice = uncurry(String.prototype.slice);
  /** @type {any} */
  const { process } = globalThis;
  // The newest objects that are kept alive for the debugger.
  const MAX_HELD = 2000;
  // Of a function's text, this much of the end is looked for in a script.
  const TAIL_CHARS = 80;
  const MAX_CANDIDATES = 200;

  const sites = createSites(kit.shapes);
  const ids = new WeakMap();
  let lastId = 0;
  /** @type {Record<number, any>} */
  const held = bare({});
  /** @type {number[]} */
  const heldOrder = bare([]);
  let heldCount = 0;
  /** @type {object | undefined} */
  let newestPromise;
  /** @type {Record<string, (() => void) | undefined>} */
  const promiseHooks = bare({});

  /** @type {(value: unknown) => value is object} */
  const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

  /** @type {(object: object) => number} */
  function idOf(object) {
    if (weakGet(ids, object) === undefined) weakSet(ids, object, ++lastId);
    return weakGet(ids, object);
  }

  /** @type {(object: object) => number} */
  function hold(object) {
    const id = idOf(object);
    if (!(id in held)) {
      const place = heldCount++ % MAX_HELD;
      delete held[heldOrder[place]];
      held[(heldOrder[place] = id)] = object;
    }
    return id;
  }

  /** @type {(name: string) => any} */
  const builtin = (name) => process?.getBuiltinModule?.(name) ?? (nodeRequire?.extensions && nodeRequire(name));

  /** @type {(skipped: number) => boolean} For the condition at a built-in's start, below which that many frames are the condition's and the built-in's. */
  function calledByProgram(skipped) {
    return sites.placesBelow(calledByProgram, skipped, 1, true) !== undefined;
  }

  return bare({
    ...createWatches(kit, sites),
    held,
    builtin,
    placesBelow: sites.placesBelow,
    calledByProgram,
    hold,
    /** @type {Record<string, boolean>} Which function probes have a call under way. */
    open: bare({}),

    /** @type {(...readers: (() => unknown)[]) => string} A report of what each reader gives or throws. */
    read: (...readers) => kit.reports.reportOf(readers),

    /** @type {(...values: unknown[]) => string} A line for each value, equal where they are the same. */
    identify(...values) {
      let text = "";
      for (let i = 0; i < values.length; i++) {
        const value = values[i];
        text += `${isObject(value) ? `#${idOf(value)}` : kit.previews.member(value)}\n`;
      }
      return text;
    },

    /** @type {(key: string, ownToo: boolean) => void} Starts a probe's use of promises, and with ownToo notes each new one where the runtime tells of them. */
    followPromises(key, ownToo) {
      promiseHooks[key] ??= ownToo ? builtin("node:v8")?.promiseHooks?.onInit((/** @type {object} */ promise) => void (newestPromise = promise)) : undefined;
    },

    /** @type {(key: string) => void} The last probe to leave lets go of the promises. */
    leavePromises(key) {
      promiseHooks[key]?.();
      delete promiseHooks[key];
      if (Object.keys(promiseHooks).length > 0) return;
      newestPromise = undefined;
      for (const id in held) if (kit.previews.typeOf(held[id]) === "promise") delete held[id];
    },

    /** Undoes what every probe has done to the program, for a debugger that no longer knows them. */
    leave() {
      for (const key in promiseHooks) this.leavePromises(key);
      this.unwatchAll();
    },

    /** At an async function's first statement, the newest promise is its own. */
    ownPromise() {
      return newestPromise ? hold(newestPromise) : 0;
    },

    /** Whether Node would keep quiet about an error that nothing catches. */
    interceptsErrors() {
      if (typeof process?.listenerCount !== "function") return false;
      const flags = `${process.execArgv} ${process.env?.NODE_OPTIONS}`;
      return process.listenerCount("uncaughtException") + process.listenerCount("unhandledRejection") > 0 || includes(flags, "--unhandled-rejections");
    },

    /** @type {(functions: Function[], code: string) => Function[]} Those whose text ends as something in code does. */
    writtenIn(functions, code) {
      /** @type {Function[]} */
      const found = bare([]);
      /** @type {Record<string, number>} */
      const copies = bare({});
      for (let i = 0; i < functions.length && found.length < MAX_CANDIDATES; i++) {
        const tail = typeof functions[i] === "function" ? slice(functionText(functions[i]), -TAIL_CHARS) : "";
        if (tail !== "" && includes(code, tail) && (copies[tail] = (copies[tail] ?? 0) + 1) <= 4) found[found.length] = functions[i];
      }
      return found;
    },

    /** @type {(objects: any[], key: string, value: string) => any} The last with that own property. */
    lastWith(objects, key, value) {
      for (let i = objects.length - 1; i >= 0; i--) if (!isProxy(objects[i]) && field(objects[i], key) === value) return objects[i];
      return undefined;
    },

    /** @type {(stem: string) => string} The paths of the CommonJS modules that mention a stem, one to a line. */
    cachedPaths(stem) {
      let paths = "";
      for (const path in builtin("node:module")?._cache) if (includes(path, `${stem}.`)) paths += `${path}\n`;
      return paths;
    },

    /** @type {(path: string) => object[] | undefined} What Node passed to a CommonJS module, and its exports. */
    wrapperOf(path) {
      const module = builtin("node:module")?._cache?.[path];
      return module && [{ module, exports: module.exports, require: (/** @type {string} */ name) => module.require(name) }, module.exports];
    },

    /**
     * Holds an object for a `with` statement, in which a module's variables can be read but not assigned.
     * @param {any[]} scopes Innermost first. V8's are copies.
     * @param {Record<string, string>} declared The author's name for each variable that should be there.
     */
    holdScope(scopes, declared) {
      const scope = bare({});
      /** @type {(name: string, get: () => unknown) => void} */
      const define = (name, get) => {
        const set = () => {
          throw new TypeError(`${name} cannot be assigned from outside its module; set a breakpoint there`);
        };
        if (!(name in scope)) Object.defineProperty(scope, name, bare({ get, set }));
      };
      for (let i = 0; i < scopes.length; i++) {
        const variables = scopes[i] === globalThis || !isObject(scopes[i]) ? [] : Object.getOwnPropertyNames(scopes[i]);
        for (let j = 0; j < variables.length; j++) define(variables[j], () => scopes[i][variables[j]]);
      }
      for (const name in declared) {
        define(name, () => {
          throw new ReferenceError(`V8 has discarded ${declared[name]}, because no function uses it. Trace a line of the module under command to see it`);
        });
      }
      return hold(scope);
    },
  });
}
