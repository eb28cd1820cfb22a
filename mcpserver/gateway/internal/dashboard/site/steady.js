// Keeps an update from changing what a click does.

import { toast } from "./toast.js";

/** A person who is about to click needs this long to see that the page has changed. */
const reactionMs = 800;
/** The end of a press can get lost, as in a list that drops down. */
const longestPressMs = 2000;
/** A control that moves by no more than this many pixels is still under the pointer. */
const slack = 3;

/** The controls that give orders. */
const guarded = ":is(#switches, #waiting, #clients, #workspaces, #sessions) :is(button, select, label, input[type=number])";

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();
/** @type {(() => void) | undefined} */
let postponed;
let pressed = false;
let pressTimer = 0;
let pressRefused = false;

/**
 * Runs an update, but not in the middle of a click: of those that come meanwhile, the last runs after it.
 * Each control that it adds, moves or flips then takes no click for a moment.
 * @param {() => void} update
 */
export function steadily(update) {
  postponed = pressed ? update : undefined;
  if (pressed) return;
  const before = new Map([...document.querySelectorAll(guarded)].map((control) => [control, lookOf(control)]));
  update();
  const changed = [...document.querySelectorAll(guarded)].filter((control) => {
    const [old, now] = [before.get(control), lookOf(control)];
    return !old || old.checked !== now.checked || Math.hypot(old.x - now.x, old.y - now.y) > slack;
  });
  for (const control of changed) {
    control.ariaDisabled = "true";
    clearTimeout(timers.get(control));
    timers.set(control, window.setTimeout(() => (control.ariaDisabled = null), reactionMs));
  }
}

/** @param {Element} control */
function lookOf(control) {
  const { x, y } = control.getBoundingClientRect();
  return { x, y, checked: control.querySelector("input")?.checked };
}

/** @param {number} delayMs */
function releaseIn(delayMs) {
  clearTimeout(pressTimer);
  pressTimer = window.setTimeout(() => {
    pressed = false;
    if (postponed) steadily(postponed);
  }, delayMs);
}

/** @param {Event} event */
function isUnsteady({ target }) {
  return target instanceof Element && target.closest("[aria-disabled]") !== null;
}

/** @param {Event} event */
function refuse(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("pointerdown", () => {
  pressed = true;
  releaseIn(longestPressMs);
});
// The click comes before the timer.
addEventListener("pointerup", () => releaseIn(0));
addEventListener("pointercancel", () => releaseIn(0));

addEventListener("mousedown", (event) => {
  pressRefused = isUnsteady(event);
  if (!pressRefused) return;
  refuse(event);
  toast("The page changed as you clicked, so nothing was done. Look again, then click.", false);
});

addEventListener(
  "click",
  (event) => {
    // A click by keyboard has no count. It goes to the focus, which no update moves to another control.
    if (event.detail === 0) return;
    // The second half of a double click would land on whatever took the button's place.
    const repeated = event.detail > 1 && event.target instanceof Element && event.target.matches(`button:is(${guarded}, dialog *)`);
    if (pressRefused || repeated || isUnsteady(event)) refuse(event);
  },
  { capture: true },
);
