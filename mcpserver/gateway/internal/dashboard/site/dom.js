// Builds the page from nodes and text alone, so nothing is ever parsed as HTML.

/** @typedef {Node | string | false | undefined} Child */

/**
 * Spells out the characters that could hide or reorder what the owner reads: controls,
 * letters and marks that draw nothing, and spaces that pass for the plain one.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/(?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/**
 * A child that is left out still takes a place, so that patch can match its siblings by position.
 * @param {Child} child
 */
export function toNode(child) {
  return child instanceof Node ? child : new Text(visible(child || ""));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  element.append(...children.map(toNode));
  return Object.assign(element, properties);
}

/**
 * Says which thing an element stands for. An update never reuses it for another.
 * @template {HTMLElement} Element
 * @param {string | number} key
 * @param {Element} element
 */
export function keyed(key, element) {
  element.dataset.key = String(key);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {string} text
 * @param {string} tone
 */
export function tag(text, tone) {
  return el("span", { className: `tag ${tone}` }, text);
}

/** @param {string} text */
export function faintCode(text) {
  return el("code", { className: "faint" }, text);
}

/**
 * @param {string | number} key
 * @param {Record<string, Child>} cells by their headings, which a narrow window shows beside them
 */
export function row(key, cells) {
  const drawn = Object.entries(cells).map(([heading, content]) => {
    const cell = el("td", {}, content);
    cell.dataset.heading = heading;
    return cell;
  });
  return keyed(key, el("tr", {}, ...drawn));
}

/** @param {...Child} children */
export function controls(...children) {
  return el("div", { className: "controls" }, ...children);
}

/**
 * @param {string} text
 * @param {string} subject says, to a screen reader, which of many such buttons this is
 * @param {Partial<HTMLButtonElement>} properties
 */
export function button(text, subject, properties) {
  return keyed(text, el("button", { type: "button", ariaLabel: `${text} ${subject}`.trim(), ...properties }, text));
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string[]} options
 * @param {string} value
 */
export function select(name, label, options, value) {
  return el("select", { name, ariaLabel: label, value }, ...options.map((option) => el("option", {}, option)));
}

/**
 * Returns the local date and time, as in 2026-03-01 14:05:09.
 * @param {string} moment
 */
export function dateTime(moment) {
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/**
 * Asks in a dialog, where Cancel has the focus, and reports whether the owner agreed.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const dialog = el(
    "dialog",
    { ariaLabel: question },
    el("h3", {}, question),
    el("p", {}, consequence),
    controls(button("Cancel", "", { onclick: () => dialog.close() }), button(verb, "", { className: "danger", onclick: () => dialog.close(verb) })),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}
