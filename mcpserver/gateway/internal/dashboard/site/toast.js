// Says, in a corner of the window, what came of the owner's last action.

import { byId, visible } from "./dom.js";

const shownMs = 6000;
let timer = 0;

/**
 * @param {string} text
 * @param {boolean} ok
 */
export function toast(text, ok) {
  Object.assign(byId("toast"), { textContent: visible(text), className: ok ? "" : "bad" });
  clearTimeout(timer);
  timer = window.setTimeout(() => byId("toast").replaceChildren(), shownMs);
}
