/* exported guardReflection */

/**
 * Keeps the program from telling a stand-in from a data property. Each built-in
 * that reads or changes a descriptor runs with the data properties back in
 * place, and Node's `inspect` is given a copy that has them.
 *
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createStandIns>} standIns
 */
function guardReflection({ uncurry, bare, hasOwn, field, climb, seesProxies }, { findSlots, slotsOf, lift, lower, isStandingIn, refusals }) {
  const { Object, Reflect, Proxy } = globalThis;
  const { getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf, prototype: objectPrototype } = Object;
  const { apply, defineProperty, deleteProperty, ownKeys, set } = Reflect;
  const { isArray } = Array;
  const { toStringTag } = Symbol;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const INSPECT = Symbol.for("nodejs.util.inspect.custom");
  const THIS = -1;

  /** @type {(() => void)[]} */
  const undoings = bare([]);

  /** @type {Record<string, unknown>} The functions of `Object` that are guarded. */
  const originals = bare({});

  function remove() {
    for (; undoings.length > 0; undoings.length--) undoings[undoings.length - 1]();
  }

  const owners = new WeakMap();

  /**
   * Puts a proxy in a built-in's place. That has the original's name and length, reads as native code, and is no constructor.
   * @type {(owner: object, name: string, handler: ProxyHandler<any>) => void}
   */
  function replace(owner, name, handler) {
    const original = field(owner, name);
    const guarded = new Proxy(original, handler);
    weakSet(owners, owner, true);
    defineProperty(owner, name, bare({ value: guarded }));
    undoings[undoings.length] = () => void (field(owner, name) === guarded && defineProperty(owner, name, bare({ value: original })));
  }

  /**
   * @param {object} owner
   * @param {string} name
   * @param {number} objectAt Which argument is the object.
   * @param {number} [keyAt] Which is the key, unless it works on all.
   */
  function guard(owner, name, objectAt, keyAt) {
    const original = field(owner, name);
    if (typeof original !== "function") return;
    if (owner === Object) originals[name] = original;
    const assigns = name === "set";
    const inherited = name === "__lookupGetter__" || name === "__lookupSetter__";
    const fixes = name === "freeze" || name === "seal";
    replace(owner, name, bare({
      /** @type {(_: unknown, self: unknown, args: unknown[]) => unknown} */
      apply(_, self, args) {
        const object = objectAt === THIS ? self : args[objectAt];
        const receiver = assigns && args.length > 3 ? args[3] : object;
        const key = keyAt === undefined ? undefined : args[keyAt];
        /** @type {Slot[]} */
        const slots = bare([]);
        // A program that hardens the built-ins would keep our guards for good.
        if (fixes && weakGet(owners, object)) remove();
        findSlots(object, key, slots, inherited);
        if (receiver !== object) findSlots(receiver, key, slots);
        for (let i = 0; i < slots.length; i++) lift(slots[i]);
        const refused = refusals();
        let result;
        try {
          result = apply(original, self, args);
          return assigns && refusals() !== refused ? false : result;
        } finally {
          let halt;
          for (let i = 0; i < slots.length; i++) {
            halt = lower(slots[i], assigns && result === true && slots[i].object === receiver && slots.length === 1) ?? halt;
          }
          // The debugger counts on this frame lying directly between the writer's and the one that halts.
          halt?.();
        }
      },
    }));
  }

  // An object has one copy, so that inspect finds its cycles.
  const copies = new WeakMap();

  /** @type {(object: any) => object} */
  function copyOf(object) {
    if (weakGet(copies, object) === undefined) weakSet(copies, object, isArray(object) ? [] : {});
    const copy = setPrototypeOf(weakGet(copies, object), getPrototypeOf(object));
    for (let i = 0, stale = ownKeys(copy); i < stale.length; i++) deleteProperty(copy, stale[i]);
    for (let i = 0, keys = ownKeys(object); i < keys.length; i++) {
      const key = keys[i];
      const slot = slotsOf(object)?.[/** @type {string} */ (key)];
      const descriptor = bare({ ...getOwnPropertyDescriptor(object, key), configurable: true });
      if (key === "length" && isArray(object)) copy.length = object.length;
      // V8's getter of an error's stack works on that error alone.
      else if ((slot && isStandingIn(slot)) || (key === "stack" && !descriptor.enumerable)) defineProperty(copy, key, bare({ value: object[key], enumerable: descriptor.enumerable, configurable: true }));
      else defineProperty(copy, key, descriptor);
    }
    // A class's getter may read private fields, which the copy lacks.
    const tag = climb(object, (link) => getOwnPropertyDescriptor(link, toStringTag));
    if (tag && hasOwn(tag, "get") && !hasOwn(object, toStringTag)) defineProperty(copy, toStringTag, bare({ value: object[toStringTag], configurable: true }));
    return copy;
  }

  function guardInspect() {
    /** @this {object} */
    function get() {
      if (typeof this !== "object" || this === globalThis || slotsOf(this) === undefined) return undefined;
      const object = this;
      /** @this {object} The object, or a proxy of it, which Node 26 marks as such. */
      return function () {
        try {
          return this === object ? copyOf(object) : new Proxy(copyOf(object), bare({}));
        } catch {
          return this;
        }
      };
    }
    /** @this {object} @param {unknown} value */
    function assign(value) {
      if (this === objectPrototype) defineProperty(this, INSPECT, bare({ value, writable: true, enumerable: true }));
      else set(bare({}), INSPECT, value, this);
    }
    defineProperty(objectPrototype, INSPECT, bare({ get, set: assign, configurable: true }));
    undoings[undoings.length] = () => void (getOwnPropertyDescriptor(objectPrototype, INSPECT)?.get === get && deleteProperty(objectPrototype, INSPECT));
  }

  guard(Object, "freeze", 0);
  guard(Object, "seal", 0);
  guard(Object, "defineProperty", 0, 1);
  guard(Object, "defineProperties", 0);
  guard(Object, "getOwnPropertyDescriptor", 0, 1);
  guard(Object, "getOwnPropertyDescriptors", 0);
  guard(Reflect, "defineProperty", 0, 1);
  guard(Reflect, "getOwnPropertyDescriptor", 0, 1);
  guard(Reflect, "set", 0, 1);
  guard(objectPrototype, "__defineGetter__", THIS, 0);
  guard(objectPrototype, "__defineSetter__", THIS, 0);
  guard(objectPrototype, "__lookupGetter__", THIS, 0);
  guard(objectPrototype, "__lookupSetter__", THIS, 0);
  if (seesProxies && !hasOwn(objectPrototype, INSPECT)) guardInspect();
  return { remove, replace, originals };
}
