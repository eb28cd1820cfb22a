// Shows, searches and exports the activity log.

/** @import { Entry } from "./state.js" */

import { byId, dateTime, el, faintCode, row, tag } from "./dom.js";
import { request } from "./gateway.js";
import { patch } from "./patch.js";

/** @param {Entry[]} entries */
export function showActivity(entries) {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = entries.filter((e) => {
    const text = [e.kind, e.event, e.to, e.client, e.client_name, e.outcome, e.detail].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  patch(byId("activity"), found.map(entryRow));
}

/** @param {Entry} entry */
function entryRow(entry) {
  return row(entry.seq, {
    Time: el("time", { className: "faint", dateTime: entry.time }, dateTime(entry.time)),
    Client: entry.client_name && el("span", { title: entry.client ?? "" }, entry.client_name),
    Event: el(entry.kind === "call" ? "code" : "span", {}, entry.event, entry.to && el("strong", {}, ` ${entry.to}`), !!entry.repeats && ` ×${entry.repeats + 1}`),
    Outcome: el("span", {}, tag(entry.outcome, entry.outcome === "ok" ? "good" : "bad"), !!entry.duration_ms && faintCode(`${entry.duration_ms} ms`)),
    Detail: entry.detail && faintCode(entry.detail),
  });
}

/** Downloads the entries that the search finds, without names and arguments. */
export async function exportActivity() {
  const entries = await request(`/api/export?${new URLSearchParams({ search: byId("search").value })}`);
  if (!entries) return;
  const href = URL.createObjectURL(new Blob([JSON.stringify(entries, null, 2)], { type: "application/json" }));
  el("a", { href, download: "stepgate-activity.json" }).click();
  URL.revokeObjectURL(href);
}
