// Updates the page in place. Nodes that stay are never replaced or moved, so
// they keep their focus, their selection and what the owner has typed.

/** @import { Child } from "./dom.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

import { toNode } from "./dom.js";

const handlers = /** @type {const} */ (["onclick", "onchange", "onsubmit"]);
/** Attributes that describe the live element, and that no view draws. */
const liveAttributes = ["data-saved", "data-edited", "aria-disabled"];

/**
 * Makes an element's children like the given ones. They are matched by key, or else by position.
 * A handler may end up on another element than the one drawn, so it must find its own through the event.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, children) {
  const focused = document.activeElement;
  patchChildren(parent, children.map(toNode));
  // Never on to a neighbour's button: a second Enter must not allow the next call.
  if (focused && !focused.isConnected) parent.closest("section")?.querySelector("h2")?.focus({ preventScroll: true });
}

/**
 * @param {Node} node
 * @param {number} position
 */
function identity(node, position) {
  const key = node instanceof HTMLElement ? node.dataset.key : undefined;
  return key === undefined ? `${node.nodeName} at ${position}` : `${node.nodeName} for ${key}`;
}

/**
 * @param {Element} parent
 * @param {Node[]} drawn
 */
function patchChildren(parent, drawn) {
  const present = [...parent.childNodes];
  const old = new Map(present.map((node, i) => [identity(node, i), node]));
  const wanted = drawn.map((fresh, i) => {
    const live = old.get(identity(fresh, i));
    if (live) patchNode(live, fresh);
    else if (fresh instanceof Element) noteSaved(fresh);
    return live ?? fresh;
  });
  const staying = new Set(wanted);
  for (const node of present) if (!staying.has(node)) node.remove();
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Notes the gateway's value on each field of a new element, to tell the owner's edits from it.
 * @param {Element} element
 */
function noteSaved(element) {
  for (const field of [element, ...element.querySelectorAll("input, select")].filter(isField)) field.dataset.saved = valueOf(field);
}

/**
 * @param {Node} live
 * @param {Node} fresh
 */
function patchNode(live, fresh) {
  if (!(live instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of live.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !liveAttributes.includes(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  for (const name of handlers) Object.assign(live, { [name]: fresh[name] });
  const saved = isField(fresh) && valueOf(fresh);
  patchChildren(live, [...fresh.childNodes]);
  if (isField(live) && saved !== false && saved !== live.dataset.saved) {
    live.dataset.saved = saved;
    if (valueOf(live) === saved || !isInUse(live)) restore(live);
  }
}

/**
 * @param {unknown} node
 * @returns {node is Field}
 */
function isField(node) {
  return node instanceof HTMLInputElement || node instanceof HTMLSelectElement;
}

/** @param {Field} field */
function valueOf(field) {
  if (field instanceof HTMLSelectElement) return field.value;
  return String(field.type === "checkbox" ? field.checked : field.valueAsNumber);
}

/**
 * A number that has the focus counts too: setting it would drop its selection, and the next key would add to it.
 * @param {Field} field
 */
function isInUse(field) {
  return "edited" in field.dataset || (field.type === "number" && field === document.activeElement);
}

/**
 * Puts the gateway's value back into a field.
 * @param {Field} field
 */
export function restore(field) {
  const { saved = "" } = field.dataset;
  delete field.dataset.edited;
  if (valueOf(field) !== saved) Object.assign(field, field.type === "checkbox" ? { checked: saved === "true" } : { value: saved });
}

/**
 * Listens to the fields that patch has drawn.
 * @param {"input" | "focusout" | "keydown"} type
 * @param {(field: Field, event: Event) => void} listener
 */
function onField(type, listener) {
  document.addEventListener(type, (event) => {
    if (isField(event.target) && "saved" in event.target.dataset) listener(event.target, event);
  });
}

// A checkbox is sent as it is clicked, so it holds no edit.
onField("input", (field) => field.toggleAttribute("data-edited", field.type !== "checkbox" && valueOf(field) !== field.dataset.saved));
onField("focusout", (field) => field.type === "number" && !isInUse(field) && restore(field));
onField("keydown", (field, event) => event instanceof KeyboardEvent && event.key === "Escape" && restore(field));
