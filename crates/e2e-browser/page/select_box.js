// The select boxes that widget libraries draw: where one ends, and which choices it shows.

const SELECT_CLASS = /(^|[\s_-])[a-z]*(select2?(?!-(none|text|all|auto)\b)|combobox|cascader|autocomplete)($|[\s_-])/i;
const REMOVING_CLASS = /close|remove|clear|delete/i;
const NOT_A_CHOICE =
  "[role=listbox], [role=option], [aria-live], [aria-hidden=true], [class*=dropdown], [class*=popper], [class*=menu], " +
  "[class*=placeholder]:not([class*=selected]:not([class*=transparent])), ul:not([class*=choices], [class*=selection]), dl";

/** @param {Element} element whether its class is that of a select box, or of a picker that shows a chosen record */
function isClassedAsASelectBox(element) {
  const name = classNameOf(element);
  if (SELECT_CLASS.test(name)) return true;
  return (
    /picker($|\s)/i.test(name) &&
    element.querySelector("div[class*=value i]") !== null &&
    ![element, ...element.querySelectorAll("*")].some((each) => /date|time|calendar|colou?r/i.test(classNameOf(each)))
  );
}

/** @param {Element} element */
function showsALabel(element) {
  return [...element.querySelectorAll("label")].some((each) => isVisible(each));
}

/**
 * @param {Element} element
 * @returns {HTMLSelectElement | null} the hidden select box beside it, which it is drawn for
 */
function selectBeside(element) {
  if (!element.matches("div, span, button") || element.querySelector("select") || showsALabel(element)) return null;
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  // The few that stand before their select box say so in their class.
  const select = [before, SELECT_CLASS.test(classNameOf(element)) ? after : null].find(
    (each) => each instanceof HTMLSelectElement && !isVisible(each),
  );
  const isWidget = /select|chosen|dropdown/i.test(classNameOf(element)) || element.querySelector("input, [role]");
  return isWidget && select instanceof HTMLSelectElement ? select : null;
}

/**
 * @param {Element} field
 * @returns {Element | null} the whole of the drawn select box that it belongs to
 */
function selectBoxOf(field) {
  let whole = null;
  /** @type {Element | null} */
  let at = field;
  for (
    let level = 0;
    at && level < 7 && !showsALabel(at) && at.querySelectorAll(FIELD).length <= 2;
    level++, at = parentOf(at)
  ) {
    if (selectBeside(at)) return at;
    if (isClassedAsASelectBox(at) && boxOf(at).height < 200) whole = at;
  }
  return whole;
}

/**
 * @param {Element} field
 * @returns {string[]} the choices that a drawn select box shows beside its input
 */
function choicesShownBy(field) {
  const box = selectBoxOf(field);
  if (!box) return [];
  const isChoice = (/** @type {Element} */ each) =>
    childNodesOf(each).some((child) => child instanceof Text && child.data.trim()) &&
    isVisible(each) &&
    closestWhere(each, (part) => part === box || part.matches(NOT_A_CHOICE)) === box;
  return [box, ...descendantsOf(box)]
    .filter(isChoice)
    .map((each) => visibleTextOf(each).replace(/^[×✕] ?| ?[×✕]$/g, ""))
    .filter(Boolean);
}

/**
 * @param {Element} element
 * @param {Element} control the field that it stands for
 * @returns {{value: string, isMultiple: boolean} | null} what it has chosen, if it is of a drawn select box
 */
function readSelectBox(element, control) {
  const box = selectBoxOf(element);
  const isItsFace = element === box || element.matches("input, textarea, [role=combobox]");
  if (!box || !isItsFace || (control instanceof HTMLSelectElement && isVisible(control))) return null;
  const select = selectBeside(box);
  const inputs = element.matches("input, textarea") ? [element] : [...box.querySelectorAll("input")];
  const [typed] = inputs.flatMap((each) => (each instanceof HTMLInputElement && isVisible(each) && each.value) || []);
  const held = [...(select?.selectedOptions ?? [])].filter((each) => each.value !== "").map((each) => each.label);
  const shown = choicesShownBy(box);
  const hasTags = box.querySelector("[class*=tag i], [class*=chip i], [class*=search-choice]:is(li)") !== null;
  const isMultiple = select?.multiple ?? (hasTags || box.matches("[class*=multi i], :has([class*=multi i]:not(li))"));
  const choices = held.length ? held : typed && !(isMultiple && shown.length) ? [typed] : shown;
  return { value: choices.join(", "), isMultiple };
}

/**
 * @param {Element | null} hit
 * @param {Element} box
 * @returns {boolean} whether a click that is meant to open a select box would land on the cross of a choice
 */
function removesAChoice(hit, box) {
  if (!hit || hit === box || selectBoxOf(box) !== box) return false;
  const isCross = (/** @type {Element} */ each) => REMOVING_CLASS.test(classNameOf(each)) && boxOf(each).width < 40;
  const cross = closestWhere(hit, (each) => each === box || isCross(each));
  return cross !== null && cross !== box;
}
