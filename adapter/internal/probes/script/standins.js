/* exported createStandIns */

/**
 * One watched property.
 * @typedef {object} Slot
 * @property {any} object
 * @property {string} key
 * @property {unknown} value The latest that is known.
 * @property {(() => unknown) | undefined} get The getter that stands in for it.
 * @property {number} lifts How many operations under way must find it a data property.
 * @property {Listener[]} listeners
 * @property {((getter: Function) => void) | undefined} announceRead Set once a listener wants that.
 */
/**
 * Hears of a write, whose value is in the slot. It may give a function that halts the program. Its `read` hears of reads.
 * @typedef {((slot: Slot, old: unknown) => (() => void) | undefined) & {read?: (getter: Function) => void}} Listener
 */

/**
 * Puts a getter and a setter in the place of data properties, which is the only way to
 * hear of a write in V8, and has them behave as the data properties would.
 *
 * All the debuggers in a realm share one of these, so it knows nothing of watches or reports.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createSites>} sites
 */
function createStandIns({ uncurry, bare, hasOwn, isProxy }, { readSites }) {
  const { getOwnPropertyDescriptor, setPrototypeOf, isFrozen, is } = Object;
  const { defineProperty, apply, set: trySet } = Reflect;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);

  /** @type {WeakMap<object, Record<string, Slot>>} */
  const slotsOfObject = new WeakMap();
  /** @type {Record<string, Slot[]>} */
  const slotsOfKey = bare({});
  /** @type {WeakMap<object, PropertyDescriptor>[]} Where each debugger's previews look up what a getter stands for. */
  let previewMaps = bare([]);
  /** Counts the writes that a setter refused without a throw. */
  let refusals = 0;

  /** @type {<T>(list: T[], item: T) => T[]} */
  function without(list, item) {
    const rest = bare(/** @type {typeof list} */ ([]));
    for (let i = 0; i < list.length; i++) if (list[i] !== item) rest[rest.length] = list[i];
    return rest;
  }

  /** @type {(object: object, key: string) => PropertyDescriptor | undefined} */
  function describe(object, key) {
    const descriptor = getOwnPropertyDescriptor(object, key);
    return descriptor && bare(descriptor);
  }

  /** @type {(setter: Function) => boolean} Whether the code that called a setter expects a refused write to throw. */
  function callerIsStrict(setter) {
    // V8 hides the function of a strict frame. A built-in has no line.
    return readSites(setter, 1, (sites) => (sites[0].getLineNumber() === null ? sites[0].getFunctionName() !== "set" : sites[0].getFunction() === undefined)) ?? true;
  }

  /**
   * Has V8 itself do a write that reached a data property, so that its traps and errors are the usual ones.
   * @type {(receiver: unknown, key: string, value: unknown, writable: boolean, strict: boolean) => void}
   */
  function writeAsData(receiver, key, value, writable, strict) {
    const holder = bare({});
    defineProperty(holder, key, bare({ writable }));
    if (strict) {
      const heir = {
        write() {
          super[key] = value;
        },
      };
      apply(setPrototypeOf(heir, holder).write, receiver, []);
    } else if (!trySet(holder, key, value, receiver)) {
      refusals++;
    }
  }

  /**
   * Each value gets a new getter and setter, so that a copy of the descriptor keeps the value that it was made with.
   * @type {(slot: Slot, held: unknown) => void}
   */
  function standIn(slot, held) {
    const { object, key } = slot;
    const data = bare({ value: held, writable: true, enumerable: true, configurable: true });
    const get = () => {
      slot.announceRead?.(get);
      return data.value;
    };
    /** @this {any} @param {unknown} value */
    function set(value) {
      const own = this === object || !isProxy(this) ? describe(this, key) : undefined;
      const old = data.value;
      /** @type {(() => void) | undefined} */
      let halt;
      if (own?.set === set && !own.configurable && isFrozen(this)) {
        // Nothing warned us, and sealing does the same to a setter as freezing, which is far more common.
        writeAsData(this, key, value, false, callerIsStrict(set));
      } else if (own?.set === set && own.configurable) {
        if (this === object && slot.listeners.length > 0 && slot.lifts === 0) standIn(slot, value);
        else defineProperty(this, key, bare({ value, writable: true }));
        if (this === object) halt = announce(slot, old, value);
      } else if (this === object || own?.set === set) {
        // The property is fixed for good, or the program's own setter passes writes on to this one.
        data.value = value;
        if (this === object) halt = announce(slot, old, value);
      } else {
        // An heir gets a property of its own, and a proxy may pass the write back to the object.
        const strict = callerIsStrict(set);
        lift(slot);
        try {
          writeAsData(this, key, value, true, strict);
        } finally {
          halt = lower(slot, false);
        }
      }
      // The debugger counts on this frame lying directly between the writer's and the one that halts.
      halt?.();
    }
    if (!defineProperty(object, key, bare({ get, set }))) return;
    slot.get = get;
    data.enumerable = describe(object, key)?.enumerable ?? true;
    for (let i = 0; i < previewMaps.length; i++) weakSet(previewMaps[i], get, data);
    // A debugger interrupts the program anywhere, and may just have ended the watch.
    if (slot.listeners.length === 0) defineProperty(object, key, data);
  }

  /** @type {(slot: Slot, old: unknown, value: unknown) => (() => void) | undefined} */
  function announce(slot, old, value) {
    const { listeners } = slot;
    let halt;
    slot.value = value;
    for (let i = 0; i < listeners.length; i++) {
      try {
        // One halt serves all, since every debugger is told of it.
        halt = listeners[i](slot, old) ?? halt;
      } catch {
        // The write is done, and a failure to report it is no concern of the program's.
      }
    }
    return halt;
  }

  /** @type {(slot: Slot) => (getter: Function) => void} */
  const readAnnouncer = (slot) => (getter) => {
    for (let i = 0, { listeners } = slot; i < listeners.length; i++) {
      try {
        if (hasOwn(listeners[i], "read")) listeners[i].read?.(getter);
      } catch {
        // As for a write.
      }
    }
  };

  /** @type {(slot: Slot) => boolean} */
  const isStandingIn = (slot) => slot.get !== undefined && describe(slot.object, slot.key)?.get === slot.get;

  /** @type {(slot: Slot) => void} Makes it a data property again, until `lower`. */
  function lift(slot) {
    if (slot.lifts++ === 0 && isStandingIn(slot)) defineProperty(slot.object, slot.key, bare({ value: slot.get?.(), writable: true }));
  }

  /**
   * Ends a `lift`, and announces what changed meanwhile. `written` says that the same value counts too.
   * @type {(slot: Slot, written: boolean) => (() => void) | undefined}
   */
  function lower(slot, written) {
    if (--slot.lifts > 0 || slot.listeners.length === 0) return undefined;
    const descriptor = describe(slot.object, slot.key);
    if (descriptor === undefined || !hasOwn(descriptor, "value")) return undefined;
    if (descriptor.writable && descriptor.configurable) standIn(slot, descriptor.value);
    return written || !is(descriptor.value, slot.value) ? announce(slot, slot.value, descriptor.value) : undefined;
  }

  /** @type {(object: unknown, given: unknown, into: Slot[], inherited?: boolean) => void} Finds the slots that an operation on one key, or on all, may meet. */
  function findSlots(object, given, into, inherited) {
    if (typeof given === "symbol") return;
    // Turning an object into a key would run the program's code, so it stands for any key.
    const key = typeof given === "string" || typeof given === "number" ? `${given}` : undefined;
    const own = weakGet(slotsOfObject, object);
    if (own !== undefined && !inherited) {
      if (key === undefined) for (const name in own) into[into.length] = own[name];
      else if (key in own) into[into.length] = own[key];
    } else if ((key === undefined || key in slotsOfKey) && (inherited || isProxy(object))) {
      // Nothing tells what a proxy stands for, and one may be among the prototypes.
      for (const name in key === undefined ? slotsOfKey : bare({ [key]: true })) {
        for (let i = 0; i < slotsOfKey[name].length; i++) into[into.length] = slotsOfKey[name][i];
      }
    }
  }

  return bare({
    lift, lower, findSlots, isStandingIn,
    refusals: () => refusals,

    /** @type {(object: unknown, key: unknown) => void} Stops standing in, for an operation whose end we will not hear of. */
    giveWay(object, key) {
      /** @type {Slot[]} */
      const slots = bare([]);
      findSlots(object, key, slots);
      for (let i = 0; i < slots.length; i++) {
        lift(slots[i]);
        slots[i].lifts--;
      }
    },

    /** @type {(object: unknown) => Record<string, Slot> | undefined} */
    slotsOf: (object) => weakGet(slotsOfObject, object),

    /** @type {(previewMap: WeakMap<object, PropertyDescriptor>) => void} Lets a debugger's previews see through the getters. */
    join(previewMap) {
      previewMaps[previewMaps.length] = previewMap;
      for (const key in slotsOfKey) {
        for (let i = 0; i < slotsOfKey[key].length; i++) {
          const { object, get } = slotsOfKey[key][i];
          if (get) weakSet(previewMap, get, bare({ value: get(), writable: true, enumerable: describe(object, key)?.enumerable, configurable: true }));
        }
      }
    },

    /** @type {(previewMap: WeakMap<object, PropertyDescriptor>) => boolean} Gives whether that debugger was the last. */
    leave: (previewMap) => (previewMaps = without(previewMaps, previewMap)).length === 0,

    /** @type {(object: object, key: string, listener: Listener) => Slot | undefined} Gives nothing for a property that no setter can stand in for. */
    listen(object, key, listener) {
      const descriptor = describe(object, key);
      /** @type {Slot | undefined} */
      let slot = weakGet(slotsOfObject, object)?.[key];
      const plain = descriptor?.writable && descriptor.configurable;
      if (!plain && !(slot && isStandingIn(slot))) return undefined;
      if (slot === undefined) {
        slot = /** @type {Slot} */ (bare({ object, key, value: undefined, get: undefined, announceRead: undefined, lifts: 0, listeners: bare([]) }));
        if (weakGet(slotsOfObject, object) === undefined) weakSet(slotsOfObject, object, bare({}));
        weakGet(slotsOfObject, object)[key] = slot;
        const named = (slotsOfKey[key] ??= bare([]));
        named[named.length] = slot;
      }
      slot.listeners[slot.listeners.length] = listener;
      if (hasOwn(listener, "read")) slot.announceRead ??= readAnnouncer(slot);
      if (plain) slot.value = descriptor.value;
      if (plain && slot.lifts === 0) standIn(slot, descriptor.value);
      return slot;
    },

    /** @type {(slot: Slot, listener: Listener) => boolean} The last listener puts the property back. Gives false if that cannot be done. */
    unlisten(slot, listener) {
      slot.listeners = without(slot.listeners, listener);
      if (slot.listeners.length > 0) return true;
      lift(slot);
      delete weakGet(slotsOfObject, slot.object)[slot.key];
      const named = slotsOfKey[slot.key];
      let at = named.length - 1;
      while (named[at] !== slot) at--;
      named[at] = named[named.length - 1];
      if (--named.length === 0) delete slotsOfKey[slot.key];
      return !isStandingIn(slot);
    },
  });
}
