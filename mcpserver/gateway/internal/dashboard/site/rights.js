// Draws the controls with which the owner says who may do what.

/** @import { Client, State, Workspace } from "./state.js" */
/** @import { Child } from "./dom.js" */

import { button, confirmed, controls, el, faintCode, keyed, row, select, tag } from "./dom.js";
import { order } from "./gateway.js";
import { restore } from "./patch.js";

const modes = ["read-only", "read-write", "admin"];
/** The most that the commands take too. */
const maxLimit = 2 ** 31 - 1;

/** @param {string} most */
export function modesUpTo(most) {
  return modes.slice(0, modes.indexOf(most) + 1);
}

/**
 * @param {Child[]} label
 * @param {boolean} checked
 * @param {Parameters<typeof order>[0]} body is sent with the new state as "on"
 */
export function checkbox(label, checked, body) {
  /** @param {Event} event */
  const onchange = async ({ target }) => {
    const box = /** @type {HTMLInputElement} */ (target);
    if (!(await order({ ...body, on: box.checked }))) restore(box);
  };
  return el("label", {}, el("input", { type: "checkbox", checked, onchange }), " ", ...label);
}

/**
 * Nothing in the fields takes effect before Enter or Save, so neither does a step of the arrow keys.
 * @param {string} subject
 * @param {HTMLElement[]} fields
 * @param {(edits: Record<string, string>) => Promise<boolean>} save gets the fields that were changed, and reports whether it saved them
 */
function editor(subject, fields, save) {
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const edited = [.../** @type {NodeListOf<HTMLInputElement>} */ (/** @type {Element} */ (event.target).querySelectorAll("[data-edited]"))];
    if (edited.length > 0 && !(await save(Object.fromEntries(edited.map(({ name, value }) => [name, value]))))) edited.forEach(restore);
  };
  return el("form", { className: "editor", onsubmit }, ...fields, button("Save", subject, { type: "submit", className: "primary" }));
}

/** @param {Client} client */
function limitsEditor({ id, name, limits }) {
  const fields = /** @type {const} */ (["concurrent_calls", "calls_per_minute"]).map((limit) => {
    const ariaLabel = `${limit.replaceAll("_", " ")} of ${name}`;
    return el("input", { type: "number", name: limit, min: "1", max: String(maxLimit), required: true, ariaLabel, value: String(limits[limit]) });
  });
  return editor(`limits of ${name}`, fields, (edits) =>
    order({ action: "set-limits", id, limits: Object.fromEntries(Object.entries(edits).map(([limit, value]) => [limit, Number(value)])) }),
  );
}

/**
 * @param {Client} client
 * @param {State} state
 */
export function clientRow(client, state) {
  const { id, name, status } = client;
  const accepted = status === "accepted";
  const modeField = select("mode", `Mode of ${name}`, modesUpTo(state.max_mode), client.mode);
  /** @param {string} verb */
  const act = (verb) => button(verb, name, { className: verb === "Disconnect" ? "" : "danger", onclick: () => order({ action: `${verb.toLowerCase()}-client`, id }) });
  return row(id, {
    Client: el("span", {}, el("strong", {}, name), " ", faintCode(id)),
    Status: client.connected ? tag("connected", "good") : tag(status, accepted ? "faint" : status === "pending" ? "warn" : "bad"),
    Mode: accepted && editor(`mode of ${name}`, [modeField], ({ mode }) => order({ action: "set-mode", id, mode })),
    Workspace: client.workspace,
    "Calls at once, a minute": accepted && limitsEditor(client),
    Actions: controls(accepted && act("Disconnect"), accepted && act("Revoke"), status !== "blocked" && act("Block"), !accepted && act("Remove")),
  });
}

/** @param {Client[]} clients */
function names(clients) {
  return clients.map(({ name }) => `“${name}”`).join(", ");
}

/**
 * @param {Workspace} workspace
 * @param {State} state
 */
export function workspaceRow(workspace, { clients }) {
  const id = workspace.name;
  const listed = clients.filter((client) => workspace.clients.includes(client.id));
  const users = clients.filter((client) => client.workspace === id);
  const inUse = users.length > 0 ? ` It is in use by ${names(users)}, whose calls and breakpoints will end.` : "";

  /** @param {Record<string, string>} edits */
  const share = async ({ visibility }) => {
    const audience = { shared: "Every accepted client will see it.", restricted: "No client will see it until you tick one." }[visibility] ?? "No client will see it.";
    const dropped = listed.length > 0 ? ` Its list of clients is dropped: ${names(listed)}.` : "";
    const agreed = await confirmed(`Make “${id}” ${visibility}?`, audience + dropped + (visibility === "shared" ? "" : inUse), `Make it ${visibility}`);
    return agreed && order({ action: "share-workspace", id, visibility });
  };
  const remove = async () => {
    const consequence = `Its files stay.${inUse} Its programs run on until you close them under Debug sessions.`;
    if (await confirmed(`Remove the workspace “${id}”?`, consequence, "Remove it")) await order({ action: "remove-workspace", id });
  };
  // A client that is not accepted is shown while it is listed, since accepting it would let it in.
  const members = clients
    .filter((client) => client.status === "accepted" || listed.includes(client))
    .map((client) => {
      const label = [`${client.name} `, faintCode(client.id), client.status !== "accepted" && ` (${client.status})`];
      return keyed(client.id, checkbox(label, listed.includes(client), { action: "set-members", id, clients: [client.id] }));
    });
  return row(workspace.id, {
    Name: el("strong", {}, id),
    Root: el("code", {}, workspace.root),
    Visibility: editor(`visibility of ${id}`, [select("visibility", `Visibility of ${id}`, ["shared", "restricted", "private"], workspace.visibility)], share),
    "Seen by": { shared: "every accepted client", private: "no client" }[workspace.visibility] ?? controls(...members),
    Actions: button("Remove", `workspace ${id}`, { className: "danger", onclick: remove }),
  });
}
