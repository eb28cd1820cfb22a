// Reads and changes form controls. Each change has a plan, which may refuse and
// runs none of the page's code, and a deed, which fires the page's handlers.
//
// React notices a new value only if it did not pass through the setter that
// React puts on the element. That setter exists in the page's world alone, so
// a plain assignment from here is seen as the user's.

/* global allElements, collapse, findByCSS, fits, isDisabled, isField, isToggle, isVisible, maskedValue, refusal, shorten, tagOf */
/* exported fill, focusForTyping, formState, planFill, planSelect, planToggle, planTyping, planUpload, selectOptions, toggle */

/**
 * Returns the control that a label stands for, and any other element itself.
 * @param {Element} element
 */
function controlOf(element) {
  return (element instanceof HTMLLabelElement && element.control) || element;
}

/** @param {Element} element */
function requireEnabled(element) {
  if (isDisabled(element)) throw refusal("not_interactable", `${tagOf(element)} is disabled`);
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextField(element) {
  const others = ["button", "submit", "reset", "checkbox", "radio", "file", "image", "range", "color"];
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !others.includes(element.type));
}

/** @param {Element} element */
function requireEditable(element) {
  if (!isTextField(element) && !(element instanceof HTMLElement && element.isContentEditable)) {
    throw refusal("wrong_element", `${tagOf(element)} takes no text. See check, select_option and click`);
  }
  requireEnabled(element);
  if (isTextField(element) && element.readOnly) throw refusal("not_interactable", `${tagOf(element)} is read-only`);
}

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * @param {Element} match
 * @param {string} value
 */
function planFill(match, value) {
  const element = controlOf(match);
  requireEditable(element);
  if (element instanceof HTMLInputElement && value.trim()) {
    const trial = Object.assign(document.createElement("input"), { type: element.type, value });
    if (!trial.value) {
      throw refusal("invalid_arg", `${tagOf(element)} would discard that value. Write 12.5, 2030-01-31 or 13:45`);
    }
  }
  return element.localName;
}

/**
 * @param {Element} match
 * @param {string} value
 */
function fill(match, value) {
  const element = /** @type {HTMLElement} */ (controlOf(match));
  element.focus();
  if (isTextField(element)) {
    element.value = value;
    announceChange(element);
    return;
  }
  // Rich-text editors keep a model of their own, and follow editing commands only.
  getSelection()?.selectAllChildren(element);
  if (document.execCommand(value ? "insertText" : "delete", false, value)) {
    element.dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    element.textContent = value;
    announceChange(element);
  }
}

/** @param {Element} match */
function planTyping(match) {
  const element = controlOf(match);
  requireEditable(element);
  if (!element.checkVisibility({ checkVisibilityCSS: true })) {
    throw refusal("not_interactable", `${tagOf(element)} is not visible, so it cannot take the focus`);
  }
}

/**
 * Focuses an element, and says whether that worked. The caret stays where it is
 * in an element that had the focus, and goes to the end in any other.
 * @param {Element} match
 * @param {boolean} selectAll
 */
function focusForTyping(match, selectAll) {
  const element = /** @type {HTMLElement} */ (controlOf(match));
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const hasFocus = () => root.activeElement === element || (element.isContentEditable && !!root.activeElement?.contains(element));
  const hadFocus = root.activeElement === element;
  element.focus();
  if (selectAll || !hadFocus) {
    if (isTextField(element)) element.select();
    else getSelection()?.selectAllChildren(element);
    // Unlike setSelectionRange, this also works in fields for email and numbers.
    if (!selectAll) getSelection()?.modify("move", "forward", "documentboundary");
  }
  return hasFocus();
}

/**
 * Says whether a checkbox, radio button or switch is on.
 * @param {Element} match
 * @param {boolean} wanted
 */
function planToggle(match, wanted) {
  const element = controlOf(match);
  if (!isToggle(element) && !fits(element, "[role=checkbox],[role=radio],[role=switch],[role=menuitemcheckbox]")) {
    throw refusal("wrong_element", `${tagOf(element)} is no checkbox or radio button. See click, fill and select_option`);
  }
  const checked = isToggle(element) ? element.checked : element.getAttribute("aria-checked") === "true";
  if (checked !== wanted) requireEnabled(element);
  return checked;
}

/**
 * @param {Element} match
 * @param {boolean} wanted
 */
function toggle(match, wanted) {
  const element = /** @type {HTMLElement} */ (controlOf(match));
  if (isToggle(element) && element.checked === wanted) return;
  if (isToggle(element) && element.type === "radio" && !wanted) {
    element.checked = false;
    announceChange(element);
  } else {
    // React listens for the click, not for the input and change that follow it.
    element.click();
  }
}

/**
 * @param {Element} match
 * @param {{values: string[] | null, labels: string[] | null, indexes: number[] | null, multiple: boolean}} wanted
 */
function planSelect(match, { values, labels, indexes, multiple }) {
  const select = controlOf(match);
  if (!(select instanceof HTMLSelectElement)) {
    throw refusal("wrong_element", `${tagOf(select)} is no <select>. Open a custom list with click, then click the option`);
  }
  requireEnabled(select);
  const fold = (/** @type {string} */ text) => collapse(text).toLowerCase();
  const options = [...select.options];
  const matching = options.filter(
    ({ value, label, index }) => values?.includes(value) || labels?.map(fold).includes(fold(label)) || indexes?.includes(index),
  );
  if (matching.length === 0) {
    const known = options.slice(0, 20).map(({ value, label }) => `${shorten(value, 40)} (${shorten(label, 40)})`);
    throw refusal("not_found", `no option matches. Of ${options.length}, the first values (and labels) are: ${known.join(", ")}`);
  }
  const chosen = multiple && select.multiple ? matching : matching.slice(0, 1);
  chosen.forEach(requireEnabled);
  return {
    selected: chosen.map(({ value, label, index }) => ({ value, label, index })),
    multiple: select.multiple,
    note: chosen.length < matching.length ? `${matching.length} options matched, and only the first was selected` : "",
  };
}

/**
 * @param {Element} match
 * @param {{index: number}[]} chosen
 */
function selectOptions(match, chosen) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(match));
  const indexes = chosen.map(({ index }) => index);
  if (select.multiple) {
    for (const option of select.options) option.selected = indexes.includes(option.index);
  } else {
    select.selectedIndex = indexes[0] ?? -1;
  }
  announceChange(select);
}

/**
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @param {boolean} reveal
 */
function describeControl(control, reveal) {
  const text = shorten(reveal ? control.value : maskedValue(control, control.value), 1000);
  const chosen = control instanceof HTMLSelectElement ? [...control.selectedOptions] : [];
  const list = control.type === "select-multiple" ? chosen.map((option) => option.value) : undefined;
  const checked = isToggle(control) ? control.checked : undefined;
  return {
    tag: control.localName,
    type: control.type === "textarea" ? "" : control.type,
    value: control.type === "checkbox" ? checked : (list ?? text),
    raw_value: checked === undefined ? undefined : text,
    checked,
    disabled: isDisabled(control),
    visible: isVisible(control),
    text: shorten(chosen.map((option) => option.label).join(", "), 200),
  };
}

/** @param {ReturnType<typeof describeControl>[]} controls */
function describeField(controls) {
  const all = (/** @type {string} */ type) => controls.every((control) => control.type === type);
  const checked = controls.filter((control) => control.checked).map((control) => control.raw_value);
  if (all("radio")) return { kind: "radio_group", value: checked[0] ?? null };
  if (controls.length === 1) return { kind: "field", value: controls[0]?.value };
  if (all("checkbox")) return { kind: "checkbox_group", value: checked };
  return { kind: "field_group", value: controls.map((control) => control.value) };
}

/**
 * Lists the named controls, grouped by name.
 * @param {{selector: string, names: string[] | null, reveal: boolean}} wanted
 */
function formState({ selector, names, reveal }) {
  const form = selector ? findByCSS(selector, "invalid_selector")[0] : document.documentElement;
  if (!form) return null;
  const inside = new Set(allElements(form, form.shadowRoot ? allElements(form.shadowRoot) : []));
  /** @type {Map<string, ReturnType<typeof describeControl>[]>} */
  const groups = new Map();
  for (const control of allElements()) {
    const name = control.getAttribute("name");
    if (!name || !isField(control) || (names?.length && !names.includes(name))) continue;
    if (!inside.has(control) && control.form !== form) continue;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(describeControl(control, reveal));
  }
  return [...groups].map(([name, controls]) => ({ name, ...describeField(controls), controls }));
}

/**
 * Returns the file input that an element is or labels, if there is one.
 * @param {Element} match
 * @param {number} files
 */
function planUpload(match, files) {
  const element = controlOf(match);
  if (!(element instanceof HTMLInputElement) || element.type !== "file") return null;
  requireEnabled(element);
  if (files > 1 && !element.multiple) throw refusal("invalid_arg", `${tagOf(element)} takes one file, and paths has ${files}`);
  return element;
}
