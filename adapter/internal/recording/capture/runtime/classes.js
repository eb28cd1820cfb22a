// Runs in a debuggee, as a part of the recorder: lists an object's members without running any of the program's code.
/* exported makeClasses */

/**
 * @typedef {object} ObjectClass
 * @property {string} name
 * @property {number} shape One of package format's.
 * @property {(object: any, into: Reading) => void} [read]
 */

/**
 * @typedef {object} Reading
 * @property {unknown[]} members
 * @property {number} size The true number of members, of which the list may have only the first.
 * @property {unknown} text
 */

/** @param {(object: unknown) => boolean} isProxy */
function makeClasses(isProxy) {
  const OBJECT = 1, ARRAY = 2, MAP = 3, SET = 4, CALLABLE = 5, ERROR = 6, OPAQUE = 7;
  const MAX_MEMBERS = 50;
  const { getPrototypeOf, getOwnPropertyDescriptor, keys, hasOwn } = Object;
  const { isArray } = Array;
  const { isView } = ArrayBuffer;
  /** @type {(method: any) => (self: unknown, ...args: unknown[]) => any} The program may replace a method later. */
  const unbound = (method) => Function.prototype.call.bind(method);
  /** @type {(owner: object, key: PropertyKey) => (self: unknown) => any} */
  const getter = (owner, key) => unbound(getOwnPropertyDescriptor(owner, key)?.get);
  const getterOf = unbound(/** @type {any} */ (Object.prototype).__lookupGetter__);
  /** Stands for a member whose getter was not run. */
  const accessor = {};
  /** @type {(object: any, key: PropertyKey) => any} */
  const member = (object, key) => (getterOf(object, key) ? accessor : object[key]);
  /** @type {(object: any, key: PropertyKey) => any} */
  const own = (object, key) => (object && !isProxy(object) ? getOwnPropertyDescriptor(object, key)?.value : undefined);

  /** @type {(object: any, into: Reading, names: string[], get?: typeof member) => void} */
  function readNamed(object, into, names, get = member) {
    const { members } = into;
    into.size = names.length;
    for (let i = 0; i < names.length && i < MAX_MEMBERS; i++) {
      members[2 * i] = names[i];
      members[2 * i + 1] = get(object, names[i]);
    }
  }

  /** @type {(object: any, into: Reading) => void} */
  const readPlain = (object, into) => readNamed(object, into, keys(object));

  /** @type {(length: (object: any) => number) => (object: any, into: Reading) => void} */
  const readList = (length) => (object, into) => {
    into.size = length(object);
    for (let i = 0; i < into.size && i < MAX_MEMBERS; i++) into.members[i] = member(object, i);
  };

  /** @type {(kind: MapConstructor | SetConstructor, width: number) => (object: any, into: Reading) => void} */
  function readEntries(kind, width) {
    const size = getter(kind.prototype, 'size'), entries = unbound(kind.prototype.entries);
    return (object, into) => {
      into.size = size(object);
      for (let i = 0, all = entries(object); i < into.size && i < MAX_MEMBERS; i++) {
        const entry = all.next().value;
        for (let part = 0; part < width; part++) into.members[width * i + part] = entry[part];
      }
    };
  }

  /** @type {(text: (object: any) => unknown) => Omit<ObjectClass, 'name'>} */
  const leaf = (text) => ({ shape: OPAQUE, read: (object, into) => void (into.text = text(object)) });
  /** @type {(...names: string[]) => (prototype: object) => Omit<ObjectClass, 'name'>} Runs the platform's getters, and not a subclass's. */
  const platform = (...names) => (prototype) => ({ shape: OBJECT, read: (object, into) => readNamed(object, into, names, (self, key) => getter(prototype, key)(self)) });
  const dateText = unbound(Date.prototype.toISOString), timeOf = unbound(Date.prototype.getTime), source = getter(RegExp.prototype, 'source');
  const opaque = { shape: OPAQUE };

  /** @type {Record<string, Omit<ObjectClass, 'name'> | undefined>} By the name of a class in the prototype chain, in any realm. */
  const known = Object.assign(Object.create(null), {
    Map: { shape: MAP, read: readEntries(Map, 2) },
    Set: { shape: SET, read: readEntries(Set, 1) },
    TypedArray: { shape: ARRAY, read: readList(getter(getPrototypeOf(Uint8Array.prototype), 'length')) },
    Date: leaf((date) => (timeOf(date) === timeOf(date) ? dateText(date) : 'Invalid Date')),
    RegExp: leaf((pattern) => `/${source(pattern)}/`),
    Error: {
      shape: ERROR,
      /** @type {typeof readPlain} */
      read(error, into) {
        into.text = own(error, 'message');
        readNamed(error, into, [...keys(error), 'cause'].filter((key, i, all) => hasOwn(error, key) && all.indexOf(key) === i && key !== 'message' && key !== 'stack'));
      },
    },
    IncomingMessage: {
      shape: OBJECT,
      /** @type {typeof readPlain} */
      read: (message, into) => readNamed(message, into, ['method', 'url', 'originalUrl', 'statusCode', 'params', 'body'].filter((key) => own(message, key) != null)),
    },
    Promise: opaque, WeakMap: opaque, WeakSet: opaque, ArrayBuffer: opaque, Socket: opaque, OutgoingMessage: opaque, Timeout: opaque, Window: opaque,
  });
  /** @type {Record<string, ((prototype: object) => Omit<ObjectClass, 'name'>) | undefined>} The same for names that programs also use. The platform's have a tag. */
  const web = Object.assign(Object.create(null), {
    URL: (/** @type {object} */ prototype) => leaf(getter(prototype, 'href')), Request: platform('method', 'url'), Response: platform('status', 'url'), Node: () => opaque,
  });

  /** @type {WeakMap<object, ObjectClass>} */
  const byPrototype = new WeakMap();
  const lookUp = byPrototype.get.bind(byPrototype), remember = byPrototype.set.bind(byPrototype);
  const proxy = { name: 'Proxy', shape: OPAQUE }, global = { name: 'global', shape: OPAQUE };
  const plain = { name: 'Object', shape: OBJECT, read: readPlain };
  const array = { name: 'Array', shape: ARRAY, read: readList((list) => list.length) };
  /** @type {ObjectClass} */
  const callable = { name: 'Function', shape: CALLABLE, read: (object, into) => void (into.text = own(object, 'name')) };

  /** @type {(object: object, prototype: object) => ObjectClass} */
  function classify(object, prototype) {
    let name = '';
    for (let at = prototype; at; at = getPrototypeOf(at)) {
      if (isProxy(at)) return proxy;
      const called = own(own(at, 'constructor'), 'name');
      if (typeof called !== 'string') continue;
      name ||= called;
      try {
        const found = known[called] ?? (own(at, Symbol.toStringTag) === called ? web[called]?.(at) : undefined);
        found?.read?.(object, { members: [], size: 0, text: undefined });
        if (found && (called !== 'TypedArray' || isView(object))) return { name, shape: found.shape, read: found.read };
      } catch {
        // The program has a class of its own by that name.
      }
    }
    return { ...plain, name: name || plain.name };
  }

  /** @type {(object: object) => ObjectClass} */
  function of(object) {
    if (isProxy(object)) return proxy;
    if (typeof object === 'function') return callable;
    if (isArray(object)) return array;
    const prototype = getPrototypeOf(object);
    if (prototype === null) return plain;
    if (hasOwn(object, 'globalThis')) return global;
    let found = lookUp(prototype);
    if (!found) remember(prototype, (found = classify(object, prototype)));
    return found;
  }

  /** @type {WeakMap<object, boolean>} */
  const getters = new WeakMap();
  const textOf = unbound(Function.prototype.toString);

  /** @type {(object: object, get: object) => boolean} A compiler's getter of an export has no call and no assignment. */
  function isExport(object, get) {
    if (!hasOwn(object, '__esModule') && own(object, Symbol.toStringTag) !== 'Module') return false;
    if (!getters.has(get)) getters.set(get, /^[^(]*\(\)\s*(=>)?[\s\w$.;{}[\]'"/*]*$/.test(textOf(get)) && !/\b(new|delete|native)\b/.test(textOf(get)));
    return getters.get(get) === true;
  }

  /** @type {(object: any, key: unknown) => boolean} Tells whether looking a key up runs none of the program's code. */
  const canLookUp = (object, key) =>
    object !== null && (typeof object === 'object' || typeof object === 'function') && typeof key !== 'object' && typeof key !== 'function' && of(object) !== proxy;

  return {
    accessor,
    own,
    of,
    /** @type {(object: any, key: any) => boolean} Tells whether an object has a plain member of its own. */
    holds: (object, key) => canLookUp(object, key) && hasOwn(object, key) && !getterOf(object, key),
    /** @type {(object: any, key: any) => unknown} Gives undefined where reading could run the program's code. */
    peek(object, key) {
      try {
        if (!canLookUp(object, key)) return undefined;
        const get = getterOf(object, key);
        return !get || isExport(object, get) ? object[key] : undefined;
      } catch {
        return undefined;
      }
    },
  };
}
