// The checks of a list. None names a record, so each holds whatever the list has today.

import { type Locator, type Page, expect } from "@playwright/test";
import { type Kind, type Order, contradicts, folded, has, isAge, isBlank, outOfOrder, shows, valueOf } from "./cells";
import { type Cell, type Row, type Table, readRecord, readTable } from "./rows";
import settings from "./settings.json";

type Choice = { rows?: Locator; column?: string; take?: "rare" | "part" | "part_in_other_case" | "common"; nth?: number };
/** A row's position, and its value as the row shows it and as it is to be typed. */
type Sample = { row: number; shown: string; value: string };

/** With fewer rows, a blank column or two equal ones may be chance. */
const FEWEST_TO_JUDGE = 3;

const mentions = (row: Row, text: string) => [row, ...row.cells].some((each) => folded(each.text).includes(folded(text)));
const eventually = (check: () => Promise<void>) => expect(check).toPass({ timeout: settings.timeoutMs, intervals: [100, 250] });

function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

export class List {
  private captured?: Sample & { rows: Locator; table: Table };

  constructor(private readonly page: Page, private readonly settled: () => Promise<void>) {}

  /** Remembers the list as it is, chooses a row, and returns its value in a column or else its title. */
  async capture(choice: Choice = {}): Promise<string> {
    await this.settled();
    const rows = choice.rows ?? this.tableRows();
    await eventually(async () => {
      const table = await readTable(rows);
      this.captured = { rows, table, ...sampleOf(table, choice) };
    });
    return this.before().value;
  }

  /** A row holds the value, and at least half of the remembered rows without it are gone. */
  expectSearched(value: string) {
    const { table: before, ...sample } = this.before();
    const identity = identityIn(before);
    const others = before.rows.filter((row) => !mentions(row, value)).map(identity);
    return this.check(undefined, (now) => {
      ensure(now.rows.length, `the search for "${value}" found nothing`);
      const stayed = others.filter((other) => now.rows.some((row) => identity(row) === other)).length;
      ensure(stayed * 2 <= others.length, `${stayed} of the ${others.length} rows without "${value}" are still listed`);
      // A result that fills the page may have that row on its next one.
      const wanted = now.rows.length < before.rows.length && sample.value === value ? sample.shown : value;
      ensure(now.rows.some((row) => mentions(row, wanted)), `the row with "${wanted}" is not in the result`);
    });
  }

  /** Every row has the value in that column. */
  expectFiltered(column: string, value: string, { rows }: Pick<Choice, "rows"> = {}) {
    const before = this.captured?.table;
    const had = before && (positionOf(before, column) < 0 && !before.rows[0]?.marks?.[column] ? 0 : columnOf(before, column).filter((cell) => has(cell, value)).length);
    return this.check(rows, (now) => {
      if (!now.rows.length && had === 0) return;
      const wrong = columnOf(now, column).filter((cell) => !has(cell, value));
      ensure(!wrong.length, `${wrong.length} of the ${now.rows.length} rows have another "${column}" than "${value}", such as "${wrong[0]?.text}"`);
      ensure(now.rows.length * 2 >= (had ?? 0), `only ${now.rows.length} rows with "${value}" are left, of at least ${had}`);
    });
  }

  expectSorted(order: Order, { column, rows }: Pick<Choice, "column" | "rows"> = {}) {
    return this.check(rows, (now) => {
      const [one, next] = outOfOrder(columnOf(now, column), order);
      ensure(one === undefined, `the order is not ${order}: "${one}" comes before "${next}"`);
    });
  }

  /** There are rows, and no more than `overlap` of them are remembered ones. */
  expectPaged({ overlap = 0 } = {}) {
    const before = this.before().table;
    const identity = identityIn(before);
    const earlier = before.rows.map(identity);
    return this.check(undefined, (now) => {
      ensure(now.rows.length, "page 2 is empty");
      ensure(now.rows.map(identity).join("\n") !== earlier.join("\n"), "page 2 repeats page 1");
      const again = now.rows.filter((row) => earlier.includes(identity(row)));
      // Rows that look alike cannot be told apart, so then only the same page as a whole counts.
      ensure(again.length <= overlap || new Set(earlier).size < earlier.length, `page 2 repeats ${again.length} of the rows of page 1, such as "${again[0]?.title.text}"`);
    });
  }

  /** Each column has its sort of value, and no column of words repeats another. */
  expectColumns(kinds: Record<string, Kind>, { rows }: Pick<Choice, "rows"> = {}) {
    return this.check(rows, (now) => {
      const seen = new Map<string, string>();
      for (const [name, kind] of Object.entries(kinds)) {
        const cells = columnOf(now, name);
        if (cells.length < FEWEST_TO_JUDGE) continue;
        const values = cells.filter((cell) => !isBlank(cell));
        ensure(values.length, `the column "${name}" is blank`);
        // A few records may have odd values. A bug changes nearly all.
        const wrong = values.filter((cell) => contradicts(cell, kind));
        ensure(wrong.length < 2 || wrong.length * 4 <= values.length * 3, `the column "${name}" shows "${wrong[0]?.text}"`);
        if (kind !== "text" && kind !== "email") continue;
        const texts = cells.map((cell) => cell.text).join("\n");
        ensure(!seen.has(texts), `"${seen.get(texts)}" and "${name}" show the same values`);
        seen.set(texts, name);
      }
    });
  }

  /** The page, or its dialog, shows the chosen row's values: beside the column's name if a value is there, and otherwise anywhere. */
  expectRecord(columns: string[] = []) {
    const { table, row } = this.before();
    return eventually(async () => {
      const record = await readRecord(this.page, table);
      for (const column of columns.length ? columns : [undefined]) {
        const cell = columnOf(table, column)[row];
        const beside = record.labelled.filter(([label]) => label === column?.toLowerCase()).map(([, value]) => value);
        const isShown = isBlank(cell) || isAge(cell) || (beside.length ? beside : [record.text]).some((text) => shows(text, cell));
        ensure(isShown, `"${column ?? "title"}" is "${valueOf(cell)}" in the row, and ${beside.length ? `"${beside[0]}"` : "not shown"} in the record`);
      }
    });
  }

  private tableRows = () => this.page.locator("tr, [role=row]");

  private before() {
    ensure(this.captured, "no list was captured before");
    return this.captured;
  }

  private check(rows: Locator | undefined, judge: (now: Table) => void) {
    return eventually(async () => judge(await readTable(rows ?? this.captured?.rows ?? this.tableRows())));
  }
}

/** The marks that sorting adds to a column's name do not count. */
function positionOf({ columns }: Table, column: string): number {
  const bare = (name: string) => folded(name.replace(/^\P{L}+|\P{L}+$/gu, ""));
  return columns.includes(column) ? columns.indexOf(column) : columns.findIndex((name) => bare(name) && bare(name) === bare(column));
}

/** Each row's cell in a column, or else its title. */
function columnOf(table: Table, column?: string): Cell[] {
  ensure(table.rows.length, "the list has no rows");
  if (column === undefined) return table.rows.map((row) => row.title);
  const marks = table.rows.flatMap((row) => row.marks?.[column] ?? []);
  if (marks.length) return marks;
  const at = positionOf(table, column);
  ensure(at >= 0, `the list has no column "${column}"`);
  return table.rows.map((row) => row.cells[at]);
}

function sampleOf(table: Table, { column, take = "rare", nth }: Choice): Sample {
  const cells = columnOf(table, column);
  const samples = cells.map((cell, row) => {
    // Search boxes have limits, so a long value is cut at a word.
    const whole = valueOf(cell);
    const shown = take === "common" || [...whole].length <= 40 ? whole : [...whole].slice(0, 40).join("").replace(/ \S*$/, "");
    const part = take.startsWith("part") ? shown.replace(/^[\p{L}\p{N}](?=[\p{L}\p{N}]{2})/u, "") : shown;
    const swapped = part.replace(/[a-z]/gi, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));
    return { row, shown, value: take === "part_in_other_case" ? swapped : part };
  });
  /** The lowest is best, and each entry counts before the next. */
  const drawbacks = ({ row, value }: Sample) => {
    const having = (take === "common" ? cells.filter((cell) => has(cell, value)) : table.rows.filter((each) => mentions(each, value))).length;
    // A value that every row has could not show that a filter works.
    if (take === "common") return [having === cells.length, -having];
    // Punctuation means something else to many searches, and a broken page tends to show the first row.
    return [value.length < 2, having * 2 > cells.length, /[^\p{L}\p{N} _.@-]/u.test(value), having, row === 0];
  };
  const ranked = samples.filter(({ row }) => !isBlank(cells[row])).map((sample) => ({ sample, rank: drawbacks(sample).map(Number) }));
  ranked.sort((one, other) => one.rank.map((each, at) => each - other.rank[at]).find(Boolean) ?? 0);
  const chosen = nth === undefined ? ranked[0]?.sample : samples[nth];
  ensure(chosen, nth === undefined ? `the column "${column ?? "title"}" is blank` : `the list has no row ${nth + 1}`);
  return chosen;
}

/** What tells a list's records apart. Ages do not, nor does a column that numbers the rows, unless nothing else differs. */
function identityIn({ columns, rows }: Table): (row: Row) => string {
  const without = (skipped: number) => (row: Row) =>
    row.cells.length ? row.cells.filter((cell, at) => at !== skipped && !isAge(cell)).map((cell) => cell.text).join("\t") : row.text;
  const counter = columns.findIndex((_, at) => rows.every((row, index) => Number(row.cells[at].text) === index + 1));
  return without(new Set(rows.map(without(counter))).size === rows.length ? counter : -1);
}
