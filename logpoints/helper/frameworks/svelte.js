/* exported svelteShapes */
/// <reference path="../contents.js" />
/// <reference path="../hidden.js" />
/// <reference path="../platform.js" />
/// <reference path="../shapes.js" />

/**
 * Svelte 5's runes. A `$state` proxy never writes to its target: the current
 * values are in a Map that only its traps can reach.
 * @param {FrameworkKit} kit
 * @returns {Framework}
 */
function svelteShapes({ shapes: { uncurry, bare, hasOwn, isProxy, field, shapeOf, descriptorOf, eachEntry }, slotsOf, cell }) {
  const { keys, defineProperty } = Object;
  const { isArray } = Array;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const TRAPS = ["defineProperty", "deleteProperty", "get", "getOwnPropertyDescriptor", "has", "set", "ownKeys", "setPrototypeOf"];
  const MAX_DEPENDENCIES = 200;
  const sourcesOfHandler = new WeakMap();

  /** @type {(value: any) => boolean} */
  const isObject = (value) => typeof value === "object" && value !== null && !isProxy(value);
  /** @type {(value: object) => boolean} */
  const isSignal = (value) => hasOwn(value, "wv") && hasOwn(value, "reactions") && hasOwn(value, "equals") && hasOwn(value, "v");
  /** @type {(value: unknown) => boolean} The mark of a deleted key, and of a derived that has not run. */
  const isUnset = (value) => typeof value === "symbol" && (value.description ?? "uninitialized") === "uninitialized";

  /** @type {(derived: object, room: {left: number}) => boolean} */
  function isStale(derived, room) {
    const dependencies = field(derived, "deps") ?? [];
    for (let i = 0; i < dependencies.length; i++) {
      const one = dependencies[i];
      if (room.left-- === 0 || field(one, "wv") > field(derived, "wv") || isStale(one, room)) return true;
    }
    return false;
  }

  /** @type {(handler: object) => object | null | undefined} The Map beside a signal in the traps' closure; null while that is unread. */
  function findSources(handler) {
    const slots = slotsOf(field(handler, "get"));
    if (slots === undefined) return null;
    const variables = slots["[[Scopes]]"]?.[0]?.object ?? {};
    let map;
    let hasSignal = false;
    for (let i = 0, names = keys(variables); i < names.length; i++) {
      const value = field(variables, names[i]);
      if (isObject(value) && shapeOf(value).kind === "map") map ??= value;
      hasSignal ||= isObject(value) && isSignal(value);
    }
    return hasSignal ? map : undefined;
  }

  return {
    storeOf: (value) => (isSignal(value) ? { object: value, key: "v", suffix: "" } : undefined),
    contentOf(value) {
      if (!isSignal(value)) return undefined;
      const held = field(value, "v");
      if (!hasOwn(value, "fn")) return cell("$state", held);
      return cell("$derived", held, isUnset(held) ? "unset" : isStale(value, { left: MAX_DEPENDENCIES }) ? "stale" : "current");
    },
    behindProxy(target, handler) {
      for (let i = 0; i < TRAPS.length; i++) if (typeof field(handler, TRAPS[i]) !== "function") return undefined;
      const sources = weakGet(sourcesOfHandler, handler) ?? findSources(handler);
      if (!sources) return sources;
      weakSet(sourcesOfHandler, handler, sources);
      /** @type {any} */
      const copy = bare(isArray(target) ? [] : {});
      for (let i = 0, names = keys(target); i < names.length; i++) defineProperty(copy, names[i], bare({ ...descriptorOf(target, names[i]), configurable: true }));
      eachEntry(sources, "map", (/** @type {any} */ key, /** @type {any} */ source) => {
        const value = field(source, "v");
        if (isUnset(value)) delete copy[key];
        else if (key === "length" && isArray(copy)) copy.length = value;
        else defineProperty(copy, key, bare({ value, enumerable: true, writable: true, configurable: true }));
        return true;
      });
      return copy;
    },
  };
}
