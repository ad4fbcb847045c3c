// The parts of a list and of a record's page: columns, cells, labelled values, boxes to tick and "Undo".

const UNDOES = phrasesIn("undo-labels");
const HEADER = `thead th, [role=columnheader], ${PLAIN_HEADER}`;
const CHECKBOX = "input[type=checkbox]:not([role=switch]), [role=checkbox]";

/** @type {(box: Element) => Element[]} the headers in it or, with none, in the smallest box around it that has any */
const nearestHeadersOf = memo((box) => {
  const [own, parent] = [[...box.querySelectorAll(HEADER)], parentOf(box)];
  return own.length || !parent ? own : nearestHeadersOf(parent);
});

/**
 * @param {Element | undefined} part a row or a header
 * @returns {Element[]} the headers of its table, which may be drawn as a table of their own
 */
function headersAround(part) {
  const headers = part ? nearestHeadersOf(part.closest("table") ?? parentOf(part) ?? part) : [];
  if (!part || !headers.length || part.closest("table")?.contains(headers[0])) return headers;
  // A table of one record's values has none, and the nearest are those of another list.
  const isAbove = boxOf(headers[0]).top <= boxOf(part).top && dialogOf(headers[0]) === dialogOf(part);
  return isAbove ? headers : [];
}

/**
 * @param {Element[]} rows
 * @param {Element[]} content
 * @returns {{name: string, varies: boolean, texts: string[]}[]} the columns, whether their rows differ, and what they say
 */
function columnsOf(rows, content) {
  const part = rows[0] ?? content.find((each) => each.matches(HEADER) && !dialogOf(each));
  return headersAround(part).map((header, at) => ({
    name: normalizeLabel(visibleTextOf(header) || (header.textContent ?? "")),
    varies: new Set(rows.map((row) => row.children[at]?.innerHTML)).size > 1,
    texts: [...new Set(rows.map((row) => visibleTextOf(row.children[at] ?? header)))].filter(Boolean).slice(0, 20),
  }));
}

/**
 * @param {Element} record
 * @returns {string[]} the texts of a row's cells, or of a card's parts
 */
function textsOfRecord(record) {
  const parts = isDataRow(record) ? [...record.children] : [record, ...descendantsOf(record)].filter(hasOwnText);
  return parts.slice(0, 40).map((each) => excerpt(visibleTextOf(each), 400));
}

/**
 * @param {Element} row
 * @returns its cells, each with its column's name and a target to use within the row
 */
function cellsShownIn(row) {
  const headers = headersAround(row);
  return [...row.children].map((cell, at) => ({
    label: headers[at] ? normalizeLabel(visibleTextOf(headers[at])) : "",
    // A yes or no is often a picture.
    text: visibleTextOf(cell) || (cell.querySelector("img[alt]") ? nameOf(cell) : ""),
    target: { role: roleOf(cell) || "cell", css: `:nth-child(${at + 1})` },
  }));
}

/**
 * @param {Element[]} elements
 * @returns each short text with the text after it, as a record's page shows its values, and the box around both
 */
function labelledValuesAmong(elements) {
  const labels = elements.filter((each) => hasOwnText(each) && visibleTextOf(each).length <= 40);
  return labels.slice(0, 300).flatMap((label) => {
    const words = visibleTextOf(label);
    const box = closestWhere(label, (each) => visibleTextOf(each) !== words);
    const parts = box ? childrenOf(box) : [];
    const value = parts[parts.findIndex((each) => isInside(label, each)) + 1];
    if (!box || !value || !visibleTextOf(value)) return [];
    const name = normalizeLabel(words);
    return { label: name, text: visibleTextOf(value), target: { css: kindSelectorOf(box), cell: name } };
  });
}

/**
 * @param {Element} row
 * @returns {Element | undefined} what to click to select it. A box with none above it in the header may be a switch.
 */
function tickBoxOf(row) {
  const headers = headersAround(row);
  const cell = [...row.children].slice(0, 2).find((each, at) => headers[at]?.querySelector(CHECKBOX));
  const box = cell?.querySelector(CHECKBOX);
  return [box?.closest("label"), box && drawnControlOf(box), box].find((each) => each && isVisible(each)) ?? undefined;
}

/** @param {Element} field whether it selects a row of a list, or all of them */
function ticksARow(field) {
  const cell = field.matches(CHECKBOX) ? field.closest("td, th") : null;
  if (!(cell instanceof HTMLTableCellElement) || cell.cellIndex > 1) return false;
  return Boolean(headersAround(cell.parentElement ?? cell)[cell.cellIndex]?.querySelector(CHECKBOX));
}

/**
 * @param {Element} row
 * @returns {Element | undefined} a cell with no control of its own, if a click anywhere in the row opens its record
 */
function cellThatOpens(row) {
  const isPlain = (/** @type {Element} */ cell) =>
    visibleTextOf(cell) && !cell.querySelector(`${NATIVE_CONTROL}, ${FIELD}`) && styleOf(cell).cursor === "pointer";
  const plain = isDataRow(row) ? cellsOf(row).filter(isPlain) : [];
  return plain.length > 1 || styleOf(row).cursor === "pointer" ? plain[0] : undefined;
}

/**
 * @param {Element[]} visible
 * @param {string} marker
 * @param {Element | undefined} dialog
 * @returns an empty field and the text around it, as where a record's name must be typed to delete it
 */
function promptAmong(visible, marker, dialog) {
  const blanks = visible.filter(
    (each) => each instanceof HTMLInputElement && each.type === "text" && !each.value && !each.readOnly,
  );
  const blank = blanks.find((each) => (dialog ? isInside(each, dialog) : isContent(each)) && !isSearchField(each));
  const showsIt = (/** @type {Element} */ each) => visibleTextOf(each).includes(marker);
  const box = blank && closestWhere(blank, showsIt);
  if (!blank || !box) return null;
  const mentions = visible.filter((each) => isInside(each, box) && showsIt(each));
  const isBefore = (/** @type {Element} */ each) =>
    !each.contains(blank) && each.compareDocumentPosition(blank) & Node.DOCUMENT_POSITION_FOLLOWING;
  const quote = mentions.findLast(isBefore) ?? mentions.at(-1) ?? box;
  const target = { css: pathTo(quote), text: marker };
  const nth = Math.max(resolveTarget(target, visible).indexOf(quote), 0);
  return {
    field: fieldTarget(blank, visible),
    text: visibleTextOf(box),
    quote: { label: "", text: visibleTextOf(quote), target: { ...target, nth } },
  };
}

/** @returns {Target | null} the control of a passing message by which the last change can be taken back */
function undoControl() {
  const visible = descendantsOf(document.body ?? document).filter((each) => isVisible(each));
  const control = visible.find(
    (each) => each.matches(NATIVE_CONTROL) && isTransient(each) && UNDOES.test(visibleTextOf(each)),
  );
  return control ? controlTarget(control, undefined, visible) : null;
}
