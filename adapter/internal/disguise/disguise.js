// Runs in a program, once in each realm that has edited scripts. The program may replace built-ins later, so they are taken first.
/* exported disguise */
/* global keepStacks, keepCrashHeading */
/// <reference path="stacks.js" />
/// <reference path="crash.js" />

/** @typedef {{name: string, opening: string, closing: string, replaces: string, silencer: string}} Marks See disguise.go. */

/**
 * @param {any} scope The global object.
 * @param {Marks} marks
 * @returns {boolean} Whether the realm is disguised.
 */
function disguise(scope, marks) {
  const { apply, defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
  if (getOwnPropertyDescriptor(scope, marks.name)) return true;
  /** @type {any} */
  const functions = getPrototypeOf(disguise);
  const isOpen = (/** @type {object} */ object, /** @type {string} */ key) => getOwnPropertyDescriptor(object, key)?.configurable ?? Reflect.isExtensible(object);
  if (!isOpen(scope, marks.name) || !isOpen(functions, "toString") || !isOpen(scope.Error, "prepareStackTrace")) return false;

  const { opening, closing, replaces } = marks;
  const { indexOf, slice, startsWith } = String.prototype;
  const decode = decodeURIComponent;

  /** @type {(text: string) => string} Undoes the edits in a part of a script, which may end inside one. */
  function restore(text) {
    let result = "";
    for (let copied = 0; ; ) {
      const at = apply(indexOf, text, [opening, copied]);
      if (at < 0) return result + apply(slice, text, [copied]);
      result += apply(slice, text, [copied, at]);
      const inside = at + opening.length;
      if (apply(startsWith, text, [replaces, inside])) {
        result += decode(apply(slice, text, [inside + replaces.length, apply(indexOf, text, ["*/", inside])]));
      }
      const end = apply(indexOf, text, [closing, inside]);
      if (end < 0) return result;
      copied = end + closing.length;
    }
  }

  // Programs send the text of their functions to pages and workers.
  const { toString } = functions;
  /** @type {ProxyHandler<Function> & {__proto__: null}} */
  const traps = { __proto__: null, apply: (_, receiver, args) => {
    const text = apply(toString, receiver === standIn ? toString : receiver, args);
    return typeof text === "string" ? restore(text) : text;
  } };
  const standIn = new Proxy(toString, traps);
  defineProperty(functions, "toString", { value: standIn });

  const { announce, isMain, origins } = keepStacks(scope, marks.name);
  const entry = Object.assign(announce, { rethrown: undefined, fatal: undefined });
  defineProperty(scope, marks.name, { value: entry, configurable: true });
  // workerd prints no line above a crash, and its process may have no events.
  if (isMain && !("WebSocketPair" in scope)) keepCrashHeading(scope.process, marks, restore, entry, origins);
  return true;
}
