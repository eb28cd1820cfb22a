// Runs in the page's own world, where V8 stops it at any side effect.

/* exported delegating */

/**
 * Lists the elements on which Svelte or Solid keeps a handler for the mouse. They listen only at the root.
 * @this {Document}
 * @param {number} limit
 */
function delegating(limit) {
  const events = ["click", "dblclick", "contextmenu", "mousedown", "pointerdown"];
  const found = [];
  const all = this.querySelectorAll("*");
  for (let i = 0; i < all.length && found.length < limit; i++) {
    const element = /** @type {any} */ (all[i]);
    const handles = (/** @type {string | symbol} */ key) =>
      typeof key === "string"
        ? events.some((event) => key === `__${event}` || key === `$$${event}`)
        : String(key) === "Symbol(events)" && events.some((event) => element[key]?.[event]);
    if (Reflect.ownKeys(element).some(handles)) found.push(element);
  }
  return found;
}
