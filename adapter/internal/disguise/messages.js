// A part of disguise.js, where the runtime maps stacks itself: see mapped.go.
/* exported keepMessages */

/**
 * JavaScriptCore quotes the failing code in an error's message. This takes the added code out of that:
 * when the error is assigned to rethrown, and when it is given to mend, both on the disguise's global.
 * @param {any} scope
 * @param {Marks} marks
 */
function keepMessages(scope, { name, opening, closing }) {
  const { apply, defineProperty, getOwnPropertyDescriptor, set } = Reflect;
  const { includes } = String.prototype;
  const replace = RegExp.prototype[Symbol.replace];
  const { isError } = scope.Error;
  // A quotation may start or end inside an edit.
  const added = new RegExp(`${opening}[^\v]*${closing}|(?<=')[^'\v]*${closing}|${opening}[^'\v]*`, "g");

  /** @param {any} error */
  function mend(error) {
    const message = isError?.(error) ? getOwnPropertyDescriptor(error, "message")?.value : undefined;
    if (typeof message === "string" && apply(includes, message, ["\v"])) set(error, "message", apply(replace, added, [message, ""]));
  }

  defineProperty(scope[name], "mend", { value: mend });
  return defineProperty(scope[name], "rethrown", { set: mend });
}
