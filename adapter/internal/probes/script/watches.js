/* exported createWatches */
/* global createLayouts, createStandIns, guardReflection */

/**
 * One property as one watch sees it.
 * @typedef {{node: WatchedObject, key: string, slot?: Slot, listener: Listener}} Place
 */
/**
 * What the debuggers in a realm have in common, so that each sees every write.
 * @typedef {object} Shared
 * @property {ReturnType<typeof createStandIns>} standIns
 * @property {ReturnType<typeof guardReflection>} guards
 * @property {WeakMap<Function, Function>} handOvers For each debugger's binding, what gives its watches to a newer helper.
 */
/**
 * @typedef {object} WatchedObject
 * @property {Watch} watch
 * @property {any} object
 * @property {Place[]} holders Where it has been seen. The root has none.
 * @property {Record<string, {place: Place, value: unknown}>} before Its properties, as last seen.
 * @property {boolean} keysChanged
 * @property {string} [contents] Those of a Map or Set, which has no properties to stand in for.
 */
/**
 * @typedef {object} Watch
 * @property {number} id The signal's.
 * @property {string} label The root's path.
 * @property {number} depth How many levels below the root are watched.
 * @property {string} [only] The one key of the root that counts.
 * @property {WatchedObject[]} nodes The root first.
 * @property {WeakMap<object, WatchedObject>} known
 * @property {number} room How many more properties may be watched.
 * @property {string[]} blind Paths that cannot be.
 */

/**
 * Reports writes to an object's properties. V8 has no watchpoints, so each
 * becomes a getter and a setter, until the watch ends.
 * @param {Kit} kit
 */
function createWatches({ shapes, previews, captures, reports, send }) {
  const { uncurry, bare, hasOwn, field, shapeOf, sizeOf } = shapes;
  const { getOwnPropertyDescriptor, keys, is } = Object;
  const { defineProperty, deleteProperty } = Reflect;
  const speedUp = createLayouts(shapes);
  // Its number changes with the members of Shared, which another version of stepgate may have made.
  const SHARED = Symbol.for("stepgate.watches.1");
  const { quote, truncate } = previews;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const exec = uncurry(RegExp.prototype.exec);
  // Each watched property slows its object down, and takes memory.
  const MAX_PROPERTIES = 5000;
  const MAX_DEPTH = 10;
  const MAX_LISTED = 20;
  // Each object ends with a layout of its own, and V8 keeps a line of code fast for this many.
  const MAX_LAYOUTS = 4;
  /** @type {Bounds} */
  const BRIEF = { chars: 120, stringChars: 80, depth: 2, width: 10 };

  /** @type {Record<number, Watch | null>} An ended watch stays, as null, so that nothing starts it again. */
  const watches = bare({});

  /** @type {Shared | undefined} Set while a watch of ours lasts. */
  let shared;
  const previewMaps = bare([shapes.standIns]);
  /** @type {Record<string, number>} How often each tripwire was passed since the debugger last asked. */
  let trips = bare({});

  /** @type {(() => void) | undefined} Halts the program, for the report that was just sent. */
  let signal;

  /** @type {<T>(list: T[], item: T) => void} */
  const append = (list, item) => void (list[list.length] = item);

  /** @type {() => Shared} */
  function share() {
    if (shared) return shared;
    /** @type {Shared | undefined} */
    let found = field(globalThis, SHARED);
    if (found === undefined) {
      const standIns = createStandIns(shapes);
      found = bare({ standIns, guards: guardReflection(shapes, standIns), handOvers: new WeakMap() });
      defineProperty(globalThis, SHARED, bare({ value: found, configurable: true }));
    }
    for (let i = 0; i < previewMaps.length; i++) found.standIns.join(previewMaps[i]);
    weakSet(found.handOvers, send, handOver);
    return (shared = found);
  }

  /** @type {(previewMap: WeakMap<object, PropertyDescriptor>) => object} */
  function handOver(previewMap) {
    append(previewMaps, previewMap);
    shared?.standIns.join(previewMap);
    return members;
  }

  function unshareIfIdle() {
    for (const id in watches) if (watches[id]) return;
    let last = false;
    for (let i = 0; shared && i < previewMaps.length; i++) last = shared.standIns.leave(previewMaps[i]);
    if (shared && last) {
      shared.guards.remove();
      deleteProperty(globalThis, SHARED);
    }
    shared = undefined;
  }

  /** @type {(object: object, key: string) => PropertyDescriptor | undefined} Sees through another debugger's stand-in too. */
  function describe(object, key) {
    if (hasOwn(globalThis, SHARED)) share();
    const descriptor = shapes.descriptorOf(object, key);
    unshareIfIdle();
    return descriptor;
  }

  /** @type {(path: string, key: string) => string} */
  function join(path, key) {
    if (exec(/^[\w$]+$/, key) === null) return `${path}[${quote(truncate(key, 60))}]`;
    return exec(/^\d/, key) ? `${path}[${key}]` : path === "" ? key : `${path}.${key}`;
  }

  /** @type {(node: WatchedObject, visited?: number[]) => string | undefined} Nothing, for an object that has been replaced. */
  function pathOf(node, visited = [0]) {
    if (node === node.watch.nodes[0]) return node.watch.label;
    for (let i = 0; i < node.holders.length && visited[0]++ < 100; i++) {
      const { node: parent, key } = node.holders[i];
      const above = field(parent.object, key) === node.object ? pathOf(parent, visited) : undefined;
      if (above !== undefined) return join(above, key);
    }
    return undefined;
  }

  /** @type {(place: Place, old: unknown, value: unknown) => (() => void) | undefined} Reports a write, and gives what halts the program for its stack. */
  function report(place, old, value) {
    const { node, key } = place;
    const { watch } = node;
    node.before[key].value = value;
    const path = pathOf(node);
    if (path === undefined) return undefined;
    const depth = watch.depth - (node === watch.nodes[0] ? 1 : watch.depth > 1 ? 2 : watch.depth + 1);
    if (depth >= 0) adopt(watch, value, depth, place);
    reports.reportHalting(watch.id, join(path, key), old, value);
    return signal;
  }

  /** @type {(watch: Watch, object: any, depth: number, holder?: Place) => void} Watches an object, and depth levels below it. */
  function adopt(watch, object, depth, holder) {
    if (watches[watch.id] !== watch) return;
    if (typeof object !== "object" || object === null) {
      if (holder || typeof object !== "function") return;
    }
    const known = weakGet(watch.known, object);
    if (known !== undefined) {
      for (let i = 0; i < known.holders.length; i++) if (known.holders[i] === holder) return;
      if (holder) append(known.holders, holder);
      return;
    }
    const { kind } = shapeOf(object);
    /** @type {WatchedObject} */
    const node = bare({ watch, object, holders: bare(holder ? [holder] : []), before: bare({}), keysChanged: false, contents: undefined });
    if (holder && (watch.room <= 0 || kind === "node" || object === globalThis)) return;
    watch.room--;
    weakSet(watch.known, object, node);
    append(watch.nodes, node);
    if (kind !== "object" && kind !== "array" && kind !== "error") {
      node.contents = contentsOf(object);
      if (!holder || kind === "proxy") append(watch.blind, `${pathOf(node)} (${kind})`);
      return;
    }
    const names = !holder && watch.only !== undefined ? [watch.only] : (sizeOf(object, kind) ?? 0) > MAX_PROPERTIES ? undefined : keys(object);
    if (names === undefined || names.length > watch.room) {
      node.contents = contentsOf(object);
      append(watch.blind, `${pathOf(node)} (past the limit of ${MAX_PROPERTIES} properties)`);
      return;
    }
    watch.room -= names.length;
    for (let i = 0; i < names.length; i++) follow(node, names[i], depth);
  }

  /** @type {(node: WatchedObject, key: string, depth: number) => void} */
  function follow(node, key, depth) {
    const { object, watch } = node;
    const descriptor = getOwnPropertyDescriptor(object, key);
    if (descriptor === undefined) return;
    /** @type {Place} */
    const place = bare({ node, key, listener: (/** @type {Slot} */ slot, /** @type {unknown} */ old) => report(place, old, slot.value) });
    node.before[key] = { place, value: field(object, key) };
    // The debugger may end the watch while a write is adopting an object.
    if (watches[watch.id] !== watch) return;
    place.slot = share().standIns.listen(object, key, place.listener);
    if (!place.slot && (descriptor.set || descriptor.writable)) append(watch.blind, `${join(pathOf(node) ?? "", key)} (${descriptor.set ? "has a setter" : "sealed"})`);
    if (depth > 0) adopt(watch, field(object, key), depth - 1, place);
  }

  /** @type {(object: object) => string} */
  const contentsOf = (object) => captures.capture(object, { chars: 20000, stringChars: 200, depth: 2, width: 1000 }).json;

  /** @type {(node: WatchedObject, list: (path: string, change: string, values: string) => void) => void} */
  function compare(node, list) {
    const { object, before, watch } = node;
    const path = pathOf(node);
    /** @type {(name: string, value: unknown) => string} */
    const brief = (name, value) => `,"${name}":${captures.capture(value, BRIEF).json}`;
    if (path === undefined) return;
    if (node.contents !== undefined) {
      if (node.contents !== contentsOf(object)) list(path, "changed", brief("new", object));
      return;
    }
    for (const key in before) {
      const last = before[key].value;
      if (!hasOwn(object, key)) list(join(path, key), "deleted", brief("old", last));
      else if (!is(field(object, key), last)) list(join(path, key), "changed", brief("old", last) + brief("new", field(object, key)));
    }
    const names = node === watch.nodes[0] && watch.only !== undefined ? [watch.only] : keys(object);
    for (let i = 0; i < names.length; i++) {
      if (!(names[i] in before) && hasOwn(object, names[i])) list(join(path, names[i]), "added", brief("new", field(object, names[i])));
    }
  }

  /** @type {(node: WatchedObject) => boolean} Puts an object's properties back. Gives whether any had a stand-in. */
  function restore(node) {
    const { standIns } = share();
    let any = false;
    for (const key in node.before) {
      const { slot, listener } = node.before[key].place;
      if (slot === undefined) continue;
      any = true;
      const lost = !standIns.isStandingIn(slot) && slot.lifts === 0 && getOwnPropertyDescriptor(node.object, key)?.writable;
      if (!standIns.unlisten(slot, listener)) append(node.watch.blind, `${join(pathOf(node) ?? "", key)} (frozen or sealed meanwhile, so it stays a getter)`);
      else if (lost) append(node.watch.blind, `${join(pathOf(node) ?? "", key)} (since it was sealed, redefined or deleted)`);
    }
    return any;
  }

  /** @type {(watch: Watch) => number} Puts all back. Gives how many objects V8 may keep slower than they were. */
  function restoreAll({ nodes }) {
    let slow = 0;
    let layouts = 0;
    for (let i = 0; i < nodes.length; i++) {
      if (!restore(nodes[i])) continue;
      const { object, keysChanged } = nodes[i];
      try {
        if (!speedUp(object, keysChanged)) slow++;
        else if (shapeOf(object).kind !== "array") layouts++;
      } catch {
        slow++;
      }
    }
    return layouts > MAX_LAYOUTS ? slow + layouts : slow;
  }

  const members = {
    /**
     * V8 ignores a debugger statement in our named scripts, so the signal comes from one without a name.
     * @param {(() => void) | string} given Its text, where the debugger cannot run a script just now.
     */
    useSignal(given) {
      try {
        signal ??= typeof given === "string" ? (0, eval)(given) : given;
      } catch {
        // The page forbids eval. The debugger's own script follows once this one has run.
      }
      return true;
    },

    /** @type {(name: string) => unknown} One of `Object`'s functions, as it is without our guards. */
    unguarded: (name) => field(globalThis, SHARED)?.guards.originals[name] ?? field(Object, name),

    /** @type {(name: string, object: unknown, key: unknown) => boolean} The condition of a tripwire, which never halts. */
    tripped(name, object, key) {
      trips[name] = (trips[name] ?? 0) + 1;
      shared?.standIns.giveWay(object, name === "defineProperty" ? key : undefined);
      return false;
    },

    /** Gives the counts of `tripped`, and starts them again. */
    takeTrips() {
      let counts = "";
      for (const name in trips) counts += `${counts && ","}"${name}":${trips[name]}`;
      trips = bare({});
      return `{${counts}}`;
    },

    /** @type {(id: number) => boolean} */
    awaits: (id) => !(id in watches),

    /** @type {(label: string, object: any, only?: string) => object} Gives the object, or throws why no write to it could be seen. */
    watchable(label, object, only) {
      if (Object(object) !== object) throw new TypeError(`${label} is not an object, and V8 cannot watch a variable. Pick a property`);
      const { kind } = shapeOf(object);
      if (kind !== "object" && kind !== "array" && kind !== "error") throw new TypeError(`writes to a ${kind} cannot be seen. Pick a property of a plain object or an array`);
      const descriptor = only === undefined ? undefined : describe(object, only);
      if (only !== undefined && !(descriptor?.writable && descriptor.configurable)) throw new TypeError(`${only} is not an own, writable data property`);
      return object;
    },

    /**
     * Starts a watch of an object's properties, or with `only` of one property and those of its value.
     * @type {(id: number, label: string, object: any, deep: boolean, only?: string) => boolean}
     */
    watch(id, label, object, deep, only) {
      if (id in watches) return false;
      if ((typeof object !== "object" || object === null) && typeof object !== "function") throw new TypeError(`${label} is ${previews.member(object)}, and V8 cannot watch a variable. Name an object or a property, or probe the lines that assign it`);
      const descriptor = only === undefined || shapes.isProxy(object) ? undefined : describe(object, only);
      if (only !== undefined && !(descriptor && hasOwn(descriptor, "value"))) {
        const value = object[only];
        if (typeof value === "object" && value !== null) return this.watch(id, join(label, only), value, deep);
        if (!(only in object)) throw new TypeError(`${label} has no property ${only}`);
      }
      const depth = deep ? MAX_DEPTH : only === undefined ? 0 : 1;
      /** @type {Watch} */
      const watch = bare({ id, label, depth, only, nodes: bare([]), known: new WeakMap(), room: MAX_PROPERTIES, blind: bare([]) });
      watches[id] = watch;
      share();
      adopt(watch, object, depth);
      return true;
    },

    /** @type {(id: number) => string} Ends a watch. Gives, as JSON, what it could not see. */
    unwatch(id) {
      const watch = watches[id];
      watches[id] = null;
      if (!watch) return "{}";
      let changes = "";
      let count = 0;
      let slow;
      try {
        for (let i = 0; i < watch.nodes.length; i++) {
          compare(watch.nodes[i], (path, change, values) => {
            if (change !== "changed") watch.nodes[i].keysChanged = true;
            if (count++ < MAX_LISTED) changes += `${changes && ","}{"path":${quote(path)},"change":"${change}"${values}}`;
          });
        }
      } finally {
        slow = restoreAll(watch);
        unshareIfIdle();
      }
      let blind = "";
      for (let i = 0; i < watch.blind.length && i < MAX_LISTED; i++) blind += `${blind && ","}${quote(watch.blind[i])}`;
      return `{"changes":[${changes}],"count":${count},"slow":${slow},"blind":[${blind}]}`;
    },

    unwatchAll() {
      for (const id in watches) this.unwatch(+id);
    },
  };

  // A page's helper may be installed a second time, when a watch has begun already.
  const handOvers = field(globalThis, SHARED)?.handOvers;
  return /** @type {typeof members} */ ((handOvers && weakGet(handOvers, send)?.(shapes.standIns)) ?? members);
}
