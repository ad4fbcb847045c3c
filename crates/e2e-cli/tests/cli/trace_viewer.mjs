// Opens a trace in Playwright's own viewer, in a real browser, and prints what that shows as JSON.
// Arguments: the browser, the trace, and words of the step to select. SCREENSHOT names a picture to save.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { chromium } from "playwright-core";

const [executablePath, trace, step] = process.argv.slice(2);
const viewer = join(dirname(createRequire(import.meta.url).resolve("playwright-core")), "lib/vite/traceViewer");
const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const server = createServer(async (request, response) => {
  const path = new URL(request.url, "http://localhost").pathname;
  const body = await readFile(path === "/trace.zip" ? trace : join(viewer, path)).catch(() => null);
  response.writeHead(body ? 200 : 404, { "content-type": types[extname(path)] ?? "application/octet-stream" }).end(body);
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const origin = `http://127.0.0.1:${server.address().port}`;

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1500, height: 950 } });
page.setDefaultTimeout(60_000);
await page.goto(`${origin}/index.html?trace=${origin}/trace.zip`);
await page.locator(".action-title", { hasText: step }).first().click();
const shown = { steps: await page.locator(".action-title-method").allTextContents() };
const snapshot = page.frameLocator("iframe.snapshot-visible");
const target = snapshot.locator("[style*='outline']").first();
shown.target = await target.textContent();
shown.color = await target.evaluate((element) => getComputedStyle(element).color);
shown.values = await snapshot.locator("input").evaluateAll((fields) => fields.map((field) => field.value));
if (await snapshot.locator("iframe").count()) shown.frame = await snapshot.frameLocator("iframe").locator("p").textContent();
await page.getByRole("tab", { name: /^Network/ }).click();
await page.locator(".network-filters").waitFor();
shown.network = await page.locator(".grid-view").innerText();
if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
await page.getByRole("tab", { name: /^Console/ }).click();
await page.locator(".console-line-message").first().waitFor();
shown.console = await page.locator(".console-line-message").allTextContents();
console.log(JSON.stringify(shown));
await browser.close();
server.close();
