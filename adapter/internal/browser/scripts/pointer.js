// Works out where input goes, and where a click must land for an element to get it.

/* global collapse, fits, isDisabled, isRendered, parentOf, refusal, selectorOf, shorten, tagOf, textOf, unclippedBox */
/* exported aimAt, aimThroughFrame, centreInView, focusedFrame, frameAtAim */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {"press" | "hover" | "drop"} Purpose */

/** @param {Point} point */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (;;) {
    const inner = hit?.shadowRoot?.elementFromPoint(x, y);
    if (!inner || inner === hit) return hit;
    hit = inner;
  }
}

/**
 * @param {Element} element
 * @param {Element | null} hit
 */
function receivesClickOn(element, hit) {
  // Text that a host puts into a slot is reported as a hit on the host.
  if (hit?.shadowRoot?.contains(element) && element.querySelector("slot")) return true;
  for (let at = hit; at; at = parentOf(at)) {
    if (at === element || (at instanceof HTMLLabelElement && at.control === element)) return true;
  }
  return false;
}

/**
 * Returns the centres of an element's boxes, as far as they are in view.
 * @param {Element} element
 */
function centresOf(element) {
  return [...element.getClientRects()].flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    return left < right && top < bottom ? [{ x: (left + right) / 2, y: (top + bottom) / 2 }] : [];
  });
}

/**
 * @param {Element} element
 * @param {Point | undefined} point
 */
function obstruction(element, point) {
  const cover = point && elementAt(point);
  if (!cover) return refusal("not_interactable", `${tagOf(element)} cannot be scrolled into view`);
  if (getComputedStyle(element).pointerEvents === "none") {
    return refusal("not_interactable", `${tagOf(element)} has pointer-events: none, so ${tagOf(cover)} would get the click`);
  }
  const text = shorten(collapse(textOf(cover)), 60);
  return refusal(
    "not_interactable",
    `${tagOf(element)} is covered by ${tagOf(cover)}${text && ` "${text}"`}, which would get the click. ` +
      `Dismiss ${selectorOf(cover)} first, or wait for it to go`,
  );
}

/**
 * Reports whether a point of an element is not scrolled away, whatever lies on top of it.
 * @param {Element} element
 * @param {Point} point
 */
function isInView(element, { x, y }) {
  const box = unclippedBox(element);
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/** @param {Element} element */
function centreInView(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
}

/**
 * Returns a point of the viewport at which the element would get the mouse.
 * @param {Element} element
 * @param {Purpose} purpose
 */
function aimAt(element, purpose) {
  const { width, height } = element.getBoundingClientRect();
  if (!isRendered(element) || width === 0 || height === 0) {
    throw refusal("not_interactable", `${tagOf(element)} is not visible. Open what holds it, or use wait_for`);
  }
  if (purpose === "press" && (isDisabled(element) || element.closest("button:disabled"))) {
    throw refusal("not_interactable", `${tagOf(element)} is disabled, so a click would do nothing`);
  }
  const centres = centresOf(element);
  const point = centres.find((centre) => (purpose === "drop" ? isInView(element, centre) : receivesClickOn(element, elementAt(centre))));
  if (!point) throw obstruction(element, centres[0]);
  return point;
}

/**
 * Converts a point inside an iframe to one in this document.
 * @param {Element} frame
 * @param {Point} inner
 */
function throughFrame(frame, inner) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + inner.x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + inner.y) * scale,
  };
}

/**
 * Is throughFrame for a point at which the iframe must be on top.
 * @param {Element} frame
 * @param {Point} inner
 */
function aimThroughFrame(frame, inner) {
  const point = throughFrame(frame, inner);
  if (elementAt(point) !== frame) throw obstruction(frame, point);
  return point;
}

/**
 * Returns the iframe that a click on the element would go to, if it would go to one.
 * @param {Element} element
 * @param {Purpose} purpose
 */
function frameAtAim(element, purpose) {
  const hit = elementAt(aimAt(element, purpose));
  return hit && fits(hit, "iframe,frame,object,embed") ? hit : null;
}

/** Returns the iframe that keys go to, if they go to one. */
function focusedFrame() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused && fits(focused, "iframe,frame,object,embed") ? focused : null;
}
