/* exported isBusy */

/**
 * Whether the evaluation that calls this has interrupted the program's own code.
 * It then keeps a program that is about to run out of work alive for the next attempt.
 * @returns {boolean}
 */
function isBusy() {
  const OWN_FRAMES = 2;
  const LINGER_MS = 500;
  // The program's own settings could hide frames, and its formatter must not run.
  const settings = { stackTraceLimit: OWN_FRAMES + 1, prepareStackTrace: (/** @type {unknown} */ _, /** @type {unknown[]} */ sites) => sites.length };
  const before = Object.keys(settings).map((name) => ({ name, descriptor: Reflect.getOwnPropertyDescriptor(Error, name) }));
  for (const [name, value] of Object.entries(settings)) Reflect.defineProperty(Error, name, { value, writable: true, configurable: true });
  /** @type {unknown} */
  const stack = new Error().stack;
  for (const { name, descriptor } of before) {
    if (descriptor) Reflect.defineProperty(Error, name, descriptor);
    else Reflect.deleteProperty(Error, name);
  }
  // It is text where Error is frozen.
  const busy = (typeof stack === 'number' ? stack : String(stack).split('\n    at ').length - 1) > OWN_FRAMES;
  if (busy && typeof setTimeout === 'function') setTimeout(() => {}, LINGER_MS);
  return busy;
}
