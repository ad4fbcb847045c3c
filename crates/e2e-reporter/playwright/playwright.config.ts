import { existsSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import settings from "./support/settings.json";

const baseURL = process.env.BASE_URL ?? settings.baseUrl;
const has = (name: string) => existsSync(join(__dirname, "tests", `${name}.setup.ts`));
const stages = ["login", "before"].filter(has);

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  timeout: settings.navigationTimeoutMs * 4,
  expect: { timeout: settings.timeoutMs },
  use: {
    baseURL,
    locale: settings.locale,
    timezoneId: settings.timezone,
    ...settings.screen,
    actionTimeout: settings.timeoutMs,
    navigationTimeout: settings.navigationTimeoutMs,
    ignoreHTTPSErrors: settings.ignoreCertificateErrors,
    serviceWorkers: "block",
    permissions: ["clipboard-write"],
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.AGENT_E2E_BROWSER || undefined,
      // Every host but the allowed ones goes to a proxy that nobody serves.
      args: ["--proxy-server=127.0.0.1:4", `--proxy-bypass-list=<-loopback>;${[...settings.allowedHosts, new URL(baseURL).host].join(";")}`],
    },
  },
  projects: [
    ...stages.map((name, at) => ({ name, testMatch: `${name}.setup.ts`, dependencies: stages.slice(0, at) })),
    { name: "tests", testMatch: "*.spec.ts", dependencies: stages, teardown: has("after") ? "after" : undefined },
    ...(has("after") ? [{ name: "after", testMatch: "after.setup.ts" }] : []),
  ],
});
