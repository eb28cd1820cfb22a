// A Playwright test of the board. Its arguments are the browser and the board's address.
import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
const page = await browser.newPage();
page.setDefaultTimeout(0);
await page.route("**/api/cards", (route) => route.fulfill({ json: ["plan", "ship", "test"] }));
await page.goto(url);
await page.getByText("started").waitFor();
await page.getByText("Load cards").click();
const shown = await page.getByText(/\d cards/).textContent();
console.log(shown); // @shown
await browser.close();
