// Plays the gateway's owner in a real browser. It prints each step that it reaches, for the test that plays the clients.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, link, pictures, ...args] = process.argv.slice(2);
const origin = new URL(link).origin;
const input = createInterface({ input: process.stdin });
const goAheads = input[Symbol.asyncIterator]();
const browser = await chromium.launch({ executablePath, args });
const context = await browser.newContext({ viewport: { width: 1200, height: 1080 }, permissions: ["notifications"] });
context.setDefaultTimeout(50_000);
const page = await context.newPage();
const errors = [];
page.on("pageerror", (error) => errors.push(error));
const see = (where, text) => page.locator(where).getByText(text).first().waitFor();
const button = (name) => page.getByRole("button", { name });
/** Waits for the cards to settle, since a button that moves takes no click. */
const cardsLeft = (n) => page.waitForFunction((n) => document.querySelectorAll("#waiting article").length === n, n);

/** Reaches a control with the Tab key alone. */
async function tabTo(label) {
  for (let presses = 0; presses < 200; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((start) => document.activeElement.ariaLabel?.startsWith(start), label)) return;
  }
  assert.fail(`Tab never reaches ${label}`);
}

await page.goto(origin);
await see("#banner", "needs the owner's link");
assert.doesNotMatch(await page.content(), /Editor agent/);

await page.addInitScript(() => {
  window.notified = [];
  window.Notification = class {
    static permission = "granted";
    constructor(_title, { body }) {
      window.notified.push(body);
    }
  };
});
await page.goto(link);
await see("#sessions .here", "const tax = subtotal * rate");
await see("#sessions", "src/main.ts:");
await see("#sessions", "jam costs 5");
await page.locator("#sessions li", { hasText: /^subtotal 21$/ }).waitFor();
assert.equal(page.url(), `${origin}/`);
assert.deepEqual(await context.cookies(), []);
console.log("step: open");

await see("#waiting", "items.filter((item) => item.price > 4).length");
await see("#counts", "1 client");
await see("#counts", "1 approval");
assert.equal(await page.title(), "(2) stepgate");
assert.equal(await page.evaluate(() => window.notified.length), 2);
// The pictures go into the manual, where a temporary folder's name would only distract.
await page.evaluate(() => {
  for (const code of document.querySelectorAll("code")) code.textContent = code.textContent.replace(/(?<=^|file:\/\/)\/\S*(?=\/project\b)/, "/home/me");
});
const backgrounds = new Set();
for (const colorScheme of ["dark", "light"]) {
  await page.emulateMedia({ colorScheme });
  backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  await page.screenshot({ path: join(pictures, `dashboard-${colorScheme}.png`), fullPage: true });
}
assert.equal(backgrounds.size, 2);

await tabTo("Mode for request");
await page.keyboard.press("ArrowDown");
await tabTo("Accept request");
await page.keyboard.press("Enter");
await see("#toast", "is accepted as read-write");
await tabTo("Allow evaluate");
await page.keyboard.press("Enter");
await see("#toast", "was allowed");
console.log("step: decided");

await see("#waiting h3", '<img src=x onerror="window.ran=1">');
await see("#waiting pre", '<img src=x onerror="window.ran=1">\\u{202e}');
await cardsLeft(2);
await button("Reject request").click();
await see("#toast", "request rejected");
await cardsLeft(1);
await button("Reject evaluate").click();
await see("#activity", "The evaluate call was rejected");
await cardsLeft(0);
assert.equal(await page.locator("main img").count(), 0);
console.log("step: rejected");
await goAheads.next();

await page.keyboard.press("/");
await page.keyboard.type("denied process.env");
assert.equal(await page.locator("#activity tr").count(), 1);
const [download] = await Promise.all([page.waitForEvent("download"), button("Export").click()]);
const exported = JSON.parse(await readFile(await download.path(), "utf8"));
assert.deepEqual(exported.map(({ event, client, detail }) => [event, client, detail]), [["evaluate", "client-1", undefined]]);

await page.getByLabel("Folder").fill(pictures);
await page.getByLabel("Name", { exact: true }).fill("pictures");
await page.getByLabel("Visibility", { exact: true }).selectOption("restricted");
await button("Add workspace").click();
await page.locator("#workspaces").getByLabel("Editor agent").click();
await see("#toast", /is restricted to \w{12}\./);
await button("Revoke Chat assistant").click();
await see("#clients", "revoked");

await button("Lock down").click();
await see("#banner", "Lockdown is on");
console.log("step: locked");
await goAheads.next();
await button("Lift lockdown").click();
await button("Lock down").waitFor();

// Another site on this machine can neither frame the page nor give orders through the owner's browser.
const site = createServer((_request, response) => response.setHeader("Content-Type", "text/html").end(`<iframe src="${link}"></iframe>`));
await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
const other = await context.newPage();
await other.goto(`http://127.0.0.1:${site.address().port}/`);
assert.match(other.frames()[1].url(), /^chrome-error:/);
const body = JSON.stringify({ action: "set-lockdown", on: true });
await other.evaluate(([url, body]) => fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body }).catch(() => {}), [`${origin}/api/orders`, body]);
await page.getByLabel("Search activity").fill("");
await see("#activity", "the request comes from another site");

assert.deepEqual(errors, []);
await browser.close();
site.close();
input.close();
