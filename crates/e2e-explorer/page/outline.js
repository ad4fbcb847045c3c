// The page as an indented outline, and what there is to know about one of its elements.

const CONTROL_ROLES = [
  "checkbox",
  "radio",
  "switch",
  "combobox",
  "option",
  "slider",
  "spinbutton",
  "menuitemcheckbox",
  "menuitemradio",
];
const GROUPING_ROLES = [
  "dialog",
  "alertdialog",
  "alert",
  "status",
  "navigation",
  "main",
  "form",
  "search",
  "table",
  "grid",
  "tablist",
  "menu",
  "listbox",
  "tree",
];
const ASKS_FOR_PASSWORD = phrasesIn("password-inputs");
const NEVER_PASSWORD = phrasesIn("non-password-inputs");
const ASKS_FOR_CODE = phrasesIn("code-inputs");
const DISMISSES = phrasesIn("notice-closers");
const FOR_ALL = phrasesIn("for-all-labels");
/** The items of a list after this many are the first to be cut. */
const EARLY_ITEMS = 5;
const MOST_LINES = 20000;

/**
 * @param {Element} element
 * @returns {string} what a person would call a control
 */
function captionFor(element) {
  const named = (element.matches(FIELD) && labelsOf(element)[0]) || nameOf(element) || visibleTextOf(element);
  return named || element.getAttribute("title") || "";
}

/**
 * @param {Element} element
 * @returns {string[]} its states, and whatever else tells what it is for
 */
function notesOn(element) {
  const { checked, enabled, expanded, selected } = readElement(handleOf(element), null);
  const type =
    element instanceof HTMLInputElement && /^(date|time|month|week|file|email|color)/.test(element.type)
      ? element.type
      : "";
  const options =
    element instanceof HTMLSelectElement
      ? [...element.options].map((option) => excerpt(normalizeText(option.label), 40))
      : [];
  const unnamed =
    !captionFor(element) &&
    excerpt(
      normalizeText(element.matches(FIELD) ? (element.getAttribute("name") ?? element.id) : iconsOf(element)),
      50,
    );
  const notes = [
    holdsPassword(element) && "password",
    type && `type=${type}`,
    element.matches("[required], [aria-required=true]") && "required",
    element.matches("[aria-invalid=true], :user-invalid") && "invalid",
    Number(element.getAttribute("maxlength") ?? 99) < 40 && `maxlength=${Number(element.getAttribute("maxlength"))}`,
    element.matches("[readonly]") && "readonly",
    checked && "checked",
    !enabled && "disabled",
    expanded !== null && (expanded ? "expanded" : "collapsed"),
    selected && "selected",
    unnamed && `hint=${JSON.stringify(unnamed)}`,
    options.length > 0 &&
      `options=${JSON.stringify(options.slice(0, 15))}${options.length > 15 ? ` and ${options.length - 15} more` : ""}`,
  ];
  return notes.filter((note) => typeof note === "string").filter(Boolean);
}

/**
 * @param {Element} element
 * @returns {string} a field's value; of a password, only whether there is one
 */
function shownValueOf(element) {
  if (!element.matches(`${FIELD}, [role=combobox]`) || element.matches("[type=checkbox], [type=radio]")) return "";
  const [value = ""] = readElement(handleOf(element), null).values;
  return holdsPassword(controlOf(element)) ? value && "(hidden)" : excerpt(value, 200);
}

/** @param {number[]} clicks the elements that listen for clicks */
function outlinePage(clicks) {
  const listening = new Set(clicks);
  /** @type {OutlineLine[]} */
  const lines = [];
  let words = "";

  /** @type {(place: Place, role: string, name: string, more?: Partial<OutlineLine>) => void} */
  const add = ({ depth, urgent, late, listed }, role, name, more) => {
    lines.push({ depth, urgent, late, listed, role, name, notes: [], value: "", href: "", handle: null, ...more });
  };
  const flush = (/** @type {Place} */ place) => {
    if (normalizeText(words)) add(place, "text", excerpt(normalizeText(words), 400));
    words = "";
  };
  /** @type {(element: Element) => boolean} */
  const isControl = (element) => {
    const native =
      element.matches(`${FIELD}, ${NATIVE_CONTROL}, input[type=reset], input[type=image]`) ||
      CONTROL_ROLES.includes(roleOf(element));
    if (native) return isVisible(element, "transparent");
    // One listener may serve all the items of a list, as in a pager.
    const serves = (/** @type {Element | null} */ list) =>
      list !== null && list.matches("ul, ol") && looksClickable(list, listening);
    const isClickable = looksClickable(element, listening)
      ? !serves(element)
      : element.localName === "li" && serves(parentOf(element));
    const parent = parentOf(element);
    const grabs = (/** @type {Element | null} */ each) => each !== null && /^(move|grab)$/.test(styleOf(each).cursor);
    const isDraggable = element.matches("[draggable=true]:not(img)") || (grabs(element) && !grabs(parent));
    return (isClickable || isDraggable) && isVisible(element) && visibleTextOf(element).length < 200;
  };

  /** @type {(element: Element, place: Place) => void} */
  const walkChildren = (element, place) => {
    let items = 0;
    for (const child of childNodesOf(element)) {
      if (child instanceof Element) {
        const isItem =
          itemsIn(element).has(child) &&
          !chromeOf(child) &&
          itemOf(child) === child &&
          (isDataRow(child) || !child.querySelector(FIELD));
        walk(child, isItem ? { ...place, listed: true, late: place.late || ++items > EARLY_ITEMS } : place);
      } else if (child instanceof Text && !place.mute && visibleTextOf(element).includes(normalizeText(child.data))) {
        words += child.data;
      }
    }
  };

  /** @type {(element: Element, outer: Place) => void} */
  const walk = (element, outer) => {
    if (
      appearanceOf(element).gone ||
      element.matches("script, style, noscript, template, iframe") ||
      lines.length > MOST_LINES
    )
      return;
    const role = dialogOf(element) === element && roleOf(element) !== "alertdialog" ? "dialog" : roleOf(element);
    const place = { ...outer, urgent: outer.urgent || dialogOf(element) !== null || isTransient(element) };
    const inner = { ...place, depth: place.depth + 1 };
    const isBlock = !/^(inline|contents|ruby)/.test(styleOf(element).display) || element.localName === "br";
    const control = isControl(element);
    const hasLine =
      control || ((role === "heading" || role === "row" || GROUPING_ROLES.includes(role)) && isVisible(element));
    if (isBlock || hasLine) flush(outer);
    if (!hasLine) {
      const labels =
        element instanceof HTMLLabelElement && element.control !== null && isVisible(element.control, "transparent");
      walkChildren(element, { ...place, mute: place.mute || labels });
      if (isBlock) flush(place);
    } else if (role === "row") {
      const cells = childrenOf(element).filter((cell) => isVisible(cell));
      add(place, role, excerpt(cells.map(visibleTextOf).join(" | "), 300), {
        handle: control ? handleOf(element) : null,
      });
      for (const cell of cells) walk(cell, { ...inner, mute: true });
    } else if (control) {
      const url = routeOf(element) ? destinationOf(element) : null;
      const href = url
        ? excerpt(decodedUrl(url.origin === location.origin ? url.href.slice(url.origin.length) : url.href), 120)
        : "";
      const kind = role || (element.matches(FIELD) ? "textbox" : "clickable");
      add(place, kind, excerpt(captionFor(element), 100), {
        handle: handleOf(element),
        notes: notesOn(element),
        value: shownValueOf(element),
        href,
      });
      if (!element.matches(FIELD) && element.querySelector(`${FIELD}, ${NATIVE_CONTROL}, [role=option]`))
        walkChildren(element, { ...inner, mute: true });
    } else if (role === "heading") {
      add(place, role, excerpt(visibleTextOf(element), 200));
      walkChildren(element, { ...inner, mute: true });
    } else {
      const count = lines.length;
      add(place, role, excerpt(element.matches("[aria-label], [aria-labelledby]") ? nameOf(element) : ""));
      walkChildren(element, inner);
      flush(inner);
      if (lines.length === count + 1) lines.pop();
    }
  };

  const top = { depth: 0, urgent: false, late: false, listed: false, mute: false };
  // The frame of an editor has a body that is its field.
  if (document.body) (document.body.matches(FIELD) ? walk : walkChildren)(document.body, top);
  flush(top);
  return lines;
}

/**
 * @param {Element} item a row, a card or any other box
 * @param {Element} element a control in it
 * @param {string} preferred the value of `${random}`, followed by any words that say which record is meant
 * @returns {Target[]} ways to name the box, by the words of its record
 */
function namesOfItem(item, element, preferred) {
  const leaves = descendantsOf(item).filter((each) =>
    childNodesOf(each).some((child) => child instanceof Text && child.data.trim()),
  );
  const parts = leaves.filter((each) => !isInside(each, element) && !each.closest("button, [role=button]"));
  const texts = parts.map(visibleTextOf).filter((text) => text.length > 0 && text.length <= 80);
  // A week of a calendar is no record, and has other days next month.
  if (item.childElementCount === 7 && texts.every((text) => /^\d{1,2}$/.test(text))) return [];
  const spaced = (/** @type {string} */ text) =>
    ` ${text
      .toLowerCase()
      .replace(/[a-z0-9]+|\p{L}/gu, " $& ")
      .replace(/[^\p{L}\d]+/gu, " ")
      .trim()} `;
  const [random] = preferred.split(" ");
  const isMeant = (/** @type {string} */ text) =>
    text.includes(random) || (/[\p{L}\d]/u.test(text) && spaced(preferred).includes(spaced(text)));
  // A record's name comes before its status, and lasts longer than its number or its date.
  const rank = (/** @type {string} */ text) => (isMeant(text) ? 0 : /\p{L}/u.test(text) && !DATED.test(text) ? 1 : 2);
  const kind = roleOf(item) ? { role: roleOf(item) } : { css: kindSelectorOf(item) };
  return texts
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, 4)
    .map((cell) => ({ ...kind, cell }));
}

/**
 * @param {Element} element
 * @param {Element[]} shown
 * @returns {Element | null} the record that it belongs to: its row, or the largest box that holds no twin of it
 */
function recordOf(element, shown) {
  const row = closestWhere(element, isDataRow);
  if (row || chromeOf(element)) return row;
  const twins = shown.filter(
    (each) => each !== element && each.localName === element.localName && captionFor(each) === captionFor(element),
  );
  if (!twins.length) return element.matches(FIELD) ? null : itemOf(element);
  return closestWhere(element, (box) => twins.some((twin) => isInside(twin, parentOf(box) ?? box)));
}

/**
 * @param {Element} element
 * @returns {Target | null} the notice that it closes, by its first words
 */
function noticeOf(element) {
  const caption = captionFor(element);
  if (!(caption ? DISMISSES.test(caption) : /close/i.test(iconsOf(element))) || closestWhere(element, isDataRow))
    return null;
  const words = (/** @type {Element} */ box) =>
    visibleTextOf(box)
      .replace(caption, "")
      .match(/\p{L}[^\d]{2,29}/u)?.[0]
      .trim() ?? "";
  const box = closestWhere(parentOf(element), (each) => words(each) !== "");
  if (!box || box === document.body || visibleTextOf(box).length > 600) return null;
  if (FOR_ALL.test(caption) && !/cookie/i.test(visibleTextOf(box))) return null;
  return { ...(roleOf(box) ? { role: roleOf(box) } : { css: kindSelectorOf(box) }), text: words(box) };
}

/**
 * @param {Element} element
 * @param {string} name
 * @returns {TextMatch} the name, with any counter at its end left open
 */
function nameWithoutCounter(element, name) {
  const badge = descendantsOf(element)
    .map(visibleTextOf)
    .findLast((text) => /^\d+\+?$/.test(text) && text !== name);
  const words =
    name.match(/^(.*\p{L}.*?) ?[(（[]\d+\+?[)）\]]$/u)?.[1] ??
    (badge && name.endsWith(badge) ? name.slice(0, -badge.length).trim() : "");
  return words ? { regex: `^${words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")} ?([(（[]?\\d+\\+?[)）\\]]?)?$` } : name;
}

/**
 * Unlike `targetFor`, this names the very element, and so may hold a record's words.
 * @param {Element} element
 * @param {string} preferred
 * @returns {Target[]} the targets that find it alone in this document, best first
 */
function exactTargetsFor(element, preferred) {
  const shown = descendantsOf(document).filter((each) => isVisible(each, "transparent"));
  const role = isAriaHidden(element) ? "" : roleOf(element);
  const short = (/** @type {string | undefined} */ text) => (text && text.length <= 80 ? text : undefined);
  const field = element.matches(FIELD);
  const testId = testIdsOf(element).find((id) => !GENERATED_NAME.test(id));
  const [name, label, placeholder] = [nameOf(element), field ? labelsOf(element)[0] : "", placeholderOf(element)].map(
    short,
  );
  const text = field ? undefined : visibleTextOf(element).slice(0, 60).toWellFormed();
  const title = element.getAttribute("title");
  const icon = descendantsOf(element)
    .slice(0, 6)
    .flatMap(stableClassesOf)
    .sort((one, other) => other.length - one.length)[0];
  // A test id or a selector alone would also find a control that has come to mean something else.
  const called = label
    ? { label }
    : role && name && !field
      ? { role, name: nameWithoutCounter(element, name) }
      : text
        ? { text }
        : {};
  const bases = /** @type {Target[]} */ (
    [
      testId && { testId, ...called },
      Object.keys(called).length > 0 && called,
      role && name && !field && { role, name },
      placeholder && { placeholder },
      title && { css: `${kindSelectorOf(element)}[title=${JSON.stringify(title)}]` },
      /[.#[]/.test(selectorOf(element)) && { css: selectorOf(element), ...called },
      /^[A-Za-z]$/.test(element.getAttribute("id") ?? "") && { css: `#${element.getAttribute("id")}`, ...called },
      icon && { css: `${kindSelectorOf(element)}:has(.${icon})`, ...called },
      ...(field || text ? [] : targetsByIcon(element)),
      role && { role, ...called },
      { css: pathTo(element), ...called },
    ].filter((base, at, all) => base && all.findIndex((other) => JSON.stringify(other) === JSON.stringify(base)) === at)
  );
  const matches = (/** @type {Target} */ { within, ...query }) => {
    const among = within ? [...new Set(matchesAmong(within, shown, "visible").flatMap(descendantsOf))] : shown;
    return matchesAmong(query, among, isVisible(element) ? "visible" : "transparent");
  };
  const isIt = (/** @type {Element} */ found) =>
    found === element || (isInside(found, element) && visibleTextOf(found) === visibleTextOf(element));
  const [item, notice] = [recordOf(element, shown), noticeOf(element)];
  const names = item ? namesOfItem(item, element, preferred) : [];
  // "Open" tells a row from the others only by chance, so the words that no other row has come first.
  const unique = notice ? [] : names.filter((each) => matchesAmong(each, shown, "visible").length === 1);
  const records = notice ? [notice] : [...unique, ...names.filter((each) => !unique.includes(each))];
  // "Edit" is alone in a list of one row only until there are two. A link may be its record's name.
  const namesItself =
    !notice &&
    (!item ||
      (role === "cell" && !unique.length) ||
      (role === "link" &&
        !shown.some((each) => each !== element && roleOf(each) === role && nameOf(each) === name) &&
        (preferred.includes(name ?? "\0") || !isDataRow(item) || itemsIn(parentOf(item) ?? item).size > 1)));
  const scopes = [...(namesItself ? [undefined, ...records] : [...records, undefined]), ...scopesOf(element)];
  const exact = bases.flatMap((base) => {
    const scoped = scopes.map((within) => (within ? { ...base, within } : base));
    return scoped.find((target) => matches(target).length === 1 && isIt(matches(target)[0])) ?? [];
  });
  // Counted on the whole page, a row's control would tomorrow be that of another record.
  const record = records.find((each) => matches(each).length === 1);
  const counted = (record ? bases.map((base) => ({ ...base, within: record })) : bases)
    .map((base) => ({ ...base, nth: matches(base).findIndex(isIt) }))
    .filter(({ nth }) => nth >= 0);
  return [...exact.slice(0, 4), ...counted.slice(0, 1)];
}

/** @param {Element} element */
function secretsAskedBy(element) {
  const purpose = [
    captionFor(element),
    ...["name", "id", "autocomplete"].map((name) => element.getAttribute(name) ?? ""),
  ].join(" ");
  return {
    takesPassword:
      holdsPassword(element) ||
      (element.matches("input") && ASKS_FOR_PASSWORD.test(purpose) && !NEVER_PASSWORD.test(purpose)),
    takesCode: element.matches("input") && ASKS_FOR_CODE.test(purpose),
  };
}

/**
 * @param {number} handle
 * @param {string} preferred
 */
function inspectElement(handle, preferred) {
  const element = elementOf(handle);
  const attributes = [...element.attributes].filter(({ name }) => !["value", "style"].includes(name));
  const written = attributes.slice(0, 20).map(({ name, value }) => `${name}=${JSON.stringify(excerpt(value, 120))}`);
  const { x, y, width, height } = boxOf(element);
  return {
    description: describeHandle(handle),
    tag: `<${[element.localName, ...written].join(" ")}>`,
    bounds: [x, y, width, height].map(Math.round),
    targets: exactTargetsFor(element, preferred),
    words: element.matches(FIELD) ? [] : [excerpt(captionFor(element)), ...hintsOf(element)],
    link: routeOf(element),
    dismisses: noticeOf(element) !== null,
    ...secretsAskedBy(element),
  };
}

/** @param {number} handle a field whose value no outline may show from now on */
function hideValue(handle) {
  passwordFields.add(elementOf(handle));
}

/** @type {HTMLElement | null} */
let markLayer = null;

/**
 * Draws labels on elements, and bars over secrets, without changing either. Each call removes the last one's.
 * @param {[number, string][]} labels
 * @param {string | null} pattern what must not be seen
 */
function drawMarks(labels, pattern) {
  markLayer?.remove();
  markLayer = null;
  if (!labels.length && pattern === null) return;
  const layer = Object.assign(document.createElement("div"), { popover: "manual" });
  layer.style.cssText = "all:initial;position:fixed;inset:0;pointer-events:none";
  const draw = (/** @type {Element} */ element, /** @type {string} */ looks) => {
    const [{ x, y, width, height }, box] = [boxOf(element), layer.appendChild(document.createElement("div"))];
    const bounds = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
    box.style.cssText = `all:initial;position:fixed;${bounds};${looks}`;
    return box;
  };
  const secret = pattern === null ? null : new RegExp(pattern, "u");
  const tells = (/** @type {Element} */ each) => secret?.test(visibleTextOf(each)) ?? false;
  for (const element of descendantsOf(document)) {
    const typed = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element.value : "";
    const isBare =
      typed !== "" && !element.matches("[type=password]") && (holdsPassword(element) || secret?.test(typed));
    if (isBare || (tells(element) && !childrenOf(element).some(tells))) draw(element, "background:#000");
  }
  for (const [handle, label] of labels) {
    const element = elementsByHandle.get(handle)?.deref();
    if (!element?.isConnected) continue;
    const tag = draw(element, "outline:1px solid #d00").appendChild(document.createElement("span"));
    tag.style.cssText =
      "all:initial;position:absolute;left:0;top:-8px;padding:0 2px;" +
      "background:#d00;color:#fff;font:bold 10px/11px sans-serif";
    tag.textContent = label;
  }
  markLayer = document.documentElement.appendChild(layer);
  layer.showPopover();
}

/** @returns {[number, number]} hashes of what no outline shows: the elements' looks, and what the page has stored */
function pageDigest() {
  const hash = (/** @type {string} */ text) => {
    let sum = 0;
    for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
    return sum;
  };
  const looks = descendantsOf(document).map((each) => [...each.attributes].map(({ value }) => value).join());
  try {
    return [hash(looks.join()), hash(JSON.stringify([{ ...localStorage }, { ...sessionStorage }]))];
  } catch {
    // A sandboxed frame has no storage.
    return [hash(looks.join()), 0];
  }
}
