// Finds by role in a document that is too large for its whole accessibility tree to be read.

/* global allElements, fits, isRendered, labelIndex, labelsOf, markupName, markupRole, textMatcher, withUnrendered */
/* exported countElements, countUnchecked, endRoleSearch, findByMarkupRole, kindSamples, roleCandidates, startRoleSearch, wholeDocument */

/**
 * @typedef {object} RoleSearch
 * @property {Locator} locator
 * @property {number} limit How many elements Chrome is asked about at each step.
 * @property {Element[][]} kinds The rendered elements, grouped by what decides their role.
 * @property {Element[]} checked Those that Chrome was asked about.
 * @property {Element[]} presumed The others whose markup has the role and the name.
 * @property {number} unchecked How many more may have the role, and a name that their markup does not show.
 */

function countElements() {
  return allElements().length;
}

function wholeDocument() {
  return document;
}

/** @param {Element} element */
function kindOf(element) {
  const stated = ["role", "type", "scope", "contenteditable", "aria-haspopup"].map((name) => element.getAttribute(name));
  const present = ["href", "list", "multiple", "size", "aria-pressed", "aria-label", "aria-labelledby", "title"].filter((name) => element.hasAttribute(name));
  const parent = element.parentElement;
  return `${element.localName} ${stated} ${present} ${element.getAttribute("alt") === ""} ${parent?.localName} ${parent?.getAttribute("role")}`;
}

/**
 * @param {Locator} locator
 * @param {number} limit
 * @returns {RoleSearch}
 */
function startRoleSearch(locator, limit) {
  /** @type {Map<string, Element[]>} */
  const kinds = new Map();
  for (const element of allElements()) {
    // The options of a closed select have no box, and are in the tree all the same.
    if ((!isRendered(element) && !fits(element, "option")) || element.closest("[aria-hidden=true],[inert]")) continue;
    const kind = kindOf(element);
    if (!kinds.get(kind)?.push(element)) kinds.set(kind, [element]);
  }
  return { locator, limit, kinds: [...kinds.values()], checked: [], presumed: [], unchecked: 0 };
}

/** @param {RoleSearch} search */
function kindSamples({ kinds, limit }) {
  return kinds.slice(0, limit).map(([first]) => first);
}

/**
 * Picks the elements that Chrome should check: first those whose markup shows the name.
 * @param {RoleSearch} search
 * @param {boolean[]} ofRole Whether each sample may have the role. A kind without a sample may.
 */
function roleCandidates(search, ofRole) {
  const { locator, limit, kinds } = search;
  const matches = textMatcher(locator.name, locator.exact);
  const labels = labelIndex();
  const candidates = new Set(kinds.filter((_, i) => ofRole[i] ?? true).flat());
  /** @type {Element[][]} */
  const [surest, likely, others] = [[], [], []];
  for (const element of allElements().filter((element) => candidates.has(element))) {
    const images = element.firstElementChild ? [...element.querySelectorAll("[alt],[aria-label]")].slice(0, 3) : [];
    const attributes = [element, ...images].flatMap((owner) => ["alt", "aria-label", "title", "placeholder"].map((name) => owner.getAttribute(name)));
    const named = [markupName(element, labels), ...labelsOf(element, labels), ...attributes].some(matches);
    (!named ? others : markupRole(element) === locator.value ? surest : likely).push(element);
  }
  search.checked = [...surest, ...likely, ...others].slice(0, limit);
  search.presumed = surest.slice(limit);
  search.unchecked = candidates.size - search.checked.length - search.presumed.length;
  return search.checked;
}

/** @param {RoleSearch} search */
function countUnchecked(search) {
  return search.unchecked;
}

/**
 * @param {RoleSearch} search
 * @param {boolean[]} matching Chrome's verdict on each element that it checked.
 */
function endRoleSearch({ locator, checked, presumed }, matching) {
  return withUnrendered(locator, [...checked.filter((_, i) => matching[i]), ...presumed]);
}

/** @param {Locator} locator */
function findByMarkupRole({ value, name, exact }) {
  const matches = textMatcher(name, exact);
  const labels = labelIndex();
  return allElements().filter((element) => markupRole(element) === value && matches(markupName(element, labels)));
}
