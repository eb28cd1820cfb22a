// Types and clicks in the dashboard while updates arrive. It plays the other clients too, since their timing is the point.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";

const { executablePath, args, link, endpoint, pid, pictures, agent } = JSON.parse(process.argv[2]);
const [origin, key] = link.split("/#key=");
const browser = await chromium.launch({ executablePath, args });
const context = await browser.newContext({ viewport: { width: 1200, height: 1400 } });
context.setDefaultTimeout(50_000);
const page = await context.newPage();
const errors = [];
page.on("pageerror", (error) => errors.push(error));
const see = (where, text) => page.locator(where).getByText(text).first().waitFor();
const button = (name) => page.getByRole("button", { name });
const step = (name) => console.log(`step: ${name}`);

const owner = { Authorization: `Bearer ${key}` };
const state = async () => (await fetch(`${origin}/api/state`, { headers: owner })).json();
const order = async (body) => assert.ok((await fetch(`${origin}/api/orders`, { method: "POST", headers: owner, body: JSON.stringify(body) })).ok);
const events = async () => (await state()).activity.map(({ event }) => event);

const headers = { Authorization: `Bearer ${agent.token}`, "Content-Type": "application/json", Accept: "application/json, text/event-stream", "Mcp-Session-Id": agent.session };
let lastID = 0;
/** Starts a call, and returns a function that hangs up on it. */
function begin(name, parameters) {
  const hangUp = new AbortController();
  const body = JSON.stringify({ jsonrpc: "2.0", id: ++lastID, method: "tools/call", params: { name, arguments: parameters } });
  fetch(`${endpoint}/mcp`, { method: "POST", headers, body, signal: hangUp.signal }).then((response) => response.text()).catch(() => {});
  return () => hangUp.abort();
}
async function waitingCall(expression) {
  const hangUp = begin("evaluate", { expression, frame_index: 1 });
  await see("#waiting", expression.split("\n")[0]);
  return hangUp;
}

/** Puts the pointer on a control, once that takes clicks. */
async function aimAt(control) {
  await control.click({ trial: true });
  await control.hover();
}

/** Stops the page's new timers, so that a click is as quick on a busy machine as on an idle one. */
const freeze = (frozen) => page.evaluate((frozen) => (window.frozen = frozen), frozen);
const noCards = () => page.locator("#waiting:empty").waitFor();

await page.addInitScript(() => {
  const running = setTimeout;
  window.setTimeout = (run, ms, ...rest) => (window.frozen && ms > 0 ? 0 : running(run, ms, ...rest));
});
const [socket] = await Promise.all([page.waitForEvent("websocket"), page.goto(link)]);

step("a session says what went wrong");
await see("#sessions", /^order\.customer\.name threw TypeError: /);
assert.match(await page.locator("#sessions article > p").innerText(), /^uncaught TypeError: too deep\s*$/);
const stack = page.locator(".panes > div", { hasText: "Stack" });
const [{ pause }] = await (await fetch(`${origin}/api/sessions`, { headers: owner })).json();
assert.ok(pause.hidden_frames > 40);
assert.equal(await stack.locator("p").innerText(), `${pause.hidden_frames} more`);

step("typing outlasts updates of its own row");
await page.getByLabel("calls per minute of agent").fill("301");
await page.keyboard.press("Escape");
assert.equal(await page.getByLabel("calls per minute of agent").inputValue(), "300");
await page.getByLabel("concurrent calls of agent").click({ clickCount: 3 });
await page.keyboard.press("4");
await page.keyboard.press("Tab");
await order({ action: "set-limits", id: agent.id, limits: { concurrent_calls: 5, calls_per_minute: 500 } });
await see("#activity", "5 calls at once");
await page.keyboard.press("6");
await order({ action: "set-limits", id: agent.id, limits: { calls_per_minute: 700 } });
await see("#activity", "700 a minute");
await page.keyboard.press("0");
if (pictures) await page.screenshot({ path: join(pictures, "updates-typing.png") });
await page.keyboard.press("Enter");
await see("#toast", "may make 4 calls at once, and 60 a minute");
await page.locator("#clients:not(:has([data-edited]))").waitFor();

step("a selection outlasts them too");
await page.locator("#clients code", { hasText: agent.id }).dblclick();
await order({ action: "set-limits", id: agent.id, limits: { calls_per_minute: 900 } });
await see("#activity", "900 a minute");
assert.equal(await page.evaluate(() => getSelection().toString()), agent.id);
assert.equal(await page.getByLabel("calls per minute of agent").inputValue(), "900");

step("a card shows code as code, and every argument");
const hangUpOnFirst = await waitingCall('first("a")\n  + x\u3164');
const hangUpOnSecond = await waitingCall("second()");
const firstCard = page.locator("#waiting article").first();
assert.equal(await firstCard.locator("pre").innerText(), 'first("a")\n  + x\\u{3164}');
assert.match(await firstCard.locator("dl").innerText(), /frame_index\s+1/);

step("a withdrawn call keeps its place under the pointer");
await aimAt(button("Allow evaluate").first());
hangUpOnFirst();
await see("#waiting", "No longer waiting");
await page.mouse.down();
await page.mouse.up();
assert.match(await page.locator("#waiting > :hover").innerText(), /first/);
await page.mouse.move(0, 0);
await page.locator("#waiting .over").waitFor({ state: "detached" });

step("an update waits for the end of a click");
await aimAt(button("Allow evaluate"));
await freeze(true);
await page.mouse.down();
await Promise.all([socket.waitForEvent("framereceived", ({ payload }) => payload.includes('"approvals":[]')), hangUpOnSecond()]);
await freeze(false);
await page.mouse.up();
await see("#toast", "That call is no longer waiting");
assert.ok(!(await events()).includes("owner: allow call"));

step("a button that has just moved takes no click");
await page.reload();
await aimAt(button("Revoke agent"));
// In a page that aiming has scrolled, the browser would keep the button where it is.
await page.evaluate(() => window.scrollTo(0, 0));
await freeze(true);
begin("trace", { probes: [{ file: "deep.js", line: 2, when: 'order.id === "a"\n  && depth > 1', values: ["order"] }], timeout_ms: 1000 });
await see("#waiting pre", '=== "a"');
assert.equal(await button("Revoke agent").getAttribute("aria-disabled"), "true");
await button("Revoke agent").click({ force: true });
await see("#toast", "The page changed as you clicked");
assert.ok(!(await events()).includes("owner: revoke client"));
await page.reload();
await see("#waiting", "probes[0].when");

step("all stays on the screen");
for (const [width, colorScheme] of [[380, "dark"], [380, "light"], [1080, "light"], [1200, "dark"]]) {
  await page.setViewportSize({ width, height: 1400 });
  await page.emulateMedia({ colorScheme });
  const outside = await page.evaluate(() =>
    [...document.querySelectorAll("body *")].filter((element) => element.getBoundingClientRect().right > innerWidth).map((element) => element.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(outside, [], `at ${width} px`);
  if (pictures) await page.screenshot({ path: join(pictures, `updates-${width}-${colorScheme}.png`), fullPage: true });
}
await button("Reject trace").click();
await noCards();

step("messages speak of the page");
await page.getByLabel("Folder").fill((await state()).workspaces[0].root);
await page.keyboard.press("Enter");
await see("#toast", "Type another in the Name field");

step("arrow keys change nothing until it is confirmed");
const visibility = page.getByRole("combobox", { name: "Visibility of project" });
await visibility.focus();
for (const name of ["ArrowDown", "ArrowUp", "ArrowUp", "Tab", "Enter"]) await page.keyboard.press(name);
await see("dialog", "Its list of clients is dropped: “agent”");
await page.keyboard.press("Enter");
await page.locator("#workspaces:not(:has([data-edited]))").waitFor();
assert.equal(await visibility.inputValue(), "restricted");
assert.deepEqual((await state()).workspaces[0].clients, [agent.id]);

step("a workspace in use is removed, and its session closed");
await button("Remove workspace project").click();
await see("dialog", "in use by “agent”");
if (pictures) await page.screenshot({ path: join(pictures, "updates-dialog.png") });
await button("Remove it").click();
await page.locator("#workspaces:empty").waitFor();
await button("Close session").click();
await button("Close it").click();
await page.locator("#sessions article").waitFor({ state: "detached" });

step("Lock down works beside six other tabs, and an authorization page waits it out");
const app = createServer((_request, response) => response.end("signed in"));
await new Promise((resolve) => app.listen(0, "127.0.0.1", resolve));
const redirect_uri = `http://127.0.0.1:${app.address().port}/`;
const registration = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ redirect_uris: [redirect_uri] }) };
const { client_id } = await (await fetch(`${endpoint}/register`, registration)).json();
const signIn = await context.newPage();
await signIn.goto(`${endpoint}/authorize?${new URLSearchParams({ client_id, redirect_uri, response_type: "code", code_challenge: "c".repeat(43), code_challenge_method: "S256" })}`);
const tabs = [];
while (tabs.length < 6) {
  tabs.push(await context.newPage());
  await tabs.at(-1).goto(link);
  await tabs.at(-1).locator("#waiting article").waitFor();
}
await button("Lock down").click();
await tabs[0].getByText("Lockdown is on").first().waitFor();
await Promise.all(tabs.map((tab) => tab.close()));
await signIn.getByText("The gateway is in lockdown").waitFor();
await button("Lift lockdown").click();
await button("Lock down").waitFor();
await button("Accept request").click();
await noCards();
await signIn.getByText("signed in").waitFor();

step("the activity has dates, and tells on from off");
await page.getByLabel("Search activity").fill("set lockdown");
assert.match(await page.locator("#activity").innerText(), /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\s+owner: set lockdown off[^]*owner: set lockdown on/);
const [download] = await Promise.all([page.waitForEvent("download"), button("Export").click()]);
assert.deepEqual(JSON.parse(await readFile(await download.path(), "utf8")).map(({ to }) => to), ["off", "on"]);

if (process.platform !== "win32") {
  step("the page says when the gateway stops answering");
  process.kill(pid, "SIGSTOP");
  try {
    await button("Lock down").click();
    await see("#toast", "has not answered yet");
    await see("#banner", "cut off from the gateway");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await see("#banner", "Lockdown is on");
}

assert.deepEqual(errors, []);
await browser.close();
app.close();
