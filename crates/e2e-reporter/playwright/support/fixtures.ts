// What every test can ask for.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base } from "@playwright/test";
import { Api, type Auth, type Vars, baseUrl, parse, stringify } from "./api";
import { hrefEngine, labelEngine } from "./locators";
import settings from "./settings.json";
import { Site } from "./site";
import { env, newRandom } from "./words";

export { expect } from "@playwright/test";

type Fixtures = { account: string; loggingIn: boolean; auth: Auth; api: Api; site: Site; vars: Vars; random: string };

const STATE = join(__dirname, "../.state");
const SHARED = join(STATE, "vars.json");
const stateOf = (account: string) => join(STATE, `login-${account}.json`);
const variableOf = (account: string, what: string) => `AGENT_E2E_${what}${account === "default" ? "" : `_${account.toUpperCase().replaceAll("-", "_")}`}`;

/** Gives what the site's `before` hook has captured to every test. */
export function share(vars: Vars) {
  mkdirSync(STATE, { recursive: true });
  writeFileSync(SHARED, stringify(vars));
}

/** Keeps a test in its tab. This runs in the page. */
function stayInThisTab() {
  addEventListener("click", (event) => (event.target as Element).closest?.("a[target=_blank]")?.removeAttribute("target"), true);
  window.open = (url) => (location.assign(url ?? ""), null);
}

export const test = base.extend<Fixtures, { engines: void }>({
  account: ["default", { option: true }],
  loggingIn: [false, { option: true }],
  engines: [
    async ({ playwright }, use) => {
      await playwright.selectors.register("href", hrefEngine);
      await use(await playwright.selectors.register("labelled", labelEngine));
    },
    { scope: "worker", auto: true },
  ],
  storageState: ({ account, loggingIn }, use) => use(!loggingIn && existsSync(stateOf(account)) ? stateOf(account) : undefined),
  httpCredentials: ({ account }, use) => {
    const [username = "", password] = ["USERNAME", "PASSWORD"].map((what) => process.env[variableOf(account, what)]);
    return use(password ? { username, password, origin: new URL(baseUrl).origin } : undefined);
  },
  auth: ({ account }, use) =>
    use({
      username: process.env[variableOf(account, "USERNAME")] ?? "",
      get password() {
        return env(variableOf(account, "PASSWORD"));
      },
      get basic() {
        return Buffer.from(`${this.username}:${this.password}`).toString("base64");
      },
    }),
  api: async ({ playwright, auth }, use) => {
    const request = await playwright.request.newContext({ storageState: { cookies: [], origins: [] } });
    await use(new Api(request, auth));
    await request.dispose();
  },
  site: async ({ page, api, account, loggingIn }, use) => {
    const site = new Site(page, api, stateOf(account));
    await page.addInitScript(stayInThisTab);
    if (settings.readOnly && !loggingIn) await site.readOnly();
    await use(site);
  },
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  vars: ({}, use) => use(existsSync(SHARED) ? parse(readFileSync(SHARED, "utf8")) : {}),
  // oxlint-disable-next-line no-empty-pattern
  random: ({}, use) => use(newRandom()),
});
