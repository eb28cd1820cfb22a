/* exported createWatches */
/* global createChanges, createLayouts, createMutators, createStandIns, followEnvironment, guardReflection */

/**
 * A part of a watched object, which may hold another. `name` gives its path from that of the object.
 * @typedef {{node: WatchedObject, read: () => unknown, name: (above: string) => string}} Holder
 */
/**
 * One property as one watch sees it.
 * @typedef {Holder & {key: string, slot?: Slot, listener: Listener}} Place
 */
/**
 * What the debuggers in a realm have in common, so that each sees every write.
 * @typedef {object} Shared
 * @property {ReturnType<typeof createStandIns>} standIns
 * @property {ReturnType<typeof guardReflection>} guards
 * @property {ReturnType<typeof createMutators>} mutators
 * @property {WeakMap<Function, Function>} handOvers For each debugger's binding, what gives its watches to a newer helper.
 */
/**
 * @typedef {object} WatchedObject
 * @property {Watch} watch
 * @property {any} object
 * @property {Holder[]} holders Where it has been seen.
 * @property {string} [label] The path of a root.
 * @property {string} [only] The one key that counts.
 * @property {number} depth How many levels below it are watched.
 * @property {boolean} quiet Set while a method changes it, which is reported as one write.
 * @property {Record<string, {place: Place, value: unknown}>} before Its properties, as last seen.
 * @property {boolean} keysChanged
 * @property {string} [contents] Those of an object that has no properties to stand in for.
 * @property {boolean} compared Whether it is compared at the end.
 */
/**
 * @typedef {object} Watch
 * @property {number} id The signal's.
 * @property {number} lateId That of the reports which come after their write, and so do not halt.
 * @property {WatchedObject[]} nodes
 * @property {WeakMap<object, WatchedObject>} known By the value that the program has, which may be a proxy.
 * @property {WatchedObject[]} opaque The proxies that the debugger has yet to open.
 * @property {(() => void)[]} endings
 * @property {{text: string, count: number}} unseen The changes that were found by comparing.
 * @property {number} room How many more properties may be watched.
 * @property {string[]} blind Paths that cannot be.
 */

/**
 * Reports writes to an object's properties. V8 has no watchpoints, so each
 * becomes a getter and a setter, until the watch ends.
 * @param {Kit} kit
 * @param {ReturnType<typeof createSites>} sites
 */
function createWatches(kit, sites) {
  const { shapes, previews, captures, contents, hidden, reports, send } = kit;
  const { uncurry, bare, hasOwn, field, shapeOf, sizeOf, eachEntry } = shapes;
  const { Proxy } = globalThis;
  const changes = createChanges(shapes, previews);
  const { getOwnPropertyDescriptor, keys, is } = Object;
  const { apply, defineProperty, deleteProperty } = Reflect;
  const speedUp = createLayouts(shapes);
  // Its number changes with the members of Shared, which another version of stepgate may have made.
  const SHARED = Symbol.for("stepgate.watches.2");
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

  const UNKNOWN = Symbol();
  /** @type {any} */
  const process = shapes.seesProxies ? /** @type {any} */ (globalThis).process : undefined;
  /** @type {(object: object) => boolean} */
  const isEnvironment = (object) => Object(process) === process && !shapes.isProxy(process) && field(process, "env") === object;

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
      const standIns = createStandIns(shapes, sites);
      const guards = guardReflection(shapes, standIns);
      found = bare({ standIns, guards, mutators: createMutators(shapes, guards), handOvers: new WeakMap() });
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

  /** @type {(holder: Holder, node: WatchedObject) => boolean} */
  const holds = (holder, node) => weakGet(node.watch.known, holder.read()) === node;

  /** @type {(node: WatchedObject, visited?: number[]) => string | undefined} Nothing, for an object that has been replaced. */
  function pathOf(node, visited = [0]) {
    if (node.label !== undefined) return node.label;
    for (let i = 0; i < node.holders.length && visited[0]++ < 100; i++) {
      const holder = node.holders[i];
      const above = holds(holder, node) ? pathOf(holder.node, visited) : undefined;
      if (above !== undefined) return holder.name(above);
    }
    return undefined;
  }

  /** @type {(watch: Watch, path: string, old: unknown, value: unknown, method?: string) => (() => void) | undefined} Gives what halts the program for its stack. */
  function report(watch, path, old, value, method = "") {
    reports.reportHalting(watch.id, path, old, value, method, watch.opaque.length > 0);
    return signal;
  }

  /** @type {(place: Place, old: unknown, value: unknown) => (() => void) | undefined} */
  function wrote(place, old, value) {
    const { node, key } = place;
    node.before[key].value = value;
    const path = pathOf(node);
    if (path === undefined) return undefined;
    adopt(place);
    return node.quiet ? undefined : report(node.watch, place.name(path), old, value);
  }

  /** @type {(holder: Holder) => void} Watches what a part holds, if the watch goes that deep. */
  function adopt(holder) {
    const { watch, depth } = holder.node;
    const value = holder.read();
    if (depth <= 0 || Object(value) !== value || watches[watch.id] !== watch) return;
    const known = weakGet(watch.known, value);
    if (known !== undefined) {
      addHolder(known, holder);
    } else if (watch.room > 0 && value !== globalThis) {
      warily(() => {
        const object = /** @type {object} */ (value);
        if (typeof object === "function" ? contents.storeOf(object) : shapeOf(object).kind !== "node") enter(newNode(watch, object, depth - 1, holder));
      });
    }
  }

  /** @type {(node: WatchedObject, holder: Holder) => void} Forgets the places that it has left, as an element of a queue does many. */
  function addHolder(node, holder) {
    const holders = bare(/** @type {Holder[]} */ ([]));
    for (let i = 0; i < node.holders.length; i++) {
      const other = node.holders[i];
      if (holds(other, node) && (other.node !== holder.node || other.name("") !== holder.name(""))) append(holders, other);
    }
    append(holders, holder);
    node.holders = holders;
  }

  /** @type {<T>(run: () => T) => T} A page tells a proxy only so. */
  function warily(run) {
    const wasWary = shapes.beWary(true);
    try {
      return run();
    } finally {
      shapes.beWary(wasWary);
    }
  }

  /** @type {(watch: Watch, object: object, depth: number, holder?: Holder) => WatchedObject} */
  function newNode(watch, object, depth, holder) {
    /** @type {WatchedObject} */
    const node = bare({ watch, object, depth, holders: bare(holder ? [holder] : []), before: bare({}), keysChanged: false, quiet: false, compared: false });
    watch.room--;
    weakSet(watch.known, object, node);
    append(watch.nodes, node);
    return node;
  }

  /** @type {(node: WatchedObject, why: string) => void} */
  function giveUp(node, why) {
    node.contents = contentsOf(node);
    node.compared = true;
    if (why !== "") append(node.watch.blind, `${pathOf(node)} (${why})`);
  }

  /** @type {(node: WatchedObject) => void} Starts to watch an object, in the way that its kind allows. */
  function enter(node) {
    const { watch, object } = node;
    const { kind } = shapeOf(object);
    const store = contents.storeOf(object);
    if (kind === "proxy") return enterProxy(node);
    if (store) return enterStore(node, store);
    if (isEnvironment(object)) return enterEnvironment(node);
    if (node.only === undefined && (kind === "array" || kind === "map" || kind === "set")) hearMethods(node, kind);
    if (kind === "map" || kind === "set") {
      if (kind === "map" && node.depth > 0) eachEntry(object, kind, (key) => (adopt(entryOf(node, key)), watch.room-- > 0));
      return giveUp(node, "");
    }
    if (kind !== "object" && kind !== "array" && kind !== "error") return giveUp(node, node.label === undefined ? "" : kind);
    const names = node.only !== undefined ? [node.only] : (sizeOf(object, kind) ?? 0) > MAX_PROPERTIES ? undefined : keys(object);
    if (names === undefined || names.length > watch.room) return giveUp(node, `past the limit of ${MAX_PROPERTIES} properties`);
    watch.room -= names.length;
    node.compared = true;
    for (let i = 0; i < names.length; i++) follow(node, names[i]);
  }

  /** @type {(node: WatchedObject, store: Store) => void} A reactive value stands for what it holds, and takes up no level. */
  function enterStore(node, { object, key, suffix }) {
    node.object = object;
    if (node.only === undefined) node.depth++;
    follow(node, key, (above) => above + suffix);
  }

  /** @type {(node: WatchedObject, key: unknown) => Holder} */
  const entryOf = (node, key) => bare({ node, read: () => changes.mapGet(node.object, key), name: (/** @type {string} */ above) => above + changes.lookUp("get", key) });

  /** @type {(node: WatchedObject, kind: string) => void} */
  function hearMethods(node, kind) {
    const { watch, object } = node;
    append(watch.endings, share().mutators.hear(object, kind, (method, args) => {
      const size = sizeOf(object, kind) ?? 0;
      const after = changes.before(object, kind, method, args);
      node.quiet = true;
      return (result, done) => {
        node.quiet = false;
        if (!done || watches[watch.id] !== watch) return undefined;
        const change = after(result);
        const path = pathOf(node);
        if (change === undefined || path === undefined) return undefined;
        if (kind === "map" && method === "set") adopt(entryOf(node, args[0]));
        if (node.contents === undefined) followLength(node, size);
        else node.contents = contentsOf(node);
        return report(watch, path + change.member, change.old, change.value, method);
      };
    }));
  }

  /** @type {(node: WatchedObject, was: number) => void} Follows the elements that an array has gained, and forgets those that it has lost. */
  function followLength(node, was) {
    const { watch, before, object: { length } } = node;
    for (let i = was < length ? was : length; i < was || i < length; i++) {
      const place = before[i]?.place;
      if (place?.slot) share().standIns.unlisten(place.slot, place.listener);
      if (place && delete before[i]) watch.room++;
      if (i >= length) continue;
      if (watch.room <= 0) return giveUp(node, `past the limit of ${MAX_PROPERTIES} properties`);
      watch.room--;
      follow(node, `${i}`);
    }
  }

  /** @type {(node: WatchedObject) => void} Most proxies write to their target. Svelte's keep the values in their traps. */
  function enterProxy(node) {
    const { watch, object } = node;
    const opened = contents.openProxy(object);
    if (typeof opened === "string") return append(watch.opaque, node);
    const { target, handler, behind } = opened;
    if (behind === undefined) return giveUp(node, "proxy");
    if (behind !== target) return enterTraps(node, handler);
    share().mutators.expectVue();
    const known = weakGet(watch.known, target);
    weakSet(watch.known, known ? object : target, known ?? node);
    if (known) {
      for (let i = 0; i < node.holders.length; i++) addHolder(known, node.holders[i]);
    } else {
      node.object = target;
      enter(node);
    }
  }

  /** @type {(node: WatchedObject, handler: any) => void} The handler is the proxy's own, and the program cannot reach it. */
  function enterTraps(node, handler) {
    const { watch, object } = node;
    /** @type {() => any} */
    const content = () => /** @type {any} */ (contents.openProxy(object)).behind;
    /** @type {Record<string, unknown>} What each key held when it was last seen. */
    const held = bare({});
    /** @type {(key: string, value: unknown) => void} A plain value is one that the proxy has yet to wrap. */
    function see(key, value) {
      if (is(held[key], value)) return;
      held[key] = value;
      if (node.depth > 0 && warily(() => shapes.isProxy(value))) adopt(bare({ node, read: () => held[key], name: (/** @type {string} */ above) => join(above, key) }));
    }
    /** @type {(name: string) => void} */
    function guard(name) {
      const original = handler[name];
      const guarded = new Proxy(original, bare({
        /** @type {(_: unknown, self: unknown, args: any[]) => unknown} */
        apply(_, self, args) {
          const key = args[1];
          if (typeof key !== "string" || (node.only ?? key) !== key || watches[watch.id] !== watch) return apply(original, self, args);
          const old = name === "get" ? undefined : field(content(), key);
          const result = apply(original, self, args);
          let halt;
          try {
            const value = name === "get" ? result : field(content(), key);
            const opaque = watch.opaque.length;
            const path = name === "get" ? undefined : pathOf(node);
            see(key, value);
            // A nested proxy must be opened before the program writes to it. A report without a path asks for that alone.
            if (path !== undefined && (key !== "length" || old !== value)) halt = report(watch, join(path, key), old, value, name === "set" ? "" : "delete");
            else if (watch.opaque.length > opaque) halt = report(watch, "", undefined, undefined);
          } catch {
            // A failure to report is no concern of the program's.
          }
          // The debugger counts on this frame lying directly between the writer's and the one that halts.
          halt?.();
          return result;
        },
      }));
      handler[name] = guarded;
      append(watch.endings, () => void (handler[name] === guarded && (handler[name] = original)));
    }
    guard("set");
    guard("deleteProperty");
    if (node.depth === 0) return;
    guard("get");
    const now = content();
    for (let i = 0, names = node.only === undefined ? keys(now) : [node.only]; i < names.length; i++) see(names[i], field(now, names[i]));
  }

  /** @type {(node: WatchedObject) => void} */
  function enterEnvironment(node) {
    const { watch } = node;
    const { read, end } = followEnvironment(kit, sites, node.object, node.only, (key, old, value, stacks) => {
      const above = pathOf(node);
      if (above === undefined) return;
      if (stacks.length === 0) return noteUnseen(watch, join(above, key), old === undefined ? "added" : value === undefined ? "deleted" : "changed", old, value);
      let encoded = `,${reports.encode(join(above, key))},${reports.encode(old)},${reports.encode(value)},${reports.encode(key)}`;
      for (let i = 0; i < stacks.length; i++) encoded += `,${reports.encode(stacks[i])}`;
      reports.report(watch.lateId, encoded);
    });
    /** @type {Listener} */
    const listener = () => undefined;
    defineProperty(listener, "read", bare({ value: read }));
    const slot = share().standIns.listen(process, "env", listener);
    append(watch.endings, () => {
      if (slot) share().standIns.unlisten(slot, listener);
      end();
    });
  }

  /** @type {(node: WatchedObject, key: string, name?: Holder["name"]) => void} */
  function follow(node, key, name = (/** @type {string} */ above) => join(above, key)) {
    const { object, watch } = node;
    const descriptor = getOwnPropertyDescriptor(object, key);
    if (descriptor === undefined) return;
    /** @type {Place} */
    const place = bare({ node, key, name, read: () => field(object, key), listener: (/** @type {Slot} */ slot, /** @type {unknown} */ old) => wrote(place, old, slot.value) });
    node.before[key] = { place, value: field(object, key) };
    // The debugger may end the watch while a write is adopting an object.
    if (watches[watch.id] !== watch) return;
    place.slot = share().standIns.listen(object, key, place.listener);
    if (!place.slot && (descriptor.set || descriptor.writable)) append(watch.blind, `${name(pathOf(node) ?? "")} (${descriptor.set ? "has a setter" : "sealed"})`);
    adopt(place);
  }

  /** @type {(node: WatchedObject) => string} The values of a Map that is watched in depth answer for themselves. */
  function contentsOf({ object, depth }) {
    return captures.capture(object, { chars: 20000, stringChars: 200, depth: depth > 0 && shapeOf(object).kind === "map" ? 1 : 2, width: 1000 }).json;
  }

  /** @type {(watch: Watch, path: string, change: string, old: unknown, value: unknown) => void} */
  function noteUnseen({ unseen }, path, change, old, value) {
    /** @type {(name: string, shown: unknown) => string} */
    const brief = (name, shown) => `,"${name}":${captures.capture(shown, BRIEF).json}`;
    if (unseen.count++ >= MAX_LISTED) return;
    const values = (change === "added" || old === UNKNOWN ? "" : brief("old", old)) + (change === "deleted" ? "" : brief("new", value));
    unseen.text += `${unseen.text && ","}{"path":${quote(path)},"change":"${change}"${values}}`;
  }

  /** @type {(node: WatchedObject) => void} */
  function compare(node) {
    const { object, before, watch } = node;
    const path = pathOf(node);
    if (path === undefined || !node.compared) return;
    if (node.contents !== undefined) {
      if (node.contents !== contentsOf(node)) noteUnseen(watch, path, "changed", UNKNOWN, object);
      return;
    }
    for (const key in before) {
      const last = before[key].value;
      const deleted = !hasOwn(object, key);
      node.keysChanged ||= deleted;
      if (deleted || !is(field(object, key), last)) noteUnseen(watch, join(path, key), deleted ? "deleted" : "changed", last, field(object, key));
    }
    const names = node.only !== undefined ? [node.only] : keys(object);
    for (let i = 0; i < names.length; i++) {
      if (names[i] in before || !hasOwn(object, names[i])) continue;
      node.keysChanged = true;
      noteUnseen(watch, join(path, names[i]), "added", undefined, field(object, names[i]));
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
      if (!restore(nodes[i]) || nodes[i].object === process) continue;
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

    /** @type {(...readers: (() => any)[]) => object | undefined} The first of some variables that holds a reactive value. */
    storeAmong(...readers) {
      for (let i = 0; i < readers.length; i++) {
        try {
          const value = readers[i]();
          if (Object(value) === value && warily(() => contents.storeOf(value))) return value;
        } catch {
          // It was a word of the code, and no variable.
        }
      }
      return undefined;
    },

    /**
     * Starts a watch of an object's properties, or with `only` of one property and those of its value. A watch that has begun takes one more object.
     * @type {(id: number, lateId: number, label: string, object: any, deep: boolean, only?: string) => boolean}
     */
    watch(id, lateId, label, object, deep, only) {
      if (watches[id] === null) return false;
      if ((typeof object !== "object" || object === null) && typeof object !== "function") throw new TypeError(`${label} is ${previews.member(object)}, and V8 cannot watch a variable. Name an object or a property, or probe the lines that assign it`);
      return warily(() => {
        const key = contents.storeOf(object)?.suffix === `.${only}` ? undefined : only;
        const descriptor = key === undefined || shapes.isProxy(object) ? { value: undefined } : describe(object, key);
        if (key !== undefined && !(descriptor && hasOwn(descriptor, "value")) && !isEnvironment(object)) {
          const value = object[key];
          if (typeof value === "object" && value !== null) return this.watch(id, lateId, join(label, key), value, deep);
          if (!(key in object)) throw new TypeError(`${label} has no property ${key}`);
        }
        const watch = (watches[id] ??= bare({
          id, lateId, nodes: bare([]), known: new WeakMap(), opaque: bare([]), endings: bare([]), unseen: bare({ text: "", count: 0 }), room: MAX_PROPERTIES, blind: bare([]),
        }));
        if (weakGet(watch.known, object) !== undefined) return false;
        if (watch.room <= 0) {
          if (watch.room > -MAX_PROPERTIES) append(watch.blind, `${label} of later passes (past the limit of ${MAX_PROPERTIES} properties)`);
          watch.room = -MAX_PROPERTIES;
          return false;
        }
        share();
        const root = newNode(watch, object, deep ? MAX_DEPTH : key === undefined ? 0 : 1);
        root.label = label;
        root.only = key;
        enter(root);
        return true;
      });
    },

    /** @type {(id: number) => boolean} */
    hasOpaque: (id) => (watches[id]?.opaque.length ?? 0) > 0,

    /** @type {(id: number) => string} Gives a report. Redeeming its ticket opens the proxies that a watch has met, and watches them. */
    openProxies(id) {
      const { ticket } = hidden.attempt(() => {
        const watch = watches[id];
        const opaque = watch?.opaque ?? [];
        if (watch) watch.opaque = bare([]);
        for (let i = 0; i < opaque.length; i++) enter(opaque[i]);
        return `[0,0,true,""]`;
      });
      // Those that are left, such as a revoked one, would have the program halt again and again.
      const watch = watches[id];
      while (watch && ticket === 0 && watch.opaque.length > 0) {
        giveUp(watch.opaque[watch.opaque.length - 1], "proxy");
        watch.opaque.length--;
      }
      return `[0,0,true,""${ticket === 0 ? "" : `,{"ticket":${ticket}}`}]`;
    },

    /** @type {(id: number) => string} Ends a watch. Gives, as JSON, what it could not see. */
    unwatch(id) {
      const watch = watches[id];
      watches[id] = null;
      if (!watch) return "{}";
      let slow;
      try {
        for (let i = 0; i < watch.endings.length; i++) watch.endings[i]();
        for (let i = 0; i < watch.opaque.length; i++) append(watch.blind, `${pathOf(watch.opaque[i])} (proxy)`);
        for (let i = 0; i < watch.nodes.length; i++) compare(watch.nodes[i]);
      } finally {
        slow = restoreAll(watch);
        unshareIfIdle();
      }
      let blind = "";
      for (let i = 0; i < watch.blind.length && i < MAX_LISTED; i++) blind += `${blind && ","}${quote(watch.blind[i])}`;
      return `{"changes":[${watch.unseen.text}],"count":${watch.unseen.count},"slow":${slow},"blind":[${blind}]}`;
    },

    unwatchAll() {
      for (const id in watches) this.unwatch(+id);
    },
  };

  // A page's helper may be installed a second time, when a watch has begun already.
  const handOvers = field(globalThis, SHARED)?.handOvers;
  return /** @type {typeof members} */ ((handOvers && weakGet(handOvers, send)?.(shapes.standIns)) ?? members);
}
