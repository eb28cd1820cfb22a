/* exported createLayouts */

/**
 * V8 turns an object into a hash table once a property of it has been a getter,
 * and loops over it stay many times slower. This has V8 turn it back.
 * @param {ReturnType<typeof createShapes>} shapes
 */
function createLayouts({ uncurry, bare, climb }) {
  const { create, getOwnPropertyDescriptor, getPrototypeOf, isExtensible, keys } = Object;
  const { defineProperty } = Reflect;
  const { isArray } = Array;
  const exec = uncurry(RegExp.prototype.exec);
  const MAX_FIELDS = 64;

  /** @type {(list: unknown[]) => boolean} An array that is emptied starts afresh. */
  function refill(list) {
    const { length } = list;
    /** @type {PropertyDescriptor[]} */
    const elements = bare([]);
    if (!isExtensible(list) || !getOwnPropertyDescriptor(list, "length")?.writable) return false;
    for (let i = 0; i < length; i++) {
      const element = bare(getOwnPropertyDescriptor(list, i) ?? {});
      if (!element.writable || !element.enumerable || !element.configurable) return false;
      elements[i] = element;
    }
    list.length = 0;
    for (let i = 0; i < length; i++) defineProperty(list, i, elements[i]);
    return true;
  }

  /**
   * V8 gives a prototype a fixed layout when the keys of an heir are listed. It then does so
   * again after each delete, which would be slow for an object that serves as a map.
   * @type {(object: object) => boolean}
   */
  function fixFields(object) {
    const names = keys(object);
    if (names.length > MAX_FIELDS || getPrototypeOf(object) === null) return false;
    for (let i = 0; i < names.length; i++) if (exec(/^[A-Za-z_$]+\d?$/, names[i]) === null) return false;
    // A proxy among the prototypes would be asked for its keys.
    if (!climb(object, (link) => getPrototypeOf(link) === null || undefined)) return false;
    // Listing does nothing for an object that was watched before, and this does.
    (function () {}).prototype = object;
    for (const key in create(object)) void key;
    return true;
  }

  /** @type {(object: object, keysChanged: boolean) => boolean} Gives whether the object is fast again. */
  return (object, keysChanged) => (isArray(object) ? refill(object) : !keysChanged && fixFields(object));
}
