// Works out which part of an element can be seen.

/* global isRendered, parentOf, refusal, tagOf, throughFrame */
/* exported shownPart, shownPartThroughFrame */

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
function overlapOf(a, b) {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  return { x, y, width: Math.min(a.x + a.width, b.x + b.width) - x, height: Math.min(a.y + a.height, b.y + b.height) - y };
}

/**
 * Returns what the elements around it leave of an element's box. The viewport does not count.
 * @param {Element} element
 */
function unclippedBox(element) {
  /** @type {Box} */
  let box = element.getBoundingClientRect();
  let { position } = getComputedStyle(element);
  // The overflow of the body and of the root is mostly the viewport's.
  for (let outer = parentOf(element); outer && outer !== document.body && outer !== document.documentElement; outer = parentOf(outer)) {
    const style = getComputedStyle(outer);
    const escapes = style.transform === "none" && (position === "fixed" || (position === "absolute" && style.position === "static"));
    if (escapes || style.display === "contents") continue;
    position = style.position;
    if (style.overflow !== "visible" && style.display !== "inline") box = overlapOf(box, outer.getBoundingClientRect());
  }
  return box;
}

/**
 * @param {Element} element
 * @param {Box} whole A box in the element.
 */
function partWithin(element, whole) {
  const box = overlapOf(whole, unclippedBox(element));
  if (box.width < 1 || box.height < 1) {
    throw refusal("not_interactable", `what is to be pictured is scrolled out of view, in or around ${tagOf(element)}. hover brings it into view`);
  }
  return { ...box, partial: whole.width - box.width > 1 || whole.height - box.height > 1 };
}

/** @param {Element} element */
function shownPart(element) {
  const whole = element.getBoundingClientRect();
  if (!isRendered(element) || whole.width < 1 || whole.height < 1) {
    throw refusal("not_interactable", `${tagOf(element)} is not visible. Open what holds it, or use wait_for`);
  }
  return partWithin(element, whole);
}

/**
 * Converts a shownPart inside an iframe to one in this document.
 * @param {Element} frame
 * @param {Box & {partial: boolean}} inner
 */
function shownPartThroughFrame(frame, inner) {
  const start = throughFrame(frame, inner);
  const end = throughFrame(frame, { x: inner.x + inner.width, y: inner.y + inner.height });
  const part = partWithin(frame, { ...start, width: end.x - start.x, height: end.y - start.y });
  return { ...part, partial: part.partial || inner.partial };
}
