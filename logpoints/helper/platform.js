/* exported createPlatform */

/**
 * Reads the classes of the language, the web and Node through their own getters
 * and iterators. A function is run only if it is the runtime's: a subclass, a
 * polyfill or a patch is the program's code.
 *
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {(name: string) => any} builtin Gives one of Node's modules.
 */
function createPlatform({ uncurry, bare, hasOwn, isProxy, field, climb, className, descriptorOf }, builtin) {
  const { getPrototypeOf, getOwnPropertyNames, keys } = Object;
  const { iterator, toStringTag } = Symbol;
  const { isArray } = Array;
  const functionText = uncurry(Function.prototype.toString);
  const includes = uncurry(String.prototype.includes);
  const startsWith = uncurry(String.prototype.startsWith);
  const endsWith = uncurry(String.prototype.endsWith);
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const MAX_GETTERS = 40;

  /** @type {Record<string, string[] | undefined>} Of these classes, the other getters repeat or bury what matters. */
  const ESSENTIALS = bare({
    URL: ["href"], Location: ["href"], Window: [],
    Request: ["method", "url", "headers", "bodyUsed"],
    Response: ["status", "statusText", "url", "headers", "bodyUsed", "redirected"],
    Event: ["type", "target", "defaultPrevented"], UIEvent: [],
  });
  // These make a promise, whose rejection nobody would handle.
  const PROMISES = " ready closed opened finished loaded lost committed released updateCallbackDone ";

  /** @type {Record<string, unknown> | undefined} */
  let nodeSources;
  const sourceOfPrototype = new WeakMap();
  const planOfPrototype = new WeakMap();

  /** Node's classes are JavaScript. The only list of their sources is behind `process.binding`, which under some flags warns or throws. */
  function readNodeSources() {
    try {
      const binding = field(builtin("node:process"), "binding");
      return includes(functionText(binding), "internalBinding(") ? binding("natives") : {};
    } catch {
      return {};
    }
  }

  /** @type {(fn: unknown) => boolean} A bound function and a proxy read as native too, but have no name. */
  function isNative(fn) {
    const text = typeof fn === "function" ? functionText(fn) : "";
    return endsWith(text, "{ [native code] }") && !startsWith(text, "function ()");
  }

  /** @type {(prototype: object) => string} The text of Node's module that defines a class, or "". */
  function moduleOf(prototype) {
    let found = weakGet(sourceOfPrototype, prototype);
    if (found === undefined) {
      found = "";
      const constructor = field(prototype, "constructor");
      if (typeof constructor === "function" && !includes(functionText(constructor), "[native code]")) {
        const text = functionText(constructor);
        const sources = (nodeSources ??= readNodeSources()) ?? {};
        const ids = keys(sources);
        for (let i = 0; i < ids.length && found === ""; i++) {
          const source = sources[ids[i]];
          if (typeof source === "string" && includes(source, text)) found = source;
        }
      }
      weakSet(sourceOfPrototype, prototype, found);
    }
    return found;
  }

  const DENO_MARK = "Deno" in globalThis && Symbol.for("Deno.privateCustomInspect");
  /** @type {(prototype: object) => boolean} Deno's classes are JavaScript too. It lists no sources, but marks each. */
  const isDenos = (prototype) => DENO_MARK !== false && hasOwn(prototype, DENO_MARK);

  const IS_WORKERD = "WebSocketPair" in globalThis;
  /** @type {(fn: Function) => boolean} workerd's getters and iterators have no name. That of a bound function starts with "bound". */
  const isWorkerds = (fn) => IS_WORKERD && functionText(fn) === "function () { [native code] }" && !isProxy(fn) && field(fn, "name") === "";

  /** @type {(fn: unknown, prototype: object) => boolean} Whether a member of that class is the runtime's own. */
  const isTrusted = (fn, prototype) =>
    typeof fn === "function" && (isNative(fn) || isWorkerds(fn) || isDenos(prototype) || includes(moduleOf(prototype), functionText(fn)));

  /** @type {(prototype: object) => boolean} Whether a class is the runtime's. */
  const defines = (prototype) => isNative(field(prototype, "constructor")) || isDenos(prototype) || moduleOf(prototype) !== "";

  /**
   * How to read the instances of a class.
   * @typedef {object} Plan
   * @property {string[]} names
   * @property {(Function | undefined)[]} getters One that the program has replaced is undefined.
   * @property {object} [iterable] The prototype that has the iterator.
   * @property {Function} [options] Intl's `resolvedOptions`.
   */

  /** @type {(prototype: object, onlyTagged: boolean) => Plan} */
  function makePlan(prototype, onlyTagged) {
    /** @type {Plan} */
    const plan = bare({ names: bare([]), getters: bare([]) });
    /** @type {object[]} */
    const links = bare([]);
    climb(prototype, (link) => void (links[links.length] = link));
    // The base class comes first, since it says what kind of thing this is.
    for (let i = links.length - 1; i >= 0; i--) {
      const link = links[i];
      if (getPrototypeOf(link) === null || (onlyTagged && !hasOwn(link, toStringTag))) continue;
      if (isNative(field(link, "resolvedOptions"))) plan.options = field(link, "resolvedOptions");
      // To iterate an iterator would use it up.
      if (!climb(prototype, (one) => hasOwn(one, "next") || undefined) && isTrusted(field(link, iterator), link)) plan.iterable = link;
      const names = ESSENTIALS[className(link) ?? ""] ?? getOwnPropertyNames(link);
      for (let j = 0; j < names.length && plan.names.length < MAX_GETTERS; j++) {
        const name = names[j];
        const descriptor = descriptorOf(link, name);
        if (!descriptor || !hasOwn(descriptor, "get") || name === "constructor" || includes(PROMISES, ` ${name} `)) continue;
        const isOriginal = isTrusted(descriptor.get, link);
        if (!isOriginal && (startsWith(name, "on") || !defines(link))) continue;
        const nearest = climb(prototype, (one) => (hasOwn(one, name) ? one : undefined)) ?? link;
        const isOverridden = nearest !== link;
        if (isOverridden && defines(nearest)) continue;
        plan.getters[plan.names.length] = isOriginal && !isOverridden ? descriptor.get : undefined;
        plan.names[plan.names.length] = name;
      }
    }
    return plan;
  }

  /** @type {(object: object, prototype: object, content: Content, limit: number) => void} */
  function addEntries(object, prototype, content, limit) {
    const start = field(prototype, iterator);
    const inPairs = start === field(prototype, "entries") || (isWorkerds(start) && hasOwn(prototype, "append"));
    const entries = uncurry(start)(object);
    const next = climb(entries, (link) => field(link, "next"));
    if (!isTrusted(next, prototype)) throw new TypeError("the program has replaced the iterator");
    /** @type {Record<string, {at: number, all: unknown[]} | undefined>} */
    const seen = bare({});
    for (let count = 0, step = uncurry(next)(entries); !step.done; step = uncurry(next)(entries), count++) {
      if (count === limit) return void (content.note = `only the first ${limit} entries were read`);
      const named = inPairs && isArray(step.value) && typeof step.value[0] === "string";
      const key = named ? step.value[0] : `${count}`;
      const value = named ? step.value[1] : step.value;
      const earlier = seen[key];
      if (earlier) {
        earlier.all[earlier.all.length] = value;
        content.values[earlier.at] = earlier.all;
      } else {
        seen[key] = { at: content.keys.length, all: bare([value]) };
        content.add(key, value);
      }
    }
  }

  return {
    isNative, defines,

    /**
     * Adds an object's entries, or else what its getters give, and says whether its class has any.
     * An object with fields shows what it is through those, unless its class is a web one.
     * @type {(object: object, hasFields: boolean, content: Content, limit: number, notRun?: object) => boolean} With `notRun`, that stands for a getter of the program's.
     */
    read(object, hasFields, content, limit, notRun) {
      const prototype = getPrototypeOf(object);
      if (prototype === null || isProxy(prototype)) return false;
      if (weakGet(planOfPrototype, prototype) === undefined) weakSet(planOfPrototype, prototype, bare([]));
      /** @type {Plan} */
      const plan = (weakGet(planOfPrototype, prototype)[+hasFields] ??= makePlan(prototype, hasFields));
      try {
        // A list such as NodeList has its elements as fields.
        if (plan.iterable && !hasOwn(object, 0)) {
          addEntries(object, plan.iterable, content, limit);
          return true;
        }
        if (plan.options) {
          const options = uncurry(plan.options)(object);
          for (let i = 0, names = keys(options); i < names.length; i++) content.add(names[i], options[names[i]]);
          return true;
        }
      } catch {
        // The object only inherits from the class, or its iterator is not the runtime's.
        content.note = "its entries were not read";
      }
      for (let i = 0; i < plan.names.length; i++) {
        const name = plan.names[i];
        try {
          const value = hasOwn(object, name) ? undefined : plan.getters[i] ? uncurry(plan.getters[i])(object) : notRun;
          if (value !== undefined && (value !== null || !startsWith(name, "on"))) content.add(name, value);
        } catch {
          // The getter does not apply in this state.
        }
      }
      return content.keys.length > 0;
    },
  };
}
