/* exported createReports */

/**
 * The calls that a breakpoint's condition makes. V8 compiles the condition
 * anew at every hit, which is why they have one-letter names.
 *
 * A report is `[id, time, passed, error, ...values]`, and a value
 * `[type, preview, json, text]`; for an expression that threw, it is the error's text.
 *
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createPreviews>} previews
 * @param {ReturnType<typeof createCaptures>} captures
 * @param {(payload: string) => void} send
 */
function createReports({ shapeOf, keysOf, descriptorOf, hasOwn }, { quote, truncate, preview, typeOf, thrownText }, { capture }, send) {
  const TEXT_CHARS = 1000;
  /** @type {Bounds} */
  const BOUNDS = { chars: 2000, stringChars: TEXT_CHARS, depth: 5, width: 100 };
  const { Date } = globalThis;
  // Under fake timers the clock is not the real one. Time 0 has the receiver use its own.
  const now = typeof Date.now === "function" && /^function now\(\) \{\s*\[native code/.test(Function.prototype.toString.call(Date.now)) ? Date.now : () => 0;

  // Breakpoints are off while a condition runs, so reports never nest.
  let values = "";
  let started = 0;

  /** The time of a report. For a timed part it is minus the milliseconds that the part took. */
  function stamp() {
    const time = started === 0 ? now() : started - now();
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
    if (total > RECORD.members) return "";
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
  const encodeThrown = (thrown) => quote(thrownText(thrown, TEXT_CHARS));

  /** @type {(id: number, encoded: string) => void} */
  const report = (id, encoded) => send(`[${id},${stamp()},true,""${encoded}]`);

  return {
    now,
    encode,
    encodeThrown,
    /** Reports a hit whose values are each a comma and the result of `encode` or `encodeThrown`. */
    report,
    /** Starts the clock of a timed part. */
    s() {
      started = now();
    },
    /** @type {(index: number, value: unknown) => void} Notes an expression's value, at once: the next may change it. */
    v(index, value) {
      values = `${index === 0 ? "" : values},${encode(value)}`;
    },
    /** @type {(index: number, thrown: unknown) => void} Notes what an expression threw. */
    x(index, thrown) {
      values = `${index === 0 ? "" : values},${encodeThrown(thrown)}`;
    },
    /** @type {(id: number) => void} Reports a hit with the values noted. */
    r(id) {
      const noted = values;
      values = "";
      report(id, noted);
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
