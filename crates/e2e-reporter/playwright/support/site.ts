// A page of the site: its health, whether it has settled, and the steps that take more than one call.

import { type Locator, type Page, type Request, type Response, expect } from "@playwright/test";
import { type Api, type Auth, type Vars, failureIn, fileAt, isOurs, onlyReads, parse, urlOf } from "./api";
import { Downloads } from "./downloads";
import { Gestures, sampleFile } from "./gestures";
import { List } from "./lists";
import settings from "./settings.json";
import { decoded, fits, says, whole, withoutReturnAddress } from "./words";

type Fault = { kind: string; message: string; url?: string; status?: number };
type KnownIssue = Partial<Fault> & { atEnd?: boolean; reason?: string };
type DataRequest = { method?: string; url: string; contentType?: string };
type Mock = { url: string; method?: string; status?: number; json?: unknown; body?: string };

const QUIET_MS = 100;
/** The same request, answered this often, is a poll. */
const POLL_REPEATS = 3;
/** How a page words a request that got no answer. */
const NO_ANSWER = /failed to fetch($|[^\w ]| \()|fetch failed|network (error|request failed)|'send' on 'xmlhttprequest'|(网络|连接)(错误|异常|失败)/i;

export class Site {
  readonly list: List;
  readonly downloads: Downloads;
  readonly gestures: Gestures;
  private readonly mocked = new Set<Request>();
  private document: Response | undefined;
  private readonly inFlight = new Set<Request>();
  private readonly answered = new Map<string, number>();
  private readonly blocked = new Set<Request>();
  private readonly faults: Fault[] = [];
  private readonly known: KnownIssue[] = [...settings.knownIssues];
  private readonly dataRequests: DataRequest[] = [];
  private readonly tokens: Vars = {};
  private stirred = 0;
  private isGuarded = false;
  private answer: string | boolean = true;

  constructor(readonly page: Page, private readonly api: Api, private readonly stateFile: string) {
    this.list = new List(page, () => this.settled());
    this.downloads = new Downloads(page);
    this.gestures = new Gestures(page);
    page.on("request", (request) => this.began(request));
    page.on("response", (response) => void this.judge(response));
    page.on("requestfinished", (request) => this.ended(request));
    page.on("requestfailed", (request) => this.failed(request));
    page.on("pageerror", (error) => {
      if (this.blocked.size && NO_ANSWER.test(error.message)) return;
      this.faults.push({ kind: "exception", message: `uncaught ${error.name}: ${error.message}`, url: /https?:\/\/[^\s)]+?(?=:\d+:\d+)/.exec(error.stack ?? "")?.[0] });
    });
    page.on("dialog", (dialog) => {
      const accepts = ["alert", "beforeunload"].includes(dialog.type()) || (this.answer !== false && !this.isGuarded);
      void (accepts ? dialog.accept(typeof this.answer === "string" ? this.answer : dialog.defaultValue()) : dialog.dismiss());
    });
    api.lender = async () => {
      await this.settled();
      const cookies = await page.context().cookies();
      const echoed = cookies.flatMap(({ name, value }) => (name === "csrftoken" ? [["x-csrftoken", value]] : name === "XSRF-TOKEN" ? [["x-xsrf-token", decodeURIComponent(value)]] : []));
      return { request: page.request, tokens: { ...this.tokens, ...Object.fromEntries(echoed) } };
    };
  }

  url = (path: string) => urlOf(path).href;
  containing = (text: string) => (url: URL) => decoded(text.includes("=") ? url.href : withoutReturnAddress(url.href)).includes(decoded(text));
  /** The same, in a test that also says which page it expects. */
  mentioning = (text: string) => (url: URL) => decoded(url.href).includes(decoded(text));
  excuse = (issue: KnownIssue) => void this.known.push(issue);
  dependOn = (request: DataRequest) => void this.dataRequests.push(request);

  async open(path: string) {
    await this.page.goto(this.url(path), { waitUntil: "domcontentloaded" });
    await this.loaded();
  }

  /** Gives the page's scripts a moment to attach their handlers. */
  loaded = () => this.page.waitForLoadState("load", { timeout: 1000 }).catch(() => {});

  /** Stops every write until the health check. */
  async readOnly() {
    this.isGuarded = this.api.readOnly = true;
    await this.page.context().route("**/*", (route, request) => {
      if (onlyReads(request.method(), new URL(request.url()), request.postData() ?? "")) return route.fallback();
      this.blocked.add(request);
      return route.abort(request.isNavigationRequest() ? "aborted" : "blockedbyclient");
    });
  }

  /** Answers requests in the server's place. They are no faults, whatever their status. */
  mock = ({ url, method, status, json, body }: Mock) =>
    this.page.route((address) => fits(url, address), (route, request) => {
      const isForData = ["document", "xhr", "fetch", "ping"].includes(request.resourceType());
      if (!isForData || (method && method.toUpperCase() !== request.method())) return route.fallback();
      this.mocked.add(request);
      const contentType = body?.startsWith("<") ? "text/html; charset=utf-8" : "text/plain; charset=utf-8";
      return route.fulfill(json === undefined ? { status, body, contentType } : { status, json });
    });

  /** The current page was answered with this status, which is then no fault. */
  async expectStatus(status: number) {
    await expect.poll(() => this.document?.status(), "the page's status").toBe(status);
    this.faults.splice(0, Infinity, ...this.faults.filter((fault) => fault.url !== this.document?.url() || fault.status !== status));
  }

  /** Waits until the page's requests have ended, and a quiet moment has passed. */
  async settled() {
    if (!(await this.settles())) throw new Error(`the page never settled: it was still busy with ${[...this.inFlight][0]?.url()}`);
  }

  /** Fails on an uncaught exception, or a request to the site that failed, unless that is a known issue. */
  async healthy() {
    await this.settles();
    const isKnown = (fault: Fault) =>
      this.known.some(({ kind, message, atEnd, url, status }) =>
        (!kind || kind === fault.kind) && (!message || says(fault.message, message, atEnd)) && (!status || status === fault.status) && (!url || (fault.url && fits(url, new URL(fault.url)))));
    expect(this.faults.splice(0).filter((fault) => !isKnown(fault)).map((fault) => fault.message), "script and server errors").toEqual([]);
    if (this.isGuarded && !settings.readOnly) {
      await this.page.goto("about:blank");
      await this.page.context().unrouteAll();
      this.isGuarded = this.api.readOnly = false;
    }
  }

  /** Does something that opens a `confirm` or a `prompt`. */
  async answering(answer: string | false, action: () => Promise<void>) {
    this.answer = answer;
    await action();
    await this.settles();
    this.answer = true;
  }

  async choose(box: Locator, option: string) {
    if (await box.evaluate((element) => element instanceof HTMLSelectElement)) return void (await box.selectOption(option));
    await box.click();
    const items = this.page.locator("li, dd, [class*=option], [class*=item]").filter({ hasText: whole(option), visible: true });
    await this.page.getByRole("option", { name: whole(option) }).or(items).last().click();
  }

  upload = (control: Locator, names: string[]) => this.giveFiles(control, names.map(fileAt));

  uploadSample = async (control: Locator, name: string) => this.giveFiles(control, await sampleFile(this.page, name));

  private async giveFiles(control: Locator, files: Parameters<Locator["setInputFiles"]>[0]) {
    if (await control.evaluate((element) => element.matches("input[type=file], label"))) return control.setInputFiles(files);
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), control.click()]);
    await chooser.setFiles(files);
  }

  async closeIfShown(control: Locator) {
    await this.settles();
    if (await control.isVisible()) await control.click();
  }

  async address() {
    await this.settles();
    return this.page.url();
  }

  /** An element's attribute, or else its value or text. */
  async read(element: Locator, attribute?: string): Promise<string> {
    await this.settles();
    const value = attribute ? await element.getAttribute(attribute) : (await this.valuesOf(element))[0];
    if (value === null) throw new Error(`the element has no attribute ${attribute}`);
    return value;
  }

  valuesOf = (field: Locator) =>
    field.evaluate((element: HTMLElement) => {
      if (element instanceof HTMLSelectElement) return (["label", "value"] as const).map((key) => [...element.selectedOptions].map((option) => option[key]).join(", "));
      return [element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element.value : element.innerText.replace(/\s+/g, " ").trim()];
    });

  stateOf = (control: Locator, state: "expanded" | "selected") =>
    control.evaluate((element, wanted) => {
      if (wanted === "expanded") return element.closest<HTMLDetailsElement>("details:has(> summary)")?.open ?? element.ariaExpanded === "true";
      return element instanceof HTMLOptionElement ? element.selected : (element.ariaSelected ?? element.ariaCurrent ?? "false") !== "false";
    }, state);

  setCookie = (name: string, value: string) => this.page.context().addCookies([{ name, value, url: new URL(this.page.url()).origin }]);

  /** Completes a form with a password, which may be behind a link or on a second step. */
  async logIn(path: string, auth: Auth) {
    await this.open(path);
    await this.settles();
    const password = this.page.locator("input[type=password]").filter({ visible: true }).first();
    const name = this.page.locator("input:is([type=text], [type=email], [type=tel], :not([type])):not([readonly])").filter({ visible: true });
    const entrance = this.page.locator("a, button").filter({ hasText: /^\s*((log|sign) ?in|登\s*录)\s*$/i, visible: true }).first();
    // A script may draw the form late. A site with HTTP Basic has none.
    await password.or(entrance).first().waitFor().catch(() => {});
    if (!(await password.isVisible())) {
      if (!(await entrance.isVisible())) return;
      await entrance.click();
    }
    await password.waitFor();
    const inForm = this.page.locator("form:has(input[type=password]), [role=dialog]:has(input[type=password])").locator(name);
    if (auth.username) await ((await inForm.count()) ? inForm : name).first().fill(auth.username);
    await password.fill(auth.password);
    await password.press("Enter");
    await expect(password, "the login was refused").toBeHidden({ timeout: settings.navigationTimeoutMs });
  }

  async keepLogin() {
    await this.settles();
    await this.page.context().storageState({ path: this.stateFile, indexedDB: true });
  }

  /** The same as `settled`, but only says whether the page did. */
  async settles(): Promise<boolean> {
    const began = Date.now();
    // A click's request may not have been announced yet.
    this.stirred = Math.max(this.stirred, began - QUIET_MS * 0.8);
    while (this.inFlight.size || Date.now() - this.stirred < QUIET_MS) {
      if (Date.now() - began > settings.timeoutMs) return false;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return true;
  }

  private began(request: Request) {
    const url = new URL(request.url());
    const isData = ["xhr", "fetch"].includes(request.resourceType());
    if (isData && isOurs(url)) Object.assign(this.tokens, Object.fromEntries(Object.entries(request.headers()).filter(([name]) => /auth|token|[cx]srf|session|tenant/.test(name))));
    const isBackground = (settings.backgroundRequests as string[]).some((each) => fits(each, url, true)) || (isData && (this.answered.get(url.pathname + url.search) ?? 0) >= POLL_REPEATS);
    // Playwright reports that a shared worker's script is asked for, and never that it came.
    const isWorker = request.resourceType() === "script" && /worker/i.test(url.pathname);
    if (isBackground || isWorker || !(isData || ["document", "script", "stylesheet"].includes(request.resourceType()))) return;
    if (request.isNavigationRequest() && request.frame() === this.page.mainFrame()) this.inFlight.clear();
    this.inFlight.add(request);
    this.stirred = Date.now();
  }

  private ended(request: Request) {
    const { pathname, search } = new URL(request.url());
    this.answered.set(pathname + search, (this.answered.get(pathname + search) ?? 0) + 1);
    if (this.inFlight.delete(request)) this.stirred = Date.now();
  }

  private failed(request: Request) {
    const reason = request.failure()?.errorText ?? "";
    const counts = this.inFlight.has(request) && isOurs(new URL(request.url())) && !/ABORTED|BLOCKED_BY/.test(reason);
    if (counts) this.faults.push({ kind: "connection", message: `${request.method()} ${request.url()} failed: ${reason}`, url: request.url() });
    this.ended(request);
  }

  private async judge(response: Response) {
    const [request, url, status] = [response.request(), response.url(), response.status()];
    const type = response.headers()["content-type"] ?? "";
    if (type.includes("event-stream")) this.ended(request);
    if (request.isNavigationRequest() && request.frame() === this.page.mainFrame()) this.document = response;
    if (this.mocked.has(request) || !isOurs(new URL(url)) || url.endsWith("/favicon.ico")) return;
    const first = request.redirectedFrom() ?? request;
    const needed = this.dataRequests.find((each) => (each.method ?? "GET") === first.method() && fits(each.url, new URL(first.url())));
    const isEssential = (needed && status !== 401) || ["document", "script", "stylesheet"].includes(request.resourceType());
    if (needed?.contentType && status === 200 && !type.includes(needed.contentType)) {
      this.faults.push({ kind: "api", message: `${request.method()} ${url} answered with ${type}`, url, status });
    }
    if (status >= (isEssential ? 400 : 500)) this.faults.push({ kind: "http", message: `${request.method()} ${url} answered ${status}`, url, status });
    const failure = settings.apiSuccess && status < 300 && type.includes("json") && failureIn(parse(await response.text().catch(() => "")));
    if (failure) this.faults.push({ kind: "api", message: `${request.method()} ${url} answered ${failure}`, url, status });
  }
}
