// Finds elements. The scripts in this folder share the global scope of an
// isolated world, which sees the page's DOM and none of its JavaScript. They
// declare only functions, so that running them twice does no harm.

/* exported findElements, findByRole, isConnected, preferredIndex, itemAt, parentOf */

/**
 * A normalised LocatorSpec. `value` is the field that `by` names.
 * @typedef {{by: string, value: string, name: string, exact: boolean}} Locator
 */

/**
 * Returns an error that the adapter reports under the given code.
 * @param {string} code
 * @param {string} message
 */
function refusal(code, message) {
  return new Error(`${code}: ${message}`);
}

/**
 * A form's fields hide its members, and "matches" is a likely name for a field.
 * @param {Element} element
 * @param {string} selector
 */
function fits(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/** @param {string | null | undefined} text */
function collapse(text) {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/**
 * @param {string} wanted
 * @param {boolean} exact
 * @returns {(text: string | null) => boolean}
 */
function textMatcher(wanted, exact) {
  const needle = collapse(wanted).toLowerCase();
  return (text) => {
    const found = collapse(text).toLowerCase();
    return exact ? found === needle : found.includes(needle);
  };
}

/**
 * Lists the elements under root in document order, open shadow roots included.
 * @param {ParentNode} root
 * @param {Element[]} into
 */
function allElements(root = document, into = []) {
  for (const element of root.querySelectorAll("*")) {
    into.push(element);
    if (element.shadowRoot) allElements(element.shadowRoot, into);
  }
  return into;
}

/**
 * Returns the parent in the tree as it is rendered, through slots and shadow roots.
 * @param {Element} element
 */
function parentOf(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** @param {Element} element */
function isRendered(element) {
  return element.checkVisibility({ checkVisibilityCSS: true });
}

/** @param {Element} element */
function isVisible(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ checkVisibilityCSS: true, checkOpacity: true });
}

/** @param {string} selector */
function isSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} selector
 * @param {string} code What to call a selector that does not parse.
 */
function findByCSS(selector, code = "invalid_locator") {
  const steps = isSelector(selector) ? [selector] : selector.split(">>>");
  if (!steps.every(isSelector)) {
    throw refusal(code, `${JSON.stringify(selector)} is not a CSS selector. To go by text or role, use "by"`);
  }
  const [first = "", ...rest] = steps;
  let found = allElements().filter((element) => fits(element, first));
  for (const step of rest) {
    found = found.flatMap((host) => [...(host.shadowRoot?.querySelectorAll(step) ?? [])]);
  }
  return found;
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
function isButtonInput(element) {
  return element instanceof HTMLInputElement && ["button", "submit", "reset"].includes(element.type);
}

/**
 * Returns the text inside a node, hidden or not, without scripts and styles.
 * @param {Node} node
 * @param {(element: Element, text: string) => string} [visit] Sees each element after its children, and may replace its text.
 * @returns {string}
 */
function textOf(node, visit = (_, text) => text) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || fits(node, "head,script,style,noscript,template")) return "";
  if (fits(node, "br")) return " ";
  const children = [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes];
  return visit(node, isButtonInput(node) ? node.value : children.map((child) => textOf(child, visit)).join(""));
}

/** @param {(text: string) => boolean} matches */
function findByText(matches) {
  /** @type {Element[]} */
  const found = [];
  /** @type {Set<Element | null>} */
  const holdsMatch = new Set();
  if (!document.documentElement) return found;
  textOf(document.documentElement, (element, text) => {
    const inner = holdsMatch.has(element);
    if (inner || matches(text)) {
      if (!inner) found.push(element);
      holdsMatch.add(element.parentNode instanceof ShadowRoot ? element.parentNode.host : element.parentElement);
    }
    return text;
  });
  return found;
}

/** Lists the labels of each control. An element's own `labels` searches the whole document each time. */
function labelIndex() {
  /** @type {Map<Element | null, Element[]>} */
  const index = new Map();
  for (const label of allElements()) {
    if (label instanceof HTMLLabelElement && !index.get(label.control)?.push(label)) index.set(label.control, [label]);
  }
  return index;
}

/**
 * Returns the texts that label an element, the one that names it first.
 * @param {Element} element
 * @param {Map<Element | null, Element[]>} [index] From labelIndex, for a caller that asks about many elements.
 */
function labelsOf(element, index) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const referenced = collapse(element.getAttribute("aria-labelledby"))
    .split(" ")
    .flatMap((id) => (id && root.getElementById(id)) || []);
  const labels = fits(element, "input,select,textarea,button,meter,output,progress")
    ? [...((index ? index.get(element) : /** @type {HTMLInputElement} */ (element).labels) ?? [])]
    : [];
  // A label that wraps its control does not include the control's own text.
  const ownText = (/** @type {Element} */ label) => textOf(label, (inner, text) => (inner === element ? "" : text));
  return [element.getAttribute("aria-label"), referenced.map((label) => textOf(label)).join(" "), ...labels.map(ownText)]
    .map(collapse)
    .filter(Boolean);
}

function testIdAttributes() {
  return ["data-testid", "data-test-id", "data-test"];
}

/**
 * Finds by every strategy but role.
 * @param {Locator} locator
 * @param {string} code What to call a selector that does not parse.
 */
function findElements({ by, value, exact }, code) {
  const matches = textMatcher(value, exact);
  switch (by) {
    case "css":
      return findByCSS(value, code);
    case "text":
      return findByText(matches);
    case "label": {
      const labels = labelIndex();
      return allElements().filter((element) => labelsOf(element, labels).some(matches));
    }
    case "placeholder":
      return allElements().filter((element) => matches(element.getAttribute("placeholder")));
    case "test_id":
      return allElements().filter((element) => testIdAttributes().some((name) => element.getAttribute(name) === value));
    default:
      return allElements().filter((element) => element.getAttribute("name") === value);
  }
}

/**
 * Returns the role that an element's markup implies. Chrome's accessibility
 * tree is the authority, but it leaves out what is not rendered.
 * @param {Element} element
 */
function markupRole(element) {
  const stated = collapse(element.getAttribute("role")).split(" ")[0];
  if (stated) return stated.toLowerCase();
  /** @type {[string, string][]} */
  const implied = [
    ["button", "button,input[type=button],input[type=submit],input[type=reset],input[type=image],input[type=file]"],
    ["link", "a[href]"],
    ["heading", "h1,h2,h3,h4,h5,h6"],
    ["checkbox", "input[type=checkbox]"],
    ["radio", "input[type=radio]"],
    ["slider", "input[type=range]"],
    ["spinbutton", "input[type=number]"],
    ["listbox", "select[multiple]"],
    ["combobox", "select"],
    ["textbox", "textarea,input:not([type=hidden],[type=color]),[contenteditable]:not([contenteditable=false])"],
    ["img", "img"],
    ["dialog", "dialog"],
    ["listitem", "li"],
  ];
  return implied.find(([, selector]) => fits(element, selector))?.[0] ?? "";
}

/**
 * Returns the name that an element's markup implies.
 * @param {Element} element
 * @param {Map<Element | null, Element[]>} [labels] From labelIndex.
 */
function markupName(element, labels) {
  return collapse(
    labelsOf(element, labels)[0] ?? element.getAttribute("placeholder") ?? element.getAttribute("alt") ?? textOf(element),
  );
}

/**
 * Puts what the accessibility tree found in document order, together with the
 * elements that would match if they were rendered.
 * @param {Locator} locator
 * @param {Node[]} accessible
 */
function withUnrendered({ value, name, exact }, accessible) {
  const labels = labelIndex();
  const found = new Set(accessible);
  const matches = textMatcher(name, exact);
  return allElements().filter(
    (element) =>
      found.has(element) || (!isRendered(element) && markupRole(element) === value && matches(markupName(element, labels))),
  );
}

/**
 * @param {Locator} locator
 * @param {...Node} accessible
 */
function findByRole(locator, ...accessible) {
  return withUnrendered(locator, accessible);
}

/**
 * Says how many elements matched, and which of them an action takes.
 * @param {Element[]} elements
 */
function preferredIndex(elements) {
  return { count: elements.length, index: Math.max(0, elements.findIndex(isVisible)) };
}

/**
 * @param {Element[]} elements
 * @param {number} index
 */
function itemAt(elements, index) {
  return elements[index];
}

/** @param {Node} node */
function isConnected(node) {
  return node.isConnected;
}
