/* exported createGuards */

/**
 * The checks that rewritten code makes before it reads or converts a value.
 * @param {any} scope The global object. The frame that this runs in may hide any of its names.
 */
function createGuards(scope) {
  const { Object, Function, Reflect, Math, Array, Map, Set, EvalError } = scope;
  const { isProxy } = scope.process.getBuiltinModule("node:util/types");
  /** What is left of a chain once an optional link has cut it short. */
  const CUT = {};
  // Other native getters may start something, as that of a response's body does.
  const PLAIN_GETTERS = " size length byteLength byteOffset source description href origin protocol host hostname port pathname search hash method url status ok ";

  /** @type {() => never} */
  function refuse() {
    throw new EvalError("Possible side-effect in debug-evaluate");
  }

  /** @type {(value: unknown) => boolean} */
  const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

  /** @type {<T>(value: T) => T} Converting an object would call its methods. */
  const primitive = (value) => (isObject(value) ? refuse() : value);

  /** @type {(fn: unknown) => boolean} A bound function reads as native too. */
  function isNative(fn) {
    if (typeof fn !== "function" || isProxy(fn) || !/\{\s*\[native code\]\s*\}$/.test(Reflect.apply(Function.prototype.toString, fn, []))) return false;
    const name = Object.getOwnPropertyDescriptor(fn, "name")?.value;
    return typeof name === "string" && !name.startsWith("bound ");
  }

  /** @type {(value: unknown, key: PropertyKey) => PropertyDescriptor | undefined} */
  function lookUp(value, key) {
    for (let link = Object(value); link !== null; link = Object.getPrototypeOf(link)) {
      const found = isProxy(link) ? refuse() : Object.getOwnPropertyDescriptor(link, key);
      if (found) return found;
    }
    return undefined;
  }

  /** @type {(value: unknown, optional: boolean) => boolean} */
  const isCut = (value, optional) => value === CUT || (optional && (value === undefined || value === null));

  /** @type {(value: any, key: PropertyKey, optional: boolean) => any} */
  function get(value, key, optional) {
    if (isCut(value, optional)) return CUT;
    const getter = value === undefined || value === null ? undefined : lookUp(value, key)?.get;
    if (getter && !(isNative(getter) && typeof key === "string" && PLAIN_GETTERS.includes(` ${key} `))) refuse();
    return value[key];
  }

  /** @type {(receiver: unknown, fn: unknown, args: unknown[]) => boolean} */
  function isPure(receiver, fn, args) {
    if (!isNative(fn)) return false;
    if ([Map.prototype.get, Map.prototype.has, Set.prototype.has, Array.isArray].includes(fn)) return true;
    if (fn === Object.keys) return !isProxy(args[0]);
    return (!isObject(receiver) || (receiver === Math && fn !== Math.random)) && !args.some(isObject);
  }

  return {
    refuse,
    primitive,
    get,
    /** @type {(value: unknown) => unknown} */
    end: (value) => (value === CUT ? undefined : value),
    /** @type {(value: unknown, read: (value: unknown) => unknown, optional: boolean) => unknown} */
    field: (value, read, optional) => (isCut(value, optional) ? CUT : read(value)),
    /** @type {(name: string) => void} A variable may be a getter of the global object. */
    name(name) {
      const getter = lookUp(scope, name)?.get;
      if (getter && !isNative(getter)) refuse();
    },
    /** @type {(receiver: unknown, key: string, optional: boolean, ...args: unknown[]) => unknown} */
    call(receiver, key, optional, ...args) {
      const fn = get(receiver, key, optional);
      if (fn === CUT) return CUT;
      return isPure(receiver, fn, args) ? Reflect.apply(fn, receiver, args) : refuse();
    },
    /** @type {(a: unknown, b: unknown) => boolean} */
    equal(a, b) {
      if (a === undefined || a === null || b === undefined || b === null) return (a ?? null) === (b ?? null);
      // eslint-disable-next-line eqeqeq -- This stands for the author's ==.
      return isObject(a) && isObject(b) ? a === b : primitive(a) == primitive(b);
    },
    /** @type {(value: unknown) => unknown} */
    spread(value) {
      const runsCode = isObject(value) && (isProxy(value) || Reflect.ownKeys(value).some((/** @type {PropertyKey} */ key) => lookUp(value, key)?.get));
      return runsCode ? refuse() : value;
    },
  };
}
