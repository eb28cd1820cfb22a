/* exported createMutators */

/**
 * Hears that a method is about to change a collection. What it gives is called afterwards, and may give a function that halts the program.
 * @typedef {(method: string, args: any[]) => (result: any, done: boolean) => (() => void) | undefined} Hearer
 */

/**
 * Tells of the calls that change an array's length, a Map or a Set, which run no setter. The
 * methods of a kind are guarded on its prototype, since anything on the object itself would show.
 * All the debuggers in a realm share one of these.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof guardReflection>} guards
 */
function createMutators({ uncurry, bare, field }, { replace }) {
  const { apply } = Reflect;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  /** @type {Record<string, {owner: object, methods: string[]}>} */
  const unguarded = bare({
    array: { owner: globalThis.Array.prototype, methods: ["push", "pop", "shift", "unshift", "splice"] },
    map: { owner: globalThis.Map.prototype, methods: ["set", "delete", "clear"] },
    set: { owner: globalThis.Set.prototype, methods: ["add", "delete", "clear"] },
  });
  /** @type {WeakMap<object, Hearer[]>} */
  const hearersOf = new WeakMap();
  let asksVue = false;

  /** @type {(self: any) => Hearer[] | undefined} Vue calls an array's methods on a proxy that it makes at first need. */
  function hearersBehind(self) {
    try {
      return weakGet(hearersOf, self.__v_raw);
    } catch {
      return undefined;
    }
  }

  /** @type {(owner: object, method: string) => void} */
  function guard(owner, method) {
    if (typeof field(owner, method) !== "function") return;
    replace(owner, method, bare({
      /** @type {(original: Function, self: unknown, args: unknown[]) => unknown} */
      apply(original, self, args) {
        const hearers = weakGet(hearersOf, self) ?? (asksVue ? hearersBehind(self) : undefined);
        if (hearers === undefined) return apply(original, self, args);
        /** @type {ReturnType<Hearer>[]} */
        const endings = bare([]);
        let result;
        let done = false;
        try {
          for (let i = 0; i < hearers.length; i++) endings[i] = hearers[i](method, args);
        } catch {
          // A failure to report is no concern of the program's.
        }
        try {
          result = apply(original, self, args);
          done = true;
          return result;
        } finally {
          let halt;
          try {
            for (let i = 0; i < endings.length; i++) halt = endings[i](result, done) ?? halt;
          } catch {
            // As above.
          }
          // The debugger counts on this frame lying directly between the writer's and the one that halts.
          halt?.();
        }
      },
    }));
  }

  return bare({
    expectVue: () => void (asksVue = true),

    /** @type {(object: object, kind: string, hearer: Hearer) => () => void} Gives what ends the hearing. */
    hear(object, kind, hearer) {
      const methods = unguarded[kind];
      delete unguarded[kind];
      for (let i = 0; methods && i < methods.methods.length; i++) guard(methods.owner, methods.methods[i]);
      /** @type {(add: boolean) => void} */
      const change = (add) => {
        const before = weakGet(hearersOf, object) ?? [];
        const after = bare(add ? [hearer] : []);
        for (let i = 0; i < before.length; i++) if (before[i] !== hearer) after[after.length] = before[i];
        weakSet(hearersOf, object, after.length > 0 ? after : undefined);
      };
      change(true);
      return () => change(false);
    },
  });
}
