// What the code in a rewritten script calls. It runs in a debuggee, once in each context that has such a script.
/* exported startHooks */
/// <reference path="../../../../logpoints/helper/reports.js" />
/// <reference path="../../../../logpoints/helper/captures.js" />
/// <reference path="../../../../logpoints/helper/previews.js" />
/// <reference path="../../../../logpoints/helper/shapes.js" />
/// <reference path="../../../../logpoints/helper/install.js" />

/**
 * @typedef {object} Site
 * @property {number} id
 * @property {number} misses Passes with a false filter, since the last batch.
 * @property {number} failures Those at which it threw.
 * @property {unknown} thrown The latest of what it threw.
 * @property {number} hits All so far.
 * @property {number} skipped Hits that were left out since the last that was sent.
 * @property {number} took Milliseconds spent on reading values, since then too.
 * @property {number} kinds Stands for the kinds of the latest hit's values.
 * @property {number} changes How often those have changed.
 * @property {Entry | undefined} latest
 * @property {number} later Counts its entries from the end of a batch.
 */

/**
 * A hit that waits to be sent, or a step or the end of a call.
 * @typedef {object} Entry
 * @property {Site} site
 * @property {string} text The report's last fields.
 * @property {number} time
 * @property {number} call 0 for a line.
 * @property {Entry | undefined} start That of the call which this belongs to.
 * @property {boolean} wanted Whether it is sent even from the middle of a batch.
 * @property {boolean} dropped
 * @property {object | boolean} async An async function's own promise if that is known, and else whether it is one.
 */

/**
 * @param {any} scope The global object.
 * @param {any} helper
 * @param {number} realm
 * @param {{rethrown: unknown}} disguise See that package.
 */
function startHooks(scope, helper, realm, disguise) {
  /** @type {Kit} */
  const kit = helper.kit;
  const { bare, isProxy, uncurry } = kit.shapes;
  const { encode, encodeThrown, now } = kit.reports;
  const includes = uncurry(String.prototype.includes);
  const slice = uncurry(String.prototype.slice);
  const { process } = scope;
  let hidden = false;
  const outbox = createOutbox(kit, realm, () => hidden || process?._exiting === true);
  // Returned promises are kept for the debugger to read at the end: the first and the last few.
  const FIRST_PROMISES = 100;
  const LAST_PROMISES = 2000;

  // A halt shows what only the engine can see of a value. So many are allowed at once, and then so many a second.
  const HALTS = { burst: 1000, perSecond: 50, forLine: 10 };

  // The runtime keeps what the debugger has yet to read. A halt after so many hits lets that catch up.
  const UNREAD_HITS = 2000;

  let sentAtOnce = 0;

  // A call's caller and its this take some µs to read. Each probe may for so many calls at once, and then for so many a second.
  const DETAILS = { burst: 1000, perSecond: 250, frames: 10 };
  /** @type {Record<number, {left: number, counted: number}>} */
  const details = bare({});
  // Such values come and go, so their kinds are not weighed.
  let weighs = true;

  let values = "";
  /** @type {unknown[]} The values themselves. What an expression threw is in a Thrown. */
  const noted = bare([]);
  let notedCount = 0;
  let missesBefore = 0;
  let haltsLeft = HALTS.burst;
  let haltsCounted = 0;
  let kinds = 0;
  let started = 0;
  // Numbers from here on are unique in the thread.
  const first = realm * 2 ** 36;
  let lastCall = first;
  let promises = 0;
  /** @type {object | undefined} */
  let newestPromise;
  let followsPromises = false;

  /** @type {(value: unknown, encoded: string) => number} */
  function kindOf(value, encoded) {
    if (typeof value === "number") return value - value === 0 ? 1 : 2;
    if (typeof value === "object") return value === null ? 3 : 4 + (includes(encoded, '"$') ? 1 : 0) + (includes(encoded, ":null") ? 2 : 0);
    return 8 + (typeof value).length + (typeof value === "string" ? 16 : 0);
  }

  class Thrown {
    #brand = true;
    /** @param {unknown} error */
    constructor(error) {
      this.error = error;
    }

    /** @type {(one: any) => unknown} */
    static read(one) {
      if (typeof one === "object" && one !== null && #brand in one && one.#brand) throw one.error;
      return one;
    }
  }

  function open() {
    values = "";
    kinds = notedCount = 0;
    weighs = true;
    missesBefore = kit.hidden.misses();
    started = now();
  }

  /** @type {(value: unknown) => void} */
  function note(value) {
    const encoded = encode(value);
    values += `,${encoded}`;
    noted[notedCount++] = value;
    if (weighs) kinds = (kinds * 31 + kindOf(value, encoded)) | 0;
  }

  /** @type {(time: number, cost: number) => boolean} */
  function mayHalt(time, cost) {
    const earned = haltsLeft + (time > haltsCounted ? ((time - haltsCounted) * HALTS.perSecond) / 1000 : 0);
    haltsLeft = earned < HALTS.burst ? earned : HALTS.burst;
    haltsCounted = time;
    return haltsLeft >= cost && (haltsLeft -= cost) >= 0;
  }

  /** Encodes the noted values again, with a ticket for what they lack. */
  function withTicket() {
    /** @type {(() => unknown)[]} */
    const readers = bare([]);
    for (let i = 0; i < notedCount; i++) readers[i] = () => Thrown.read(noted[i]);
    return slice(kit.reports.reportOf(readers), "[0,0,".length, -1);
  }

  /** @type {(id: number, call: number, start?: Entry, atOnce?: boolean) => Entry} Reports the noted values. */
  function report(id, call, start, atOnce) {
    const time = now();
    const halts = kit.hidden.misses() !== missesBefore && mayHalt(time, call === 0 ? HALTS.forLine : 1);
    const text = halts ? withTicket() : `true,""${values}`;
    while (notedCount > 0) noted[--notedCount] = undefined;
    const entry = outbox.add(id, call, text, start, kinds, time, time - started, halts || atOnce === true);
    if (halts) {
      hooks.signal();
      // This tells the debugger that no halt is still to come.
      outbox.flush();
    }
    return entry;
  }

  /** @type {(start: Entry, value: any) => object | undefined} The promise that will have a call's outcome, if it has none yet. */
  function promiseOf({ async }, value) {
    if ((typeof value !== "object" || value === null) && typeof value !== "function") return undefined;
    if (typeof async === "object") return isProxy(value) || "then" in value ? async : undefined;
    return kit.previews.typeOf(value) === "promise" ? value : undefined;
  }

  /** @type {(start: Entry, value: unknown, threw: boolean, id: number) => number} Gives the key of a promise that was returned, or 0. */
  function end(start, value, threw, id) {
    open();
    if (threw) {
      const error = encodeThrown(typeof value === "string" ? kit.previews.preview(value) : value);
      outbox.add(id, start.call, `false,${error}`, start, -1, started, 0, false);
      return 0;
    }
    const promise = promiseOf(start, value);
    if (!promise) {
      note(value);
      report(id, start.call, start);
      return 0;
    }
    const { held } = helper.probes();
    const key = first + ++promises;
    held[key] = promise;
    if (promises > FIRST_PROMISES + LAST_PROMISES) delete held[key - LAST_PROMISES];
    note(undefined);
    note(key);
    report(id, start.call, start);
    return key;
  }

  const hooks = {
    /** Set while a point's own expressions run. */
    b: false,
    /** Set while the thread is paused. */
    still: false,
    /** @type {Record<number, boolean>} */
    resting: bare({}),
    signal() {},
    flush: outbox.close,
    /** @type {(event: {persisted: boolean}) => void} Sends what is gathered as a page is left, and each later hit at once. */
    leave(event) {
      hidden = !event.persisted;
      outbox.close();
    },
    f: outbox.missed,
    t: outbox.failed,
    o: open,
    v: note,
    /** Says that the latest `w` gave places. */
    d: false,
    /** @type {(probe: number) => string | 1} Gives the places that the running function was called from, or 1 while calls come too fast. */
    w(probe) {
      const credit = (details[probe] ??= { left: DETAILS.burst, counted: started });
      const earned = credit.left + (started > credit.counted ? ((started - credit.counted) * DETAILS.perSecond) / 1000 : 0);
      hooks.d = earned >= 1;
      credit.left = (earned < DETAILS.burst ? earned : DETAILS.burst) - (hooks.d ? 1 : 0);
      credit.counted = started;
      weighs = false;
      return hooks.d ? (helper.probes().placesBelow(hooks.w, 1, DETAILS.frames) ?? "") : 1;
    },
    /** @type {(thrown: unknown) => void} */
    x(thrown) {
      values += `,${encodeThrown(thrown)}`;
      noted[notedCount++] = new Thrown(thrown);
      kinds = (kinds * 31) | 0;
    },
    /** @type {(id: number, atOnce: boolean) => void} Reports a line's hit. */
    r(id, atOnce) {
      report(id, 0, undefined, atOnce);
      if (atOnce && ++sentAtOnce % UNREAD_HITS === 0) hooks.signal();
    },
    /** @type {(id: number, start: Entry) => void} Reports a step of a call. */
    p(id, start) {
      report(id, start.call, start);
    },
    /** @type {(id: number, async: boolean) => Entry} Reports a call's start. At that time, the newest promise is an async function's own. */
    e(id, async) {
      const entry = report(id, ++lastCall);
      entry.async = async && (newestPromise ?? true);
      return entry;
    },
    /** @type {(start: Entry | undefined, value: unknown, threw: boolean, id: number, signalId: number) => void} Reports its end. */
    l(start, value, threw, id, signalId) {
      if (threw) disguise.rethrown = value;
      if (!start) return;
      const wasBusy = hooks.b;
      hooks.b = true;
      try {
        const key = end(start, value, threw, id);
        // Only the debugger can see into a promise without marking its rejection as handled.
        if (key === 0 || start.async || promises > FIRST_PROMISES) return;
        outbox.close();
        kit.reports.report(signalId, `,${encode(key)}`);
        hooks.signal();
      } finally {
        hooks.b = wasBusy;
      }
    },
    followPromises() {
      if (followsPromises) return;
      followsPromises = true;
      const v8 = process?.getBuiltinModule?.("node:v8") ?? (kit.nodeRequire?.extensions && kit.nodeRequire("node:v8"));
      v8?.promiseHooks?.onInit((/** @type {object} */ promise) => void (hooks.b || (newestPromise = promise)));
    },
  };
  helper.c = hooks;
  keepApart(helper, hooks, outbox.catchUp);
}

/**
 * Sends hits one by one while they are few. When they come fast, it gathers them
 * until the program's code and its microtasks have run, and so needs no timer.
 * @param {Kit} kit
 * @param {number} realm
 * @param {() => boolean} isExiting No microtask runs after that.
 */
function createOutbox({ shapes: { bare }, reports: { encodeThrown }, send }, realm, isExiting) {
  // So many hits in a row are sent at once, and then one in each millisecond.
  const BURST = 200;
  const BATCH = { entries: 4096, chars: 1 << 20 };
  const EXAMINED_HITS = 50000;
  // A table shows no more of the last rows, and only the first change of a kind.
  const LAST_HITS = 100;
  const MAX_CHANGES = 100;
  const QUIET_MICROTASKS = 8;

  /** @type {Record<number, Site>} */
  const sites = bare({});
  /** @type {Entry[]} */
  let entries = bare([]);
  /** @type {Site[]} Those with misses or failures to tell of. */
  let counting = bare([]);
  let chars = 0;
  let hitCredit = BURST;
  let missCredit = BURST;
  let creditedAt = 0;
  let passes = 0;
  let open = false;
  let waiting = false;
  let sending = false;

  /** @type {(id: number) => Site} */
  const siteOf = (id) =>
    (sites[id] ??= { id, misses: 0, failures: 0, thrown: undefined, hits: 0, skipped: 0, took: 0, kinds: 0, changes: 0, latest: undefined, later: 0 });

  function takeEntries() {
    const taken = entries;
    entries = bare([]);
    chars = 0;
    for (let i = 0; i < taken.length; i++) taken[i].site.later = 0;
    for (let i = taken.length - 1; i >= 0; i--) {
      const entry = taken[i];
      entry.dropped = !entry.start && ++entry.site.later > LAST_HITS && !entry.wanted;
    }
    let lines = "";
    for (let i = 0; i < taken.length; i++) {
      const { site, start, dropped, call, time, text } = taken[i];
      if (dropped) site.skipped++;
      if (dropped || start?.dropped) continue;
      lines += `${site.skipped + 1} ${call} [${site.id},[${time},${site.took}],${text}]\n`;
      site.skipped = site.took = 0;
    }
    return lines;
  }

  function takeCounts() {
    const taken = counting;
    counting = bare([]);
    let lines = "";
    for (let i = 0; i < taken.length; i++) {
      const site = taken[i];
      if (site.misses > 0) lines += `${site.misses} 0 [${site.id},0,false,""]\n`;
      if (site.failures > 0) lines += `${site.failures} 0 [${site.id},0,false,${encodeThrown(site.thrown)}]\n`;
      site.misses = site.failures = 0;
      site.thrown = undefined;
    }
    return lines;
  }

  /** The debugger can interrupt this to call it again, and is then told that it came at a bad time. */
  function flush() {
    if (sending) return false;
    sending = true;
    try {
      send(`${open ? "+" : "-"}${realm}\n${takeCounts()}${takeEntries()}`);
    } finally {
      sending = false;
    }
    return true;
  }

  function close() {
    if (sending) return false;
    open = false;
    return flush();
  }

  async function closeWhenQuiet() {
    waiting = true;
    for (let quiet = 0, seen = -1; quiet < QUIET_MICROTASKS; ) {
      await 0;
      quiet = seen === passes ? quiet + 1 : 0;
      seen = passes;
    }
    waiting = false;
    if (open) close();
  }

  /** @type {(atOnce: boolean) => void} */
  function sendOrGather(atOnce) {
    if (atOnce || (!open && isExiting())) {
      flush();
    } else if (!open) {
      // The debugger must know that it lacks something, should the program be killed now.
      open = true;
      flush();
      if (!waiting) void closeWhenQuiet();
    }
  }

  /** @type {(site: Site) => void} */
  function counted(site) {
    counting[counting.length] = site;
    sendOrGather(missCredit > 0 && missCredit-- > 0);
  }

  return {
    close,
    flush,
    catchUp: () => void (entries.length > 0 && flush()),
    /** @type {(id: number) => void} */
    missed(id) {
      const site = siteOf(id);
      passes = (passes + 1) & 0xfffffff;
      if (++site.misses + site.failures === 1) counted(site);
    },
    /** @type {(id: number, thrown: unknown) => void} */
    failed(id, thrown) {
      const site = siteOf(id);
      passes = (passes + 1) & 0xfffffff;
      site.thrown = thrown;
      if (++site.failures + site.misses === 1) counted(site);
    },
    /** @type {(id: number, call: number, text: string, start: Entry | undefined, kinds: number, time: number, took: number, urgent: boolean) => Entry} */
    add(id, call, text, start, kinds, time, took, urgent) {
      const site = siteOf(id);
      /** @type {Entry} */
      const entry = { site, text, time, call, start, wanted: ++site.hits <= EXAMINED_HITS, dropped: false, async: false };
      if (kinds !== site.kinds && site.hits > EXAMINED_HITS && site.changes++ < MAX_CHANGES) {
        (start ?? entry).wanted = true;
        if (site.latest) (site.latest.start ?? site.latest).wanted = true;
      }
      site.kinds = kinds;
      site.latest = entry;
      site.took += took > 0 ? took : 0;
      passes = (passes + 1) & 0xfffffff;
      entries[entries.length] = entry;
      chars += text.length;
      if (time > creditedAt) {
        hitCredit = hitCredit + time - creditedAt > BURST ? BURST : hitCredit + time - creditedAt;
        creditedAt = time;
      }
      // A flood gains nothing from being sent sooner.
      const atOnce = urgent || (hitCredit > 0 && entries.length <= 2 && hitCredit-- > 0);
      sendOrGather(atOnce || entries.length >= BATCH.entries || chars >= BATCH.chars);
      return entry;
    },
  };
}

/**
 * V8 turns breakpoints off while a condition runs. This does the same between conditions and compiled sites, both ways.
 * @param {any} helper
 * @param {{b: boolean}} hooks
 * @param {() => void} catchUp Sends the hits that are gathered, which a condition's must not overtake.
 */
function keepApart(helper, hooks, catchUp) {
  const { s } = helper;
  let inCondition = false;
  helper.s = () => {
    inCondition ||= !hooks.b;
    hooks.b = true;
    s();
  };
  /** @type {(report: (id: number, more: unknown) => unknown) => typeof report} */
  const ending = (report) => (id, more) => {
    if (hooks.b && !inCondition) return false;
    hooks.b = inCondition = false;
    return report(id, more);
  };
  const { r } = helper;
  helper.r = ending((id, halt) => (catchUp(), r(id, halt)));
  helper.f = ending(helper.f);
  helper.t = ending(helper.t);
}
