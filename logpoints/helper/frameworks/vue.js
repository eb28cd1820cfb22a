/* exported vueShapes */
/// <reference path="../contents.js" />
/// <reference path="../hidden.js" />
/// <reference path="../platform.js" />
/// <reference path="../shapes.js" />

/**
 * Vue 3's refs and reactive objects.
 * @param {FrameworkKit} kit
 * @returns {Framework}
 */
function vueShapes({ shapes: { uncurry, hasOwn, field }, cell }) {
  const functionText = uncurry(Function.prototype.toString);
  const includes = uncurry(String.prototype.includes);
  const DIRTY = 16;
  const MAX_DEPENDENCIES = 200;

  /** @type {(computed: object, room: {left: number}) => boolean} A computed that nothing watches is not told of changes, so versions are compared. */
  function isStale(computed, room) {
    if (!hasOwn(computed, "flags")) return field(computed, "_dirty") !== false;
    if (field(computed, "flags") & DIRTY) return true;
    for (let link = field(computed, "deps"); link; link = field(link, "nextDep")) {
      const dependency = field(link, "dep");
      const inner = field(dependency, "computed");
      if (room.left-- === 0 || field(dependency, "version") !== field(link, "version") || (inner && isStale(inner, room))) return true;
    }
    return false;
  }

  /** @type {(value: object) => boolean} */
  const isRef = (value) => hasOwn(value, "__v_isRef") && hasOwn(value, "dep") && hasOwn(value, "_value");

  return {
    storeOf: (value) => (isRef(value) ? { object: value, key: "_value", suffix: ".value" } : undefined),
    contentOf(value) {
      if (!isRef(value)) return undefined;
      const held = field(value, "_value");
      if (hasOwn(value, "_rawValue")) return cell("Ref", held);
      if (!hasOwn(value, "effect")) return undefined;
      const stale = isStale(value, { left: MAX_DEPENDENCIES });
      return cell("Computed", held, !stale ? "current" : held === undefined ? "unset" : "stale");
    },
    behindProxy(target, handler) {
      // The handler of a Map or a Set is one function.
      const get = field(handler, "get");
      const isReactive = hasOwn(handler, "_isReadonly") || (typeof get === "function" && includes(functionText(get), "__v_raw"));
      return isReactive ? target : undefined;
    },
  };
}
