// Choosing the target by which a test names an element: test id, role and name, label, and CSS last.

/**
 * @param {Target} target
 * @param {Element[]} visible
 * @returns {Element[]} what it finds in this document
 */
function resolveTarget({ within, nth, ...query }, visible) {
  const scopes = within && resolveTarget(within, visible);
  const among = scopes ? [...new Set(scopes.flatMap(descendantsOf))] : visible;
  const found = matchesAmong(query, among, "visible");
  return nth === undefined ? found : found.slice(nth, nth + 1);
}

/**
 * @param {Element} element
 * @returns {string | undefined} its id or one of its test ids, if that was written by a person
 * @param {string | undefined | null} value
 */
function writtenName(element, value) {
  return value &&
    !GENERATED_NAME.test(value) &&
    /^[A-Za-z][\w.-]{1,40}$/.test(value) &&
    !/[a-f]{8}|Icon$/.test(value) &&
    !itemOf(element)
    ? value
    : undefined;
}

/**
 * @param {Element} element
 * @returns {string} a selector for it, or for its kind
 */
function selectorOf(element) {
  const id = writtenName(element, element.getAttribute("id"));
  if (id) return `#${CSS.escape(id)}`;
  const name = element.matches(FIELD) ? element.getAttribute("name") : null;
  return name && /^[A-Za-z_][A-Za-z_.[\]-]*$/.test(name)
    ? `${element.localName}[name="${name}"]`
    : kindSelectorOf(element);
}

/**
 * @param {Element} element
 * @returns {string} a selector for its kind, with as many ancestors as it takes to name a class or an id
 */
function pathTo(element) {
  return longPathTo(element, 1);
}

/**
 * @param {Element} element
 * @param {number} names how many of its ancestors must have a class or an id
 */
function longPathTo(element, names) {
  let path = kindSelectorOf(element);
  let named = 0;
  let at = element;
  for (let level = 0; level < 4 + names && named < names; level++) {
    const parent = at.parentElement;
    if (!parent || parent === document.body) break;
    const selector = selectorOf(parent);
    path = `${selector} > ${path}`;
    if (/[.#]|^main$/.test(selector)) named++;
    at = parent;
  }
  return path;
}

/**
 * @param {string} words
 * @returns {TextMatch | undefined} what can be relied on of a control's words
 */
function stableTextMatch(words) {
  if (!words || words.length > 60) return undefined;
  if (!/\d/.test(words)) return words;
  const lead = words.match(/^[^\d([（]*/)?.[0].trim() ?? "";
  return lead.length >= 2 ? { contains: lead } : undefined;
}

/**
 * @param {Element} element
 * @returns {Target[]} the regions around it that can be named, innermost first
 */
function scopesOf(element) {
  /** @type {Target[]} */
  const scopes = [];
  for (let at = parentOf(element); at && at !== document.body && scopes.length < 5; at = parentOf(at)) {
    const role = roleOf(at);
    if (["dialog", "navigation", "main", "banner", "contentinfo", "table", "tablist", "menu", "search"].includes(role))
      scopes.push({ role });
    else if (/[.#]/.test(selectorOf(at))) scopes.push({ css: selectorOf(at) });
  }
  return scopes.sort((one, other) => Number(!one.role) - Number(!other.role));
}

/**
 * @param {Element} control
 * @param {RegExp} [meaning] what the icon's name must say
 * @returns {Target[]} for each name of its icon, the controls of its kind with that icon
 */
function targetsByIcon(control, meaning = /./) {
  const marks = [control, ...descendantsOf(control).slice(0, 6)].flatMap((each) => [
    ...stableClassesOf(each).map((name) => `.${name}`),
    ...["data-icon", "data-testid", "aria-label", "href"].flatMap((attribute) => {
      const name = each === control ? null : each.getAttribute(attribute);
      return name && /^#?[a-z][a-z -]{1,40}$/i.test(name) ? `[${attribute}="${name}"]` : [];
    }),
  ]);
  return marks
    .filter((mark) => meaning.test(mark))
    .map((mark) => ({ css: `${kindSelectorOf(control)}:is(${mark}, :has(${mark}))` }));
}

/**
 * @param {Element} element
 * @param {Element[]} visible
 * @param {{literal?: boolean, named?: boolean}} [options] `literal` keeps the digits of a name; without `named`,
 *   its words are data
 * @returns {Target | null} the best target that finds this element alone; in a list, the first of its kind
 */
function targetFor(element, visible, { literal = false, named = true } = {}) {
  const role = isAriaHidden(element) ? "" : roleOf(element);
  const words = (/** @type {string | undefined} */ text) =>
    !named || !text || showsUserName(text) ? undefined : literal ? text : stableTextMatch(text);
  const [testId, name] = [writtenName(element, testIdsOf(element)[0]), words(nameOf(element))];
  const field = element.matches(FIELD);
  const [label, placeholder] = field ? [words(labelsOf(element)[0]), words(placeholderOf(element))] : [];
  const text = field ? undefined : words(visibleTextOf(element));
  const title = words(element.getAttribute("title") ?? "");
  const candidates = /** @type {Target[]} */ (
    [
      testId && { testId },
      label && { label },
      placeholder && { placeholder },
      role && name && { role, name },
      // Any new sentence on the page may contain a short word.
      text && (role || typeof text !== "string" || !/^[a-z]{1,8}$/.test(text)) && { text, ...(role ? { role } : {}) },
      text && { text, css: kindSelectorOf(element) },
      typeof title === "string" && { css: `${kindSelectorOf(element)}[title=${JSON.stringify(title)}]` },
      /[.#[]/.test(selectorOf(element)) && { css: selectorOf(element) },
      { css: pathTo(element) },
      ...(field || visibleTextOf(element) ? [] : targetsByIcon(element)),
    ].filter(Boolean)
  );
  const isIt = (/** @type {Element | undefined} */ found) =>
    found === element ||
    (found !== undefined && isInside(found, element) && visibleTextOf(found) === visibleTextOf(element));
  const inList = itemOf(element) !== null;
  for (const candidate of candidates) {
    const found = resolveTarget(candidate, visible);
    if (!found.some(isIt)) continue;
    // A list that has one row today may have more tomorrow.
    if (inList && isIt(found[0])) return { ...candidate, nth: 0 };
    if (found.length === 1) return candidate;
    for (const within of scopesOf(element)) {
      const inside = resolveTarget({ ...candidate, within }, visible);
      if (inside.length === 1 && isIt(inside[0]) && !inList) return { ...candidate, within };
    }
  }
  // In a row, another control may take the place of one that is missing.
  for (const candidate of inList ? candidates.slice(0, 1) : candidates) {
    const nth = resolveTarget(candidate, visible).findIndex(isIt);
    if (nth >= 0 && nth < 3) return { ...candidate, nth };
  }
  return null;
}
