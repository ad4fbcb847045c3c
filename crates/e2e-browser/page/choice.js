// Choosing an option by its text, in the browser's own select boxes and in drawn ones.

const OPTION = "[role=option], li, dd, [class*=option], [class*=item]";

/** What looked like an option before the list was opened. */
let lookalikes = new WeakSet();

function noteLookalikes() {
  lookalikes = new WeakSet(descendantsOf(document).filter((each) => each.matches(OPTION) && isVisible(each)));
}

/** @returns {Element[]} the options of the drawn list that has been opened */
function shownOptions() {
  return descendantsOf(document).filter(
    (each) =>
      each.matches(OPTION) &&
      !lookalikes.has(each) &&
      isVisible(each) &&
      visibleTextOf(each) &&
      !each.querySelector("li, [role=option]"),
  );
}

/**
 * @param {number} handle
 * @param {string} wanted an option's text or value
 * @returns {"chosen" | "custom" | string[]} the options that there are, if none is the wanted one
 */
function chooseOption(handle, wanted) {
  const box = controlOf(elementOf(handle));
  if (!(box instanceof HTMLSelectElement)) {
    noteLookalikes();
    // A second click would take it out of a multiple choice.
    return choicesShownBy(box).includes(normalizeText(wanted)) ? "chosen" : "custom";
  }
  const options = [...box.options].filter((option) => !option.matches(":disabled"));
  const option =
    options.find((each) => normalizeText(each.label) === normalizeText(wanted)) ??
    options.find((each) => each.value === wanted);
  if (!option) return options.slice(0, 12).map((each) => excerpt(normalizeText(each.label), 40));
  box.focus();
  // Each step adds to a multiple choice, as a click with Control does.
  option.selected = true;
  announceChange(box);
  return "chosen";
}

/**
 * Scrolls the open list on by a page, since a long one draws only what is in sight.
 * @returns {{shown: string[], scrolled: boolean, searchable: boolean}}
 */
function seekOption() {
  const options = shownOptions();
  const scrolls = (/** @type {Element} */ each) =>
    each.scrollHeight > each.clientHeight + 8 && styleOf(each).overflowY !== "visible";
  const list = closestWhere(
    options.at(-1) ?? null,
    (each) => scrolls(each) || styleOf(each).position === "fixed" || each.parentElement === document.body,
  );
  const before = list?.scrollTop;
  list?.scrollBy({ top: list.clientHeight * 0.8, behavior: "instant" });
  const focused = document.activeElement;
  return {
    shown: [...new Set(options.map((each) => excerpt(visibleTextOf(each), 40)))],
    scrolled: list?.scrollTop !== before,
    searchable:
      focused instanceof HTMLInputElement &&
      !focused.readOnly &&
      !focused.value &&
      (focused.role === "combobox" || focused.type === "search" || selectBoxOf(focused) !== null),
  };
}

/**
 * @param {number} handle an option
 * @returns {boolean} whether its list stays open for more choices
 */
function takesSeveral(handle) {
  const several = "[aria-multiselectable=true], [class*=multiple]";
  return elementOf(handle).closest(several) !== null || (document.activeElement?.closest(several) ?? null) !== null;
}

/** @returns {boolean} whether Escape would go to a select box, and not to the dialog around it */
function isSelectBoxFocused() {
  const focused = document.activeElement;
  return (
    focused !== null &&
    (focused.matches("[role=combobox], [role=listbox], [role=option]") || selectBoxOf(focused) !== null)
  );
}
