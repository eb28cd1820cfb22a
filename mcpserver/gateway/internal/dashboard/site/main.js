// Keeps the page in step with the gateway's state.

/** @import { State } from "./state.js" */

import { exportActivity, showActivity } from "./activity.js";
import { button, byId, dateTime } from "./dom.js";
import { order, watch } from "./gateway.js";
import { patch } from "./patch.js";
import { checkbox, clientRow, workspaceRow } from "./rights.js";
import { sessionCard } from "./sessions.js";
import { steadily } from "./steady.js";
import { showWaiting } from "./waiting.js";

/** How often the page looks whether a card that lingers can go. */
const sweepMs = 500;

/** @type {State | undefined} */
let state;
/** Why the page is not up to date, or "". */
let trouble = "";
let sweepTimer = 0;

function show() {
  for (const part of document.querySelectorAll("main, #switches")) part.toggleAttribute("hidden", !state);
  patch(byId("banner"), [trouble || (state?.lockdown && "Lockdown is on. Every client is disconnected and refused until you lift it.")]);
  if (state) showState(state);
}

/** @param {State} now */
function showState(now) {
  patch(byId("endpoint"), [now.endpoint]);
  patch(byId("switches"), [
    checkbox(["Pairing"], now.pairing, { action: "set-pairing" }),
    checkbox(["Review code"], now.review, { action: "set-review" }),
    button(now.lockdown ? "Lift lockdown" : "Lock down", "", { className: "danger", onclick: () => order({ action: "set-lockdown", on: !now.lockdown }) }),
  ]);
  patch(byId("clients"), now.clients.map((client) => clientRow(client, now)));
  patch(byId("workspaces"), now.workspaces.map((workspace) => workspaceRow(workspace, now)));
  patch(byId("sessions"), (now.sessions ?? []).map(sessionCard));
  showActivity(now.activity);
  clearTimeout(sweepTimer);
  if (showWaiting(now)) sweepTimer = window.setTimeout(steadily, sweepMs, show);
}

byId("search").oninput = () => showActivity(state?.activity ?? []);
byId("export").onclick = exportActivity;

byId("add-workspace").onsubmit = async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const { root, name, visibility } = Object.fromEntries(["root", "name", "visibility"].map((field) => [field, new FormData(form).get(field)]));
  if (await order({ action: "add-workspace", root, id: name, visibility })) form.reset();
};

byId("notify").hidden = window.Notification?.permission !== "default";
byId("notify").onclick = async () => {
  byId("notify").hidden = (await Notification.requestPermission()) !== "default";
};

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
  localStorage.setItem("theme", theme);
}
setTheme(localStorage.getItem("theme") ?? "auto");
byId("theme").onclick = () => setTheme({ auto: "dark", dark: "light" }[document.documentElement.dataset.theme ?? ""] ?? "auto");

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("search").focus();
  }
});

// A new link pasted into this tab differs only in its fragment, which loads nothing by itself.
window.addEventListener("hashchange", () => location.reload());

await watch(
  (next) => {
    [state, trouble] = [next, ""];
    steadily(show);
  },
  () => {
    trouble ||= `This page has been cut off from the gateway since ${dateTime(new Date().toISOString())}, so what it shows may be out of date. Trying again…`;
    steadily(show);
  },
);
[state, trouble] = [undefined, "This page needs the owner's link, which changes at each start. Run “stepgate dashboard” to print it."];
steadily(show);
