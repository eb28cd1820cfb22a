// A part of disguise.js.
/* exported keepStacks */

/**
 * The edits of one script, as its call sites count lines and columns.
 * @typedef {object} Shifts
 * @property {string} encoded
 * @property {number} line That of the first edit.
 * @property {number} column
 * @property {Int32Array | undefined} rows For each edit: its line, its start and its end in the edited text, how far its end has moved on the line, and how far in the script.
 */

/**
 * The edited scripts of a thread, by name and then by the hash of their text, under "" the latest
 * without the offsets that it was compiled with, as the origin of an eval counts.
 * @typedef {Record<string, Record<string, Shifts>>} Edited
 */

/** @typedef {(line: number, column: number, back: number, encoded: string) => boolean} Announce What a script calls, back columns after its first edit, which is at that place in its text. */

/** @typedef {{name: string, lineNumber: number, columnNumber: number}} ErrorSite Where an error was made, as the inspector counts. */

/**
 * Corrects the call sites that Error.prepareStackTrace is given. That serves the runtime's
 * own format, its source maps and any handler of the program's, and no map has to change.
 * @param {any} scope
 * @param {string} name
 * @returns {{announce: Announce, isMain: boolean, origins: WeakMap<object, ErrorSite>}}
 */
function keepStacks(scope, name) {
  const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor, set } = Reflect;
  const { create, hasOwn } = Object;
  const { charCodeAt, lastIndexOf, slice } = String.prototype;
  const { exec } = RegExp.prototype;
  const { get: weakGet, set: weakSet } = WeakMap.prototype;
  const [Numbers, StandIn, Failure] = [Int32Array, Proxy, scope.Error];
  const { captureStackTrace } = Failure;
  const HANDLER = "prepareStackTrace";
  const ROW = 5;
  // Under this key, another realm asks the main one for its tables.
  const request = Symbol.for(name);

  /** @type {(holder: any, limit: number, above?: Function) => any} */
  function stackOf(holder, limit, above) {
    const theirs = Failure.stackTraceLimit;
    set(Failure, "stackTraceLimit", limit);
    try {
      captureStackTrace(holder, above);
      return holder.stack;
    } finally {
      set(Failure, "stackTraceLimit", theirs);
    }
  }

  /** @type {(value: unknown, read: () => any) => any} */
  function withHandler(value, read) {
    const theirs = getOwnPropertyDescriptor(Failure, HANDLER);
    if (!defineProperty(Failure, HANDLER, { value, configurable: true })) return undefined;
    try {
      return read();
    } finally {
      if (theirs) defineProperty(Failure, HANDLER, theirs);
      else deleteProperty(Failure, HANDLER);
    }
  }

  // Node turns to the main realm's handler for a realm that has none.
  const answer = withHandler(undefined, () => stackOf({ [request]: true }, 0));
  const isMain = !answer?.[request];
  // workerd can claim a version of Node, and still leaves stacks to V8 as a page does.
  const inNode = !isMain || (typeof scope.process?.versions?.node === "string" && !("WebSocketPair" in scope));
  /** @type {{edited: Edited, origins: WeakMap<object, ErrorSite>}} */
  const shared = isMain ? { edited: create(null), origins: new WeakMap() } : answer[request];
  const { edited, origins } = shared;

  /** @type {(shifts: Shifts) => Int32Array} */
  function decodeTable({ encoded, line, column }) {
    let read = 0;
    const next = () => {
      for (let number = 0, unit = 1; ; unit *= 32) {
        const code = apply(charCodeAt, encoded, [read++]);
        if (code < 93) return number + (code - 48) * unit;
        number += (code - 93) * unit;
      }
    };
    let numbers = 0;
    for (; read < encoded.length; numbers++) next();
    const rows = new Numbers((numbers / 4) * ROW);
    for (let at = (read = 0), onLine = 0, inScript = 0; read < encoded.length; at += ROW) {
      const lines = next();
      if (lines > 0) column = 1 + (onLine = 0);
      rows[at] = line += lines;
      rows[at + 1] = column += next();
      const inserted = next();
      const grown = inserted - next();
      rows[at + 2] = column += inserted;
      rows[at + 3] = onLine += grown;
      rows[at + 4] = inScript += grown;
    }
    return rows;
  }

  /** @type {(shifts: Shifts, line: number, column: number, inScript?: boolean) => number} How far a place has moved. Added code counts as the place of its edit. */
  function moved(shifts, line, column, inScript) {
    const rows = (shifts.rows ??= decodeTable(shifts));
    let low = 0;
    for (let high = rows.length / ROW; low < high; ) {
      const middle = (low + high) >> 1;
      if (rows[middle * ROW] < line || (rows[middle * ROW] === line && rows[middle * ROW + 1] <= column)) low = middle + 1;
      else high = middle;
    }
    const after = (/** @type {number} */ at) => (at < 0 ? 0 : inScript ? rows[at + 4] : rows[at] === line ? rows[at + 3] : 0);
    const at = (low - 1) * ROW;
    return at >= 0 && rows[at] === line && column < rows[at + 2] ? after(at - ROW) + column - rows[at + 1] : after(at);
  }

  /** @type {(text: string, from: string, to: string) => string} */
  function replaceLast(text, from, to) {
    const at = apply(lastIndexOf, text, [from]);
    return at < 0 ? text : apply(slice, text, [0, at]) + to + apply(slice, text, [at + from.length]);
  }

  /** @type {(site: any) => any} The methods of a call site cannot be replaced, so a proxy stands in for it. */
  function corrected(site) {
    const shifts = edited[site.getScriptNameOrSourceURL() ?? ""]?.[site.getScriptHash()];
    // Code from eval names the place of that call.
    const origin = site.isEval() ? apply(exec, /\(([^()]+):(\d+):(\d+)\)+$/, [site.getEvalOrigin()]) : null;
    const evaluator = origin && edited[origin[1]]?.[""];
    if (!evaluator && (!shifts || site.getLineNumber() === null)) return site;

    const [line, column] = [site.getLineNumber(), site.getColumnNumber()];
    /** @type {Record<PropertyKey, () => unknown>} */
    const own = create(null);
    /** @type {(text: string) => string} */
    const withOrigin = (text) =>
      evaluator ? replaceLast(text, `:${origin[2]}:${origin[3]})`, `:${origin[2]}:${+origin[3] - moved(evaluator, +origin[2], +origin[3])})`) : text;
    own.toString = () => withOrigin(shifts ? replaceLast(site.toString(), `:${line}:${column}`, `:${line}:${own.getColumnNumber()}`) : site.toString());
    if (evaluator) own.getEvalOrigin = () => withOrigin(site.getEvalOrigin());
    if (shifts) {
      own.getColumnNumber = () => column - moved(shifts, line, column);
      own.getPosition = () => site.getPosition() - moved(shifts, line, column, true);
      own.getEnclosingColumnNumber = () => site.getEnclosingColumnNumber() - moved(shifts, site.getEnclosingLineNumber(), site.getEnclosingColumnNumber());
    }
    /** @type {ProxyHandler<any> & {__proto__: null}} */
    const traps = { __proto__: null, get: (_, key) => (hasOwn(site, key) || key === "constructor" || typeof site[key] !== "function" ? site[key] : (own[key] ?? (() => site[key]()))) };
    return new StandIn(site, traps);
  }

  /** @param {any[]} sites They lose stepgate's own frames, such as those in which a recorder follows a test. */
  function correct(sites) {
    let kept = 0;
    for (let i = 0; i < sites.length; i++) {
      if (sites[i].getScriptNameOrSourceURL() !== "stepgate:") sites[kept++] = corrected(sites[i]);
    }
    sites.length = kept;
  }

  /** @type {(error: object, sites: any[]) => void} */
  function noteOrigin(error, sites) {
    for (let i = 0; i < sites.length; i++) {
      const line = sites[i].getLineNumber();
      if (line === null) continue;
      apply(weakSet, origins, [error, { name: sites[i].getScriptNameOrSourceURL(), lineNumber: line - 1, columnNumber: sites[i].getColumnNumber() - 1 }]);
      return;
    }
  }

  /** @type {(error: any, sites: unknown[]) => string} */
  function plainFormat(error, sites) {
    // In here V8 gives its own format, which has the message that the error was made with.
    let text = `${error.stack}`;
    for (let i = 0, at; i < sites.length && (at = apply(lastIndexOf, text, ["\n    at "])) >= 0; i++) text = apply(slice, text, [0, at]);
    for (let i = 0; i < sites.length; i++) text += `\n    at ${sites[i]}`;
    return text;
  }

  /** @type {unknown} What the program has made the property. */
  let handler;
  const usualFormat = inNode && Failure[HANDLER]?.name === "ErrorPrepareStackTrace" ? Failure[HANDLER] : plainFormat;
  let formatting = false;
  /** @type {WeakMap<object, {handler: unknown}>} */
  const wrapped = new WeakMap();
  /** @type {Function} */
  let wrapper;

  /** @type {(value: unknown) => void} A wrapper that the program has read stands for the handler of that time. */
  function choose(value) {
    const known = apply(weakGet, wrapped, [value]);
    const chosen = (handler = known ? known.handler : value);
    wrapper = known ? /** @type {Function} */ (value) : function (/** @type {any} */ error, /** @type {unknown[]} */ sites) {
      const nested = formatting;
      try {
        if (hasOwn(error, request)) return { [request]: shared };
        if (inNode && !nested) noteOrigin(error, sites);
        if (!nested) correct(sites);
      } catch {
        // The program has called this with arguments of its own making.
      }
      formatting = true;
      try {
        return apply(typeof chosen === "function" ? chosen : usualFormat, Failure, [error, sites]);
      } finally {
        formatting = nested;
      }
    };
    apply(weakSet, wrapped, [wrapper, { handler: chosen }]);
  }

  // V8 asks for no handler while it formats a stack, and Node reads the property during that. So a stack
  // that is formatted here shows who is reading, and the program gets what it has assigned. A page gets the wrapper.
  let asking = false;
  const heard = () => true;
  function programReads() {
    asking = true;
    try {
      return stackOf({}, 0) === true;
    } finally {
      asking = false;
    }
  }

  const property = {
    configurable: true,
    get() {
      if (asking) return heard;
      return (!isMain && typeof handler !== "function") || (inNode && (formatting || programReads())) ? handler : wrapper;
    },
    /** @type {(value: unknown) => void} */
    set(value) {
      if (this === Failure) choose(value);
      else defineProperty(this, HANDLER, { value, writable: true, enumerable: true, configurable: true });
    },
  };

  /** Takes the property, or takes it back if the program has deleted it or defined a value anew. */
  function takeProperty() {
    const theirs = getOwnPropertyDescriptor(Failure, HANDLER);
    if (!theirs?.get && defineProperty(Failure, HANDLER, property)) choose(theirs?.value);
  }

  /** @type {Announce} */
  function announce(line, column, back, encoded) {
    try {
      takeProperty();
      const site = withHandler((/** @type {unknown} */ _, /** @type {unknown[]} */ sites) => sites[0], () => stackOf({}, 1, announce));
      const named = (edited[site.getScriptNameOrSourceURL() ?? ""] ??= create(null));
      named[""] = { encoded, line, column, rows: undefined };
      named[site.getScriptHash()] = { encoded, line: site.getLineNumber(), column: site.getColumnNumber() - back, rows: undefined };
    } catch {
      // The script was loaded by a handler, while a stack was being formatted.
    }
    return true;
  }

  takeProperty();
  return { announce, isMain, origins };
}
