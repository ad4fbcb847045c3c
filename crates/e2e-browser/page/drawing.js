// How a page was drawn: its short texts, its pictures and its styles. Rust judges them.

/** What people wrote, or code that is shown on purpose. */
const QUOTED = `pre, code, kbd, samp, blockquote, [contenteditable], [class*=markdown], [class*=prose], [class*=markup],
  [class*=comment], [class~=wiki], [class*=CodeMirror], [class*=monaco]`;
const CAPTION_LIKE = "label, legend, dt, caption, button, [role=button], [class~=btn], [class~=button], [class$=label]";
/** A cheap test that every raw text passes, so that few texts need to be sent. */
const MAY_BE_RAW = /undefined|null|nan|invalid date|object|missing|translation|翻译|\w[._@]\w|[{%<⟦]|\?\?|!!|&\w+;/i;
const MAX_DRAWN = 500;
const NAMES_PER_SHEET = 3;
const MAX_SHEETS = 5;
const FIRST_RULES = 300;

/**
 * @param {string} selector
 * @returns {(element: Element) => Element | null} finds the nearest match. The body's classes describe no part of it.
 */
function nearestMatch(selector) {
  /** @type {(element: Element) => Element | null} */
  const nearest = memo((element) => {
    const parent = parentOf(element);
    if (element === document.body || !parent) return null;
    return element.matches(selector) ? element : nearest(parent);
  });
  return nearest;
}

const quotationAround = nearestMatch(QUOTED);
const captionAround = nearestMatch(CAPTION_LIKE);
const cellAround = nearestMatch("td, th, [role=cell], [role=gridcell], [role=columnheader]");
const entryAround = nearestMatch("li, article, [role=listitem], [role=treeitem], [role=option]");
const menuAround = nearestMatch("nav, [role=menu], [role=menubar], [role=tablist], .menu, [id$=menu], ul[class*=menu]");
const siteFrameAround = nearestMatch("header, nav, footer, #header, [role=banner], [class*=logo], [id*=logo]");

/** @param {Element} element */
function hasTextNode(element) {
  return childNodesOf(element).some((child) => child instanceof Text && child.data.trim());
}

/**
 * @param {Element} cell
 * @returns {string} its column in words. Some tables keep their head in a table of its own.
 */
function describeColumnOf(cell) {
  const at = childrenOf(parentOf(cell) ?? cell).indexOf(cell);
  const table = cell.closest("table, [role=table], [role=grid]");
  const head = table?.querySelector("thead") ?? table?.closest("div[class*=table]:has(thead)")?.querySelector("thead");
  const heading = head?.lastElementChild?.children[at];
  const name = heading ? excerpt(visibleTextOf(heading), 40) : "";
  return name ? `the column "${name}"` : `column ${at + 1} of a table`;
}

/**
 * @param {Element} element
 * @returns {{place: "caption" | "menu" | "text" | "record", group: string}} `group` is the same for its like in other rows
 */
function placeOfText(element) {
  const [cell, caption] = [cellAround(element), captionAround(element)];
  const kind = [parentOf(element) ?? element, element].map((each) => `${each.localName}.${each.classList[0]}`).join();
  if (cell?.matches("thead *, [role=columnheader]")) return { place: "caption", group: "" };
  // The label of a checkbox is often the name of a record.
  const isChoice = caption instanceof HTMLLabelElement && caption.control?.matches("[type=checkbox], [type=radio]");
  if (cell && !(caption instanceof HTMLLabelElement && !isChoice)) return { place: "record", group: kind };
  if (menuAround(element)) return { place: "menu", group: "" };
  if (entryAround(element)) return { place: "record", group: kind };
  return caption && !isChoice ? { place: "caption", group: "" } : { place: "text", group: kind };
}

/**
 * @param {Element} element
 * @returns {{text: string, place: string, group: string}[]} the texts that are its own
 */
function passagesOf(element) {
  if (quotationAround(element)) return [];
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (!isVisible(element) || element.matches("[type=password], [type=checkbox], [type=radio]")) return [];
    const isButton = element.matches("[type=button], [type=submit], [type=reset]");
    return [
      { text: element.placeholder, place: "caption", group: "" },
      { text: element.value, place: isButton ? "caption" : "value", group: "" },
    ];
  }
  // A highlighted word is judged with its sentence.
  const isPartOfSentence =
    element.matches("mark, em, strong, b, i, font, [class*=highlight]") && hasTextNode(parentOf(element) ?? element);
  const speaks = element.localName === "select" || (hasTextNode(element) && !isPartOfSentence);
  return speaks && visibleTextOf(element) ? [{ text: visibleTextOf(element), ...placeOfText(element) }] : [];
}

/** @param {Element[]} elements */
function textsDrawnIn(elements) {
  const passages = elements.flatMap((element) => passagesOf(element).map((passage) => ({ element, ...passage })));
  const columnOf = memo(describeColumnOf);
  const named = passages.map(({ element, ...passage }) => {
    const cell = passage.place === "record" ? cellAround(element) : null;
    return { ...passage, list: cell ? columnOf(cell) : "a list" };
  });
  const groups = [...Map.groupBy(named, (each) => `${each.place} ${each.list} ${each.group}`).values()];
  const suspects = groups.flatMap((members, group) =>
    members
      .filter(({ text }) => text.length <= LONGEST_MESSAGE && MAY_BE_RAW.test(text))
      .map((each) => ({ ...each, text: normalizeText(each.text), group, groupSize: members.length })),
  );
  return suspects.slice(0, MAX_DRAWN);
}

/** @param {Element[]} elements */
function picturesDrawnIn(elements) {
  const pictures = elements.filter((each) => each instanceof HTMLImageElement);
  const loaded = pictures.filter((each) => each.complete && each.currentSrc.startsWith("http"));
  return loaded.slice(0, MAX_DRAWN).map((each) => ({
    url: each.currentSrc,
    isBroken: each.naturalWidth === 0,
    isInSiteFrame: siteFrameAround(each) !== null,
    isQuoted: quotationAround(each) !== null,
  }));
}

/** @returns {boolean} whether the font, the margin and the links are all as the browser draws them by itself */
function looksUnstyled() {
  if (!document.body) return false;
  const { fontFamily, marginLeft } = styleOf(document.body);
  if (!/^"?Times/.test(fontFamily) || marginLeft !== "8px" || !visibleTextOf(document.body)) return false;
  const links = [...document.links].filter((link) => isVisible(link));
  const plain = links.filter((link) => styleOf(link).color === "rgb(0, 0, 238)");
  return plain.length * 2 >= links.length;
}

/**
 * @param {CSSStyleSheet} sheet
 * @param {number} [most] how many rules of each sheet to read
 * @returns {CSSStyleRule[][]} its rules, and those of each sheet that it imports. Another origin's cannot be read.
 */
function rulesBySheet(sheet, most = Infinity) {
  /** @type {CSSStyleRule[][]} */
  const sheets = [[]];
  const read = (/** @type {CSSRuleList} */ rules) => {
    for (const rule of rules) {
      if (sheets[0].length >= most) return;
      if (rule instanceof CSSImportRule && rule.styleSheet) sheets.push(...rulesBySheet(rule.styleSheet, most));
      if (rule instanceof CSSStyleRule) sheets[0].push(rule);
      if (rule instanceof CSSStyleRule || rule instanceof CSSGroupingRule) read(rule.cssRules);
    }
  };
  try {
    if (!sheet.disabled && sheet.media.mediaText !== "print") read(sheet.cssRules);
  } catch {
    return [];
  }
  return sheets;
}

/**
 * @param {CSSStyleRule[]} rules
 * @returns {Map<string, number>} how often they name each class, id and tag, and each variable of the root
 */
function namesIn(rules) {
  const selectors = rules.map((rule) => rule.selectorText);
  const words = selectors.join().replace(/\[[^\]]*\]|::?[\w-]+/g, " ");
  const variables = rules.filter((_, at) => selectors[at].includes(":root")).flatMap((rule) => [...rule.style]);
  const counts = new Map();
  for (const name of [...(words.match(/[.#]?[a-z_][\w-]*/gi) ?? []), ...variables.filter(isVariable)]) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

/** @param {string} name */
function isVariable(name) {
  return name.startsWith("--");
}

/**
 * @param {Element[]} elements
 * @param {string[][]} expected names that had rules when the site was explored, a few for each stylesheet
 * @param {boolean} proposes whether to choose such names
 */
function stylesDrawnIn(elements, expected, proposes) {
  if (!proposes && !expected.length) return { styled: [], expected: [] };
  const all = [...document.styleSheets, ...document.adoptedStyleSheets];
  if (!proposes) {
    // The names are those that a sheet has most often, so its first rules nearly always have one.
    const beginnings = all.flatMap((sheet) => rulesBySheet(sheet, FIRST_RULES)).map(namesIn);
    if (expected.every((names) => names.some((name) => beginnings.some((sheet) => sheet.has(name))))) {
      return { styled: [], expected: expected.map(() => ({ hasRule: true, isUsed: false })) };
    }
  }
  const readings = all.map((sheet) => rulesBySheet(sheet));
  const rules = readings.flat();
  const sheets = rules.map(namesIn);
  // What floats over the page, as a menu or a tooltip does, is there only at some moments.
  const lasting = proposes ? elements.filter((each) => styleOf(each).position !== "absolute") : elements;
  const used = new Set(
    lasting.flatMap((each) => [
      each.localName,
      `#${each.getAttribute("id")}`,
      ...[...each.classList].map((name) => `.${name}`),
    ]),
  );
  /** @type {Set<string> | undefined} */
  let variables;
  const readVariables = () =>
    rules.flat().flatMap((rule) => rule.style.cssText.match(/(?<=var\()--[\w-]+(?=\))/g) ?? []);
  const isUsed = (/** @type {string} */ name) =>
    isVariable(name) ? (variables ??= new Set(readVariables())).has(name) : used.has(name);
  // A name with a digit may be generated anew by each build.
  const ownNames = (/** @type {Map<string, number>} */ sheet) => {
    const own = [...sheet].filter(
      ([name]) => !/\d\D|\d\d/.test(name) && sheets.every((other) => other === sheet || !other.has(name)),
    );
    const byUse = own.toSorted((one, other) => other[1] - one[1]).map(([name]) => name);
    const kinds = [/^[.#]/, /^--/, /^[a-z]/];
    return kinds.reduce(
      (found, kind) => (found.length ? found : byUse.filter((name) => kind.test(name) && isUsed(name))),
      /** @type {string[]} */ ([]),
    );
  };
  // Where the stylesheets come from another origin, nothing can be said of their rules.
  const linked = readings.filter((_, at) => all[at].href);
  const isUnreadable = linked.length > 0 && linked.every((reading) => !reading.length);
  const chosen = proposes ? sheets.map(ownNames).filter((names) => names.length) : [];
  return {
    styled: chosen
      .toSorted((one, other) => other.length - one.length)
      .slice(0, MAX_SHEETS)
      .map((names) => names.slice(0, NAMES_PER_SHEET).toSorted()),
    expected: expected.map((names) => {
      const hasRule = isUnreadable || names.some((name) => sheets.some((sheet) => sheet.has(name)));
      return { hasRule, isUsed: !hasRule && names.some(isUsed) };
    }),
  };
}

/**
 * @param {string[][]} expected
 * @param {boolean} proposes
 */
function pageDrawing(expected, proposes) {
  const elements = document.body ? [document.body, ...descendantsOf(document.body)] : [];
  return {
    title: normalizeText(document.title),
    texts: textsDrawnIn(elements),
    pictures: picturesDrawnIn(elements),
    looksUnstyled: looksUnstyled(),
    ...stylesDrawnIn(elements, expected, proposes),
  };
}
