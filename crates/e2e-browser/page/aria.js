// Roles, names, labels and states, after the HTML and ARIA specifications.

/** @type {Map<string, string>} */
const ROLE_BY_TAG = new Map(
  Object.entries({
    article: "article",
    aside: "complementary",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    code: "code",
    datalist: "listbox",
    dd: "definition",
    del: "deletion",
    details: "group",
    dfn: "term",
    dialog: "dialog",
    dt: "term",
    em: "emphasis",
    fieldset: "group",
    figure: "figure",
    form: "form",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hr: "separator",
    html: "document",
    ins: "insertion",
    li: "listitem",
    main: "main",
    mark: "mark",
    math: "math",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    search: "search",
    strong: "strong",
    sub: "subscript",
    sup: "superscript",
    svg: "img",
    table: "table",
    tbody: "rowgroup",
    textarea: "textbox",
    tfoot: "rowgroup",
    thead: "rowgroup",
    time: "time",
    tr: "row",
    ul: "list",
  }),
);

/** @type {Map<string, string>} */
const ROLE_BY_INPUT_TYPE = new Map(
  Object.entries({
    button: "button",
    checkbox: "checkbox",
    file: "button",
    hidden: "",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  }),
);

const TEST_ID_ATTRIBUTES = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
const FIELD =
  "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select, textarea, " +
  "[contenteditable=''], [contenteditable=true], [contenteditable=plaintext-only], body:read-write, [role=textbox], [role=switch]";

/**
 * @param {Element} element
 * @returns {string} its role, or "" if it has none
 */
function roleOf(element) {
  const given = element.getAttribute("role")?.trim().split(/\s+/)[0].toLowerCase();
  if (given) return given === "image" ? "img" : given;
  if (element instanceof HTMLInputElement) {
    return element.list ? "combobox" : (ROLE_BY_INPUT_TYPE.get(element.type) ?? "textbox");
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  switch (element.localName) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "";
    case "img":
      return element.getAttribute("alt") === "" ? "presentation" : "img";
    case "section":
      return element.matches("[aria-label], [aria-labelledby]") ? "region" : "";
    case "header":
    case "footer":
      if (element.parentElement?.closest("article, aside, main, nav, section")) return "";
      return element.localName === "header" ? "banner" : "contentinfo";
    case "td":
      return element.closest("table")?.matches("[role=grid], [role=treegrid]") ? "gridcell" : "cell";
    case "th": {
      const scope = element.getAttribute("scope") ?? "";
      if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
      const besideData = !element.closest("thead") && element.parentElement?.querySelector(":scope > td");
      return besideData ? "rowheader" : "columnheader";
    }
    default:
      return ROLE_BY_TAG.get(element.localName) ?? "";
  }
}

/** @type {(element: Element) => boolean} */
const isAriaHidden = memo((element) => {
  const parent = parentOf(element);
  return element.getAttribute("aria-hidden") === "true" || (parent !== null && isAriaHidden(parent));
});

/** @type {(root: ParentNode) => Map<HTMLElement | null, HTMLLabelElement[]>} */
const labelsByControlIn = memo((root) => Map.groupBy(root.querySelectorAll("label"), (label) => label.control));

// The browser's own `labels` searches the whole document for each control, which takes seconds in a table
// with a button in each of 10,000 rows. These prototypes are those of our isolated world, not the page's.
for (const kind of [HTMLButtonElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
  Object.defineProperty(kind.prototype, "labels", {
    /** @this {HTMLElement} */
    get() {
      return labelsByControlIn(/** @type {Document | ShadowRoot} */ (this.getRootNode())).get(this) ?? [];
    },
  });
}

/**
 * Most buttons and links hold a text and nothing else, and the full computation is slow for thousands of them.
 * @param {Element} element
 * @returns {string} its name if it is such a one, and otherwise nothing
 */
function plainNameOf(element) {
  const isPlain =
    element.childElementCount === 0 &&
    element.matches(":is(button, a[href]):not([role], [aria-label], [aria-labelledby], [aria-owns], [aria-hidden])") &&
    !(element instanceof HTMLButtonElement && element.labels.length > 0) &&
    styleOf(element).visibility === "visible" &&
    ["::before", "::after"].every((part) => getComputedStyle(element, part).content === "none");
  return isPlain ? (element.textContent?.trim() ?? "") : "";
}

const nameOf = memo((element) =>
  normalizeLabel(
    plainNameOf(element) ||
      domAccessibility.computeAccessibleName(element, {
        computedStyleSupportsPseudoElements: true,
        hidden: appearanceOf(element).gone,
      }) ||
      placeholderOf(element),
  ),
);

/**
 * Whether an element's name passes a test. Where the name comes from the content, so may the text
 * that a person reads, which lacks the names of icons.
 * @param {Element} element
 * @param {(text: string) => boolean} test
 */
function namePasses(element, test) {
  const name = nameOf(element);
  if (test(name)) return true;
  if (!name && element.matches(FIELD)) return labelsOf(element).some(test);
  if (!name || element.matches(`[aria-label], [aria-labelledby], ${FIELD}`)) return false;
  const text = normalizeLabel(visibleTextOf(element));
  return text !== "" && name.includes(text) && textPasses(element, test);
}

/** @param {Element} element */
function placeholderOf(element) {
  return normalizeText(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder") ?? "");
}

/**
 * @param {Element} element
 * @returns {string[]}
 */
function testIdsOf(element) {
  return TEST_ID_ATTRIBUTES.flatMap((attribute) => element.getAttribute(attribute) ?? []);
}

/**
 * @param {Element} label
 * @returns {string} its words, without those of a field inside it
 */
function labelTextOf(label) {
  if (!label.querySelector("select, textarea")) {
    return visibleTextOf(label) || label.textContent?.trim() || (label.querySelector("img")?.alt ?? "");
  }
  const parts = childNodesOf(label).map((child) => {
    if (child instanceof Element) return child.matches("select, textarea") ? " " : labelTextOf(child);
    return child instanceof Text ? child.data : "";
  });
  return parts.join("");
}

/**
 * Many forms put a label beside a field without tying the two together.
 * @param {Element} field
 * @returns {Element | undefined} the one loose label in the smallest box around this field alone
 */
function looseLabelOf(field) {
  // A drawn switch holds a checkbox, and a drawn select box may have a second input for searching.
  const widget = selectBoxOf(field);
  const own =
    widget && [...widget.querySelectorAll(FIELD)].at(-1) === field && widget.querySelector("[readonly]")
      ? widget
      : field;
  let box = parentOf(field);
  for (let level = 0; box && level < 7; level++, box = parentOf(box)) {
    if ([...box.querySelectorAll(FIELD)].some((other) => !own.contains(other) && isVisible(other))) return undefined;
    const labels = [...box.querySelectorAll("label")].filter((label) => !label.control && visibleTextOf(label));
    if (labels.length) return labels.length === 1 ? labels[0] : undefined;
  }
  return undefined;
}

/** @type {(element: Element) => string[]} */
const labelsOf = memo((element) => {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const referenced = ids.flatMap((id) => root.getElementById(id) ?? []).map(labelTextOf);
  const tied = (element instanceof HTMLElement && labelsByControlIn(root).get(element)) || [];
  const loose = !tied.length && !ids.length && element.matches(FIELD) ? looseLabelOf(element) : undefined;
  const labels = /** @type {Element[]} */ (loose ? [loose] : tied);
  // A select box may be labelled by itself too, so that its name changes with its choice.
  const others = ids.includes(element.id) ? referenced.filter((_, at) => ids[at] !== element.id) : [];
  return [others.join(" "), referenced.join(" "), ...labels.map(labelTextOf), element.getAttribute("aria-label") ?? ""]
    .map(normalizeLabel)
    .filter(Boolean);
});

/**
 * A target may name a label, or the wrapper that a widget library puts around a field.
 * @param {Element} element
 * @returns {Element} the field that is meant
 */
function controlOf(element) {
  if (element.matches(`${FIELD}, button, a, [aria-checked]`)) return element;
  const control = element.closest("label")?.control;
  const inner = descendantsOf(element).filter((each) => each.matches(FIELD));
  return control ?? (inner.length === 1 ? inner[0] : element);
}

/** @param {Element} element */
function isEnabled(element) {
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  return !closestWhere(control, (each) => each.matches(":disabled:not(fieldset), [aria-disabled=true]"));
}

/**
 * @param {Element} element
 * @param {string} attribute
 * @returns {boolean | null}
 */
function ariaFlag(element, attribute) {
  const value = element.getAttribute(attribute);
  return value === null ? null : value === "true";
}

/**
 * An element's text, value and states. A state that it cannot have is null.
 * @param {number} handle
 * @param {string | null} attribute
 */
function readElement(handle, attribute) {
  const element = elementOf(handle);
  const control = controlOf(element);
  const toggle = control instanceof HTMLInputElement && (control.type === "checkbox" || control.type === "radio");
  const drawn = toggle ? null : readSelectBox(element, control);
  /** @type {string[]} */
  let values = [];
  if (control instanceof HTMLSelectElement) {
    const chosen = [...control.selectedOptions];
    values = [chosen.map((option) => option.label).join(", "), chosen.map((option) => option.value).join(", ")];
  } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    values = drawn?.value && !control.value ? [] : [control.value];
  } else if (control.matches(`${FIELD}, output, [role=combobox], [role=spinbutton], [role=slider]`)) {
    values = [control.getAttribute("aria-valuenow") ?? visibleTextOf(control)];
  }
  // What has been typed into an input stays its first value.
  const isTyped = element === control && control.matches("input, textarea") && values[0];
  if (drawn) values.splice(isTyped ? 1 : 0, 0, drawn.value);
  if (drawn?.value && !element.matches(FIELD)) values.push(visibleTextOf(element));
  // Vue 2 leaves out an attribute that is false.
  const off = ["switch", "checkbox", "radio"].includes(roleOf(control)) ? false : null;
  const details = element instanceof HTMLDetailsElement ? element : element.closest("summary")?.parentElement;
  return {
    text: excerpt(visibleTextOf(element), 4000),
    values: values.map((value) => excerpt(value, 20000)),
    isField: element.matches(FIELD),
    isSelectBox: drawn !== null && drawn.value !== "",
    isMultiple: drawn?.isMultiple ?? control.matches("select[multiple]"),
    secret: control.matches("[type=password]"),
    attribute: attribute === null ? null : element.getAttribute(attribute),
    checked: toggle ? control.checked : (ariaFlag(control, "aria-checked") ?? ariaFlag(control, "aria-pressed") ?? off),
    enabled: isEnabled(element),
    expanded: details instanceof HTMLDetailsElement ? details.open : ariaFlag(element, "aria-expanded"),
    selected:
      element instanceof HTMLOptionElement
        ? element.selected
        : (ariaFlag(element, "aria-selected") ?? (element.ariaCurrent ? element.ariaCurrent !== "false" : null)),
  };
}

/**
 * @param {Element} element
 * @returns {string} a few words by which a person would know it
 */
function describeElement(element) {
  const role = roleOf(element);
  const id = element.getAttribute("id");
  const firstClass = element.classList[0];
  const kind = role || element.localName + (id ? `#${id}` : firstClass ? `.${firstClass}` : "");
  const words = (element.matches(FIELD) && labelsOf(element)[0]) || nameOf(element) || visibleTextOf(element);
  return excerpt(kind, 40) + (words ? ` "${excerpt(words, 60)}"` : "");
}

/**
 * @param {Element} row
 * @returns {Element[]}
 */
function cellsOf(row) {
  return childrenOf(row).filter((cell) => ["cell", "gridcell", "rowheader"].includes(roleOf(cell)) && isVisible(cell));
}

/**
 * @param {Element} element
 * @returns {boolean} whether it is a table row with data, and not a header, a form's row or "No data"
 */
function isDataRow(element) {
  if (roleOf(element) !== "row" || element.closest("thead, tfoot")) return false;
  const cells = cellsOf(element);
  return cells.length > 1 || (cells.length === 1 && !cells[0].hasAttribute("colspan"));
}
