/* exported createShapes */

/**
 * @typedef {object} Shape
 * @property {string} kind CDP's subtype; "boxed" for a wrapped primitive; else "object".
 * @property {string} name The class name.
 */

/**
 * Tells what a value is and reads it, without running any of the program's code.
 *
 * Built-ins are captured here, once, and the helper uses no iterators and no
 * array methods, so that a program may patch, fake or freeze them later.
 *
 * @param {((value: unknown) => boolean) | undefined} proxyTest Only Node has one.
 */
function createShapes(proxyTest) {
  const { getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf, keys } = Object;
  // A script's own `class Map` hides the name, but leaves the global object's.
  const { Map, Set, Date } = globalThis;
  const { isArray } = Array;
  const { toStringTag } = Symbol;
  const { bind, call } = Function.prototype;
  /** @type {(method: unknown) => (self: unknown, ...rest: unknown[]) => any} */
  const uncurry = bind.bind(call);
  /** @type {(owner: object, key: PropertyKey) => (self: unknown) => any} */
  const getter = (owner, key) => uncurry(getOwnPropertyDescriptor(owner, key)?.get);

  // Only a proxy can make a longer prototype chain, and then perhaps an endless one.
  const MAX_CHAIN = 64;
  // Listing keys takes time in proportion to all of them. Past this many, the first are remembered.
  const MANY_KEYS = 2000;
  const REMEMBERED_KEYS = 200;

  const hasOwn = uncurry(Object.prototype.hasOwnProperty);
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const typedPrototype = getPrototypeOf(Uint8Array.prototype);
  const typedName = getter(typedPrototype, toStringTag);
  const mapEntries = uncurry(Map.prototype.entries);
  const setEntries = uncurry(Set.prototype.entries);
  /** @type {(Collection: any) => (entries: unknown) => IteratorResult<any>} */
  const nextOf = (Collection) => uncurry(Collection.prototype.entries && new Collection().entries().next);
  const mapNext = nextOf(Map);
  const setNext = nextOf(Set);

  /** @type {<T extends object>(object: T) => T} */
  const bare = (object) => setPrototypeOf(object, null);

  /** @type {Record<string, (self: unknown) => number>} */
  const sizeReaders = bare({
    array: (/** @type {any} */ list) => +field(list, "length") || 0,
    typedarray: getter(typedPrototype, "length"),
    map: getter(Map.prototype, "size"),
    set: getter(Set.prototype, "size"),
    arraybuffer: getter(ArrayBuffer.prototype, "byteLength"),
    dataview: getter(DataView.prototype, "byteLength"),
  });
  /** @type {Record<string, (self: unknown) => any>} */
  const contentReaders = bare({
    date: uncurry(Date.prototype.getTime),
    regexp: getter(RegExp.prototype, "source"),
    boxed: unbox,
  });
  const unboxers = bare([String, Number, Boolean, BigInt, Symbol].map((type) => uncurry(type.prototype.valueOf)));

  // Classes go by name, because an object may come from another realm.
  /** @type {Record<string, string>} */
  const kindOfClass = bare({
    Map: "map", Set: "set", WeakMap: "weakmap", WeakSet: "weakset", WeakRef: "weakref",
    Date: "date", RegExp: "regexp", Error: "error", Promise: "promise",
    ArrayBuffer: "arraybuffer", DataView: "dataview",
    String: "boxed", Number: "boxed", Boolean: "boxed", BigInt: "boxed", Symbol: "boxed",
    Generator: "generator", AsyncGenerator: "generator", "Map Iterator": "iterator", "Set Iterator": "iterator",
  });
  const PLAIN = { kind: "object", name: "Object" };
  const PROXY = { kind: "proxy", name: "Proxy" };
  const ARGUMENTS = { kind: "array", name: "Arguments" };
  const objectPrototype = Object.prototype;
  const objectText = uncurry(objectPrototype.toString);
  const shapeOfPrototype = new WeakMap();
  const keysOfLarge = new WeakMap();
  // The data property that each getter of a watched object stands in for.
  const standIns = new WeakMap();

  const { defineProperty, deleteProperty } = Reflect;
  const Failure = /** @type {any} */ (globalThis.Error);
  const { captureStackTrace } = Failure;
  const STACK_SETTINGS = ["stackTraceLimit", "prepareStackTrace"];
  const stackValues = [1, (/** @type {unknown} */ _, /** @type {any[]} */ sites) => sites[0].getTypeName()];
  const receiverType = uncurry(function () {
    const holder = bare({ stack: "" });
    captureStackTrace(holder);
    return holder.stack;
  });
  const verdicts = new WeakMap();
  let wary = false;

  /** @type {(PropertyDescriptor | undefined)[] | undefined} The program's settings, while ours are in their place. */
  let saved;
  let settingsAreOurs = false;
  let keepsSettings = false;

  function restoreSettings() {
    for (let i = 0; saved && i < STACK_SETTINGS.length; i++) {
      const descriptor = saved[i];
      if (descriptor) defineProperty(Failure, STACK_SETTINGS[i], bare(descriptor));
      else deleteProperty(Failure, STACK_SETTINGS[i]);
    }
    saved = undefined;
  }

  /**
   * V8 names a frame's receiver without running a trap, and calls a proxy "Proxy". It takes some µs for each new object.
   * @type {(value: unknown) => boolean}
   */
  function isNamedProxy(value) {
    if (typeof value !== "function" && (typeof value !== "object" || value === null)) return false;
    if (weakGet(verdicts, value) === undefined) {
      try {
        if (saved === undefined) {
          const theirs = (saved = bare(/** @type {(PropertyDescriptor | undefined)[]} */ ([])));
          settingsAreOurs = true;
          for (let i = 0; i < STACK_SETTINGS.length; i++) {
            theirs[i] = getOwnPropertyDescriptor(Failure, STACK_SETTINGS[i]);
            settingsAreOurs = defineProperty(Failure, STACK_SETTINGS[i], bare({ value: stackValues[i], configurable: true })) && settingsAreOurs;
          }
        }
        weakSet(verdicts, value, settingsAreOurs && receiverType(value) === "Proxy");
      } finally {
        if (!keepsSettings) restoreSettings();
      }
    }
    return weakGet(verdicts, value);
  }

  // Unless wary, or where Error is frozen, a browser's proxy is read through its traps. One that never
  // returns is stopped by a timeout, and known afterwards as the object that was being read.
  const distrusted = new WeakMap();
  /** @type {unknown} */
  let reading;
  /** @type {(value: unknown) => boolean} */
  const isProxy = proxyTest ?? ((value) => weakGet(distrusted, (reading = value)) === true || (wary && isNamedProxy(value)));

  /** @type {(object: object, key: PropertyKey) => PropertyDescriptor | undefined} */
  function descriptorOf(object, key) {
    if (proxyTest === undefined) reading = object;
    const descriptor = getOwnPropertyDescriptor(object, key);
    return (descriptor && hasOwn(descriptor, "get") && weakGet(standIns, descriptor.get)) || descriptor;
  }

  /** @type {(box: unknown) => unknown} */
  function unbox(box) {
    for (let i = 0; ; i++) {
      try {
        return unboxers[i](box);
      } catch (error) {
        if (i === unboxers.length - 1) throw error;
      }
    }
  }

  /**
   * The value of an own data property.
   * @type {(object: object, key: PropertyKey) => any}
   */
  function field(object, key) {
    const descriptor = descriptorOf(object, key);
    if (descriptor === undefined || hasOwn(descriptor, "value")) return descriptor?.value;
    // A realm that freezes its prototypes turns their values into getters, and notes each value on its getter.
    const original = descriptor.get && !isProxy(descriptor.get) && getOwnPropertyDescriptor(descriptor.get, "originalValue");
    return original && hasOwn(original, "value") ? original.value : undefined;
  }

  /**
   * Visits an object and its prototypes, up to the first proxy, until `visit` returns something.
   * @type {<T>(object: any, visit: (link: object) => T | undefined) => T | undefined}
   */
  function climb(object, visit) {
    for (let i = 0; object !== null && i < MAX_CHAIN && !isProxy(object); i++) {
      const found = visit(object);
      if (found !== undefined) return found;
      object = getPrototypeOf(object);
    }
    return undefined;
  }

  /** @type {(prototype: object) => string | undefined} */
  function className(prototype) {
    const constructor = field(prototype, "constructor");
    const name = typeof constructor === "function" && !isProxy(constructor) ? field(constructor, "name") : field(prototype, toStringTag);
    return typeof name === "string" && name !== "" && name.length < 200 ? name : undefined;
  }

  /** @type {(prototype: object) => Shape} */
  function classify(prototype) {
    let shape = weakGet(shapeOfPrototype, prototype);
    if (shape === undefined) {
      let below = "";
      const kind = climb(prototype, (link) => {
        const name = className(link) ?? "";
        // Many programs have a class called Node, but only the DOM's extends EventTarget.
        if (name === "EventTarget" && below === "Node") return "node";
        below = name;
        return kindOfClass[name];
      });
      shape = { kind: kind || "object", name: climb(prototype, className) ?? "Object" };
      weakSet(shapeOfPrototype, prototype, shape);
    }
    return shape;
  }

  /** @type {(object: object) => Shape} */
  function shapeOf(object) {
    if (isProxy(object)) return PROXY;
    const prototype = getPrototypeOf(object);
    const shape = prototype === null || prototype === objectPrototype ? PLAIN : classify(prototype);
    if (isArray(object)) return { kind: "array", name: shape === PLAIN ? "Array" : shape.name };
    if (typedName(object) !== undefined) return { kind: "typedarray", name: shape.name };
    if (shape.kind === "object") return isArguments(object) ? ARGUMENTS : shape;
    try {
      // A name proves nothing, but these throw on an object that only inherits from the class.
      (sizeReaders[shape.kind] ?? contentReaders[shape.kind])?.(object);
      return shape;
    } catch {
      return { kind: "object", name: shape.name };
    }
  }

  /** @type {(object: object) => boolean} */
  function isArguments(object) {
    if (!hasOwn(object, "callee")) return false;
    // toString reads the tag, so it is safe only where no link has one and none is a proxy.
    const untagged = climb(object, (link) => (hasOwn(link, toStringTag) ? false : getPrototypeOf(link) === null || undefined));
    return untagged === true && objectText(object) === "[object Arguments]";
  }

  /**
   * An object's first enumerable keys, and how many it has. For a large one
   * both date from the first look, except that deleted keys force another.
   * @type {(object: object) => {first: string[], total: number}}
   */
  function keysOf(object) {
    const known = weakGet(keysOfLarge, object);
    if (known !== undefined) {
      const { first } = known;
      if (hasOwn(object, first[REMEMBERED_KEYS / 2]) && hasOwn(object, first[REMEMBERED_KEYS - 1])) return known;
    }
    const all = isProxy(object) ? [] : keys(object);
    const found = { first: all, total: all.length };
    if (found.total > MANY_KEYS) all.length = REMEMBERED_KEYS;
    if (found.total > MANY_KEYS || known !== undefined) weakSet(keysOfLarge, object, found.total > MANY_KEYS ? found : undefined);
    return found;
  }

  /**
   * Visits the entries of a Map or Set for as long as `visit` returns true.
   * @type {(collection: object, kind: string, visit: (key: unknown, value: unknown) => boolean) => void}
   */
  function eachEntry(collection, kind, visit) {
    const entries = kind === "map" ? mapEntries(collection) : setEntries(collection);
    const next = kind === "map" ? mapNext : setNext;
    for (let step = next(entries); !step.done && visit(step.value[0], step.value[1]); ) step = next(entries);
  }

  return {
    seesProxies: proxyTest !== undefined,
    isProxy, uncurry, bare, hasOwn, field, climb, className, shapeOf, keysOf, eachEntry, descriptorOf, standIns,
    /** @type {(on: boolean) => boolean} Gives the setting that it replaces. */
    beWary(on) {
      const before = wary;
      wary = on;
      return before;
    },
    /** @type {(read: (value: unknown) => string, value: unknown) => string} Is wary at less cost, for a reader that touches no error's stack. */
    warily(read, value) {
      const before = wary;
      wary = keepsSettings = true;
      try {
        return read(value);
      } finally {
        wary = before;
        keepsSettings = false;
        restoreSettings();
      }
    },
    /** Treats the object whose reading was stopped as a proxy from now on. */
    distrustLastRead() {
      if (reading !== undefined) weakSet(distrusted, reading, true);
    },
    /** @type {(object: object, kind: string) => number | undefined} */
    sizeOf: (object, kind) => sizeReaders[kind]?.(object),
    /** @type {(object: object, kind: string) => any} */
    contentOf: (object, kind) => contentReaders[kind](object),
  };
}
