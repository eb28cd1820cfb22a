/* exported createChanges */

/**
 * What a method did to a collection, in the terms of a write.
 * @typedef {object} Change
 * @property {string} member What follows the collection's name in code that reads the changed part.
 * @property {unknown} old
 * @property {unknown} value
 */

/**
 * Describes the calls that change a collection. It runs none of the program's code.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createPreviews>} previews
 */
function createChanges({ uncurry, field, sizeOf, bare }, { preview, truncate }) {
  const { trunc } = Math;
  const { Map, Set } = globalThis;
  const mapGet = uncurry(Map.prototype.get);
  const mapHas = uncurry(Map.prototype.has);
  const setHas = uncurry(Set.prototype.has);
  const MAX_KEY_CHARS = 60;

  /** @type {(method: string, key: unknown) => string} */
  const lookUp = (method, key) => `.${method}(${truncate(preview(key), MAX_KEY_CHARS)})`;

  /** @type {(args: unknown[], from: number) => unknown} One element stands for itself. */
  function elements(args, from) {
    if (args.length - from <= 1) return from < args.length ? field(args, from) : undefined;
    const rest = bare(/** @type {unknown[]} */ ([]));
    for (let i = from; i < args.length; i++) rest[i - from] = field(args, i);
    return rest;
  }

  /** @type {(list: any, method: string, args: any[]) => (result: any) => Change | undefined} */
  function ofArray(list, method, args) {
    const { length } = list;
    return (result) => {
      const takes = method === "pop" || method === "shift";
      const added = method === "splice" ? args.length - 2 : takes ? 0 : args.length;
      if (added <= 0 && list.length === length) return undefined;
      let at = method === "push" ? length : method === "pop" ? length - 1 : 0;
      if (method === "splice" && typeof args[0] === "number") at = args[0] >= length ? length : trunc(args[0] < 0 ? (args[0] < -length ? 0 : length + args[0]) : args[0]) || 0;
      if (takes) return { member: `[${at}]`, old: result, value: undefined };
      const removed = method === "splice" ? result : [];
      const many = added > 1 || removed.length > 1 ? "…" : "";
      return { member: `[${at}${many}]`, old: elements(removed, 0), value: elements(args, method === "splice" ? 2 : 0) };
    };
  }

  return {
    mapGet,
    lookUp,

    /** @type {(object: object, kind: string, method: string, args: any[]) => (result: any) => Change | undefined} Looks before a call. What it gives looks after. */
    before(object, kind, method, args) {
      if (kind === "array") return ofArray(object, method, args);
      const key = args.length > 0 ? args[0] : undefined;
      const size = sizeOf(object, kind);
      if (method === "clear") return () => (size ? { member: ".size", old: size, value: 0 } : undefined);
      if (kind === "set") {
        const had = setHas(object, key);
        return () => (had === setHas(object, key) ? undefined : { member: lookUp("has", key), old: had, value: !had });
      }
      const old = mapGet(object, key);
      const changes = method === "set" || mapHas(object, key);
      return () => (changes ? { member: lookUp("get", key), old, value: mapGet(object, key) } : undefined);
    },
  };
}
