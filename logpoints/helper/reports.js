/* exported createReports */

/**
 * The calls that a breakpoint's condition makes. V8 compiles the condition
 * anew at every hit, which is why they have one-letter names.
 *
 * A report is `[id, time, passed, error, ...values]`, and a value
 * `[type, preview, json, text]`; for an expression that threw, it is the error's text.
 * With a `{"ticket": n}` after the values, the debugger can complete them.
 *
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createPreviews>} previews
 * @param {ReturnType<typeof createCaptures>} captures
 * @param {ReturnType<typeof createHidden>} hidden
 * @param {(payload: string) => void} send
 */
function createReports({ shapeOf, keysOf, descriptorOf, hasOwn, bare, uncurry, warily }, { quote, truncate, preview, typeOf, thrownText, errorDetails }, { capture }, { attempt, misses }, send) {
  const TEXT_CHARS = 1000;
  /** @type {Bounds} */
  const BOUNDS = { chars: 2000, stringChars: TEXT_CHARS, depth: 5, width: 100 };
  const slice = uncurry(String.prototype.slice);
  const { Date } = globalThis;
  // Under fake timers the clock is not the real one. Time 0 has the receiver use its own.
  const now = typeof Date.now === "function" && /^function now\(\) \{\s*\[native code/.test(Function.prototype.toString.call(Date.now)) ? Date.now : () => 0;

  // Breakpoints are off while a condition runs, so reports never nest.
  let values = "";
  let started = 0;
  /** @typedef {{value: unknown, start: number, end: number}} Gap A value that lacks something, and its place in the encoded values. */
  /** @type {Gap[] | undefined} */
  let gaps;

  // A halt costs the program ten times what a hit does, or more. So many are allowed at once, and then so many a second.
  const HALTS = { burst: 100, perSecond: 5, objects: 24 };
  let haltsLeft = HALTS.burst;
  let haltsCounted = 0;

  function mayHalt() {
    const time = now();
    const earned = haltsLeft + (time > haltsCounted ? ((time - haltsCounted) * HALTS.perSecond) / 1000 : 0);
    haltsLeft = earned < HALTS.burst ? earned : HALTS.burst;
    haltsCounted = time;
    return haltsLeft >= 1 && haltsLeft-- > 0;
  }

  /** The time of a report. For a timed part it is when that began, and the milliseconds that it took. */
  function stamp() {
    const time = started === 0 ? now() : `[${started},${now() - started}]`;
    started = 0;
    return time;
  }

  /** @type {(value: unknown) => boolean} Whether a value's text is also its JSON. */
  const isLiteral = (value) => typeof value === "boolean" || (typeof value === "number" && value !== 0 && value - value === 0);

  // Well within every bound of a preview and of a capture.
  const RECORD = { members: 8, memberChars: 40, chars: 160 };

  /**
   * Encodes a small plain object of literals and short strings in one pass, and gives "" for anything else.
   * @type {(object: object) => string}
   */
  function encodeRecord(object) {
    const { kind, name } = shapeOf(object);
    if (kind !== "object" || name !== "Object") return "";
    const { first, total } = keysOf(object);
    if (total === 0 || total > RECORD.members) return "";
    let text = "";
    let json = "";
    for (let i = 0; i < total; i++) {
      const key = first[i];
      const descriptor = descriptorOf(object, key);
      const value = descriptor && hasOwn(descriptor, "value") ? descriptor.value : undefined;
      const member = isLiteral(value) ? `${value}` : typeof value === "string" && value.length < RECORD.memberChars ? quote(value) : "";
      if (member === "" || key.length + member.length > RECORD.memberChars) return "";
      text += `${i === 0 ? "" : ", "}${key}: ${member}`;
      json += `${i === 0 ? "" : ","}${quote(key)}:${member}`;
    }
    return text.length > RECORD.chars ? "" : `["object",${quote(`{${text}}`)},{${json}}]`;
  }

  /** @type {(value: unknown) => string} */
  function encode(value) {
    if (value === undefined) return '["undefined","undefined"]';
    // The commonest values skip the general path, which costs several µs until V8 has optimised it.
    if (isLiteral(value)) return `["${typeof value}","${value}",${value}]`;
    return warily(encodeWarily, value);
  }

  /** @type {(value: unknown) => string} */
  function encodeWarily(value) {
    try {
      const record = typeof value === "object" && value !== null ? encodeRecord(value) : "";
      if (record !== "") return record;
    } catch {
      // The general path knows what to say of an object that cannot be read.
    }
    const text = typeof value === "string" ? `,${quote(truncate(value, TEXT_CHARS))}` : "";
    return `["${typeOf(value)}",${quote(preview(value))},${capture(value, BOUNDS).json}${text}]`;
  }

  /** @type {(thrown: unknown) => string} */
  function failureOf(thrown) {
    const details = errorDetails(thrown);
    return quote(`${thrownText(thrown, TEXT_CHARS)}${details && " "}${details}`);
  }

  /** @type {(thrown: unknown) => string} */
  const encodeThrown = (thrown) => warily(failureOf, thrown);

  /** @type {(before: string, value: unknown) => string} Appends a value, and notes a gap if it lacks something. */
  function append(before, value) {
    const missed = misses();
    const after = `${before},${encode(value)}`;
    if (misses() !== missed) (gaps ??= bare([]))[gaps.length] = { value, start: before.length + 1, end: after.length };
    return after;
  }

  /** @type {(encoded: string) => string} Takes the gaps, and gives a comma and the ticket for filling them, or "". */
  function ticketFor(encoded) {
    const open = gaps;
    gaps = undefined;
    if (open === undefined) return "";
    const { ticket } = attempt(() => {
      let filled = "";
      for (let i = 0; i < open.length; i++) filled += slice(encoded, i === 0 ? 0 : open[i - 1].end, open[i].start) + encode(open[i].value);
      return `[0,0,true,""${filled}${slice(encoded, open[open.length - 1].end)}]`;
    }, HALTS.objects);
    return ticket === 0 ? "" : `,{"ticket":${ticket}}`;
  }

  /** @type {(id: number, encoded: string) => void} */
  const report = (id, encoded) => send(`[${id},${stamp()},true,""${encoded}]`);

  return {
    now,
    encode,
    encodeThrown,
    /** Reports a hit whose values are each a comma and the result of `encode` or `encodeThrown`. */
    report,
    /** @type {(id: number, ...all: unknown[]) => void} Reports values just before a halt, at which they can be completed. */
    reportHalting(id, ...all) {
      let encoded = "";
      gaps = undefined;
      for (let i = 0; i < all.length; i++) encoded = append(encoded, all[i]);
      report(id, encoded + ticketFor(encoded));
    },
    /** @type {(readers: (() => unknown)[]) => string} A report of what each reader gives or throws, for a debugger that has the program halted. */
    reportOf(readers) {
      let encoded = "";
      gaps = undefined;
      for (let i = 0; i < readers.length; i++) {
        try {
          encoded = append(encoded, readers[i]());
        } catch (error) {
          encoded += `,${encodeThrown(error)}`;
        }
      }
      return `[0,0,true,""${encoded}${ticketFor(encoded)}]`;
    },
    /** @type {(thrown: unknown) => string} A JSON array of an error's first line and its details. */
    sumUp: (thrown) => attempt(() => `[${quote(thrownText(thrown, TEXT_CHARS))},${quote(errorDetails(thrown))}]`, 0).text,
    /** Starts the clock of a timed part. */
    s() {
      started = now();
    },
    /** @type {(index: number, value: unknown) => void} Notes an expression's value, at once: the next may change it. */
    v(index, value) {
      if (index === 0) gaps = undefined;
      values = append(index === 0 ? "" : values, value);
    },
    /** @type {(index: number, thrown: unknown) => void} Notes what an expression threw. */
    x(index, thrown) {
      if (index === 0) gaps = undefined;
      values = `${index === 0 ? "" : values},${encodeThrown(thrown)}`;
    },
    /**
     * Reports a hit with the values noted, and says whether the program should halt so that they can be completed.
     * @type {(id: number, halt?: 1 | 2) => boolean} With 1 it may halt for that, and with 2 it halts anyway.
     */
    r(id, halt) {
      const noted = values;
      values = "";
      if (gaps !== undefined && halt !== 2 && !(halt === 1 && mayHalt())) gaps = undefined;
      const ticket = ticketFor(noted);
      report(id, noted + ticket);
      return ticket !== "";
    },
    /** @type {(id: number) => void} Reports a condition that was false. */
    f(id) {
      send(`[${id},${stamp()},false,""]`);
    },
    /** @type {(id: number, thrown: unknown) => void} Reports a condition that threw. */
    t(id, thrown) {
      send(`[${id},${stamp()},false,${encodeThrown(thrown)}]`);
    },
  };
}
