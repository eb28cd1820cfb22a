// The one way in which the bootloader gets between a program and Node.
'use strict';

// The program may replace these later.
const { apply, defineProperty } = Reflect;
const { Proxy } = globalThis;

/**
 * @template T
 * @param {() => T} action
 * @returns {T | undefined} Nothing if the action throws.
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/**
 * Runs before a wrapped function, and may change its arguments in place.
 * @callback Before
 * @param {any[]} args
 * @returns {((result: any) => void) | void} Runs afterwards, also if the function throws.
 */

/**
 * Returns a function with the name, length and properties of the original. It
 * always calls the original, and returns or throws what that does.
 * @template {Function} F
 * @param {F} original
 * @param {Before} before
 * @returns {F}
 */
function wrapped(original, before) {
  return new Proxy(original, {
    apply(_, receiver, args) {
      const after = attempt(() => before(args));
      /** @type {unknown} */
      let result;
      try {
        result = apply(original, receiver, args);
        return result;
      } finally {
        if (after) attempt(() => after(result));
      }
    },
  });
}

/**
 * Wraps a method. An own property keeps its attributes, and an inherited one gets a shadow that is not enumerable.
 * @param {any} owner
 * @param {string | symbol} name
 * @param {Before} before
 */
function wrap(owner, name, before) {
  defineProperty(owner, name, { value: wrapped(owner[name], before), writable: true, configurable: true });
}

module.exports = { attempt, wrap, wrapped };
