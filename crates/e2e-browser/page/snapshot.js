// Copies the document as HTML that shows the same with no script, for a trace.
// It runs before each action of every test, so the browser's own cloning and serialising do the bulk.

/** A larger document would take too long. */
const MOST_SNAPSHOT_ELEMENTS = 40000;
/** These would run, load or leave something, and draw nothing that a copy could keep. */
const LEFT_OUT_OF_SNAPSHOTS =
  "script, noscript, template, base, embed, meta[http-equiv], link:not([rel~=stylesheet i]), audio > *, video > *";
const DOCUMENT_KEY = Math.random().toString(36).slice(2);

/** @type {Set<Element>} */
const scrolledBoxes = new Set();
addEventListener("scroll", ({ target }) => target instanceof Element && scrolledBoxes.add(target), true);

/** @type {WeakMap<CSSStyleSheet, {key: string, rules: number}>} */
const copiedSheets = new WeakMap();
let sheetCount = 0;

/**
 * A stylesheet's text is handed over once, and again only when it has gained or lost a rule.
 * @param {CSSStyleSheet} sheet
 * @param {Record<string, string>} styles gets the text, if that is new
 * @returns {string} what stands for the text in the copy
 */
function sheetPlaceholder(sheet, styles) {
  let known = copiedSheets.get(sheet);
  if (known?.rules !== sheet.cssRules.length) {
    // Libraries that insert rules one by one leave their element empty.
    const written = known ? "" : (sheet.ownerNode?.textContent ?? "");
    known = { key: `${DOCUMENT_KEY}-${++sheetCount}`, rules: sheet.cssRules.length };
    styles[known.key] = written.includes("{") ? written : Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");
    copiedSheets.set(sheet, known);
  }
  return `agent-e2e:style:${known.key};`;
}

/**
 * Writes into a field's copy what a person has entered. Of a password, only that there is one.
 * @param {Element} field
 * @param {Element} copy
 */
function copyFieldState(field, copy) {
  if (field instanceof HTMLOptionElement) copy.toggleAttribute("selected", field.selected);
  else if (field instanceof HTMLTextAreaElement) copy.textContent = `\n${field.value}`;
  else if (!(field instanceof HTMLInputElement) || field.type === "file") return;
  else if (field.type === "checkbox" || field.type === "radio") copy.toggleAttribute("checked", field.checked);
  else copy.setAttribute("value", field.value && holdsPassword(field) ? "********" : field.value);
}

/**
 * @param {Element | ShadowRoot} root
 * @param {Element | DocumentFragment} rootCopy
 * @param {SnapshotWork} work
 */
function completeCopy(root, rootCopy, work) {
  const [originals, copies] = [root.querySelectorAll("*"), Array.from(rootCopy.querySelectorAll("*"))];
  /** @type {[Element, ShadowRoot][]} */
  const hosts = [];
  for (let at = 0; at < originals.length; at++) {
    const [element, copy] = [originals[at], copies[at]];
    const name = element.localName;
    if (element.shadowRoot) hosts.push([copy, element.shadowRoot]);
    if (element === work.target) copy.setAttribute("data-agent-e2e-target", "");
    if (scrolledBoxes.has(element))
      copy.setAttribute("data-agent-e2e-scroll", `${element.scrollLeft} ${element.scrollTop}`);
    if (name === "input" || name === "option" || name === "textarea") copyFieldState(element, copy);
    else if (name === "dialog") copy.toggleAttribute("data-agent-e2e-modal", element.matches(":modal"));
    else if (name === "object") copy.removeAttribute("data");
    else if (element instanceof HTMLStyleElement && element.sheet)
      copy.textContent = element.sheet.disabled ? "" : sheetPlaceholder(element.sheet, work.styles);
    else if (name === "iframe" || name === "frame") {
      for (const attribute of ["src", "srcdoc", "sandbox", "loading"]) copy.removeAttribute(attribute);
      if (!isVisible(element)) continue;
      work.frames.push(handleOf(element));
      copy.setAttribute("src", `agent-e2e:frame:${handleOf(element)};`);
    } else if (element instanceof HTMLElement && element.popover)
      copy.toggleAttribute("data-agent-e2e-popover", element.matches(":popover-open"));
  }
  for (const unwanted of rootCopy.querySelectorAll(LEFT_OUT_OF_SNAPSHOTS)) unwanted.remove();
  const owner = root instanceof ShadowRoot ? root : document;
  for (const sheet of owner.adoptedStyleSheets) {
    rootCopy.appendChild(work.inert.createElement("style")).textContent = sheetPlaceholder(sheet, work.styles);
  }
  for (const [host, shadow] of hosts) {
    const template = work.inert.createElement("template");
    template.setAttribute("shadowrootmode", "open");
    template.content.append(...Array.from(shadow.childNodes, (child) => work.inert.importNode(child, true)));
    completeCopy(shadow, template.content, work);
    host.prepend(template);
  }
}

/**
 * @param {number | null} handle the element that is about to get input
 * @returns {{html: string, styles: Record<string, string>, frames: number[]} | null} null for a document that is too large
 */
function snapshotDocument(handle) {
  const root = document.documentElement;
  if (!root || document.getElementsByTagName("*").length > MOST_SNAPSHOT_ELEMENTS) return null;
  // In a document with no window, a copy loads no picture and builds no custom element.
  const inert = document.implementation.createHTMLDocument();
  const copy = inert.importNode(root, true);
  const target = handle === null ? null : (elementsByHandle.get(handle)?.deref() ?? null);
  /** @type {SnapshotWork} */
  const work = { inert, target, styles: {}, frames: [] };
  for (const box of scrolledBoxes) if (!box.isConnected) scrolledBoxes.delete(box);
  // The event for a scroll that has just brought it into view is yet to come.
  for (let box = target; box; box = parentOf(box)) if (box.scrollTop || box.scrollLeft) scrolledBoxes.add(box);
  completeCopy(root, copy, work);
  copy.setAttribute("data-agent-e2e-scroll", `${scrollX} ${scrollY}`);
  const base = inert.createElement("base");
  base.setAttribute("href", document.baseURI);
  copy.querySelector("head")?.prepend(base);
  const doctype = document.compatMode === "CSS1Compat" ? "<!doctype html>" : "";
  return { html: doctype + copy.outerHTML, styles: work.styles, frames: work.frames };
}
