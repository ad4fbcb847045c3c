// A list of records, one record in it, and the controls that add, open, edit and delete records.

/** @type {[Purpose, {test(text: string): boolean}, RegExp | null][]} each with its words, and its icons */
const PURPOSES = [
  ["delete", phrasesIn("delete-record-labels"), /trash|delete|shanchu/i],
  ["edit", phrasesIn("edit-record-labels"), /edit|pencil|bianji/i],
  ["view", phrasesIn("view-record-labels"), /(^|[\s_#."-])(eye|view)(?![_-](slash|off|close|invisible))($|[\s_"-])/i],
  ["more", phrasesIn("more-labels"), /more|ellipsis|kebab|dots|icon-actions/i],
  ["new", phrasesIn("new-record-labels"), null],
];
const CROSS_ICON = /[.\s_-](times|xmark|close|remove)($|[\s"_-])/i;
const TICK_ICON = /[\s_-](check|ok|tick|done)($|[\s_-])/i;
const APPROVES = phrasesIn("approve-labels");
const ACTION_ICON = new RegExp([...PURPOSES.flatMap(([, , it]) => it?.source ?? []), CROSS_ICON.source].join("|"), "i");
const AGREES = phrasesIn("agree-labels");
const DELETES_TICKED = phrasesIn("delete-selected-labels");
const IN_BULK = phrasesIn("bulk-labels");

/** @type {WeakSet<Element> | null} the controls that the last look at this document saw */
let controlsSeen = null;
/** @type {WeakSet<Element>} all that was visible then */
let elementsSeen = new WeakSet();

/**
 * @param {Element} element
 * @returns {string} for an icon whose name goes on with its record's, as in "Edit Acme Ltd", only the first word
 */
function wordsOnControl(element) {
  if (visibleTextOf(element)) return visibleTextOf(element);
  const titled = element.hasAttribute("title") ? element : element.querySelector("[title]");
  const name = nameOf(element) || normalizeText(titled?.getAttribute("title") ?? "");
  const [first, , third] = name.split(" ");
  const fits = PURPOSES.some(([, labels, icons]) => labels.test(first) && icons?.test(iconsOf(element)));
  return third && fits && closestWhere(element, isDataRow) ? first : name;
}

/**
 * @param {Element} control
 * @returns {Purpose | undefined}
 */
function purposeOf(control) {
  const words = wordsOnControl(control);
  if (DELETES_TICKED.test(words)) return "deleteTicked";
  if (IN_BULK.test(words)) return undefined;
  // "Create" under a form sends it, and opens none.
  const submits = control.matches("form[method=post i] :is([type=submit], button:not([type]))");
  if (submits && ADDS.test(words)) return undefined;
  const known = PURPOSES.find(([, labels, icons]) => (words ? labels.test(words) : icons?.test(iconsOf(control))));
  if (known?.[0] === "edit" && !words && editsOneCell(control)) return undefined;
  return known?.[0] ?? (!words && isDeletingCross(control) ? "delete" : undefined);
}

/** @param {Element} icon whether it stands beside a cell's value, in a row that has another such icon for the whole record */
function editsOneCell(icon) {
  const row = closestWhere(icon, isDataRow);
  const hasOne = (/** @type {Element} */ cell) =>
    [...cell.querySelectorAll(NATIVE_CONTROL)].some((each) => /edit|pencil/i.test(iconsOf(each)));
  const actions = row ? cellsOf(row).findLast((cell) => !visibleTextOf(cell) && hasOne(cell)) : undefined;
  return actions !== undefined && !actions.contains(icon);
}

/** @param {Element} box */
function buttonsIn(box) {
  const isAButton = (/** @type {Element} */ each) => each.matches(NATIVE_CONTROL) || looksClickable(each, new Set());
  return descendantsOf(box).filter((each) => isAButton(each) && !each.matches(`${CHECKBOX}, :has(${CHECKBOX})`));
}

/** @type {(list: Element) => boolean} whether a cross in it rejects a record, or is a switch */
const approvesRecords = memo((list) =>
  buttonsIn(list).some((each) => TICK_ICON.test(iconsOf(each)) || APPROVES.test(wordsOnControl(each))),
);

/** @param {Element} control whether it is a red cross among a record's controls, which have no other way to delete */
function isDeletingCross(control) {
  if (!control.matches(NATIVE_CONTROL) || !CROSS_ICON.test(iconsOf(control))) return false;
  // The icons for a ticked row may stand above the list.
  const holdsAPencil = (/** @type {Element} */ box) => buttonsIn(box).some((each) => /pencil/i.test(iconsOf(each)));
  const bar = [control.parentElement, control.parentElement?.parentElement].find((it) => it && holdsAPencil(it));
  const row = closestWhere(control, isDataRow) ?? (bar?.querySelector("table, form") ? null : bar);
  if (!row) return false;
  const ways = PURPOSES.filter(([purpose]) => ["delete", "more"].includes(purpose));
  const mayDelete = (/** @type {Element} */ each) =>
    ways.some(([, labels, icons]) => labels.test(wordsOnControl(each)) || icons?.test(iconsOf(each)));
  return (
    [control, ...descendantsOf(control)].some(isRed) &&
    !buttonsIn(row).some(mayDelete) &&
    !approvesRecords(isDataRow(row) ? (parentOf(row) ?? row) : row)
  );
}

/** @param {Element} element */
function hasOwnText(element) {
  return childNodesOf(element).some((child) => child instanceof Text && /[\p{L}\d]/u.test(child.data));
}

/**
 * @param {Element[]} content
 * @returns {Element[]} the rows of the page's main table, or else the items of its longest list
 */
function listedRecords(content) {
  const items = content.filter((each) => itemOf(each) === each && !dialogOf(each));
  // A table may draw its column of buttons a second time, in rows that show nothing else.
  const named = items.filter((item) =>
    descendantsOf(item).some((each) => hasOwnText(each) && isVisible(each) && !purposeOf(each)),
  );
  const rows = named.filter(isDataRow);
  const lists = [...Map.groupBy(rows.length ? rows : named, parentOf).values()];
  // A list of one does not repeat anything, and is known by its link to a record.
  const leadsToARecord = (/** @type {Element} */ each) =>
    routeOf(each)
      ?.split(`/${sectionOfPage()}/`)[1]
      ?.match(/^\d+\/?$/);
  const longest = lists.sort((one, other) => other.length - one.length)[0] ?? content.filter(leadsToARecord);
  const own = linksToWhatIsMade(content);
  // A page of milestones may list their issues too.
  return own.length && !longest.some((row) => own.some((link) => isInside(link, row))) ? own : longest;
}

/**
 * @param {Element[]} content
 * @returns {Element[]} the links such as `/versions/7`, if the page's first "New" leads to `/versions/new`
 */
function linksToWhatIsMade(content) {
  const opener = content.find((each) => routeOf(each) && purposeOf(each) === "new");
  const section = opener && routeOf(opener)?.match(/\/([\w-]+)\/[a-z]+\/?($|\?)/)?.[1];
  return section ? content.filter((each) => /^\d+\/?$/.test(routeOf(each)?.split(`/${section}/`)[1] ?? "")) : [];
}

/** @returns {string | undefined} the last part of the page's path or route, such as "orders" */
function sectionOfPage() {
  return (location.hash.startsWith("#/") ? location.hash : location.pathname)
    .split("?")[0]
    .split("/")
    .findLast(Boolean);
}

/**
 * @param {Element} mention
 * @param {string} marker
 * @param {Element[]} visible
 * @returns {Element | null} the box with a record's controls, if a search for the marker has left no other that it could repeat
 */
function loneCardOf(mention, marker, visible) {
  const search = visible.find((each) => each instanceof HTMLInputElement && each.value === marker);
  const purposesIn = (/** @type {Element} */ box) =>
    [...box.querySelectorAll(NATIVE_CONTROL)].flatMap((each) => purposeOf(each) ?? []);
  // The page may repeat what was searched for, which is the marker alone.
  const isItsName = OUR_TEXT.test(visibleTextOf(mention));
  const card = search && isItsName ? closestWhere(mention, (each) => purposesIn(each).length > 0) : null;
  const purposes =
    card && search && !card.contains(search) && !card.querySelector("tr, [role=row]") ? purposesIn(card) : ["new"];
  return card && !purposes.includes("new") && new Set(purposes).size === purposes.length ? card : null;
}

/**
 * @param {Element[]} mentions the elements whose own text holds the marker
 * @param {string} marker
 * @param {Element[]} visible
 * @returns {{element: Element, target: Target} | null} the one row, card or link of the record with the marker
 */
function markedRecord(mentions, marker, visible) {
  const candidates = mentions.flatMap((mention) => {
    const row = closestWhere(mention, isDataRow);
    if (row) return row.querySelector("tr, [role=row]") ? [] : [row];
    // A box that begins with other words may be a group of records, whose controls are not this one's.
    const item = closestWhere(mention, (each) => itemsIn(parentOf(each) ?? each).has(each));
    const first = item && [item, ...descendantsOf(item)].find((each) => hasOwnText(each) && isVisible(each));
    const link = mention.closest("a[href]");
    const isACard = item !== null && itemOf(item) === item && !item.querySelector("ul, ol, table");
    const boxes = first === mention ? [item, link] : [link, isACard ? item : null];
    return boxes.filter((each) => each !== null);
  });
  if (!candidates.length) candidates.push(...mentions.flatMap((each) => loneCardOf(each, marker, visible) ?? []));
  const targets = candidates.flatMap((element) => {
    const role = roleOf(element);
    const selectors = [
      kindSelectorOf(element),
      [element.localName, ...stableClassesOf(element)].join("."),
      pathTo(element),
    ];
    // A table of contents beside the list may link to the record too.
    const byRole = ["row", "link"].includes(role) ? [{ role }] : [];
    const kinds = role === "row" ? byRole : [...byRole, ...selectors.map((css) => ({ ...byRole[0], css }))];
    return kinds.map((kind) => ({ element, target: { ...kind, text: marker } }));
  });
  for (const { element, target } of targets) {
    // One list shows a record once, but may be drawn several times for the sake of its fixed columns.
    const found = resolveTarget(target, visible);
    const areCopies = roleOf(element) === "row" && found.every((each) => each.textContent === element.textContent);
    if (found.includes(element) && (found.length === 1 || areCopies)) return { element, target };
  }
  return null;
}

/**
 * @param {Element} control
 * @param {RegExp} icons what the name of its icon must say, if that is to find it
 * @returns {Target[]} what finds it by its words or its icon. None goes by its place, which "Delete" takes in a row that
 *   lacks this control.
 */
function targetsByLooks(control, icons) {
  const [role, name, text] = [roleOf(control), nameOf(control), visibleTextOf(control)];
  const [css, title] = [kindSelectorOf(control), control.getAttribute("title")];
  const words = wordsOnControl(control);
  // "Delete" may be named "Delete Acme Ltd".
  const namesItsRecord = /^\w+$/.test(words) && name.startsWith(`${words} `) && closestWhere(control, isDataRow);
  return /** @type {Target[]} */ (
    [
      // A box to tick is often named after its record.
      role && name && role !== "checkbox" && { role, name: namesItsRecord ? { regex: `^${words} ` } : name },
      text && { css, text },
      title && !namesItsRecord && { css: `${css}[title=${JSON.stringify(title)}]` },
      ...targetsByIcon(control, icons),
    ].filter(Boolean)
  );
}

/**
 * @param {Element} control
 * @param {Target | undefined} record the target of the record that holds it
 * @param {Element[]} visible
 * @returns {Target | null} a target that finds only this control, or only links to the same address
 */
function controlTarget(control, record, visible) {
  const bases = targetsByLooks(control, ACTION_ICON);
  if (record && control.matches(`${CHECKBOX}, label, [class*=checkbox]`))
    bases.push({ css: `:nth-child(-n+2):is(td, th, [role*=cell]) ${kindSelectorOf(control)}` });
  const scopes = record ? [record] : [undefined, ...scopesOf(control)];
  const targets = scopes.flatMap((within) => bases.map((base) => (within ? { ...base, within } : base)));
  for (const target of targets) {
    const found = resolveTarget(target, visible);
    if (found[0] !== control) continue;
    if (found.length === 1) return target;
    const areAlike = routeOf(control) && found.every((each) => routeOf(each) === routeOf(control));
    // A page may repeat its menu at its foot. Opening another menu by mistake changes nothing.
    if (areAlike || (!record && purposeOf(control) === "more")) return { ...target, nth: 0 };
  }
  return null;
}

/**
 * @param {Element} record
 * @param {string | null} marker
 * @returns {Element | undefined} the link that most likely leads to the record's own page
 */
function ownLinkOf(record, marker) {
  const links = [record, ...descendantsOf(record)].filter((each) => routeOf(each) && isVisible(each));
  const plain = links.filter((each) => visibleTextOf(each) && !purposeOf(each));
  const below = plain.filter((each) => routeOf(each)?.includes(`/${sectionOfPage()}/`));
  const isMarked = (/** @type {Element} */ each) => marker !== null && visibleTextOf(each).includes(marker);
  const own = below.find(isMarked) ?? below[0] ?? plain.find(isMarked) ?? cellThatOpens(record);
  // A name that a script opens is known as such only by the marker.
  const scripted = () => descendantsOf(record).find((each) => each.matches("a, button") && isMarked(each));
  return own ?? (marker === null ? plain[0] : scripted());
}

/**
 * @param {Element} control
 * @returns {boolean} whether it adds to this list, although it stands among tabs or in a menu
 */
function addsToThisList(control) {
  if (purposeOf(control) !== "new") return false;
  const route = routeOf(control);
  if (!route)
    return ancestorMatching(control, TAB_BAR_CLASS, 3) !== null || control.closest("main, [role=main]") !== null;
  return route.startsWith(`${location.href.split("?")[0].replace(/\/$/, "")}/`) && sectionOfPage() !== undefined;
}

/** @param {Element[]} rows whether the numbers in their links, or at their start, fall */
function isNewestFirst(rows) {
  const numbers = rows.map((row) => {
    const link = ownLinkOf(row, null);
    const inLink = link && routeOf(link)?.match(/\/(\d+)(?=\/|$|\?)(?!.*\/\d+(\/|$))/)?.[1];
    return Number(inLink ?? visibleTextOf(row).match(/^#?(\d+) /)?.[1]);
  });
  return numbers.length > 1 && numbers.every((number, at) => at === 0 || number < numbers[at - 1]);
}

/** @param {Element} element whether it is in a row of records, and not in a table of one record's labels and values */
function isInAList(element) {
  const row = closestWhere(element, isDataRow);
  if (!row) return false;
  const before = closestWhere(element, (each) => each.parentElement === row)?.previousElementSibling;
  const hasLabel = before && !before.querySelector(NATIVE_CONTROL) && /^\p{L}\D{0,30}$/u.test(visibleTextOf(before));
  return !hasLabel || (row.children.length > 2 && headersAround(row).length >= row.children.length);
}

/**
 * @param {Element[]} mentions
 * @param {string} marker
 * @param {Element | undefined} dialog
 * @returns {Target | null} what shows that the page or its dialog is about the record with the marker
 */
function proofAmong(mentions, marker, dialog) {
  const own = mentions.filter((each) => !isInAList(each) && (!dialog || isInside(each, dialog)));
  const within = dialog && { within: roleOf(dialog) ? { role: roleOf(dialog) } : { css: kindSelectorOf(dialog) } };
  if (own.some((each) => closestWhere(each, (box) => roleOf(box) === "heading")))
    return { role: "heading", text: marker, ...within };
  return own[0] ? { css: pathTo(own[0]), text: marker, ...within } : null;
}

/**
 * @param {Element} row
 * @param {Element[]} visible
 * @returns {Element[]} it, and the rows in which its table draws it again for the sake of fixed columns
 */
function copiesOfRow(row, visible) {
  const isCopy = (/** @type {Element} */ each) =>
    roleOf(each) === "row" && each.parentElement !== row.parentElement && each.textContent === row.textContent;
  return [row, ...visible.filter(isCopy)];
}

/**
 * @param {string | null} marker that of the record to look at; with none, it is the list's first
 * @param {Target | null} [outerSave] the button that saves this document's form, if that is outside its frame
 */
function viewRecords(marker, outerSave = null) {
  const visible = descendantsOf(document.body ?? document).filter((each) => isVisible(each));
  const content = visible.filter((each) => !chromeOf(each) && !isTransient(each));
  const dialog = visible.findLast((each) => dialogOf(each) === each && visibleTextOf(each));
  const rows = listedRecords(content);
  const mentions = content.filter((each) => marker && hasOwnText(each) && visibleTextOf(each).includes(marker));
  const marked = marker ? markedRecord(mentions, marker, visible) : null;
  const record = marker ? marked?.element : rows[0];
  const copies = record ? copiesOfRow(record, visible) : [];
  const link = copies.map((copy) => ownLinkOf(copy, marker)).find(Boolean);
  const tickBox = copies.filter(isDataRow).map(tickBoxOf).find(Boolean);

  const clickable = visible.filter(
    (each) =>
      (each.matches(NATIVE_CONTROL) || each === link || each === tickBox || looksClickable(each, new Set())) &&
      isEnabled(each) &&
      !each.classList.contains("disabled") &&
      !isDataRow(each),
  );
  const earlier = controlsSeen;
  controlsSeen = new WeakSet(clickable);
  const wasVisible = elementsSeen;
  elementsSeen = new WeakSet(visible);
  // A pane that was there before is part of the layout, however it is positioned.
  const floats = (/** @type {Element} */ each) =>
    !wasVisible.has(each) && ["fixed", "absolute"].includes(styleOf(each).position);
  const controls = clickable.flatMap((control) => {
    // A cell's words say nothing of where a click on its row leads.
    const words = control === link && isDataRow(parentOf(control) ?? control) ? "" : wordsOnControl(control);
    const isNew = !earlier?.has(control);
    const inRecord = copies.some((copy) => isInside(control, copy));
    const pops = isNew && earlier !== null && closestWhere(control, floats) !== null;
    // Outside a menu that has just opened, these belong to other records or to the whole site.
    const item = closestWhere(control, isDataRow) ?? itemOf(control);
    const isAnothers = item !== null && (isDataRow(item) || visibleTextOf(item).length > words.length + 60);
    const inChrome = chromeOf(control) !== null && !dialogOf(control);
    const isTheSites = inChrome && !addsToThisList(control);
    if (!inRecord && (pops ? item !== null && isDataRow(item) : isAnothers || isTheSites)) return [];
    /** @type {(Purpose | undefined)[]} */
    const purposes = [control === link ? "link" : control === tickBox ? "tick" : purposeOf(control)];
    if ((!inRecord || pops) && isNew && AGREES.test(words) && !IN_BULK.test(words)) purposes.push("agree");
    return purposes.flatMap((purpose) => {
      if (!purpose) return [];
      const target =
        purpose === "link"
          ? marked && linkTarget(control, marked, visible)
          : controlTarget(control, inRecord ? marked?.target : undefined, visible);
      const inDialog = dialog !== undefined && isInside(control, dialog);
      return {
        handle: handleOf(control),
        purpose,
        words,
        target,
        link: routeOf(control),
        inRecord,
        inDialog,
        inChrome,
        submits: control.matches("form :is([type=submit], button:not([type]))"),
        isNew,
        pops,
      };
    });
  });

  // A list's toolbar may be marked up as navigation.
  const inToolbars = visible.filter((each) => chromeOf(each) && each.matches(FIELD) && !isAnotherListsField(each));
  const searches = [...content, ...inToolbars]
    .filter((each) => isSearchField(each) && !dialogOf(each) && !selectBoxOf(each))
    .map((field) => {
      const button = searchButtonOf(field);
      return {
        field: fieldTarget(field, visible),
        words: [...namesOfField(field), placeholderOf(field)].join(" "),
        button: button && controlTarget(button, undefined, visible),
      };
    });
  return {
    address: location.href,
    title: normalizeText(document.title),
    controls,
    record: marked?.target ?? null,
    proof: marker && proofAmong(mentions, marker, dialog),
    rows: rows.slice(0, 500).map(textsOfRecord),
    recordTexts: marked ? textsOfRecord(marked.element) : [],
    cells: marked && isDataRow(marked.element) ? cellsShownIn(marked.element) : [],
    details: mentions.length ? labelledValuesAmong(content.filter((each) => !dialog || isInside(each, dialog))) : [],
    offersToDelete: content.some(
      (each) => each.matches(NATIVE_CONTROL) && !itemOf(each) && purposeOf(each)?.startsWith("delete"),
    ),
    rowLinks: rows.flatMap((row) => descendantsOf(row).flatMap((each) => routeOf(each) ?? [])),
    columns: columnsOf(rows.filter(isDataRow), content),
    pager: pagerAmong(visible),
    isNewestFirst: isNewestFirst(rows),
    searches: searches.filter((search) => search.field),
    hasDialog: dialog !== undefined,
    isFresh: earlier === null,
    prompt: marker && promptAmong(visible, marker, dialog),
    form: readForm(visible, earlier, outerSave),
    framing: framingDialog(visible),
  };
}

/**
 * @param {Element} link
 * @param {{element: Element, target: Target}} record
 * @param {Element[]} visible
 * @returns {Target}
 */
function linkTarget(link, { element, target: within }, visible) {
  if (link === element) return within;
  if (parentOf(link) === element && isDataRow(element))
    return { ...cellsShownIn(element)[[...element.children].indexOf(link)].target, within };
  if (!routeOf(link)) return { css: kindSelectorOf(link), text: within.text, within, nth: 0 };
  const named = { role: "link", text: within.text, within };
  const base = resolveTarget(named, visible).includes(link) ? named : { role: "link", within };
  const found = resolveTarget(base, visible);
  return base === named && found.length === 1 ? base : { ...base, nth: found.indexOf(link) };
}
