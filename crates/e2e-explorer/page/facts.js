// What can be said of a page's structure: headings, tables, lists, forms and what it fetched.

const EMPTY_STATE_CLASS = /(^|[\s_-])(empty|no-?data|no-?results?|blankslate|layui-none)($|[\s_-])/i;
const SEARCH_FIELD = phrasesIn("search-inputs");
const SEARCH_LABEL = phrasesIn("search-labels");
const BACK_LABEL = phrasesIn("back-labels");
const EMPTY_MESSAGE = phrasesIn("empty-messages");

/**
 * @param {Element} element
 * @param {Omit<Fact, "inDialog" | "inEmptyState" | "obstructed" | "feed" | "inListSection">} fact
 * @returns {Fact}
 */
function factAbout(element, fact) {
  const marked = ancestorMatching(element, EMPTY_STATE_CLASS, 4);
  const inEmptyState =
    fact.kind !== "field" &&
    fact.kind !== "column" &&
    (EMPTY_MESSAGE.test(fact.words) || (marked !== null && !marked.querySelector(`h1, table, ${FIELD}`)));
  // Any item satisfies the assertion about a list, so it does not matter if the first is obstructed.
  const obstructed = fact.min === undefined && obstructionOf(element) !== null;
  const [inDialog, inListSection] = [dialogOf(element) !== null, isInListSection(element)];
  // A page that is a calendar keeps its own heading.
  const feed = element.matches("h1, h2") ? null : feedOf(element);
  return { ...fact, inDialog, inEmptyState, inListSection, obstructed, feed };
}

/** @param {Element[]} items whether each links to a page of its own, and they are several or a table's row */
function listsRecords(items) {
  const routes = items.map((item) =>
    [item, ...item.querySelectorAll("a[href]")]
      .filter((each) => each.localName === "a")
      .map(routeOf)
      .join(),
  );
  return routes.every(Boolean) && (new Set(routes).size > 1 || (items.length === 1 && isDataRow(items[0])));
}

/** @type {(element: Element) => boolean} whether it is a lesser heading, and not the first of the content */
const isSubheading = memo(
  (element) =>
    element.matches("h3, h4, h5") &&
    [...document.querySelectorAll("h1, h2, h3, h4, h5")].find((each) => isContent(each) && isVisible(each)) !== element,
);

/** @type {(element: Element) => boolean} whether it is in a section that lists links, or is the heading of one */
const isInListSection = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return false;
  const before = element.previousElementSibling;
  const section = isSubheading(element) ? element.nextElementSibling : before && isSubheading(before) ? element : null;
  const links = section && !section.querySelector(FIELD) ? [...section.querySelectorAll("a[href]")] : [];
  return links.some((link) => routeOf(link) && (itemOf(link) || link.closest("li, dt"))) || isInListSection(parent);
});

/** @param {Element} field whether it is a checkbox for one record among others, whose name is then its label */
function choosesARecord(field) {
  const [name, value] = [field.getAttribute("name") ?? "", field.getAttribute("value") ?? ""];
  return field.matches("[type=checkbox]") && /\[\]$|_ids$|Ids$/.test(name) && /^\d+$|^[\da-f-]{32,}$/.test(value);
}

/** @param {Element} element */
function isContent(element) {
  return !chromeOf(element) && !isTransient(element);
}

/** @param {Element} element text that people wrote, such as a rendered README, is data */
function isProse(element) {
  return ancestorMatching(element, /markdown|markup|readme|prose|rich-?text|user-content|editor/i, 8) !== null;
}

/**
 * @param {Element[]} visible
 * @param {Set<string>} data
 * @returns {Fact[]}
 */
function namedFacts(visible, data) {
  /** @type {Fact[]} */
  const facts = [];
  for (const element of visible) {
    const role = isAriaHidden(element) ? "" : roleOf(element);
    if (isTransient(element) || !["heading", "button", "tab", "link", "menuitem"].includes(role)) continue;
    const words = excerpt(normalizeLabel(visibleTextOf(element)) || nameOf(element), 100);
    if (!words || data.has(words) || !namePasses(element, (name) => normalizeLabel(name) === words)) continue;
    const target = { role, name: words };
    const framing = chromeOf(element) !== null && !dialogOf(element);
    const item = itemOf(element);
    if (role === "heading") {
      const isRecord =
        item &&
        (isDataRow(item) ||
          element.closest("a") ||
          element.querySelector("a") ||
          itemsIn(parentOf(item) ?? item).size > 8);
      if (isRecord || isProse(element) || (framing && element.localName !== "h1")) continue;
      facts.push(
        factAbout(element, {
          kind: "heading",
          words,
          target,
          group: Number(element.ariaLevel ?? element.localName[1]) + (framing ? 6 : 0) || 2,
        }),
      );
    } else if (role === "tab") {
      facts.push(factAbout(element, { kind: "tab", words, target }));
    } else if (framing) {
      if (chromeOf(element) === "nav" && role !== "button")
        facts.push(factAbout(element, { kind: "nav", words, target }));
    } else if (role === "button" && !item && !ancestorMatching(element, PAGER_CLASS, 4)) {
      const form = element.closest("form");
      facts.push(factAbout(element, { kind: "button", words, target, ...(form ? { group: handleOf(form) } : {}) }));
    }
  }
  return facts;
}

/**
 * @param {Element[]} visible
 * @returns {Fact[]} the tabs that only their class says are tabs
 */
function plainTabFacts(visible) {
  const tabs = visible.filter(
    (each) =>
      TAB_CLASS.test(classNameOf(each)) &&
      roleOf(each) !== "tab" &&
      boxOf(each).height < 80 &&
      !each.querySelector("[role=tab]"),
  );
  return tabs.flatMap((tab) => {
    const words = visibleTextOf(tab);
    return words && words.length <= 30
      ? [factAbout(tab, { kind: "tab", words, target: { text: words, css: kindSelectorOf(tab) } })]
      : [];
  });
}

/**
 * @param {Element[]} visible
 * @param {Set<string>} data
 * @returns {Fact[]} short passages that stand outside any list
 */
function textFacts(visible, data) {
  const passages = visible.filter((element) => {
    if (!childNodesOf(element).some((child) => child instanceof Text && child.data.trim().length > 1)) return false;
    if (element.closest("h1, h2, h3, h4, h5, h6, button, option, select, textarea, dd, td, pre, code, svg, [role=tab]"))
      return false;
    const item = itemOf(element);
    return isContent(element) && !isProse(element) && (!item || element.matches("dt, th, label, legend, summary"));
  });
  const isCaption = (/** @type {Element} */ element) =>
    Number(element.matches("dt, th, legend, summary, caption, [class*=title], [class*=label]"));
  return passages
    .slice(0, 60)
    .sort((one, other) => isCaption(other) - isCaption(one))
    .flatMap((element) => {
      const words = normalizeLabel(visibleTextOf(element));
      if (words.length < 2 || words.length > 80 || data.has(words)) return [];
      return [factAbout(element, { kind: "text", words, target: { text: words }, group: isCaption(element) })];
    });
}

/** @param {Element} element */
function isColumnHeader(element) {
  return roleOf(element) === "columnheader" || (element.localName === "td" && element.matches(PLAIN_HEADER));
}

/**
 * @param {Element} header
 * @returns {Target} what finds it, and the other headers
 */
function targetOfHeaders(header) {
  return header.matches(PLAIN_HEADER) && !header.role ? { css: "thead td" } : { role: "columnheader" };
}

/**
 * @param {Element} table
 * @returns {Element} the box of the whole table, since widgets draw the header and the body as two
 */
function wholeTableOf(table) {
  const hasHeader = (/** @type {Element} */ box) => descendantsOf(box).some(isColumnHeader);
  if (hasHeader(table)) return table;
  let box = parentOf(table);
  for (let level = 0; box && level < 6; level++, box = parentOf(box)) {
    const other = [...box.querySelectorAll("table")].find((each) => each !== table && hasHeader(each));
    if (other) return descendantsOf(other).some(isDataRow) ? table : box;
  }
  return table;
}

/**
 * @param {Element[]} visible
 * @returns {{facts: Fact[], listing: Listing | null}}
 */
function tableFacts(visible) {
  const tables = visible.filter(
    (each) =>
      ["table", "grid", "treegrid"].includes(roleOf(each)) && isContent(each) && !isAriaHidden(each) && !isProse(each),
  );
  /** @type {Fact[]} */
  const facts = [];
  /** @type {Listing | null} */
  let listing = null;
  for (const table of tables.slice(0, 12)) {
    const own = (/** @type {Element} */ each) =>
      isVisible(each) && closestWhere(each, (above) => tables.includes(above)) === table;
    const whole = wholeTableOf(table);
    const group = handleOf(
      whole.querySelector("table") && whole !== table ? (whole.querySelector("table") ?? whole) : whole,
    );
    const headers = descendantsOf(table).filter((each) => isColumnHeader(each) && own(each) && visibleTextOf(each));
    for (const header of headers.slice(0, 12)) {
      const words = excerpt(normalizeLabel(visibleTextOf(header)), 100);
      const named = namePasses(header, (name) => normalizeLabel(name) === words);
      facts.push(
        factAbout(header, {
          kind: "column",
          words,
          group,
          target: { ...targetOfHeaders(header), ...(named ? { name: words } : { text: words }) },
        }),
      );
    }
    const rows = descendantsOf(table).filter((each) => isDataRow(each) && own(each) && visibleTextOf(each));
    // A list's rows may each have a checkbox too, but in a label with no words, or under column names.
    const isOfAForm = (/** @type {Element} */ row) =>
      [...row.querySelectorAll("label")].some(visibleTextOf) && row.querySelector(FIELD);
    if (!rows.length || (!headers.length && whole === table && rows.every(isOfAForm))) continue;

    const role = roleOf(cellsOf(rows[0]).at(-1) ?? rows[0]);
    const [first] = headers.map((header) => normalizeLabel(visibleTextOf(header))).filter((words) => !/\d/.test(words));
    /** @type {(Target | undefined)[]} */
    const scopes = [
      undefined,
      ...(first ? [{ role: roleOf(table), text: first }] : []),
      { css: selectorOf(table) },
      { css: pathTo(table) },
    ];
    const within =
      scopes.find((scope) =>
        resolveTarget({ role, ...(scope && { within: scope }) }, visible).every((cell) => isInside(cell, whole)),
      ) ?? (tables.length > 1 ? scopes.at(-1) : undefined);
    const inside = within ? { within } : {};
    // "No data" is a row too, but of one cell.
    const min = Math.min(2, cellsOf(rows[0]).filter((cell) => roleOf(cell) === role).length);
    // Lines with no headers and no labels, like those of a file, are a record's own data.
    const areLines =
      !headers.length &&
      rows.every((row) => !/\p{L}/u.test(visibleTextOf(cellsOf(row)[0] ?? row)) || cellsOf(row).length === 1);
    facts.push(
      factAbout(table, {
        kind: "rows",
        words: "",
        group,
        min,
        listsRecords: listsRecords(rows) || areLines,
        target: { role, ...inside },
      }),
    );

    if (rows.length > (listing?.count ?? 0) && !dialogOf(table)) {
      const body = {
        css: table.localName === "table" ? "tbody > tr:has(> td + td, > th + td)" : `[role=row]:has([role=${role}])`,
        ...inside,
      };
      listing = { rows: body, count: rows.length, text: excerpt(visibleTextOf(rows[0]), 300) };
    }
  }
  return { facts, listing };
}

/** @param {Element[]} items whether they are bare links side by side, as in a footer with no name */
function isBarOfLinks(items) {
  const bare = (/** @type {Element} */ item) => visibleTextOf(item.querySelector("a") ?? item) === visibleTextOf(item);
  return (
    items.length > 2 &&
    items.every((item) => boxOf(item).height < 60 && Math.abs(boxOf(item).top - boxOf(items[0]).top) < 8 && bare(item))
  );
}

/**
 * @param {Element[]} visible
 * @returns {{facts: Fact[], listing: Listing | null}} for the largest lists that are not tables
 */
function listFacts(visible) {
  const items = visible.filter((each) => {
    if (itemOf(each) !== each || isDataRow(each) || !isContent(each) || isProse(each) || !visibleTextOf(each))
      return false;
    if (ancestorMatching(each, PAGER_CLASS, 3) || ancestorMatching(each, TAB_BAR_CLASS, 1) || roleOf(each) === "tab")
      return false;
    return !(each.querySelector(`${FIELD}, label`) && each.closest("form")) && !each.closest("svg");
  });
  const area = (/** @type {Element[]} */ list) =>
    list.reduce((sum, each) => sum + boxOf(each).width * boxOf(each).height, 0);
  const lists = [...Map.groupBy(items, pathTo)]
    .filter(([, list]) => area(list) > 12000 && !isBarOfLinks(list))
    .sort(([, one], [, other]) => area(other) - area(one));
  const facts = lists
    .slice(0, 3)
    .map(([css, list]) =>
      factAbout(list[0], { kind: "items", words: "", min: 1, listsRecords: listsRecords(list), target: { css } }),
    );
  const main = lists.find(([, list]) => list.length > 1 && !dialogOf(list[0]));
  if (!main) return { facts, listing: null };
  const [css, list] = main;
  return {
    facts,
    listing: {
      rows: { css },
      count: list.length,
      text: excerpt(visibleTextOf(list[0]), 300),
    },
  };
}

/**
 * @param {Element} element
 * @param {Element[]} passages the page's own words
 * @returns {Target[]} the boxes around it, each by the caption that it begins with, innermost first
 */
function sectionsOf(element, passages) {
  /** @type {Target[]} */
  const sections = [];
  for (let box = parentOf(element), level = 0; box && level < 6; box = parentOf(box), level++) {
    const caption = passages.find((each) => isInside(each, box ?? each));
    const text = caption && stableTextMatch(normalizeLabel(visibleTextOf(caption)));
    if (text && caption.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING)
      sections.push({ css: pathTo(box), text });
  }
  return sections;
}

/**
 * @param {Element[]} visible
 * @param {string[][]} fetched the values in each list that the page fetched
 * @returns {Fact[]} for each such list, where the page shows it
 */
function fetchedFacts(visible, fetched) {
  const leaves = visible.filter(
    (each) => isContent(each) && childNodesOf(each).some((child) => child instanceof Text && child.data.trim()),
  );
  return fetched.flatMap((values) => {
    const wanted = new Set(values.map(normalizeText));
    const showing = leaves.filter(
      (each) =>
        wanted.has(visibleTextOf(each)) &&
        !closestWhere(each, isDataRow) &&
        !each.closest("button, th, label, [role=tab]"),
    );
    const places = [...Map.groupBy(showing, pathTo).values()].sort((one, other) => other.length - one.length);
    return places.slice(0, 2).map((place) => {
      const [first, items] = [place[0], [...new Set(place.map((each) => itemOf(each) ?? each))]];
      // A target that fits the page's own words too would hold with the list gone.
      const plain = [1, 2, 3].map((names) => ({ css: longPathTo(first, names), text: { regex: "\\S" } }));
      const scoped = sectionsOf(
        first,
        leaves.filter((each) => !showing.includes(each)),
      ).map((within) => ({ ...plain[0], within }));
      const target =
        [...plain, ...scoped].find((each) =>
          resolveTarget(each, visible).every((found) => showing.includes(found) || !leaves.includes(found)),
        ) ?? plain[0];
      return factAbout(first, { kind: "fetched", words: "", min: 1, listsRecords: listsRecords(items), target });
    });
  });
}

/** @param {Element} field */
function isSearchField(field) {
  if (!(field instanceof HTMLInputElement) || !["text", "search"].includes(field.type) || field.readOnly) return false;
  if (field.type === "search" || field.closest("[role=search], search")) return field.role !== "combobox";
  const words = [...labelsOf(field), placeholderOf(field), field.getAttribute("name"), classAndIdOf(field)].join(" ");
  // A form of settings may have a field such as "Branch filter".
  const others = field.form?.matches("[method=post i]") ? [...field.form.querySelectorAll("input")] : [];
  const isASetting =
    labelsOf(field).length > 0 &&
    others.filter((each) => ["text", "url"].includes(each.type) && !closestWhere(each, isDataRow)).length > 2;
  return (SEARCH_FIELD.test(words) && !isASetting) || searchButtonOf(field) !== undefined;
}

/**
 * @param {Element} field
 * @returns {Element | undefined}
 */
function searchButtonOf(field) {
  const box = field.closest("form") ?? parentOf(parentOf(field) ?? field);
  const isAButton = (/** @type {Element} */ each) => roleOf(each) === "button" || (each.matches("a") && !routeOf(each));
  const buttons = box ? descendantsOf(box).filter((each) => isAButton(each) && isVisible(each)) : [];
  return buttons.find((each) => SEARCH_LABEL.test(visibleTextOf(each) || nameOf(each)));
}

/**
 * @param {Element[]} visible
 * @param {Set<string>} data
 * @returns {{facts: Fact[], forms: {name: string, fields: string[]}[]}} every field, and the forms that would write
 */
function formFacts(visible, data) {
  const fields = visible.filter(
    (each) => each.matches(FIELD) && (isContent(each) || dialogOf(each)) && !ancestorMatching(each, PAGER_CLASS, 5),
  );
  /** @type {Fact[]} */
  const facts = [];
  const forms = [];
  for (const [form, members] of Map.groupBy(
    fields,
    (field) => field.closest("form") ?? dialogOf(field) ?? document.body,
  )) {
    const own = members.filter(
      (field) => !closestWhere(field, isDataRow) || field.closest("tr")?.querySelector("th > label, td > label"),
    );
    const labels = [];
    for (const field of own.slice(0, 30)) {
      const [label, placeholder, css] = [labelsOf(field)[0], placeholderOf(field), selectorOf(field)];
      // A group of checkboxes or radio buttons often has one for each record, so their labels are data.
      if (
        field.matches("[type=checkbox], [type=radio]") &&
        itemOf(field) &&
        own.filter((each) => each.getAttribute("name") === field.getAttribute("name")).length > 1
      )
        continue;
      if (choosesARecord(field) || (field.matches("[type=checkbox], [type=radio]") && data.has(label))) continue;
      const target =
        label && label.length <= 50 ? { label } : placeholder ? { placeholder } : /[#[]/.test(css) ? { css } : null;
      if (target)
        facts.push(
          factAbout(field, {
            kind: "field",
            words: target.label ?? target.placeholder ?? "",
            target,
            group: handleOf(form),
          }),
        );
      labels.push(label ?? (placeholder || (field.getAttribute("name") ?? "")));
    }
    const buttons = descendantsOf(form).filter(
      (each) => roleOf(each) === "button" && isVisible(each) && visibleTextOf(each),
    );
    const submit =
      buttons.find((each) => each.matches("[type=submit], form button:not([type])")) ??
      buttons.findLast((each) => !BACK_LABEL.test(visibleTextOf(each))) ??
      buttons.at(-1);
    const reads =
      own.some(isSearchField) || (form.getAttribute("method")?.toLowerCase() === "get" && form.hasAttribute("action"));
    if (submit && own.length && !reads && form !== document.body) {
      forms.push({
        name: excerpt(form.getAttribute("aria-label") ?? visibleTextOf(submit)),
        fields: labels.filter(Boolean).map((label) => excerpt(label)),
      });
    }
  }
  return { facts, forms };
}
