// The controls that search, filter, sort, page and export a list, and those that open one of its records.
// It uses `rows.js` of e2e-steps.

const APPLIES = phrasesIn("apply-labels");
const SORTS = phrasesIn("sort-labels");
const SORTABLE_MARK = /(^|[\s_-])(sort|sorters?|sortable|sorting|orderable)($|[\s_-])/i;
const UNSORTABLE_MARK = /unsortable|no-?sort|sorting_disabled|orderable-none/i;
const LIST_ICON = /filter|funnel|search|magnif|sort|download|export/i;
const CHOOSABLE = "label, option, [role=option], [role=radio], [role=menuitemradio], [role=menuitemcheckbox]";

/** @type {WeakMap<Element, number>} the look at which each control was first seen */
const firstLookAt = new WeakMap();
/** @type {Set<Element>} the list's rows and all in them, at the last look */
let inRows = new Set();

/**
 * @param {Element} element
 * @returns {ListControlKind | null}
 */
function kindOfListControl(element) {
  const box = selectBoxOf(element);
  const input = box?.querySelector("input");
  // A search field that offers suggestions looks like a select box, but takes any text.
  const suggests = input && isSearchField(input) && !/select|cascader/i.test(classNameOf(box ?? input));
  if (box && isSelectBox(box) && !suggests) return element === box ? "choice" : null;
  if (element instanceof HTMLSelectElement) return "choice";
  if (element instanceof HTMLInputElement && element.matches(FIELD)) {
    const isForWords =
      ["text", "search", "email", "tel"].includes(element.type) &&
      !element.readOnly &&
      !/date|picker/i.test(looksOf(element).replace(/validat|updat/gi, ""));
    return choosesAnId(element) ? "choice" : isForWords ? "text" : null;
  }
  // A menu may hold its links, and a field that narrows them.
  if (element.matches("[aria-haspopup][aria-expanded]") && element.querySelector("a[href]")) return "button";
  if (element.role === "combobox") return element.querySelector(FIELD) ? null : "choice";
  if (element.matches(NATIVE_CONTROL)) return routeOf(element) ? "link" : "button";
  const isChoosable = element.matches(CHOOSABLE) && (element.localName !== "label" || element.querySelector("input"));
  if (isChoosable) return element.parentElement?.closest(NATIVE_CONTROL) ? null : "button";
  if (element.closest(HEADER_CELL))
    return /filter/i.test(classNameOf(element)) && !visibleTextOf(element) && element.matches("span, i, div")
      ? "button"
      : null;
  // A menu may be drawn inside the control that opens it.
  const isAMenusItem = element.matches("li") && hasOwnText(element) && styleOf(element).cursor === "pointer";
  return isAMenusItem || looksClickable(element, new Set()) ? "button" : null;
}

/**
 * @param {Element} field
 * @returns {boolean} whether it searches the whole site or its menu, or belongs to a form that saves
 */
function isAnotherListsField(field) {
  const form = field.closest("form");
  const action = form?.getAttribute("action") ? URL.parse(form.getAttribute("action") ?? "", field.baseURI) : null;
  const isInAFrame = chromeOf(field) && closestWhere(field, (each) => SIDE_CLASS.test(classAndIdOf(each)));
  const leaves = action !== null && chromeOf(field) !== null && action.pathname !== location.pathname;
  const inHeader = chromeOf(field) && field.closest("header, [role=banner]");
  return Boolean(leaves || (field instanceof HTMLInputElement && !selectBoxOf(field) && (isInAFrame || inHeader)));
}

/** @returns {Target | null} the field that searches the whole site */
function siteSearchTarget() {
  const fields = descendantsOf(document.body).filter((each) => isSearchField(each) && isVisible(each));
  const field = fields.find(isAnotherListsField);
  return field ? listControlTarget(handleOf(field)) : null;
}

/**
 * @param {Element} header
 * @returns {Element | null} what to click to sort by its column
 */
function sorterIn(header) {
  const inside = descendantsOf(header).filter((each) => isVisible(each));
  const name = columnNameOf(header);
  const controls = inside.filter((each) => each.matches(NATIVE_CONTROL) && !/filter/i.test(iconsOf(each)));
  const named = controls.find((each) => name && visibleTextOf(each).includes(name));
  if (named) return named;
  const marks = [header, ...inside].map(classNameOf).join(" ");
  const isMarked = header.hasAttribute("aria-sort") || (SORTABLE_MARK.test(marks) && !UNSORTABLE_MARK.test(marks));
  const words = inside.find((each) => hasOwnText(each)) ?? header;
  if (!isMarked && styleOf(words).cursor !== "pointer") return null;
  // Where the words take no click, an icon beside them may.
  const isAnIcon = (/** @type {Element} */ each) =>
    /sort/i.test(classNameOf(each)) && !visibleTextOf(each) && styleOf(each).cursor === "pointer";
  return styleOf(words).cursor === "pointer" ? words : (controls[0] ?? inside.find(isAnIcon) ?? words);
}

/**
 * @param {Element} field
 * @param {Element[]} visible
 * @returns {string} the caption of the smallest box around it that has one
 */
function captionOfItem(field, visible) {
  const form = closestWhere(field, isDataRow) ? null : field.closest("form");
  const item = form && formItemOf(field, form, fieldsAmong(visible.filter((each) => form.contains(each))));
  return item?.members.length === 1 && item.caption.localName !== "legend" ? visibleTextOf(item.caption) : "";
}

/**
 * @param {number[]} rowHandles what the list's target for rows finds
 * @param {number} look counts the looks at this page, from 0
 */
function viewListControls(rowHandles, look) {
  const rows = recordsAmong(rowHandles.map(elementOf));
  const headers = rows.length && roleOf(rows[0]) === "row" ? headersOf(rows[0]) : [];
  const visible = descendantsOf(document.body ?? document).filter((each) => isVisible(each));
  inRows = new Set(rows.flatMap((row) => [row, ...descendantsOf(row)]));
  const describe = (/** @type {Element} */ element, /** @type {ListControlKind} */ kind) => {
    const native = nativeOf(element);
    const header = element.closest(HEADER_CELL);
    const own = headers.find((each) => header && (each === header || columnNameOf(each) === columnNameOf(header)));
    const isField = kind === "text" || kind === "choice";
    const prompt = selectBoxOf(element) ? visibleTextOf(selectBoxOf(element) ?? element) : "";
    const names = () => (namesOfField(element).length ? namesOfField(element) : [captionOfItem(element, visible)]);
    const labels = isField ? [...names(), placeholderOf(native), prompt] : [wordsOnControl(element)];
    const dialog = dialogOf(element);
    return {
      handle: handleOf(element),
      kind,
      labels: labels.filter(Boolean).map((label) => excerpt(normalizeLabel(label))),
      name: isField ? (native.getAttribute("name") ?? "") : "",
      icon: isField || visibleTextOf(element) ? "" : (iconsOf(element).match(LIST_ICON)?.[0].toLowerCase() ?? ""),
      link: kind === "link" ? routeOf(element) : null,
      options:
        native instanceof HTMLSelectElement ? pickableOptions(native).map((it) => normalizeText(it.label)) : null,
      column: own ? columnNameOf(own) : null,
      group: handleOf(parentOf(parentOf(element) ?? element) ?? element),
      isSearch: kind === "text" && isSearchField(element),
      submits: element.matches("form :is([type=submit], button:not([type]))"),
      inChrome: chromeOf(element) !== null,
      paging: isField ? null : pagingRankOf(element),
      dialog: dialog ? excerpt(visibleTextOf(dialog), 200) : null,
      look: firstLookAt.get(element) ?? 0,
    };
  };
  const controls = visible.flatMap((element) => {
    const kind = inRows.has(element) ? null : kindOfListControl(element);
    if (kind && !firstLookAt.has(element)) firstLookAt.set(element, look);
    if (!kind || !isEnabled(element) || ancestorMatching(element, /(^|[\s_-])disabled($|\s)/, 1)) return [];
    const isField = kind === "text" || kind === "choice";
    if (isField && (ancestorMatching(element, PAGER_CLASS, 5) || isAnotherListsField(element))) return [];
    // The rows of another table, or the copies that hold a fixed column, belong to records too.
    return !isField && closestWhere(element, isDataRow) && !dialogOf(element) ? [] : [describe(element, kind)];
  });
  const sorters = headers.flatMap((header) => sorterIn(header) ?? []).map((each) => describe(each, "sorter"));
  return { address: location.href, controls: [...sorters, ...controls].slice(0, 600) };
}

/**
 * @param {number} handle
 * @returns {Target | null}
 */
function listControlTarget(handle) {
  const element = elementOf(handle);
  const visible = descendantsOf(document.body).filter((each) => isVisible(each));
  if (element.matches(`${FIELD}, [role=combobox]`) || isSelectBox(element)) {
    const root = element.closest("form") ?? document.body;
    const item = formItemOf(element, root, fieldsAmong(visible));
    // A drawn box shows words that it drops once it has a choice.
    const boxes = item ? [formItemTarget(item, root)] : isSelectBox(element) ? scopesOf(element) : [];
    return fieldTarget(element, visible, boxes) ?? targetFor(element, visible);
  }
  const header = element.closest(HEADER_CELL);
  if (!header) return targetFor(element, visible, { literal: pagingRankOf(element) !== null });
  // A header's name and classes say how it is sorted at the moment, so only its words are used.
  const name = columnNameOf(header);
  const base = targetOfHeaders(header);
  const within = { ...base, cell: name };
  const inner = visibleTextOf(element) ? { text: name } : { css: kindSelectorOf(element) };
  const targets =
    element === header
      ? [{ ...base, text: name }]
      : [
          { ...inner, within },
          { ...inner, within: { ...base, text: name } },
        ];
  for (const target of targets) {
    const found = resolveTarget(target, visible);
    const nth = found.findIndex((each) => isInside(each, element));
    if (nth >= 0) return found.length === 1 ? target : { ...target, nth };
  }
  return null;
}

/**
 * @param {number} handle a link, tab or option whose words are a value of the list
 * @param {string} value
 * @param {string} template what stands for the value
 * @returns {Target | null} a target for the same control of any other value
 */
function valueControlTarget(handle, value, template) {
  const element = elementOf(handle);
  const visible = descendantsOf(document.body).filter((each) => isVisible(each));
  const fields = [...(destinationOf(element)?.searchParams.keys() ?? [])].filter((name) => /^[\w.[\]-]+$/.test(name));
  const here = new URL(location.href).searchParams;
  const field = fields.find((name) => destinationOf(element)?.searchParams.get(name) !== here.get(name));
  const css = field ? `a[href*="${field}="]` : pathTo(element);
  const role = roleOf(element);
  /** @type {((words: string) => Target)[]} */
  const shapes = [
    (name) => ({ role, name, ...(field && { css }) }),
    (words) => ({ css, text: { regex: `^${words}( ?[(（]?\\d+[)）]?)?$` } }),
  ];
  const escaped = value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // A row's own link may have the same words.
  const isExact = role !== "" && nameOf(element) === value && (field !== undefined || role !== "link");
  const shape = shapes[isExact ? 0 : 1];
  const found = resolveTarget(shape(isExact ? value : escaped), visible);
  return found[0] === element ? { ...shape(template), ...(found.length > 1 && { nth: 0 }) } : null;
}

/**
 * @param {number} handle a field, or an option
 * @returns {Target | null} the nearest button that makes the list use what has been entered
 */
function applyTarget(handle) {
  const field = elementOf(handle);
  const visible = descendantsOf(document.body).filter((each) => isVisible(each));
  const buttons = visible.filter(
    (each) => each.matches(NATIVE_CONTROL) && isEnabled(each) && !inRows.has(each) && !closestWhere(each, isDataRow),
  );
  const form = field.closest("form");
  const applies = (/** @type {Element} */ each) => {
    const words = wordsOnControl(each);
    const opensAPanel = each.matches("[aria-haspopup], [aria-expanded], [data-toggle], [data-bs-toggle]");
    const submits = form?.contains(each) && each.matches("[type=submit], button:not([type])");
    if (opensAPanel) return false;
    if (!words) return submits && /search|magnif/i.test(iconsOf(each));
    // On a form that was there from the start, "OK" would save a record.
    const isInThePanel = (firstLookAt.get(each) ?? 1) > 0 && purposeOf(each) !== "delete";
    // "Apply changes" may save a list that is edited in place.
    const saves = form?.matches("[method=post i]") && /change/i.test(words);
    return (
      (APPLIES.test(words) && !saves) ||
      SEARCH_LABEL.test(words) ||
      (isInThePanel && (AGREES.test(words) || SORTS.test(words)))
    );
  };
  const candidates = buttons.filter((each) => applies(each) && (!form || (each.closest("form") ?? form) === form));
  // A form with no button of its own may have them in the footer of its panel.
  const hasOwnButton = buttons.some((each) => form?.contains(each) && each.matches("button, input"));
  const limit = hasOwnButton ? form : form?.parentElement?.parentElement;
  for (let box = parentOf(field), level = 0; box && level < 12; box = parentOf(box), level++) {
    const near = box;
    const button = candidates.find((each) => isInside(each, near));
    if (button) return targetFor(button, visible);
    if (
      (box === limit && !dialogOf(field)) ||
      box === dialogOf(field) ||
      box.querySelector("tbody > tr + tr > td + td + td + td")
    )
      break;
  }
  return null;
}

/**
 * @param {number} handle a row
 * @param {Target} row what finds it
 * @returns {{purpose: string, words: string, link: string | null, target: Target}[]} the ways to its record
 */
function waysToRecord(handle, row) {
  const record = elementOf(handle);
  const visible = descendantsOf(document.body).filter((each) => isVisible(each));
  const ways = copiesOfRow(record, visible).flatMap((copy) => {
    const own = ownLinkOf(copy, null);
    const title = titleOfRow(copy).closest("a[href]");
    const inside = descendantsOf(copy).filter((each) => isVisible(each) && isEnabled(each));
    const named = cellsOf(copy).find((cell) => /\p{L}/u.test(visibleTextOf(cell)));
    const isOwn = (/** @type {Element} */ link) =>
      !named || named.contains(link) || routeOf(link)?.includes(`/${sectionOfPage()}/`);
    return inside.flatMap((control) => {
      const isControl = control.matches(NATIVE_CONTROL) || looksClickable(control, new Set());
      const said = isControl ? purposeOf(control) : undefined;
      // "3 open issues" leads to another list, which names the record only while it has some.
      const isACount =
        control !== title && /^\d+ ?\p{L}/u.test(visibleTextOf(control)) && routeOf(control)?.includes("?");
      const asALink = [own, title].includes(control) && !isACount ? (isOwn(control) ? "link" : "related") : null;
      const purpose = said === "view" || said === "edit" ? said : asALink;
      if (!purpose) return [];
      const scopes =
        copy === record ? [row] : [1, 2, 3].map((names) => ({ css: longPathTo(copy, names), nth: row.nth }));
      const bases = purpose === said ? targetsByLooks(control, ACTION_ICON) : placesInRow(control, copy);
      const targets = scopes.flatMap((within) => bases.map((it) => ({ ...it, within, nth: 0 })));
      const target = targets.find((each) => resolveTarget(each, visible)[0] === control);
      return target ? [{ purpose, words: wordsOnControl(control), link: routeOf(control), target }] : [];
    });
  });
  if (routeOf(record)) return [{ purpose: "link", words: "", link: routeOf(record), target: row }];
  // A click in the middle of the row might hit a link to another record.
  const plain = cellsOf(record).find(
    (cell) => visibleTextOf(cell) && !cell.querySelector(`${NATIVE_CONTROL}, ${FIELD}`),
  );
  const place = plain && `${plain.localName}:nth-child(${childrenOf(record).indexOf(plain) + 1})`;
  const target = place ? { css: place, within: row, nth: 0 } : row;
  return styleOf(record).cursor === "pointer" ? [...ways, { purpose: "row", words: "", link: null, target }] : ways;
}

/**
 * @param {Element} link
 * @param {Element} row
 * @returns {Target[]} what may find the link at the same place in any row
 */
function placesInRow(link, row) {
  const cell = childrenOf(row).findIndex((each) => isInside(link, each));
  const css = isDataRow(row)
    ? `${childrenOf(row)[cell].localName}:nth-child(${cell + 1}) ${kindSelectorOf(link)}`
    : pathTo(link);
  return [{ css }, { css, text: { regex: "\\S" } }, { css: `${css}:not(:first-of-type)` }];
}
