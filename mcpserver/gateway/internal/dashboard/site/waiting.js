// Shows the requests and calls that wait for the owner.

/** @import { AccessRequest, Approval, Client, State } from "./state.js" */
/** @import { Child } from "./dom.js" */

import { button, byId, controls, dateTime, el, faintCode, keyed, select, tag, visible } from "./dom.js";
import { order } from "./gateway.js";
import { patch } from "./patch.js";
import { modesUpTo } from "./rights.js";

/** A card that ends without the owner's answer stays this long, and while the pointer is on it. */
const lingerMs = 4000;

/**
 * @typedef {object} Card
 * @property {string} key
 * @property {string} title
 * @property {(over: boolean) => Child[]} draw
 * @property {number} [goneAt] when it stopped waiting
 */

/**
 * The cards in the order in which they came, so that a new one pushes none aside.
 * @type {Map<string, Card>}
 */
const cards = new Map();
/** @type {Set<string>} */
const answeredHere = new Set();

/**
 * Reports whether a card lingers, so that a later call may have one to take away.
 * @param {State} state
 */
export function showWaiting(state) {
  const requests = state.clients.flatMap((client) => client.requests.map((request) => requestCard(client, request, state)));
  const waiting = [...requests, ...state.approvals.map(approvalCard)];
  for (const card of cards.values()) card.goneAt ??= Date.now();
  for (const card of waiting) {
    if (!cards.has(card.key)) notify(card);
    cards.set(card.key, card);
  }
  const hovered = /** @type {HTMLElement | null} */ (document.querySelector("#waiting > :hover"))?.dataset.key;
  for (const { key, goneAt } of cards.values()) {
    if (goneAt && (answeredHere.delete(key) || (key !== hovered && Date.now() - goneAt > lingerMs))) cards.delete(key);
  }

  patch(byId("waiting"), [...cards.values()].map(({ key, draw, goneAt }) => keyed(key, el("article", { className: goneAt ? "over" : "" }, ...draw(Boolean(goneAt))))));
  patch(byId("counts"), [count(requests.length, "client"), count(state.approvals.length, "approval")]);
  document.title = waiting.length > 0 ? `(${waiting.length}) stepgate` : "stepgate";
  return cards.size > waiting.length;
}

/** @param {Card} card */
function notify({ key, title }) {
  if (window.Notification?.permission === "granted") {
    new Notification("stepgate", { body: visible(title), tag: key }).onclick = () => window.focus();
  }
}

/**
 * @param {number} n
 * @param {string} noun
 */
function count(n, noun) {
  return n > 0 && tag(`${n} ${noun}${n === 1 ? "" : "s"}`, "warn");
}

/**
 * @param {string} key
 * @param {Parameters<typeof order>[0]} body
 */
async function answer(key, body) {
  if ((await order(body)) && cards.has(key)) answeredHere.add(key);
}

/**
 * @param {Client} client
 * @param {AccessRequest} request
 * @param {State} state
 * @returns {Card}
 */
function requestCard(client, { code, redirect_uri }, { workspaces, max_mode }) {
  const title = `“${client.name}” asks for access`;
  const about = { id: client.id, request: code };
  const subject = `request ${code}`;
  const seen = workspaces.filter(({ visibility, clients }) => visibility === "shared" || clients.includes(client.id)).map(({ name }) => name);
  /** @param {MouseEvent} event */
  const accept = ({ target }) => {
    const mode = /** @type {Element} */ (target).parentElement?.querySelector("select")?.value;
    return answer(code, { action: "accept-client", ...about, mode });
  };
  /** @param {boolean} disabled */
  const draw = (disabled) => [
    el("h3", {}, `${title} `, faintCode(client.id)),
    el("p", {}, "Accept only if your own authorization page shows ", el("strong", {}, el("code", {}, code))),
    el("p", { className: "faint" }, "Returns to ", el("code", {}, redirect_uri), `, and will see ${seen.join(", ") || "no workspace"}`),
    client.status === "accepted" && el("p", { className: "warn" }, `This id already has ${client.mode} access. Anyone can ask under it.`),
    controls(
      select("mode", `Mode for ${subject}`, modesUpTo(max_mode), client.mode),
      button("Accept", subject, { className: "primary", disabled, onclick: accept }),
      button("Reject", subject, { className: "danger", disabled, onclick: () => answer(code, { action: "reject-client", ...about }) }),
      disabled && el("span", { className: "warn" }, "No longer waiting"),
    ),
  ];
  return { key: code, title, draw };
}

/**
 * @param {Approval} approval
 * @returns {Card}
 */
function approvalCard({ id, ...approval }) {
  const title = `“${approval.client_name}” wants to run ${approval.request}`;
  const subject = `${approval.request} call ${id}`;
  /** @param {boolean} disabled */
  const draw = (disabled) => [
    el("h3", {}, `${title} `, faintCode(approval.client)),
    el("p", { className: "faint" }, `In ${approval.workspace}`, approval.target && ", on ", el("code", {}, approval.target)),
    el(
      "dl",
      {},
      ...approval.arguments.flatMap(({ name, value, text }) => [
        el("dt", {}, faintCode(name)),
        el("dd", {}, el(text ? "pre" : "code", { className: "code" }, value)),
      ]),
    ),
    controls(
      button("Allow", subject, { className: "primary", disabled, onclick: () => answer(id, { action: "allow-call", id }) }),
      button("Reject", subject, { className: "danger", disabled, onclick: () => answer(id, { action: "reject-call", id }) }),
      el("span", { className: disabled ? "warn" : "faint" }, disabled ? "No longer waiting" : `Times out at ${dateTime(approval.expires).slice(11)}`),
    ),
  ];
  return { key: id, title, draw };
}
