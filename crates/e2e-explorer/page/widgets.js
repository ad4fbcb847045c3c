// Which elements of a form are its fields, and of what kind. A drawn widget is one field, however many controls it has.

const FORM_CONTROL = `${FIELD}, [role=combobox], [role=radio], [role=checkbox]`;
const CODE_EDITOR = ".CodeMirror, .ace_editor, .monaco-editor";
const EDITOR_TOOLS = "[role=toolbar], [role=menubar], [class*=toolbar], .ql-tooltip";
const POPUP_CLASS = /picker|calendar|laydate|dropdown|popper|select2?-drop/i;
const CALENDAR_CLASS = /date|time(?!s)|calendar|flatpickr|(^|[\s_-])picker($|\s)/i;
const TWO_BOX_CLASS = /selector|transfer|dual|shuttle|picklist/i;

/** @type {(element: Element) => Element | null} the open calendar or list of options that holds it */
const popupOf = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return null;
  const floats = () => ["absolute", "fixed"].includes(styleOf(element).position) && boxOf(element).height > 60;
  const isPopup = POPUP_CLASS.test(classNameOf(element)) && floats() && !element.querySelector("form, textarea");
  return popupOf(parent) ?? (isPopup ? element : null);
});

/**
 * @param {Element} element
 * @returns {HTMLElement | null} the text that is edited in this frame
 */
function editedBodyOf(element) {
  const body = element instanceof HTMLIFrameElement ? element.contentDocument?.body : null;
  return body?.isContentEditable ? body : null;
}

/** @param {Element} element whether it is the whole of a drawn select box that can be used */
function isSelectBox(element) {
  if (!(isClassedAsASelectBox(element) || selectBeside(element)) || selectBoxOf(element) !== element) return false;
  const controls = [element, ...element.querySelectorAll("*")];
  return (
    !controls.some((each) => each.matches("select, [type=checkbox], [type=radio]") && isVisible(each)) &&
    !element.matches("[class*=disabled], :has(input:disabled:not([type=checkbox]), [type=file])") &&
    (selectBeside(element) !== null || controls.some((each) => each.matches("input, [tabindex], [role=combobox]")))
  );
}

/** @param {Element} element whether it opens a calendar, and shows its date with no input */
function isBareCalendar(element) {
  return (
    element.matches("div[tabindex], span[tabindex]") &&
    /(date|time)\w*-?picker/i.test(classNameOf(element)) &&
    !element.querySelector("input, [tabindex]")
  );
}

/**
 * @param {Element} element
 * @returns {Element | undefined} the hidden field beside it, if it shows a record that is chosen with a button
 */
function fieldOfBareChooser(element) {
  if (!/chooser|lookup/i.test(classNameOf(element)) || element.querySelector(FIELD)) return undefined;
  const beside = [element.nextElementSibling, element.previousElementSibling];
  const hidden = beside.find((each) => each?.matches("input[type=hidden][name]")) ?? undefined;
  return element.querySelector(NATIVE_CONTROL) ? hidden : undefined;
}

/**
 * @param {Element} element
 * @returns {Element | null} the box around it in which options are moved from one list to another
 */
function twoBoxPickerOf(element) {
  const hasTwoLists = (/** @type {Element} */ box) =>
    TWO_BOX_CLASS.test(classNameOf(box)) &&
    (box.querySelectorAll("select[multiple]").length === 2 || /transfer($|\s)/i.test(classNameOf(box)));
  return closestWhere(element, (each) => each.localName !== "form" && hasTwoLists(each));
}

/**
 * @param {Element[]} visible
 * @returns {Element[]} the page's fields, in reading order
 */
function fieldsAmong(visible) {
  const isWhole = (/** @type {Element} */ each) =>
    isSelectBox(each) ||
    each.matches(CODE_EDITOR) ||
    isBareCalendar(each) ||
    Boolean(fieldOfBareChooser(each) ?? editedBodyOf(each));
  const isField = (/** @type {Element} */ each) => {
    const picker = each.matches(FORM_CONTROL) && twoBoxPickerOf(each);
    if (picker) return each === picker.querySelector("select[multiple]");
    if (isWhole(each)) return true;
    // Of a role and the real input inside it, the input counts, except in a switch.
    const wrapsAnInput = () =>
      each.role !== "switch" && !each.matches(FIELD) && [...each.querySelectorAll(FIELD)].some((it) => isVisible(it));
    return (
      each.matches(FORM_CONTROL) &&
      !wrapsAnInput() &&
      !each.matches("[aria-hidden=true]:not([type=checkbox], [type=radio])")
    );
  };
  const found = visible.filter(
    (each) => isField(each) && isEnabled(each) && !popupOf(each) && !each.closest(EDITOR_TOOLS),
  );
  const wholes = found.filter((each) => isWhole(each) || each.role === "switch");
  const own = found.filter((each) => !wholes.some((whole) => whole !== each && whole.contains(each)));
  // A file field is usually hidden behind a button. Those in an editor's toolbar put pictures into its text.
  const uploads = [...document.querySelectorAll("input[type=file]:enabled")].filter(
    (each) => !isVisible(each) && isVisible(parentOf(each) ?? each) && !each.closest(EDITOR_TOOLS),
  );
  const follows = (/** @type {Element} */ one, /** @type {Element} */ other) =>
    one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_PRECEDING ? 1 : -1;
  return [...own, ...uploads].sort(follows);
}

/**
 * @param {Element} field
 * @returns {Element} the element whose attributes describe it
 */
function nativeOf(field) {
  return isSelectBox(field)
    ? (selectBeside(field) ?? field.querySelector("[role=combobox]") ?? field.querySelector("input") ?? field)
    : (fieldOfBareChooser(field) ?? field);
}

/** @param {Element} field */
function isTickable(field) {
  return field.matches("[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]");
}

/**
 * @param {Element} field
 * @returns {string} its placeholder, its format, and the classes of the widget around it
 */
function looksOf(field) {
  // Two fields for a day and a time may share a box, whose class is about both.
  if (/date|time/i.test(classNameOf(field))) return `${placeholderOf(field)} ${classNameOf(field)} ${formatOf(field)}`;
  const around = [field];
  for (
    let at = parentOf(field);
    at && around.length < 4 && !at.querySelector("label, textarea, select") && at.querySelectorAll("input").length <= 2;
    at = parentOf(at)
  )
    around.push(at);
  return [placeholderOf(field), formatOf(field), ...around.map(classNameOf)].join(" ");
}

/** @param {Element} field */
function formatOf(field) {
  return ["data-date-format", "data-format", "data-role"].map((name) => field.getAttribute(name) ?? "").join(" ");
}

/**
 * @param {Element} field
 * @param {Element} box the largest box that holds no other field
 * @returns {Element | undefined} the control beside it that opens a list of records, of which it takes one
 */
function chooserOf(field, box) {
  if (!field.matches("input:is([type=text], :not([type]))") && !fieldOfBareChooser(field)) return undefined;
  const chooses = (/** @type {Element} */ each) =>
    each.matches(NATIVE_CONTROL) &&
    isVisible(each) &&
    (CHOOSES.test(wordsOnControl(each)) ||
      /lookup/i.test(classNameOf(each)) ||
      (field.matches("[readonly]") && /search/i.test(each.innerHTML)));
  return descendantsOf(box).find(chooses);
}

/** @param {Element} field whether it only shows a record's name, while a hidden field beside it sends the id */
function choosesAnId(field) {
  const hidden = field.parentElement?.querySelectorAll(":scope > input[type=hidden][name]") ?? [];
  const isNameless = field.matches("input:is([type=text], :not([type])):not([name], [readonly])");
  if (!isNameless || hidden.length !== 1 || field.parentElement?.localName === "form") return false;
  return !CALENDAR_CLASS.test(looksOf(field)) && !SEARCH_FIELD.test(`${placeholderOf(field)} ${classAndIdOf(field)}`);
}

/**
 * @param {Element} field
 * @param {Element} box
 * @returns {FieldKind}
 */
function kindOfField(field, box) {
  const type = field instanceof HTMLInputElement ? field.type : "";
  if (holdsPassword(field)) return "password";
  if (type === "file") return "file";
  if (type === "radio" || field.role === "radio") return "radio";
  if (isTickable(field)) return "toggle";
  if (field instanceof HTMLSelectElement || isSelectBox(field)) return "choice";
  if (isBareCalendar(field)) return "calendar";
  if (fieldOfBareChooser(field)) return "chooser";
  const isDated = CALENDAR_CLASS.test(looksOf(field)) || field.hasAttribute("lay-key");
  if (isDated && type === "text") return field.matches("[readonly]") ? "calendar" : "text";
  if (field.role === "combobox" || choosesAnId(field)) return "choice";
  if (chooserOf(field, box)) return "chooser";
  if (field.matches("input[readonly]") && CHOICE_PROMPT.test(placeholderOf(field))) return "chooser";
  if (field.matches("[readonly]") || ["week", "search"].includes(type)) return "other";
  return type ? "text" : "long";
}
