// Runs in a debuggee, as a part of the recorder: gives objects their ids, and reports their members when those have changed.
/* exported makeObjects */

/**
 * Reading is paid for from a credit, which each event adds to. Without credit, an object is reported by its id alone.
 * @param {ReturnType<typeof makeBatch>} batch
 * @param {ReturnType<typeof makeClasses>} classes
 */
function makeObjects(batch, classes) {
  const SNAPSHOT = 1;
  // One look reads this many levels below an object, and this many objects in all.
  const DEPTH = 3, BREADTH = 60;
  const TEXT = 200, LONG_TEXT = 2000;
  // Reading one character of a string that was built by appending copies all of it.
  const CHEAP_TEXT = 4096;
  // The credit counts members. A site's first passes in each test are read whatever is left.
  const FIRST_CREDIT = 1_000_000, CREDIT_PER_BATCH = 3000, FREE_PASSES = 2;
  // Past its size limit, a recording drops old batches. So what they said is said again.
  const BATCHES_REMEMBERED = 2000;
  const { is } = Object;

  /** What was last reported of an object. It must not keep that object, or a member, alive. */
  class Entry {
    /** @type {unknown[] | undefined} */
    members = undefined;
    size = 0;
    /** @type {unknown} */
    text = undefined;
    /** The moment and depth of the latest look, and the batch of the latest report. */
    moment = -1;
    depth = 0;
    reported = -BATCHES_REMEMBERED;

    /**
     * @param {number} id
     * @param {ObjectClass} kind
     */
    constructor(id, kind) {
      this.id = id;
      this.kind = kind;
    }
  }

  /** @type {WeakMap<object, Entry>} */
  const entries = new WeakMap();
  const lookUp = entries.get.bind(entries), remember = entries.set.bind(entries);
  let lastID = 0, spent = 0, room = 0, passes = new Uint8Array(1 << 16);

  /**
   * @param {unknown} value
   * @returns {value is object}
   */
  const isObject = (value) => (typeof value === 'object' ? value !== null : typeof value === 'function');
  const hasCredit = () => spent < FIRST_CREDIT + CREDIT_PER_BATCH * objects.fullBatches;

  /** @param {object} object */
  function entryOf(object) {
    let entry = lookUp(object);
    if (entry === undefined) remember(object, (entry = new Entry(++lastID, classes.of(object))));
    return entry;
  }

  /** @type {(text: string, most: number) => number} */
  function lengthToKeep(text, most) {
    if (text.length <= CHEAP_TEXT) return most;
    if (!hasCredit()) return 0;
    spent += text.length >> 8;
    return most;
  }

  /** @type {(entry: Entry, members: unknown[] | undefined) => void} Without members, only the class is reported. */
  function report(entry, members) {
    if (batch.end > batch.FULL) batch.flush();
    const count = members?.length ?? 0;
    let at = batch.natural(batch.head(batch.end, SNAPSHOT, 5 + count), entry.id);
    at = batch.put(batch.natural(at, members ? entry.kind.shape : 0), entry.kind.name, TEXT);
    at = batch.natural(batch.put(at, entry.text, LONG_TEXT), entry.size);
    for (let i = 0; i < count; i++) {
      const value = members?.[i];
      at = batch.put(at, value, typeof value === 'string' ? lengthToKeep(value, TEXT) : value instanceof Entry ? value.id : 0);
    }
    batch.end = at;
    entry.reported = batch.sent;
  }

  /** @param {Entry} entry */
  function introduce(entry) {
    if (batch.sent - entry.reported < BATCHES_REMEMBERED) return;
    entry.members = undefined;
    report(entry, undefined);
  }

  /** @type {(object: object, entry: Entry, depth: number) => void} */
  function look(object, entry, depth) {
    if (entry.moment === objects.moment && entry.depth >= depth) return;
    if (depth < 0 || --room < 0) {
      introduce(entry);
      return;
    }
    entry.moment = objects.moment;
    entry.depth = depth;
    /** @type {Reading} */
    const now = { members: [], size: 0, text: undefined };
    try {
      entry.kind.read?.(object, now);
    } catch {
      // As with a module whose exports are not set yet.
      room = -1;
      introduce(entry);
      return;
    }
    const { members } = now, before = entry.members, text = isObject(now.text) ? undefined : now.text;
    spent += 2 + (entry.kind.shape === 1 ? now.size : members.length);
    let same = before?.length === members.length && entry.size === now.size && entry.text === text && batch.sent - entry.reported < BATCHES_REMEMBERED;
    for (let i = 0; i < members.length; i++) {
      const value = members[i];
      if (isObject(value) && value !== classes.accessor) look(value, (members[i] = entryOf(value)), depth - 1);
      same &&= is(members[i], before?.[i]);
    }
    if (same) return;
    entry.size = now.size;
    entry.text = text;
    report(entry, members);
    entry.members = members;
  }

  /** @param {number} site */
  function mayRead(site) {
    if (site >= passes.length) passes = new Uint8Array(2 * site);
    if (passes[site] >= FREE_PASSES) return hasCredit();
    passes[site]++;
    return true;
  }

  const objects = {
    /** Goes up whenever an object may have changed. */
    moment: 0,
    fullBatches: 0,
    isObject,
    /**
     * Reports a value's objects as far as they have changed, and returns its detail for batch.put.
     * @param {unknown} value
     * @param {number} site 0 reads it in any case.
     * @returns {number}
     */
    see(value, site) {
      if (typeof value === 'string') return value.length <= TEXT ? TEXT : lengthToKeep(value, site === 0 || (passes[site] < FREE_PASSES && mayRead(site)) ? LONG_TEXT : TEXT);
      if (!isObject(value)) return 0;
      const entry = entryOf(value);
      room = site === 0 || mayRead(site) ? BREADTH : 0;
      look(value, entry, DEPTH);
      if (room >= 0) return entry.id;
      entry.depth = 0;
      return -entry.id;
    },
    /** @type {(value: unknown, changed: boolean) => number} Is see for an object of which only the identity matters. */
    identify(value, changed) {
      if (!isObject(value)) return typeof value === 'string' && value.length > CHEAP_TEXT ? 0 : TEXT;
      const entry = entryOf(value);
      if (entry.reported < 0 && hasCredit()) objects.see(value, 0);
      introduce(entry);
      if (changed) entry.members = undefined;
      return entry.id;
    },
    startTest: () => void passes.fill(0),
  };
  return objects;
}
