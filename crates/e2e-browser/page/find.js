// Finding the elements that a target names, and what comes closest when there are none.

/** The word in a record that a test has made. `marker.rs` of e2e-steps makes it. */
const TEST_MARKER = /e2ez[a-z0-9]{12}/;
const REGION = "nav, main, header, footer, aside, form, fieldset, section[aria-label], [id]:not(body, html)";

/**
 * @param {string} text
 * @returns {string} the text with its percent-encoding undone, apart from reserved characters
 */
function decodedUrl(text) {
  try {
    return decodeURI(text);
  } catch {
    return text;
  }
}

/**
 * @param {Element} element
 * @returns {URL | null} where a link leads
 */
function destinationOf(element) {
  const href = element.getAttribute("href");
  return href === null || !element.matches("a, area") ? null : URL.parse(href, element.baseURI);
}

/**
 * @param {string} pattern
 * @returns {(element: Element) => boolean}
 */
function hrefTest(pattern) {
  const wildcards = new Map([
    // The value of a query field may be an address with a query of its own.
    ["**", pattern.includes("=**") ? "[^#]*" : "[^?#]*"],
    ["*", "[^/?#&]*"],
    ["{id}", "(?=[^/?#&]*\\d)[^/?#&]+"],
  ]);
  const parts = decodedUrl(pattern).split(/(\*\*|\*|\{id\})/);
  const source = parts.map((part) => wildcards.get(part) ?? part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("");
  const whole = new RegExp(`${pattern.startsWith("/") ? "^" : ""}${source}$`);
  const [beforeHash, hash] = pattern.split("#");
  return (element) => {
    const url = destinationOf(element);
    if (!url) return false;
    const route = hash === undefined ? "" : hash.includes("?") ? url.hash : url.hash.split("?")[0];
    return whole.test(decodedUrl(url.pathname + (beforeHash.includes("?") ? url.search : "") + route));
  };
}

/**
 * @param {Query} query
 * @param {Visibility} visibility
 * @returns {(element: Element) => boolean} the cheap checks come first
 */
function queryTest(query, visibility) {
  const { css, role, testId, placeholder, href, label, name, text, notText, cell } = query;
  /** @type {((element: Element) => boolean)[]} */
  const tests = [];
  if (css !== undefined) tests.push((element) => element.matches(css));
  if (role !== undefined) {
    const wanted = role === "image" ? "img" : role;
    tests.push((element) => roleOf(element) === wanted && (visibility === "any" || !isAriaHidden(element)));
  }
  if (testId !== undefined) {
    const test = textTest(testId, "whole");
    tests.push((element) => testIdsOf(element).some(test));
  }
  if (placeholder !== undefined) {
    const test = textTest(placeholder, "whole");
    tests.push((element) => placeholderOf(element) !== "" && test(placeholderOf(element)));
  }
  if (href !== undefined) tests.push(hrefTest(href));
  for (const shown of [text, cell]) if (shown !== undefined) tests.push(markupTest(shown));
  if (label !== undefined) {
    const test = textTest(label, "whole");
    tests.push((element) => labelsOf(element).some(test));
  }
  tests.push((element) => isVisible(element, visibility));
  if (text !== undefined) {
    const test = textTest(text, "contained");
    // A table draws a fixed column of buttons in a copy of each row, whose other cells are hidden.
    const namesATestRow = role === "row" && typeof text === "string" && TEST_MARKER.test(text);
    const holdsIt = (/** @type {Element} */ element) =>
      isShowable(element) && test(normalizeText(element.textContent ?? ""));
    tests.push((element) =>
      visibility === "visible" ? textPasses(element, test) || (namesATestRow && holdsIt(element)) : holdsIt(element),
    );
  }
  if (notText !== undefined) {
    const test = textTest(notText, "contained");
    tests.push((element) => !textPasses(element, test));
  }
  if (cell !== undefined) {
    const test = textTest(cell, "whole");
    tests.push((element) => descendantsOf(element).some((part) => textPasses(part, test)));
  }
  if (name !== undefined) {
    const test = textTest(name, "whole");
    tests.push((element) => (role !== undefined || roleOf(element) !== "") && namePasses(element, test));
  }
  return (element) => tests.every((test) => test(element));
}

/** @param {Element} element */
function isShowable(element) {
  return !element.closest("head, script, style, template, noscript") && !element.querySelector("script, style");
}

/**
 * @param {number[] | null} scopes
 * @returns {Element[]} what is inside the scopes, or the whole document; a scope that is a frame stands for its content
 */
function elementsIn(scopes) {
  if (!scopes) return descendantsOf(document);
  const inside = scopes.map(elementOf).flatMap((scope) => (isFrame(scope) ? [scope] : descendantsOf(scope)));
  return [...new Set(inside)];
}

/**
 * @param {Query} query
 * @param {Element[]} elements
 * @param {Visibility} visibility
 * @returns {Element[]}
 */
function matchesAmong(query, elements, visibility) {
  const test = queryTest(query, visibility);
  const onlyText = query.text !== undefined && Object.keys(query).every((key) => key === "text" || key === "notText");
  if (!onlyText) return elements.filter(test);
  // Only the innermost match counts. Inner elements are tested first, so the long texts around a match are never read.
  const [matches, outer] = [new Set(), new Set()];
  for (const element of elements.toReversed()) {
    // A slot has no box to click, and only lends its text to the element around it.
    if (outer.has(element) || element.localName === "slot" || !test(element)) continue;
    matches.add(element);
    for (let above = parentOf(element); above && !outer.has(above); above = parentOf(above)) outer.add(above);
  }
  return elements.filter((element) => matches.has(element) && !outer.has(element));
}

/**
 * @param {Query} query
 * @param {number[] | null} scopes
 * @param {Visibility} visibility
 * @param {boolean} skipsTestRecords whether to leave out the rows of records that tests have made
 * @returns {{handle: number, frame: boolean}[]} the matches, and in their midst the frames where there may be more
 */
function findElements(query, scopes, visibility, skipsTestRecords) {
  const elements = elementsIn(scopes);
  const isOfATest = (/** @type {Element} */ element) => {
    const record = element.closest("tr, [role=row]") ?? element.closest("li, a, article");
    return record !== null && TEST_MARKER.test(record.textContent ?? "") && !record.querySelector("table, ul");
  };
  const all = matchesAmong(query, elements, visibility);
  const matches = new Set(skipsTestRecords ? all.filter((each) => !isOfATest(each)) : all);
  return elements.flatMap((element) => [
    ...(matches.has(element) ? [{ handle: handleOf(element), frame: false }] : []),
    ...(isFrame(element) && isVisible(element) ? [{ handle: handleOf(element), frame: true }] : []),
  ]);
}

/** @returns {number[]} the visible frames of this document */
function visibleFrames() {
  return descendantsOf(document)
    .filter((element) => isFrame(element) && isVisible(element))
    .map(handleOf);
}

/**
 * @param {number} handle
 * @returns {string} the element in words, with its row where that tells it from its twins
 */
function describeHandle(handle) {
  const element = elementOf(handle);
  const row = closestWhere(parentOf(element), (each) => ["row", "listitem", "dialog"].includes(roleOf(each)));
  const context = row && visibleTextOf(row) !== visibleTextOf(element) ? ` in ${describeElement(row)}` : "";
  return describeElement(element) + context;
}

/**
 * @param {number} handle
 * @returns {string} the element in words, with the part of the page that it is in and its place there
 */
function describeWithPlace(handle) {
  const element = elementOf(handle);
  const region = closestWhere(parentOf(element), (each) => each.matches(REGION));
  const id = region?.getAttribute("id");
  const name = region && (region.getAttribute("aria-label") ?? region.querySelector(":scope > legend")?.textContent);
  const all = descendantsOf(document);
  const heading = all.slice(0, all.indexOf(element)).findLast((each) => roleOf(each) === "heading" && isVisible(each));
  const { x, y } = boxOf(element);
  return [
    describeHandle(handle),
    region && `in ${region.localName}${id ? `#${excerpt(id, 40)}` : ""}${name ? ` "${excerpt(name, 40)}"` : ""}`,
    heading && `after ${describeElement(heading)}`,
    `at x ${Math.round(x + scrollX)}, y ${Math.round(y + scrollY)}${window === top ? "" : " of a frame"}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/**
 * @param {string} text
 * @param {string} wanted
 * @returns {string} the stretch of a long text that is most like the wanted one
 */
function likeliestStretch(text, wanted) {
  const size = Math.max(wanted.length * 2, 40);
  if (text.length <= size) return text;
  let best = { score: -1, stretch: "" };
  for (let at = 0; at < Math.min(text.length, 4000); at += Math.ceil(size / 4)) {
    const stretch = text.slice(at, at + size).toWellFormed();
    const score = likeness(stretch, wanted);
    if (score > best.score) best = { score, stretch };
  }
  return best.stretch;
}

/** @param {Element} element */
function describeHidden(element) {
  const [words, text] = [describeElement(element), normalizeText(element.textContent ?? "")];
  return words.endsWith('"') || !text ? words : `${words} "${excerpt(text, 60)}"`;
}

/** @param {Element} element */
function describeWithTestId(element) {
  const [id] = testIdsOf(element);
  return `${describeElement(element)} with ${id === undefined ? "no test id" : `test id "${excerpt(id)}"`}`;
}

/**
 * @param {Query} query
 * @returns {{score: number, words: string}[]} the elements that come closest to a query that finds nothing
 */
function nearMisses(query) {
  const all = descendantsOf(document);
  const match = query.name ?? query.label ?? query.text ?? query.placeholder ?? query.testId ?? query.href ?? "";
  const wanted = normalizeLabel(typeof match === "string" ? match : "regex" in match ? match.regex : match.contains);
  const hidden = matchesAmong(query, all, "any").filter((element) => !isVisible(element));
  const misses = hidden.slice(0, 1).map((element) => ({
    score: 2,
    words: `${describeHidden(element)}, which is hidden`,
  }));
  const visible = all.filter((element) => isVisible(element)).slice(0, 5000);
  for (const element of visible) {
    const sameRole = query.role !== undefined && roleOf(element) === query.role;
    /** @type {string | undefined} */
    let has;
    let words = () => (query.testId === undefined ? describeElement : describeWithTestId)(element);
    if (match === query.testId) {
      has = testIdsOf(element)[0];
    } else if (match === query.label || match === query.placeholder) {
      if (element.matches(FIELD)) has = labelsOf(element)[0] ?? placeholderOf(element);
    } else if (sameRole) {
      has = nameOf(element) || visibleTextOf(element);
    } else if (wanted && childNodesOf(element).some((child) => child instanceof Text && child.data.trim())) {
      has = likeliestStretch(visibleTextOf(element), wanted);
      if (query.role === undefined) words = () => `"${excerpt(has ?? "", 120)}"`;
    }
    if (has === undefined) continue;
    const score = (wanted ? likeness(excerpt(has, 200), wanted) : 0) + (sameRole || element.matches(FIELD) ? 0.35 : 0);
    if (score >= 0.3) misses.push({ score, words: words() });
  }
  return misses.sort((one, other) => other.score - one.score).slice(0, 5);
}

/** @returns {{url: string, title: string}} */
function pageIdentity() {
  return { url: location.href, title: excerpt(normalizeText(document.title), 1000) };
}

/** @returns {string} the beginning of what the page says */
function pageExcerpt() {
  const main = document.querySelector("main, [role=main]");
  return excerpt((main && visibleTextOf(main)) || (document.body ? visibleTextOf(document.body) : ""), 160);
}
