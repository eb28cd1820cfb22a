// Describes elements, with the values of password fields masked.

/* global allElements, collapse, findByCSS, fits, isButtonInput, isRendered, isVisible, labelsOf, markupName, markupRole, testIdAttributes, textOf */
/* exported clickableName, describeMatches, describeNode, htmlOf, listMatches, locatorFacts, nextFrame, pageFacts, passwordFields, rankOf, tagOf */

/**
 * @param {string} text
 * @param {number} limit
 */
function shorten(text, limit) {
  return text.length > limit ? `${text.slice(0, limit)}…(+${text.length - limit} chars)` : text;
}

/**
 * A field whose "show password" button has made it plain text still counts.
 * @param {Element} element
 */
function isPassword(element) {
  return fits(element, "input[type=password],input[autocomplete*=password i]");
}

/**
 * @param {Element} element
 * @param {string} value
 */
function maskedValue(element, value) {
  return value && isPassword(element) ? "<redacted>" : value;
}

/** @param {Element} element */
function isDisabled(element) {
  return fits(element, ":disabled,[aria-disabled=true]");
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
function isToggle(element) {
  return element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio");
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement}
 */
function isField(element) {
  return fits(element, "input,select,textarea");
}

/**
 * Returns an element's start tag in short, for a message.
 * @param {Element} element
 */
function tagOf(element) {
  const attributes = ["id", "class", "type"]
    .filter((name) => element.getAttribute(name))
    .map((name) => ` ${name}="${shorten(element.getAttribute(name) ?? "", 60)}"`);
  return `<${element.localName}${attributes.join("")}>`;
}

/**
 * Returns a selector that names the element alone within its document or
 * shadow root. Attributes are read by getAttribute throughout, because a form
 * with a field called "id" gives that field as its id.
 * @param {Element} element
 * @returns {string}
 */
function selectorInRoot(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  for (const name of ["id", ...testIdAttributes()]) {
    const value = element.getAttribute(name);
    if (!value) continue;
    const selector = name === "id" ? `#${CSS.escape(value)}` : `[${name}="${CSS.escape(value)}"]`;
    if (root.querySelectorAll(selector).length === 1) return selector;
  }
  const tag = CSS.escape(element.localName);
  if (element === document.body || element === document.documentElement) return tag;
  const alike = [...(element.parentNode?.childNodes ?? [])].filter((node) => node.nodeName === element.nodeName);
  const step = alike.length > 1 ? `${tag}:nth-of-type(${alike.indexOf(element) + 1})` : tag;
  return `${element.parentElement ? selectorInRoot(element.parentElement) : ":host"} > ${step}`;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function selectorOf(element) {
  const root = element.getRootNode();
  return (root instanceof ShadowRoot ? `${selectorOf(root.host)} >>> ` : "") + selectorInRoot(element);
}

/**
 * Returns the text that a reader sees in an element, or would see if it were shown.
 * @param {Element} element
 */
function shownText(element) {
  const laidOut = element instanceof HTMLElement && isRendered(element) && !element.shadowRoot && !isButtonInput(element);
  return collapse(laidOut ? element.innerText : textOf(element));
}

/**
 * @param {Element[]} elements
 * @param {{hidden: boolean, offset: number, limit: number}} page
 */
function listMatches(elements, { hidden, offset, limit }) {
  return (hidden ? elements : elements.filter(isVisible)).slice(offset, offset + limit);
}

/**
 * @param {Element[]} all
 * @param {Element[]} listed
 */
function describeMatches(all, listed) {
  return { count: all.length, visible_count: all.filter(isVisible).length, matches: listed.map(describeMatch) };
}

/** @param {Element} element */
function describeMatch(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const round = (/** @type {number} */ pixels) => Math.round(pixels * 10) / 10;
  const role = markupRole(element);
  return {
    selector: selectorOf(element),
    tag: element.localName,
    role,
    name: role && shorten(markupName(element), 200),
    text: shorten(shownText(element), 300),
    visible: isVisible(element),
    disabled: isDisabled(element) || (fits(element, ":enabled") ? false : undefined),
    value: isField(element) ? shorten(maskedValue(element, element.value), 300) : "",
    checked: isToggle(element) ? element.checked : undefined,
    bbox: { x: round(x), y: round(y), width: round(width), height: round(height) },
  };
}

/** @param {Element} element */
function describeNode(element) {
  const attributes = element
    .getAttributeNames()
    .slice(0, 50)
    .map((name) => {
      const value = element.getAttribute(name) ?? "";
      return [name, shorten(name === "value" ? maskedValue(element, value) : value, 200)];
    });
  return { tag: element.localName, attrs: Object.fromEntries(attributes), text_preview: shorten(shownText(element), 200) };
}

/**
 * Returns part of an element's HTML, and the length of the whole.
 * @param {Element} element
 * @param {{outer: boolean, offset: number, limit: number}} part
 */
function htmlOf(element, { outer, offset, limit }) {
  // React copies what is typed into the value attribute. The copy that gets
  // masked lives in a document without a window, where nothing loads or runs.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  for (const field of [copy, ...allElements(copy)]) {
    const value = field.getAttribute("value");
    if (value && isPassword(field)) field.setAttribute("value", maskedValue(field, value));
  }
  const html = outer ? copy.outerHTML : copy.innerHTML;
  return { html: html.slice(offset, offset + limit), total: html.length };
}

/**
 * Returns what each locator strategy could say about an element.
 * @param {Element} element
 */
function locatorFacts(element) {
  const role = markupRole(element);
  const text = collapse(textOf(element));
  const css = selectorOf(element);
  return {
    role,
    accessibleName: role && markupName(element),
    text: text.length <= 80 ? text : "",
    testId: testIdAttributes().map((name) => element.getAttribute(name)).find(Boolean),
    label: labelsOf(element)[0],
    placeholder: element.getAttribute("placeholder"),
    name: element.getAttribute("name"),
    css: findByCSS(css).includes(element) ? css : selectorInRoot(element),
  };
}

/**
 * @param {Element[]} elements
 * @param {Element} element
 */
function rankOf(elements, element) {
  return elements.indexOf(element);
}

function pageFacts() {
  return { title: shorten(document.title, 200), hidden: document.visibilityState === "hidden", pixelRatio: devicePixelRatio };
}

/** Resolves after the page has drawn, or at once if it is hidden and draws nothing. */
async function nextFrame() {
  if (!document.hidden) await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
}

function passwordFields() {
  return allElements().filter(isPassword);
}

/**
 * Returns the text of an element that a snapshot lists apart, else its tag. One that is hidden, or in another document, has no name.
 * @param {Node} element
 */
function clickableName(element) {
  return element instanceof Element && element.ownerDocument === document && isVisible(element) ? shownText(element) || tagOf(element) : "";
}
