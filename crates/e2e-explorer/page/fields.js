// The form by which a record is made or edited: its fields, their constraints, and what it complains of.

const SAVES = phrasesIn("save-labels");
const GOES_ON = phrasesIn("next-step-labels");
const ADDS = phrasesIn("new-record-labels");
const COMPLAINT_CLASS = /error|invalid|danger|negative/i;
const REQUIRED =
  "[required], [aria-required=true], [lay-verify*=required], [data-rule*=required], [data-val-required], " +
  "[data-parsley-required], [datatype^='*']";
const OUR_TEXT = new RegExp(`^${TEST_MARKER.source}[a-z]\\d`);
const OBJECTS = phrasesIn("field-complaints");
const MARKED_INVALID = ":is(input, textarea):is([aria-invalid=true], .is-invalid, [class*=form-danger])";
const ADDS_A_ROW = phrasesIn("add-row-labels");

/** @param {Element} element */
function isRed(element) {
  const [red, green, blue] = (styleOf(element).color.match(/\d+/g) ?? []).map(Number);
  return red > 150 && red > 2 * Math.max(green, blue * 0.8);
}

/**
 * @param {Element} box
 * @returns {string[]} the error messages in it
 */
function complaintsIn(box) {
  const complains = (/** @type {Element} */ each) =>
    each.role === "alert" || (COMPLAINT_CLASS.test(classAndIdOf(each)) && !each.querySelector(FORM_CONTROL));
  return (
    descendantsOf(box)
      .filter((each) => hasOwnText(each) && isVisible(each) && !each.closest(`label, ${NATIVE_CONTROL}`))
      .filter((each) => closestWhere(each, complains) || (isRed(each) && OBJECTS.test(visibleTextOf(each))))
      // A list may show a state in red.
      .filter((each) => each.closest("form") || each.closest("td")?.querySelector(FIELD) || !isInAList(each))
      .map((each) => excerpt(visibleTextOf(each), 200))
  );
}

/**
 * @param {Element} field
 * @param {Element} box the largest box that holds no other field
 * @param {Element[]} visible
 * @param {Target[]} boxes
 * @returns what is different for a widget that is filled in one place, and shows its value in another
 */
function partsOf(field, box, visible, boxes) {
  const kind = kindOfField(field, box);
  const target = kind === "file" ? uploadTarget(field, visible, boxes) : fieldTarget(field, visible, boxes);
  const [body, picker] = [editedBodyOf(field), twoBoxPickerOf(field)];
  if (body) return { target: target && { css: "body", within: target }, value: body.innerText, isBare: true };
  if (field.matches(CODE_EDITOR)) return { target, value: visibleTextOf(field), isBare: true, isCode: true };
  if (kind === "file") {
    const area = boxes.length > 1 ? (resolveTarget(boxes[0], visible)[0] ?? box) : box;
    const files = descendantsOf(area).filter((each) => each.matches("img[src], a[href]") && isVisible(each));
    return {
      target,
      shown: boxes[0],
      value: visibleTextOf(area),
      files: files.map((each) => ({
        isPicture: each.matches("img"),
        address: excerpt(each.getAttribute("src") ?? each.getAttribute("href") ?? "", 500),
      })),
      isBare: true,
    };
  }
  if (picker) {
    const chosen = picker.querySelectorAll("select[multiple]")[1];
    const moves = (/** @type {Element} */ each) =>
      each.matches(NATIVE_CONTROL) && isVisible(each) && !/all|全部/i.test(classNameOf(each) + wordsOnControl(each));
    const button = descendantsOf(picker).find(moves);
    return {
      target,
      button: button && fieldTarget(button, visible, boxes),
      shown: fieldTarget(chosen, visible, boxes),
      value: visibleTextOf(chosen),
      isBare: true,
    };
  }
  const chooser = kind === "chooser" && chooserOf(field, box);
  return { target, ...(chooser && { button: fieldTarget(chooser, visible, boxes) }) };
}

/**
 * @param {Element[]} members one field, or the radio buttons of one group
 * @param {Element} root
 * @param {Element[]} all the form's fields
 * @param {Element[]} visible
 */
function describeField(members, root, all, visible) {
  const [field] = members;
  const native = nativeOf(field);
  const box = widestBoxOf(members, root, all);
  const kind = kindOfField(field, box);
  const row = childRowOf(field, root);
  const item = row?.heading ? null : formItemOf(field, root, all);
  const itemCaption = item ? normalizeLabel(visibleTextOf(item.caption)) : "";
  const boxes = [...(item ? [formItemTarget(item, root)] : []), formTarget(root)];
  const attribute = (/** @type {string} */ name) => native.getAttribute(name) ?? "";
  const name = attribute("name") || attribute("id");
  const sameName = all.filter((each) => attribute("name") && isTickable(each) && each.getAttribute("name") === name);
  const peers = item?.members.every(isTickable) ? item.members : sameName;
  const isInGroup = kind === "toggle" && field.role !== "switch" && (peers.length > 1 || name.endsWith("[]"));
  const input = native instanceof HTMLInputElement || native instanceof HTMLTextAreaElement ? native : null;
  // The labels of these are about a part of the widget, or about one of its options.
  const prefersCaption =
    ["radio", "file"].includes(kind) ||
    (kind === "long" && !input?.labels?.length) ||
    twoBoxPickerOf(field) ||
    isSelectBox(field) ||
    (!native.matches("[id]") && !isInGroup);
  const own = kind === "radio" ? "" : (namesOfField(field)[0] ?? (isTickable(field) ? attribute("title") : ""));
  const caption =
    row?.heading ||
    (prefersCaption && item?.members.length === members.length && itemCaption) ||
    own ||
    itemCaption ||
    placeholderOf(native) ||
    // The field `title` of one form is the "Title" of another.
    attribute("name").replace(/^[a-z]/, (first) => first.toUpperCase());
  const { values, checked, isMultiple } = readElement(handleOf(field), null);
  const range = closestWhere(
    parentOf(field),
    (each) => each === root || (/range/i.test(classNameOf(each)) && each.querySelectorAll("input").length === 2),
  );
  const isMarked = (/** @type {Element | undefined} */ each) =>
    each && /(^|[\s_-])required($|\s)/.test(classNameOf(each));
  return {
    label: isInGroup ? `${itemCaption || name} ${peers.indexOf(field) + 1}` : caption,
    caption,
    group: isInGroup ? itemCaption : "",
    placeInGroup: isInGroup ? Math.max(peers.indexOf(field), 0) : null,
    section: row || isInGroup ? sectionTitleOf(field, root) : "",
    isInRow: row !== null,
    placeInRange:
      range && range !== root ? [...range.querySelectorAll("input")].findIndex((each) => each === field) : null,
    kind,
    name,
    hints: looksOf(field),
    type: field.role === "spinbutton" ? "number" : attribute("type"),
    accept: attribute("accept"),
    required:
      native.matches(REQUIRED) ||
      Boolean(item?.caption.hasAttribute("required")) ||
      /[*＊]/.test(item?.caption.textContent ?? "") ||
      [box, item?.box, item?.caption, item?.caption.querySelector("label") ?? undefined].some(isMarked),
    min: attribute("min") || attribute("minlength") || attribute("aria-valuemin"),
    max: attribute("max") || attribute("maxlength") || attribute("aria-valuemax"),
    step: attribute("step"),
    pattern: attribute("pattern"),
    value: kind === "password" ? "" : (values[0] ?? visibleTextOf(field)),
    isBare: values.length === 0,
    isMultiple,
    isSearchable: kind === "choice" && !(field instanceof HTMLSelectElement),
    isTypeable: field.matches("input:not([readonly])") || /autocomplete|auto-complete/.test(classNameOf(field)),
    checked: checked ?? false,
    isEmptyChoice: field instanceof HTMLSelectElement && !pickableOptions(field).length,
    options: (kind === "radio" ? members : []).map((each) => ({
      label: labelsOf(each)[0] ?? (each.getAttribute("title") || visibleTextOf(each)),
      target: fieldTarget(each, visible, boxes, true),
      checked: readElement(handleOf(each), null).checked ?? false,
    })),
    complaint:
      complaintsIn(box)[0] ??
      (item ? complaintsIn(widestBoxOf(item.members, root, all))[0] : undefined) ??
      (input?.matches(":user-invalid") ? input.validationMessage : undefined) ??
      (box.querySelector(MARKED_INVALID) || field.matches(MARKED_INVALID) ? "it is marked as invalid" : ""),
    ...partsOf(field, box, visible, boxes),
    ...(isInGroup && { target: fieldTarget(field, visible, boxes, true) }),
  };
}

/**
 * @param {Element} root
 * @param {Element[]} all the form's fields
 * @param {Element[]} visible
 * @returns them with labels that differ. Of the rows of child records, only the first is there.
 */
function describeFields(root, all, visible) {
  const firstRows = new Map();
  const wanted = all.filter((field) => {
    const place = childRowOf(field, root);
    if (place && !firstRows.has(place.list)) firstRows.set(place.list, place.row);
    return !place || firstRows.get(place.list) === place.row;
  });
  const groups = Map.groupBy(wanted, (each) =>
    each.matches("[type=radio], [role=radio]")
      ? (each.closest("[role=radiogroup], [class*=radio-group]") ??
        (each.getAttribute("name") || formItemOf(each, root, all)?.box || each))
      : each,
  );
  const counts = new Map();
  return [...groups.values()].slice(0, 150).map((group) => {
    const field = describeField(group, root, all, visible);
    const label = field.label && field.isInRow ? `${field.label} (row 1)` : field.label;
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return { ...field, label: label && counts.get(label) > 1 ? `${label} (${counts.get(label)})` : label };
  });
}

/**
 * @param {Element} root
 * @param {Element[]} all the form's fields
 * @param {Element} save
 * @param {Element[]} visible
 * @returns the form's controls that bring up more fields, and those that put a calendar away
 */
function describeControls(root, all, save, visible) {
  const inForm = visible.filter((each) => root.contains(each));
  const hasRowsAlready = (/** @type {Element} */ control) => {
    const box = closestWhere(control, (each) => all.some((field) => each.contains(field)));
    return all.every((field) => !box?.contains(field) || childRowOf(field, root));
  };
  const addsARow = (/** @type {Element} */ each) =>
    each.matches(NATIVE_CONTROL) &&
    each !== save &&
    !all.some((field) => field.contains(each)) &&
    !(each.matches("form :is([type=submit], button:not([type]))") || routeOf(each)) &&
    ADDS_A_ROW.test(wordsOnControl(each)) &&
    // The "+" of a field for a number.
    !ancestorMatching(each, /input-?number|stepper|spinner/i, 2) &&
    !hasRowsAlready(each);
  const hidesFields = (/** @type {Element} */ each) =>
    each.matches("details:not([open]) > summary, [class*=collapse i][aria-expanded=false]") &&
    (each.localName !== "summary" || each.parentElement?.querySelector(FIELD));
  const named = (/** @type {Element} */ each) => ({
    words: wordsOnControl(each),
    target: controlTarget(each, undefined, visible),
  });
  const popup = visible.find((each) => popupOf(each) === each);
  const ok = popup && descendantsOf(popup).findLast((each) => isVisible(each) && confirmsAChoice(each));
  const isUncovered = (/** @type {Element} */ each) => {
    const { left, right, top, bottom } = boxOf(each);
    const over = popup && boxOf(popup);
    return !over || bottom <= over.top || top >= over.bottom || right <= over.left || left >= over.right;
  };
  const isPlain = (/** @type {Element} */ each) =>
    each.matches("textarea, input:is([type=text], :not([type]))") &&
    kindOfField(each, each) !== "choice" &&
    !each.matches("[readonly]") &&
    !CALENDAR_CLASS.test(looksOf(each));
  const rest = popup && all.find((each) => isPlain(each) && isUncovered(each));
  // A popup may bring an unseen layer over the whole page, which takes the click that closes it.
  const fillsTheWindow = (/** @type {Element} */ each) =>
    boxOf(each).width > innerWidth * 0.9 && boxOf(each).height > innerHeight * 0.9 && !each.firstElementChild;
  const layer = popup && [...popup.children].find(fillsTheWindow);
  const onLayer = layer && { css: kindSelectorOf(layer) };
  const hasALayer = onLayer && resolveTarget(onLayer, visible).length === 1;
  return {
    rowAdders: inForm.filter(addsARow).map(named),
    folds: inForm.filter(hidesFields).map(named),
    popup: popup && {
      ok: ok && { css: kindSelectorOf(ok), text: visibleTextOf(ok), within: { css: kindSelectorOf(popup) } },
      outside: hasALayer ? onLayer : rest && fieldTarget(rest, visible, [formTarget(root)]),
    },
  };
}

/**
 * @param {Element[]} visible
 * @param {WeakSet<Element> | null} earlier the controls that were there at the last look
 * @param {Target | null} outerSave the button of the dialog around this document's frame
 * @returns the form with a button to save it that is in a dialog, holds a marked record, or else is the largest
 */
function readForm(visible, earlier, outerSave) {
  const fields = fieldsAmong(visible).filter((each) => !ticksARow(each) && !ancestorMatching(each, PAGER_CLASS, 5));
  const goesOn = (/** @type {Element} */ button) => GOES_ON.test(wordsOnControl(button));
  const rank = (/** @type {Element} */ button) =>
    Number(goesOn(button)) * 4 +
    Number(!button.matches("[type=submit], form button:not([type])")) +
    Number(ADDS.test(wordsOnControl(button))) +
    Number(/ /.test(wordsOnControl(button)));
  const buttons = visible
    .filter((each) => each.matches(NATIVE_CONTROL) && !routeOf(each))
    .filter((each) => SAVES.test(wordsOnControl(each)) || goesOn(each))
    .filter((each) => !IN_BULK.test(wordsOnControl(each)) && !popupOf(each) && !ancestorMatching(each, PAGER_CLASS, 4))
    .sort((one, other) => rank(one) - rank(other));
  const forms = buttons.flatMap((button) => {
    const holdsFields = (/** @type {Element} */ box) => fields.some((field) => box.contains(field));
    const root = dialogOf(button) ?? button.closest("form") ?? closestWhere(button, holdsFields);
    const members = fields.filter((field) => root?.contains(field));
    // A search holds only the marker, and a record's text goes on after it.
    const holdsOurText = members.some((each) => "value" in each && OUR_TEXT.test(String(each.value)));
    const size = members.length + (dialogOf(button) ? 1000 : 0) + (holdsOurText ? 500 : 0);
    return root && members.length && (dialogOf(button) || !chromeOf(root)) ? [{ button, root, members, size }] : [];
  });
  const [form] = forms.sort((one, other) => other.size - one.size);
  const describe = (/** @type {Element} */ root, /** @type {Element[]} */ members, /** @type {Element} */ button) => ({
    fields: describeFields(root, members, visible),
    ...describeControls(root, members, button, visible),
    complaints: complaintsIn(document.body),
  });
  // The form's own buttons then add rows, or are hidden.
  if (outerSave && fields.length)
    return { save: outerSave, isNew: earlier === null, ...describe(document.body, fields, document.body) };
  if (!form) return null;
  const { button, root, members } = form;
  const twins = { role: roleOf(button), name: nameOf(button) };
  const sameButtons = resolveTarget(twins, visible);
  const isRepeated = sameButtons[0] === button && sameButtons.every((each) => root.contains(each));
  return {
    save: controlTarget(button, undefined, visible) ?? (isRepeated ? { ...twins, nth: 0 } : null),
    isNew: !earlier?.has(button),
    ...describe(root, members, button),
  };
}

/**
 * @param {Element[]} visible
 * @returns the dialog in front, if it shows a page in a frame
 */
function framingDialog(visible) {
  const takesInput = (/** @type {Element} */ each) => each.querySelector(`iframe, ${NATIVE_CONTROL}, ${FIELD}`);
  const dialog = visible.findLast((each) => dialogOf(each) === each && takesInput(each));
  const inside = dialog ? descendantsOf(dialog).filter((each) => isVisible(each)) : [];
  const frame = inside.find((each) => each instanceof HTMLIFrameElement && !editedBodyOf(each));
  if (!dialog || !(frame instanceof HTMLIFrameElement) || !frame.contentDocument) return null;
  if (inside.some((each) => each.matches(FIELD))) return null;
  const save = inside.find((each) => each.matches(NATIVE_CONTROL) && SAVES.test(wordsOnControl(each)));
  const scope = roleOf(dialog) === "dialog" ? { role: "dialog" } : { css: kindSelectorOf(dialog) };
  return {
    address: frame.contentDocument.URL,
    scope,
    save: save ? controlTarget(save, scope, visible) : null,
    complaints: complaintsIn(document.body),
  };
}
