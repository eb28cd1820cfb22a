// Draws a debug session.

/** @import { Exception, Hit, Pause, Session } from "./state.js" */
/** @import { Child } from "./dom.js" */

import { button, confirmed, controls, el, faintCode, keyed, tag } from "./dom.js";
import { order } from "./gateway.js";

/**
 * @param {string | number} key
 * @param {string} main
 * @param {string} aside
 * @param {...Child} below
 */
function line(key, main, aside, ...below) {
  return keyed(key, el("li", {}, el("code", {}, main, " "), faintCode(aside), ...below));
}

/**
 * @param {string} title
 * @param {HTMLElement[]} lines
 * @param {number} [more] how many are left out
 */
function pane(title, lines, more = 0) {
  return lines.length + more > 0 && el("div", {}, el("h4", {}, title), el("ol", {}, ...lines), more > 0 && el("p", { className: "faint" }, `${more} more`));
}

/** @param {Hit} hit */
function hitLine({ seq, count, message, file, line: number, errors = {} }) {
  const thrown = Object.entries(errors).map(([expression, error]) => el("p", { className: "bad" }, el("code", {}, `${expression} threw ${error}`)));
  return line(seq, message, `${file}:${number}${count ? ` ×${count}` : ""}`, ...thrown);
}

/** @param {Exception} exception */
function exceptionLine({ type, message, details, uncaught }) {
  // An error's message begins with its name, which is mostly its type.
  const kind = [uncaught ? "uncaught" : "thrown", message.startsWith(type) ? "" : type].join(" ").trim();
  return el("p", { className: "bad" }, tag(kind, "bad"), " ", message, " ", faintCode(details ?? ""));
}

/**
 * @param {Pause | undefined} pause
 * @param {Hit[]} hits
 */
function panes(pause, hits) {
  const frames = (pause?.call_stack ?? []).map((frame, i) => line(i, frame.function_name || "(anonymous)", `${frame.file}:${frame.line}`));
  const locals = Object.entries(pause?.locals ?? {}).map(([name, value]) => line(name, name, value));
  return el(
    "div",
    { className: "panes" },
    pane("Stack", frames, pause?.hidden_frames),
    pane("Locals", locals, pause?.omitted_locals),
    pane("Logpoint hits", hits.map(hitLine)),
  );
}

/** @param {Session} session */
export function sessionCard({ session: id, pause, hits, ...session }) {
  const name = session.label ?? id;
  const exit = session.exit_code === undefined ? "ended" : `exited with ${session.exit_code}`;
  const status = session.ended ? tag(exit, "faint") : session.paused ? tag("paused", "warn") : tag("running", "good");
  const source = pause?.source?.split("\n").map((text) => el("span", { className: text.startsWith(">") ? "here" : "" }, text));
  const close = async () => {
    const program = session.ended ? "" : session.attached ? "The program runs on without the debugger. " : "The program is ended. ";
    if (await confirmed(`Close the session “${name}”?`, `${program}Every client loses the session and its logs.`, "Close it")) await order({ action: "close-session", id });
  };
  const card = el(
    "article",
    {},
    el("div", { className: "title" }, controls(el("h3", {}, name), status, faintCode(session.url ?? "")), button("Close", `session ${name}`, { className: "danger", onclick: close })),
    pause?.exception && exceptionLine(pause.exception),
    source && el("pre", {}, ...source),
    (pause || hits.length > 0) && panes(pause, hits),
  );
  return keyed(id, card);
}
