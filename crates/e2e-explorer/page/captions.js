// What a form calls each field, and the target by which a test finds it.

/** The place of a child record's field in its name, as in `lines-0-price` or `lines[0][price]`. */
const ROW_IN_NAME = /^(.+?)[-_.[](\d{1,2})[-_.\]]+\[?[a-z]/i;

/**
 * @param {Element} box
 * @param {Element[]} all the form's fields
 * @returns {Element[]} the labels in it, apart from those of single checkboxes and radio buttons
 */
function captionsIn(box, all) {
  const namesAnOption = (/** @type {Element} */ each) => {
    const control = each.closest("label")?.control;
    if (!control || !isTickable(control)) return false;
    return (
      each.closest("label")?.contains(control) ||
      Boolean(control.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING)
    );
  };
  const found = [...box.querySelectorAll("label, legend, [class*=label i]")].filter(
    (each) =>
      /[\p{L}\d]/u.test(visibleTextOf(each)) &&
      !namesAnOption(each) &&
      !each.closest(`${EDITOR_TOOLS}, [aria-hidden=true], [class*=upload-list], [class*=statusbar]`) &&
      !all.some((field) => each.contains(field) || field.contains(each) || twoBoxPickerOf(field)?.contains(each)),
  );
  return found.filter((each) => !found.some((outer) => outer !== each && outer.contains(each)));
}

/**
 * @param {Element} field
 * @returns {string[]} its labels or, with none, a text such as "Name:" that stands just before it
 */
function namesOfField(field) {
  const labels = labelsOf(nativeOf(field));
  let before = field.previousSibling;
  while (before && !before.textContent?.trim()) before = before.previousSibling;
  const words = normalizeText(before?.textContent ?? "");
  return labels.length || !/^.{1,30}[:：]$/.test(words) ? labels : [normalizeLabel(words)];
}

/**
 * @param {Element} field
 * @param {Element} root
 * @param {Element[]} all
 * @returns {{box: Element, caption: Element, members: Element[]} | null} the smallest box with the field and a caption
 */
function formItemOf(field, root, all) {
  for (let box = parentOf(field); box && box !== root; box = parentOf(box)) {
    const members = all.filter((each) => box.contains(each));
    const captions = captionsIn(box, all);
    if (captions.length > 1 && members.length > 1) return null;
    if (members.length > 3 && !members.every(isTickable)) return null;
    // With no label, a form laid out as a table has a short text in the cell before.
    const first = box.firstElementChild;
    const isPlainCaption =
      box.localName === "tr" && first && !first.querySelector(FORM_CONTROL) && /^\D.{0,30}$/.test(visibleTextOf(first));
    const caption = captions[0] ?? (isPlainCaption ? first : null);
    if (caption) return { box, caption, members };
  }
  return null;
}

/**
 * @param {Element[]} members
 * @param {Element} root
 * @param {Element[]} all
 * @returns {Element} the largest box around these fields that holds no other
 */
function widestBoxOf(members, root, all) {
  const isTheirs = (/** @type {Element | null} */ each) =>
    each !== null && each !== root && all.every((other) => members.includes(other) || !each.contains(other));
  return closestWhere(members[0], (each) => !isTheirs(parentOf(each))) ?? members[0];
}

/**
 * @param {Element} field
 * @param {Element} root
 * @returns {{list: unknown, row: unknown, heading: string} | null} the row of a child record that it is in
 */
function childRowOf(field, root) {
  const cell = field.closest("td");
  const table = cell && closestWhere(cell, (each) => each === root || each.querySelector("thead th") !== null);
  if (
    cell instanceof HTMLTableCellElement &&
    table &&
    table !== root &&
    !table.querySelector("thead")?.contains(cell)
  ) {
    const middle = boxOf(cell).left + boxOf(cell).width / 2;
    const header = [...table.querySelectorAll("thead th")].find(
      (each) => boxOf(each).left <= middle && middle < boxOf(each).right,
    );
    return { list: table, row: cell.parentElement, heading: header ? normalizeLabel(visibleTextOf(header)) : "" };
  }
  const native = nativeOf(field);
  const [, list, row] = (native.getAttribute("name") || native.id).match(ROW_IN_NAME) ?? [];
  return list && !/^(el-id|rc|mui|select2|s2id|react-|headlessui|radix|downshift)/.test(list)
    ? { list, row, heading: "" }
    : null;
}

/**
 * @param {Element} box
 * @param {Element} root
 * @returns {string} the title of the part of the form that holds it
 */
function sectionTitleOf(box, root) {
  const TITLE = "legend, h2, h3, h4, h5, caption";
  const section = closestWhere(box, (each) => each === root || each.querySelector(TITLE) !== null);
  const title = section && section !== root ? section.querySelector(TITLE) : null;
  return title ? visibleTextOf(title) : "";
}

/**
 * @param {Element} root
 * @returns {Target} the form, or the dialog that it is in
 */
function formTarget(root) {
  return roleOf(root) === "dialog" ? { role: "dialog" } : { css: selectorOf(root) };
}

/**
 * @param {{box: Element, caption: Element}} item
 * @param {Element} root
 * @returns {Target}
 */
function formItemTarget({ box, caption }, root) {
  // Boxes of the same kind may be nested, and only the innermost has the caption at this depth.
  let path = caption.localName;
  for (let at = caption.parentElement; at && at !== box; at = at.parentElement) path = `* > ${path}`;
  const kind = kindSelectorOf(box);
  const isNested = box.parentElement?.closest(kind);
  return {
    css: isNested ? `${kind}:has(> ${path})` : kind,
    cell: normalizeLabel(visibleTextOf(caption)),
    ...(dialogOf(box) && { within: formTarget(root) }),
  };
}

/**
 * @param {Element} field
 * @param {Element[]} visible
 * @param {Target[]} [boxes] regions around it, innermost first. In those, its position may tell it from others.
 * @param {boolean} [byPosition] whether its own label is data, which a test must not name
 * @returns {Target | null}
 */
function fieldTarget(field, visible, boxes = [], byPosition = false) {
  const select = selectBeside(field);
  const [label, placeholder] = byPosition ? [] : [labelsOf(field).find((it) => it.length <= 60), placeholderOf(field)];
  const name = (select ?? field).getAttribute("name");
  const byName = name && !isTickable(field) && !/\d{3}/.test(name) && `[name=${JSON.stringify(name)}]`;
  const bases = /** @type {Target[]} */ (
    select
      ? [byName && { css: select === field.previousElementSibling ? `${byName} + *` : `:has(+ ${byName})` }]
      : [
          label && { label },
          label && { label, css: field.localName },
          // A select box may drop its placeholder once it has a choice.
          placeholder && !selectBoxOf(field) && { placeholder },
          !byPosition && /[#[]/.test(selectorOf(field)) && { css: selectorOf(field) },
          byName && { css: byName },
        ]
  ).filter(Boolean);
  const dialog = dialogOf(field);
  // The list behind a dialog often has a filter with the same label.
  const scopes = dialog ? [formTarget(dialog), ...scopesOf(field)] : [undefined, ...scopesOf(field)];
  const targets = bases.flatMap((base) => scopes.map((within) => (within ? { ...base, within } : base)));
  const named = targets.find((target) => {
    const found = resolveTarget(target, visible);
    return found.length === 1 && found[0] === field;
  });
  if (named) return named;
  const css = field.matches("input[type=checkbox], input[type=radio]")
    ? `[type=${field.getAttribute("type")}]`
    : kindSelectorOf(field);
  for (const within of boxes) {
    const found = resolveTarget({ css, within }, visible);
    if (found.includes(field))
      return { css, within, ...(found.length > 1 || byPosition ? { nth: found.indexOf(field) } : {}) };
  }
  return null;
}

/**
 * @param {Element} field a file field, which may be hidden
 * @param {Element[]} visible
 * @param {Target[]} boxes
 * @returns {Target | null}
 */
function uploadTarget(field, visible, boxes) {
  if (isVisible(field)) return fieldTarget(field, visible, boxes);
  const css = "input[type=file]";
  for (const within of boxes) {
    const found = [...new Set(resolveTarget(within, visible).flatMap((box) => [...box.querySelectorAll(css)]))];
    if (found.includes(field)) return { css, within, ...(found.length > 1 && { nth: found.indexOf(field) }) };
  }
  return null;
}
