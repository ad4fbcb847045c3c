// What the rows of a list show, and what a record's page shows. `list.rs` of e2e-assert has the same types in Rust.

/** No more rows than this are read. */
const MOST_ROWS = 200;
const SORT_MARKS = /[▲▼△▽↑↓⇅⇵↕▴▾]/g;
const ROW_CONTROL = "button, [role=button], [class*=btn], [class*=button], input[type=submit], input[type=button]";
/** A class such as `date__label` names the words of another widget. */
const TAG_CLASS = /(^|[\s_-])((?<!__)label|tag|badge|chip)($|\s)/i;
const STATUS_CLASS = /(^|[\s_-])(state|status)($|[\s_-])/i;
const ALPHABET = new Intl.Collator("zh");

/**
 * @param {Element} row
 * @returns {Element[]} all its cells, hidden ones too, with each as often as the columns that it spans
 */
function gridCellsOf(row) {
  const own = childrenOf(row);
  const isCell = (/** @type {Element} */ each) =>
    ["cell", "gridcell", "rowheader", "columnheader"].includes(roleOf(each));
  const cells = own.some(isCell) ? own.filter(isCell) : descendantsOf(row).filter(isCell);
  return cells.flatMap((cell) => Array(Math.min(Number(cell.getAttribute("colspan")) || 1, 50)).fill(cell));
}

/**
 * @param {Element[]} lines the rows of a header
 * @returns {Element[][]} the cells of each, with those that reach down into it from the line above
 */
function headerGridOf(lines) {
  /** @type {Element[][]} */
  const grid = [];
  for (const [at, line] of lines.entries()) {
    const own = gridCellsOf(line);
    const reachesDown = (/** @type {Element} */ cell) =>
      cell.parentElement?.parentElement === line.parentElement &&
      lines.indexOf(cell.parentElement ?? line) + Number(cell.getAttribute("rowspan")) > at;
    const filled = (grid[at - 1] ?? []).flatMap((above) => (reachesDown(above) ? above : (own.shift() ?? [])));
    grid.push([...filled, ...own]);
  }
  return grid;
}

/**
 * @param {Element} row
 * @returns {Element[]} the header of each of its columns. Widgets draw those in a table of their own.
 */
function headersOf(row) {
  const width = gridCellsOf(row).length;
  const isHeaderRow = (/** @type {Element} */ each) =>
    roleOf(each) === "row" &&
    isVisible(each) &&
    (each.closest("thead") !== null || gridCellsOf(each).every((cell) => cell.matches("th, [role=columnheader]")));
  for (let box = parentOf(row), level = 0; box && level < 9; box = parentOf(box), level++) {
    const lines = [...box.querySelectorAll("tr, [role=row]")].filter((each) => each !== row && isHeaderRow(each));
    if (!lines.length) continue;
    // A header may have one more cell, above the scroll bar. Another of its lines may hold filters.
    const fitting = headerGridOf(lines).filter((cells) => [0, 1].includes(cells.length - width));
    const names = (/** @type {Element[]} */ cells) =>
      new Set(cells.filter((cell) => visibleTextOf(cell) && !cell.querySelector("select"))).size;
    return fitting.sort((one, other) => names(other) - names(one))[0]?.slice(0, width) ?? [];
  }
  return [];
}

/**
 * @param {Element} header
 * @returns {string} without the arrow or the number that says how the column is sorted
 */
function columnNameOf(header) {
  const words = textPartsOf(header).filter((part) => /\p{L}/u.test(part));
  const whole = visibleTextOf(header) || normalizeText(header.textContent ?? "");
  return excerpt(normalizeLabel((words.length === 1 ? words[0] : whole).replace(SORT_MARKS, "")));
}

/**
 * @param {Element} element
 * @returns {string[]} its separate texts. Highlighting and emphasis do not separate them.
 */
function textPartsOf(element) {
  const isInline = (/** @type {Element} */ each) =>
    each.matches("mark, em, b, i, strong, u, font, wbr, [class*=highlight]") && styleOf(each).display === "inline";
  if (element instanceof HTMLSelectElement || childrenOf(element).every(isInline))
    return [visibleTextOf(element)].filter(Boolean);
  if (!visibleTextOf(element)) return [];
  const parts = [""];
  for (const child of childNodesOf(element)) {
    if (child instanceof Element && !isInline(child)) parts.push(...textPartsOf(child), "");
    else if (!(child instanceof Comment))
      parts[parts.length - 1] += child instanceof Element ? writtenTextOf(child) : (child.textContent ?? "");
  }
  return parts.map(normalizeText).filter((part) => part && visibleTextOf(element).includes(part));
}

/**
 * @param {Element} cell
 * @returns {string} what a switch or an icon in it stands for
 */
function symbolIn(cell) {
  const inside = descendantsOf(cell).filter((each) => isVisible(each));
  const toggle = inside.find((each) => each.matches("[type=checkbox], [role=switch], [role=checkbox]"));
  if (toggle) return readElement(handleOf(toggle), null).checked ? "on" : "off";
  // The name of a photo or an avatar is a record's, and no state.
  if (inside.some((each) => each.matches("img:not([src*='.svg'])") && boxOf(each).height > 18)) return "picture";
  const names = inside.flatMap((each) => ["alt", "aria-label", "title"].flatMap((it) => each.getAttribute(it) || []));
  const icon = inside.find((each) => each.matches("img, svg, i, [class*=icon]"));
  return normalizeText(names[0] ?? (icon ? classNameOf(icon) || icon.localName : ""));
}

/**
 * @param {Element} cell
 * @returns {RowCell}
 */
function readCell(cell) {
  const field = descendantsOf(cell).find(
    (each) =>
      each.matches("textarea, input:is([type=text], [type=number], [type=date], :not([type]))") && isVisible(each),
  );
  const typed = field ? normalizeText(readElement(handleOf(field), null).values[0] ?? "") : "";
  const words = excerpt(typed || visibleTextOf(cell), 400);
  const all = typed ? [typed] : textPartsOf(cell).map((part) => excerpt(part, 400));
  // An avatar's initial or a currency's sign is not the value.
  const isMinor = (/** @type {string} */ part) => Number(!/\d|\p{L}.*\p{L}/u.test(part));
  const controls = [...cell.querySelectorAll(ROW_CONTROL)];
  return {
    text: words || (field ? "" : symbolIn(cell)),
    parts: all.sort((one, other) => isMinor(one) - isMinor(other)).slice(0, 12),
    isSymbol: !words,
    isControl: controls.length > 0 && all.every((part) => controls.some((each) => visibleTextOf(each).includes(part))),
    rank: 0,
  };
}

/**
 * @param {Element} row
 * @returns {Element} the element that names its record
 */
function titleOfRow(row) {
  const worded = descendantsOf(row).filter(
    (each) => isVisible(each) && /\p{L}.*\p{L}/u.test(visibleTextOf(each)) && !each.closest("button"),
  );
  const marked = (/** @type {string} */ css) =>
    worded.find(
      (each) =>
        each.matches(css) && !worded.some((inner) => inner !== each && each.contains(inner) && inner.matches(css)),
    );
  // A heading with no words may be a version, such as "v1.0".
  const heading = [...row.querySelectorAll(":is(h1, h2, h3, h4, h5, h6) a[href]")].find(visibleTextOf);
  const named = marked("h1, h2, h3, h4, h5, h6, [class*=title], [class*=name]") ?? heading;
  const title = named ?? marked("a[href]") ?? worded[0] ?? row;
  const link = worded.find((each) => title.contains(each) && each.matches("a[href]")) ?? title;
  // In "owner / name" or "project: title", the first link is the parent's.
  const next = /^\s*[/:：]\s*$/.test(link.nextSibling?.textContent ?? "") ? link.nextElementSibling : null;
  return next?.matches("a[href]") ? next : link;
}

/**
 * @param {Element} card
 * @returns {Record<string, RowCell>} what stands for columns in a list that has none: its number, status and tags
 */
function marksOf(card) {
  const cellOf = (/** @type {string[]} */ parts) => ({
    text: parts.join(", "),
    parts,
    isSymbol: false,
    isControl: false,
    rank: 0,
  });
  const badges = descendantsOf(card).filter((each) => isVisible(each) && TAG_CLASS.test(classNameOf(each)));
  const statuses = badges.filter((each) => STATUS_CLASS.test(classNameOf(each)));
  const tags = badges.filter((each) => !statuses.some((status) => status.contains(each) || each.contains(status)));
  const wordsOf = (/** @type {Element[]} */ some) =>
    cellOf([...new Set(some.map(visibleTextOf).filter((text) => /\p{L}/u.test(text) && text.length <= 30))]);
  // Of several numbers, any may be another record's.
  const numbers = [...new Set(visibleTextOf(card).match(/#\d+\b/g))];
  return { "#": cellOf(numbers.length === 1 ? numbers : []), status: wordsOf(statuses), tags: wordsOf(tags) };
}

/** @param {RowCell[]} cells one column's, which get their `rank` */
function rankCells(cells) {
  const textOf = (/** @type {RowCell} */ cell) => cell.parts[0] ?? cell.text;
  const sorted = cells.map(textOf).sort(ALPHABET.compare);
  for (const cell of cells) cell.rank = sorted.findIndex((text) => ALPHABET.compare(text, textOf(cell)) === 0);
}

/**
 * @param {Element[]} found
 * @returns {Element[]} those that are records, and not headers, headings of groups or "No data"
 */
function recordsAmong(found) {
  const isARecord = (/** @type {Element} */ row) => isDataRow(row) && !row.closest("nav, [role=navigation]");
  const rows = found.filter((each) => (roleOf(each) !== "row" || isARecord(each)) && visibleTextOf(each));
  // A fixed column is drawn in a second table, whose rows show little else.
  const tables = [...Map.groupBy(rows, (row) => (roleOf(row) === "row" ? row.closest("table") : null)).values()];
  const size = (/** @type {Element[]} */ list) => list.reduce((sum, row) => sum + visibleTextOf(row).length, 0);
  const [own = []] = tables.sort((one, other) => size(other) - size(one));
  // A grid that positions its rows keeps them in any order in the document.
  return own
    .sort((one, other) => Math.round(boxOf(one).top - boxOf(other).top) * Number(roleOf(one) === "row"))
    .slice(0, MOST_ROWS);
}

/**
 * @param {number[]} handles
 * @returns {{columns: string[], rows: {text: string, title: RowCell, cells: RowCell[], marks: Record<string, RowCell>}[]}}
 */
function readRows(handles) {
  const records = recordsAmong(handles.map(elementOf));
  const headers = records.length && roleOf(records[0]) === "row" ? headersOf(records[0]) : [];
  // A row of another width is a subtotal, or the details of the row above.
  const fits = (/** @type {Element} */ row) => !headers.length || gridCellsOf(row).length === headers.length;
  const rows = records.filter(fits).map((row) => {
    // The cells of a fixed column are hidden here, and shown in a copy of the row.
    const read = (/** @type {Element} */ cell) => {
      const hidden = styleOf(cell).display !== "none" && !visibleTextOf(cell) && cell.matches("[class*=hidden]");
      const text = hidden ? normalizeText(cell.textContent ?? "") : "";
      const isControl = cell.querySelector(ROW_CONTROL) !== null;
      return text ? { text, parts: [text], isSymbol: false, isControl, rank: 0 } : readCell(cell);
    };
    const cells = headers.length ? gridCellsOf(row).map(read) : [];
    const marks = headers.length ? {} : marksOf(row);
    return { text: excerpt(visibleTextOf(row), 2000), title: readCell(titleOfRow(row)), cells, marks };
  });
  rankCells(rows.map((row) => row.title));
  headers.forEach((_, at) => rankCells(rows.map((row) => row.cells[at])));
  return { columns: headers.map(columnNameOf), rows };
}

/**
 * @param {Element} element
 * @returns {string} its text, with the values of its fields
 */
function textWithValuesOf(element) {
  const fields = [element, ...descendantsOf(element)].filter(
    (each) => each.matches("input, textarea") && each.matches(FIELD) && isVisible(each),
  );
  const readings = fields.map((field) => readElement(handleOf(field), null));
  const values = readings.flatMap((each) => (each.secret || each.checked !== null ? [] : each.values.slice(0, 1)));
  return normalizeText([...values, visibleTextOf(element)].join(" | ").replace(/^ \| | \| $/g, ""));
}

/**
 * @param {Element} caption
 * @returns {string} what stands beside or below it
 */
function valueBeside(caption) {
  const whole = closestWhere(caption, (each) => textWithValuesOf(parentOf(each) ?? each) !== visibleTextOf(caption));
  if (!whole) return "";
  let value = "";
  for (let next = whole.nextSibling; next && !value; next = next.nextSibling) {
    value = next instanceof Element ? textWithValuesOf(next) : next instanceof Text ? normalizeText(next.data) : "";
    // The next caption may come straight after one with no value.
    if (next instanceof Element && next.matches("td, dd")) break;
  }
  return excerpt(value, 2000);
}

/** @param {Element} name whether words and a marked value follow it, as in a history's "Title changed from *A* to *B*" */
function beginsASentence(name) {
  const words = name.nextSibling instanceof Text ? name.nextSibling.data : "";
  const hasAColon = /[:：]\s*$/.test(name.textContent ?? "") || /^\s*[:：]/.test(words);
  return (
    !hasAColon && /\p{L}/u.test(words) && name.nextElementSibling?.matches("i, em, del, s, b, strong, a, span") === true
  );
}

/**
 * @param {string[]} columns the names of the list's columns
 * @param {string[]} listed the texts of its rows, which may still be on the page and say nothing of the record
 * @returns {{text: string, labelled: {label: string, value: string}[], isInDialog: boolean}}
 */
function readRecord(columns, listed) {
  const visible = descendantsOf(document.body ?? document).filter((each) => isVisible(each));
  const dialog = visible.findLast((each) => ["dialog", "alertdialog"].includes(roleOf(each)) && visibleTextOf(each));
  const root = dialog ?? document.body;
  if (!root) return { text: "", labelled: [], isInDialog: false };
  const inside = visible.filter((each) => isInside(each, root));
  const names = new Map(columns.filter(Boolean).map((name) => [name.toLowerCase(), name]));
  const labelled = inside.flatMap((each) => {
    if (each.matches(FIELD)) {
      const label = labelsOf(each).flatMap((it) => names.get(it.toLowerCase()) ?? [])[0];
      const read = label && readElement(handleOf(each), null);
      return read && !read.secret && read.checked === null ? [{ label, value: read.values[0] ?? "" }] : [];
    }
    const hasWords = childNodesOf(each).some((child) => child instanceof Text && child.data.trim());
    const label = hasWords && names.get(normalizeLabel(visibleTextOf(each)).toLowerCase());
    // A menu's item or the header of another list is no caption.
    const isCaption =
      label &&
      !each.closest("a, button, nav, aside, thead, legend, option, [role=tab], [role=menuitem]") &&
      !beginsASentence(each);
    return isCaption ? [{ label, value: valueBeside(each) }] : [];
  });
  // A record that is not a table row may show the same words on its own page, so those are dropped only together.
  const whole = textWithValuesOf(root);
  const stillListed = listed.filter((row) => whole.includes(row));
  const text = stillListed.length > 1 ? stillListed.reduce((rest, row) => rest.replace(row, " "), whole) : whole;
  return { text: excerpt(text, 200000), labelled, isInDialog: dialog !== undefined };
}
