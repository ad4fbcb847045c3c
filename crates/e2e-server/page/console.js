// The console's pages are whole without this script. It keeps them up to date while jobs run, shows a form's
// error beside it, and words times for the reader. The block keeps its names from those of the other scripts.
{
  const BUSY_PAUSE_MS = 700;
  const words = /** @type {Record<string, string>} */ (document.body.dataset);
  const all = (/** @type {ParentNode} */ root, /** @type {string} */ selector) =>
    /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
  /** The HTML of each part as the server last sent it. A part is replaced only if that has changed. */
  const sent = new Map(all(document, "[data-part]").map((part) => [part.dataset.part, part.outerHTML]));
  /** Counts the pages that were asked for, so that a slow answer does not undo a later one. */
  let asked = 0;
  let timer = 0;

  const finishParts = () => {
    for (const time of all(document, "time")) {
      const moment = new Date(time.getAttribute("datetime") ?? "");
      if (Number.isNaN(moment.getTime())) continue;
      const text = moment.toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
      if (time.textContent !== text) time.textContent = text;
    }
    clearTimeout(timer);
    if (document.querySelector("[data-live]")) timer = setTimeout(refresh, BUSY_PAUSE_MS);
  };

  const announcer = Object.assign(document.createElement("p"), { role: "status", className: "leap" });
  document.body.append(announcer);

  /** @param {Document} page */
  const takeParts = (page) => {
    const shown = new Map(all(document, "[data-part]").map((part) => [part.dataset.part, part]));
    for (const part of all(page, "[data-part]")) {
      const old = shown.get(part.dataset.part);
      if (!old || sent.get(part.dataset.part) === part.outerHTML) continue;
      sent.set(part.dataset.part, part.outerHTML);
      const controls = "a, button, input, summary, [tabindex]";
      const focused = all(old, controls).findIndex((control) => control === document.activeElement);
      const ticked = all(old, ":checked").map((box) => box.getAttribute("value"));
      part.hidden = old.hidden;
      old.replaceWith(part);
      for (const box of part.querySelectorAll("input")) box.checked = ticked.includes(box.value);
      (all(part, "[data-focus]")[0] ?? all(part, controls)[focused])?.focus({ preventScroll: focused >= 0 });
      announcer.textContent = part.querySelector("h1")?.textContent ?? announcer.textContent;
    }
    finishParts();
  };

  const parse = async (/** @type {Response} */ response) =>
    new DOMParser().parseFromString(await response.text(), "text/html");

  /** @type {(place: Element, text: string) => HTMLElement} */
  const showError = (place, text) => {
    all(document, "[data-error]").forEach((old) => old.remove());
    const note = Object.assign(document.createElement("p"), { className: "callout failed", role: "alert" });
    note.textContent = note.dataset.error = text;
    place.after(note);
    return note;
  };

  async function refresh() {
    const number = ++asked;
    try {
      const response = await fetch(location.href);
      if (!response.ok) return location.reload();
      const page = await parse(response);
      all(document, "[data-error]")
        .filter((note) => note.dataset.error === words.offline)
        .forEach((note) => note.remove());
      if (number === asked) takeParts(page);
    } catch {
      if (!document.querySelector("[data-error]")) showError(all(document, "[data-part=jobs]")[0], words.offline);
      timer = setTimeout(refresh, 5 * BUSY_PAUSE_MS);
    }
  }

  document.addEventListener("submit", async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (form.method !== "post" || "plain" in form.dataset) return;
    event.preventDefault();
    if (form.ariaBusy) return;
    const fields = new FormData(form, event.submitter);
    const texts = /** @type {string[][]} */ ([...fields]);
    const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(texts);
    const fail = (/** @type {string} */ text) =>
      showError(event.submitter?.closest(".actions, .item, .heading") ?? form, text).scrollIntoView({
        block: "nearest",
      });
    form.ariaBusy = "true";
    try {
      const address = event.submitter?.getAttribute("formaction") ?? form.action;
      const response = await fetch(address, { method: "POST", body });
      const page = await parse(response);
      const isHere = new URL(response.url).pathname === location.pathname;
      if (response.status === 401 || (response.ok && isHere && !document.querySelector(".top nav"))) location.reload();
      else if (!response.ok) fail((page.getElementById("error") ?? page.body).textContent ?? "");
      else if (!isHere) location.assign(response.url);
      else {
        asked++;
        all(document, "[data-error]").forEach((note) => note.remove());
        takeParts(page);
      }
    } catch {
      fail(words.offline);
    } finally {
      form.ariaBusy = null;
    }
  });

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement) || target.dataset.copy === undefined) return;
    // Only a page on HTTPS or on this machine has the clipboard's own interface.
    const area = Object.assign(document.createElement("textarea"), { value: target.dataset.copy, className: "leap" });
    target.after(area);
    area.select();
    if (document.execCommand("copy")) announcer.textContent = target.textContent = words.copied;
    area.remove();
    target.focus();
  });

  // In the list of tests, Enter would send the form by its first button, and so run every test.
  document.addEventListener("keydown", (event) => {
    const isInTheList = event.target instanceof Element && event.target.matches("[data-filter], .group input");
    if (event.key === "Enter" && isInTheList) event.preventDefault();
  });

  for (const field of /** @type {HTMLInputElement[]} */ (all(document, "[data-filter]"))) {
    field.addEventListener("input", () => {
      const wanted = field.value.trim().toLowerCase();
      for (const group of all(document, ".group")) group.hidden = !group.textContent?.toLowerCase().includes(wanted);
    });
  }
  finishParts();
}
