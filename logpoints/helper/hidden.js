/* exported createHidden */

/**
 * Members that only the engine can see, under its names: "#count", "[[PromiseState]]", "[[Target]]".
 * @typedef {Record<string, any>} Slots
 */

/**
 * Gets from the debugger what JavaScript cannot see.
 *
 * A description that lacks something is finished without it, and gets a ticket.
 * With that the debugger fetches the wanted objects, reveals what the engine
 * knows of each, and has the description made again.
 *
 * @param {ReturnType<typeof createShapes>} shapes
 */
function createHidden({ uncurry, bare, hasOwn, beWary }) {
  // Each object costs two round trips.
  const MAX_WANTED = 100;
  // A ticket that nobody redeems keeps its values alive until this many more are given out.
  const MAX_TICKETS = 16;
  const { WeakMap } = globalThis;
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);

  /** @typedef {{ticket: number, describe: () => string, known: WeakMap<object, Slots | null>, wanted: object[], room: number}} Look */

  /** @type {Look | undefined} */
  let current;
  /** @type {Record<number, Look | undefined>} */
  const waiting = bare({});
  // A proxy never changes its target or its handler.
  const proxies = new WeakMap();
  let lastTicket = 0;
  let misses = 0;

  /** @type {(look: Look) => string} */
  function run(look) {
    const outer = current;
    const wasWary = beWary(true);
    current = look;
    look.wanted = bare([]);
    try {
      return look.describe();
    } finally {
      current = outer;
      beWary(wasWary);
    }
  }

  /** @type {(ticket: number) => Look | undefined} */
  function lookOf(ticket) {
    const look = waiting[ticket % MAX_TICKETS];
    return look?.ticket === ticket ? look : undefined;
  }

  return {
    /** Counts the times that `slotsOf` had no answer. */
    misses: () => misses,

    /** @type {(object: object) => Slots | undefined} */
    slotsOf(object) {
      const slots = weakGet(proxies, object) ?? (current && weakGet(current.known, object));
      if (slots) return slots;
      misses++;
      if (current && slots === undefined && current.room > 0) {
        current.room--;
        current.wanted[current.wanted.length] = object;
        weakSet(current.known, object, null);
      }
      return undefined;
    },

    /** @type {(describe: () => string, room?: number) => {text: string, ticket: number}} The ticket is 0 if nothing is wanted. */
    attempt(describe, room = MAX_WANTED) {
      /** @type {Look} */
      const look = { ticket: 0, describe, known: new WeakMap(), wanted: [], room };
      const text = run(look);
      if (look.wanted.length > 0) waiting[(look.ticket = ++lastTicket) % MAX_TICKETS] = look;
      return { text, ticket: look.ticket };
    },

    /** @type {(ticket: number) => object[] | undefined} */
    wanted: (ticket) => lookOf(ticket)?.wanted,

    /** @type {(ticket: number, object: object, names: string[], values: unknown[]) => void} */
    reveal(ticket, object, names, values) {
      /** @type {Slots} */
      const slots = bare({});
      for (let i = 0; i < names.length; i++) {
        let name = names[i];
        // A class and its parent may each have a private field of one name.
        while (hasOwn(slots, name)) name += "'";
        slots[name] = values[i];
      }
      const known = hasOwn(slots, "[[Handler]]") ? proxies : lookOf(ticket)?.known;
      if (known) weakSet(known, object, slots);
    },

    /** @type {(ticket: number) => string} The new description, after "+" if more is wanted and "=" if not. Empty for an unknown ticket. */
    again(ticket) {
      const look = lookOf(ticket);
      if (look === undefined) return "";
      const text = run(look);
      if (look.wanted.length > 0) return `+${text}`;
      waiting[ticket % MAX_TICKETS] = undefined;
      return `=${text}`;
    },
  };
}
