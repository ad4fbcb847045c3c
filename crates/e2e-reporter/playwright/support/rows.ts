// What the rows of a list show, and what a record's page shows.

import type { Locator, Page } from "@playwright/test";

/** `parts` are its separate texts, such as a name and a badge, the main one first. */
export type Cell = { text: string; parts: string[] };
/** `marks` stand for the columns of a card: `#` for its number, `status` and `tags`. */
export type Row = { text: string; title: Cell; cells: Cell[]; marks?: Record<string, Cell> };
/** Cards have no columns. */
export type Table = { columns: string[]; rows: Row[] };
/** `labelled` has each caption of the page that names a column, in lower case, with what stands beside it. */
export type RecordText = { text: string; labelled: [string, string][]; isInDialog: boolean };

export const readTable = (rows: Locator) => rows.evaluateAll(read, null) as Promise<Table>;

/** While a dialog is open, only that and the frames after it count. */
export async function readRecord(page: Page, list: Table): Promise<Omit<RecordText, "isInDialog">> {
  const all = (await Promise.all(page.frames().map((frame) => frame.locator("body").evaluateAll(read, list)))) as RecordText[];
  const shown = all.slice(Math.max(0, all.findLastIndex((each) => each.isInDialog)));
  return { text: shown.map((each) => each.text).join(" "), labelled: shown.flatMap((each) => each.labelled ?? []) };
}

/** Reads rows or, given a list, the `body` that shows one of its records. It runs in the page, so it can use nothing from here. */
function read(found: Element[], list: Table | null): Table | RecordText {
  const ROW = "tr, [role=row]";
  const CELL = "td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]";
  const FIELD = "textarea, input:not([type=hidden], [type=password], [type=checkbox], [type=radio], [type=submit], [type=button], [type=file])";
  const tidy = (text: string) => text.replace(/[\ue000-\uf8ff\u200b\u200e\u200f\u2060\ufeff\u00ad]/g, "").normalize().replace(/\s+/g, " ").trim();
  const bare = (label: string) => label.replace(/^[*＊ ]+|[*＊:： ]+$|[▲▼△▽↑↓⇅⇵↕▴▾]/g, "").trim();
  const isShown = (element: Element) => {
    const [{ display, position, overflow }, { width, height }] = [getComputedStyle(element), element.getBoundingClientRect()];
    const isForScreenReaders = position === "absolute" && overflow !== "visible" && Math.min(width, height) <= 1;
    return display === "contents" || (element.checkVisibility({ visibilityProperty: true }) && !isForScreenReaders);
  };
  const inside = (root: Element, css: string) => [...root.querySelectorAll(css)].filter(isShown);

  /** With `\0` between its parts. `innerText` would apply the style sheet's capitals, and leave out the values of fields. */
  const written = (node: Node): string => {
    if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
    if (!isShown(node)) return "";
    if (node instanceof HTMLSelectElement) return ` \0${[...node.selectedOptions].map((option) => option.label).join(", ")}\0 `;
    if (node.matches(FIELD)) return ` \0${(node as HTMLInputElement).value}\0 `;
    const isInline = getComputedStyle(node).display === "inline" && !node.matches("br");
    const edge = !isInline ? " \0" : node.matches("mark, em, b, i, strong, u, font, wbr, [class*=highlight]") ? "" : "\0";
    return edge + [...(node.shadowRoot ?? node).childNodes].map(written).join("") + edge;
  };
  const textOf = (node: Node) => tidy(written(node).replaceAll("\0", ""));
  const partsOf = (node: Node) => written(node).split("\0").map(tidy).filter(Boolean);

  if (list) {
    const dialog = found.flatMap((body) => inside(body, "dialog, [role=dialog], [role=alertdialog]")).findLast(textOf);
    const root = dialog ?? found[0] ?? document.createElement("body");
    const names = list.columns.filter(Boolean).map((name) => name.toLowerCase());
    const beside = (caption: Element) => {
      while (caption.parentElement && textOf(caption.parentElement) === textOf(caption)) caption = caption.parentElement;
      let next = caption.nextSibling;
      while (next && !textOf(next) && !["TD", "DD"].includes(next.nodeName)) next = next.nextSibling;
      return next ? textOf(next) : "";
    };
    const labelled = inside(root, "*").flatMap((each): [string, string][] => {
      if (each.matches(`${FIELD}, select`)) {
        const labels = [...((each as HTMLInputElement).labels ?? [])].map(textOf).concat(each.ariaLabel ?? "", each.getAttribute("placeholder") ?? "");
        return labels.map((label) => [bare(label).toLowerCase(), textOf(each)]);
      }
      const hasWords = [...each.childNodes].some((child) => child instanceof Text && child.data.trim());
      const label = hasWords && !each.closest("a, button, nav, aside, thead, legend, [role=tab], [role=menuitem]") ? bare(textOf(each)).toLowerCase() : "";
      // A history's "Title changed from *A* to *B*" is a sentence, and no caption.
      const words = each.nextSibling instanceof Text ? each.nextSibling.data : "";
      const isInASentence = /\p{L}/u.test(words) && !/[:：]\s*$/.test(each.textContent ?? "") && !/^\s*[:：]/.test(words) && each.nextElementSibling?.matches("i, em, del, s, b, strong, a, span");
      return names.includes(label) && !isInASentence ? [[label, beside(each)]] : [];
    });
    // The list may still be on the page, and says nothing of the record.
    const whole = textOf(root);
    const listed = list.rows.filter((row) => whole.includes(row.text));
    const text = listed.length > 1 ? listed.reduce((rest, row) => rest.replace(row.text, " "), whole) : whole;
    return { text, labelled: labelled.filter(([label, value]) => value && names.includes(label)), isInDialog: dialog !== undefined };
  }

  const ownCells = (row: Element) => [...row.querySelectorAll(CELL)].filter((cell) => cell.closest(ROW) === row && !row.contains(cell.parentElement?.closest(CELL) ?? null));
  const cellsOf = (row: Element) => ownCells(row).flatMap((cell): Element[] => Array(Math.min(Number(cell.getAttribute("colspan")) || 1, 50)).fill(cell));
  const isHeader = (row: Element) => row.closest("thead") !== null || ownCells(row).every((cell) => cell.matches("th, [role=columnheader]"));
  const isRecord = (row: Element) => !isHeader(row) && !row.closest("tfoot, nav, [role=navigation]") && (ownCells(row).length > 1 || cellsOf(row).length === 1);

  /** Widgets draw the header in a table of its own, which may have one more cell above the scroll bar. */
  const headersOf = (row: Element) => {
    const width = cellsOf(row).length;
    const named = (cells: Element[]) => new Set(cells.filter((cell) => textOf(cell) && !cell.querySelector("select"))).size;
    for (let box = row.parentElement, level = 0; box && level < 9; box = box.parentElement, level++) {
      const lines = inside(box, ROW).filter(isHeader).map(cellsOf).filter((cells) => cells.length);
      if (lines.length) return lines.filter((cells) => [0, 1].includes(cells.length - width)).sort((one, other) => named(other) - named(one))[0]?.slice(0, width) ?? [];
    }
    return [];
  };
  const nameOf = (header: Element) => {
    const words = partsOf(header).filter((part) => /\p{L}/u.test(part));
    return bare(words.length === 1 ? words[0] : textOf(header) || tidy(header.textContent ?? ""));
  };
  const symbolIn = (cell: Element) => {
    const toggle = inside(cell, "[type=checkbox], [role=switch], [role=checkbox]")[0];
    if (toggle) return toggle.matches(":checked, [aria-checked=true]") ? "on" : "off";
    const names = inside(cell, "*").flatMap((each) => ["alt", "aria-label", "title"].flatMap((name) => each.getAttribute(name) || []));
    const icon = inside(cell, "img, svg, i, [class*=icon]")[0];
    return tidy(names[0] ?? (icon ? icon.getAttribute("class") || icon.localName : ""));
  };
  const readCell = (cell: Element): Cell => {
    // The cells of a fixed column are hidden here, and shown in a copy of the row.
    const isCopied = getComputedStyle(cell).display !== "none" && cell.matches("[class*=hidden]");
    // An avatar's initial or a currency's sign is not the value.
    const isMinor = (part: string) => Number(!/\d|\p{L}.*\p{L}/u.test(part));
    const text = textOf(cell) || (isCopied && tidy(cell.textContent ?? "")) || (inside(cell, FIELD).length ? "" : symbolIn(cell));
    return { text, parts: partsOf(cell).sort((one, other) => isMinor(one) - isMinor(other)) };
  };
  const titleOf = (row: Element) => {
    const worded = (root: Element, css: string) => inside(root, css).filter((each) => /\p{L}.*\p{L}/u.test(textOf(each)) && !each.closest("button"));
    const innermost = (css: string) => worded(row, css).find((each) => !worded(each, css).length);
    // A heading with no words may be a version, such as "v1.0".
    const heading = inside(row, ":is(h1, h2, h3, h4, h5, h6) a[href]").find(textOf);
    const title = innermost("h1, h2, h3, h4, h5, h6, [class*=title], [class*=name]") ?? heading ?? innermost("a[href]") ?? worded(row, "*")[0] ?? row;
    const link = worded(title, "a[href]")[0] ?? title;
    // In "owner / name" or "project: title", the first link is the parent's.
    const next = /^\s*[/:：]\s*$/.test(link.nextSibling?.textContent ?? "") ? link.nextElementSibling : null;
    return next?.matches("a[href]") ? next : link;
  };
  const marksOf = (card: Element) => {
    const cellOf = (parts: string[]) => ({ text: parts.join(", "), parts });
    const classed = (some: Element[], pattern: RegExp) => some.filter((each) => pattern.test(each.getAttribute("class") ?? ""));
    const badges = classed(inside(card, "[class]"), /(^|[\s_-])((?<!__)label|tag|badge|chip)($|\s)/i);
    const statuses = classed(badges, /(^|[\s_-])(state|status)($|[\s_-])/i);
    const tags = badges.filter((each) => !statuses.some((status) => status.contains(each) || each.contains(status)));
    const wordsOf = (some: Element[]) => cellOf([...new Set(some.map(textOf).filter((text) => /\p{L}/u.test(text) && text.length <= 30))]);
    // Of several numbers, any may be another record's.
    const numbers = [...new Set(textOf(card).match(/#\d+\b/g))];
    return { "#": cellOf(numbers.length === 1 ? numbers : []), status: wordsOf(statuses), tags: wordsOf(tags) };
  };

  // Of several tables, the list is the one that shows the most.
  const tables = new Map<Element | null, Element[]>();
  for (const row of found.filter((each) => (!each.matches(ROW) || isRecord(each)) && textOf(each))) {
    const table = row.matches(ROW) ? row.closest("table") : null;
    tables.set(table, [...(tables.get(table) ?? []), row]);
  }
  const size = (rows: Element[]) => rows.map(textOf).join("").length;
  const records = ([...tables.values()].sort((one, other) => size(other) - size(one))[0] ?? []).slice(0, 200);
  const headers = records[0]?.matches(ROW) ? headersOf(records[0]) : [];
  // A row of another width is a subtotal, or the details of the row above.
  const rows = records.filter((row) => !headers.length || cellsOf(row).length === headers.length);
  return {
    columns: headers.map(nameOf),
    rows: rows.map((row) => ({ text: textOf(row), title: readCell(titleOf(row)), ...(headers.length ? { cells: cellsOf(row).map(readCell) } : { cells: [], marks: marksOf(row) }) })),
  };
}
