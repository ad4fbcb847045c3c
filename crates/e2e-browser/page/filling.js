// Getting a field ready for text, and seeing whether it took that.

let contentBeforeFill = "";

/** @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Focuses a field and selects its content, so that typing replaces it.
 * @param {number} handle
 * @param {string | null} value with none, nothing is selected, and typing adds to the content
 * @returns {{typed: boolean} | {refused: string}} `typed` if the field takes no typing and has the value now
 */
function beginFill(handle, value) {
  const field = controlOf(elementOf(handle));
  const keepsItsCaret = value === null && field.matches(":focus");
  if (field instanceof HTMLInputElement) {
    const other = { checkbox: "check", radio: "check", file: "upload", button: "click", submit: "click" }[field.type];
    if (other) return { refused: `it is an input of type ${field.type}; use "${other}"` };
    if (field.type === "number" && Number.isNaN(Number(value))) return { refused: "it takes only a number" };
    if (value !== null && ["color", "date", "datetime-local", "month", "range", "time", "week"].includes(field.type)) {
      field.focus();
      field.value = value;
      if (field.value !== value.toLowerCase() && field.value !== value) {
        return { refused: `an input of type ${field.type} does not take this value` };
      }
      announceChange(field);
      return { typed: true };
    }
  }
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.focus();
    if (!keepsItsCaret) field.select();
    contentBeforeFill = field.value;
  } else if (field instanceof HTMLElement && field.isContentEditable) {
    field.focus();
    if (!keepsItsCaret) getSelection()?.selectAllChildren(field);
  } else {
    return {
      refused: field instanceof HTMLSelectElement ? 'it is a select box; use "select"' : "it is not a text field",
    };
  }
  if (value === null && !keepsItsCaret) getSelection()?.modify("move", "forward", "documentboundary");
  // Otherwise the text, perhaps a password, would go to whatever has the focus.
  if (!closestWhere(field, (each) => each.matches(":focus"))) throw new Error("agent-e2e: detached");
  return { typed: false };
}

/**
 * Whether a field is empty after typing, or as it was before. It may respell or cut a text, and may
 * hand it on, as a box for tags or for the digits of a code does.
 * @param {number} handle
 * @param {string} value
 * @returns {Promise<boolean>}
 */
async function hasRefused(handle, value) {
  const field = controlOf(elementOf(handle));
  await nextTask();
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return false;
  const bare = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  const isLost = () => {
    const [held, wanted] = [bare(field.value), bare(value)];
    const isAlike = held.includes(wanted) || (held !== "" && wanted.includes(held));
    return !isAlike && (held === "" || field.value === contentBeforeFill) && field.matches(":focus");
  };
  if (!isLost()) return false;
  // A framework may put the text back when it next draws.
  await new Promise((resolve) => (SCRIPTLESS ? resolve(null) : setTimeout(resolve, 150)));
  const firstWord = value.match(/[\p{L}\d]+/u)?.[0] ?? "";
  const widget = field.parentElement?.parentElement?.parentElement ?? field.parentElement;
  return isLost() && !(widget instanceof HTMLElement && widget.innerText.includes(firstWord));
}

/** @type {WeakSet<Element>} fields that have been seen to hold a password, and may since have been made to show it */
const passwordFields = new WeakSet();

/** @param {Element} element */
function holdsPassword(element) {
  const masked =
    element.matches("input[type=password]") ||
    (element.matches("input") && !["", "none"].includes(styleOf(element).getPropertyValue("-webkit-text-security")));
  if (masked) passwordFields.add(element);
  return passwordFields.has(element);
}
