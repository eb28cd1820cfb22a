// Runs in a debuggee, as a part of the recorder: encodes values as package format reads them, and sends them in batches.
/* exported makeBatch */

/**
 * An event is written from `end` on, and counts only once `end` has been moved past it.
 * So a stack overflow in the middle of one leaves the batch whole.
 * @param {(text: string) => void} send
 * @param {(bytes: Uint8Array, length: number) => string} toBase64
 */
function makeBatch(send, toBase64) {
  const NUMBER = 5, STRING = 6, BIGINT = 7, SYMBOL = 8, REF = 9, ACCESSOR = 10, STALE_REF = 11, NATURAL = 12, SMALL = 16, SHORT = 128;
  // Past FULL there is room for the longest event.
  const FULL = 60_000, SIZE = 400_000;
  const bytes = new Uint8Array(SIZE);
  const view = new DataView(bytes.buffer);
  const setFloat = view.setFloat64.bind(view);
  const toText = String, codeAt = Function.prototype.call.bind(String.prototype.charCodeAt);
  // A page's documents share one thread, and each counts its calls and objects anew.
  const realm = `${Math.random().toString(36).slice(2)}:`;

  /** @type {(at: number, n: number) => number} Each writer returns the offset after what it wrote. */
  function varint(at, n) {
    for (; n > 127; n >>>= 7) bytes[at++] = n | 128;
    bytes[at] = n;
    return at + 1;
  }

  /** @type {(at: number, n: number) => number} */
  function natural(at, n) {
    bytes[at] = n < SHORT - SMALL ? SMALL + n : NATURAL;
    return n < SHORT - SMALL ? at + 1 : varint(at + 1, n);
  }

  /** @type {(at: number, tag: number, value: string, most: number) => number} */
  function text(at, tag, value, most) {
    const { length } = value;
    if (tag === STRING && length < SHORT) {
      let all = 0;
      for (let i = 0; i < length; i++) all |= bytes[at + 1 + i] = codeAt(value, i);
      bytes[at] = SHORT + length;
      if (all < 128) return at + 1 + length;
    }
    bytes[at] = tag;
    const start = varint(at + 1, length) + 2;
    at = start;
    for (let i = 0; i < length && i < most; i++) at = varint(at, codeAt(value, i));
    bytes[start - 2] = at - start;
    bytes[start - 1] = (at - start) >> 8;
    return at;
  }

  /**
   * @param {number} at
   * @param {unknown} value
   * @param {number} detail For an object its id, negative if it was not read just now. For a text, how much to keep.
   */
  function put(at, value, detail) {
    if (typeof value === 'number') {
      if (value >>> 0 === value && (value !== 0 || 1 / value > 0)) return natural(at, value);
      bytes[at] = NUMBER;
      setFloat(at + 1, value, true);
      return at + 9;
    }
    if (typeof value === 'string') return text(at, STRING, value, detail);
    if (value === undefined || value === null || typeof value === 'boolean') {
      bytes[at] = value === undefined ? 1 : value === null ? 2 : value ? 4 : 3;
      return at + 1;
    }
    if (typeof value === 'bigint' || typeof value === 'symbol') return text(at, typeof value === 'bigint' ? BIGINT : SYMBOL, toText(value), 200);
    bytes[at] = detail === 0 ? ACCESSOR : detail < 0 ? STALE_REF : REF;
    return detail === 0 ? at + 1 : varint(at + 1, detail < 0 ? -detail : detail);
  }

  const batch = {
    end: 0,
    FULL,
    /** Counts the batches that have been sent. */
    sent: 0,
    put,
    natural,
    /** @type {(at: number, code: number, count: number) => number} */
    head: (at, code, count) => (count < 3 ? varint(at, code * 4 + count) : varint(varint(at, code * 4 + 3), count)),
    onSent() {},
    flush() {
      if (batch.end === 0) return;
      try {
        send(realm + toBase64(bytes, batch.end));
      } catch (error) {
        // Near the end of the stack, the program is about to fail in the same way. Else stepgate has gone.
        if (error instanceof RangeError && batch.end < SIZE / 2) throw error;
      }
      batch.end = 0;
      batch.sent++;
      batch.onSent();
    },
  };
  return batch;
}
