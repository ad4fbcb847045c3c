// Choosing by position: in a list, down the levels of a tree or a cascader, in a calendar, or among a table's rows.

const PICKABLE = `${OPTION}, [role=treeitem], [role=menuitem], [class*=treenode], td`;
const NOT_PICKABLE =
  "[aria-disabled=true], [class*=disabled]:not([class*=checkbox]), [class*=empty], [class*=no-result], [role=alert], " +
  "[class*=group__title], [class*=item-group], [class*=results__group], [class*=subheader i], [class*=footer]";
const CHOSEN = "[aria-selected=true], [aria-checked=true], .selected, [class*=-selected], .is-checked";
const CHOICE_PROMPT = phrasesIn("choice-prompts");
const MAKES_A_RECORD = phrasesIn("new-record-labels");
const CHOOSES = phrasesIn("choose-labels");
const ACTS_ON_A_RECORD = [phrasesIn("delete-record-labels"), phrasesIn("edit-record-labels")];
const CONFIRMS = phrasesIn("ok-labels");
/** No earlier day is picked, so that none can pass for a month. */
const FIRST_DAY = 13;

/**
 * The pick that is under way. A window or a frame that the pick has opened has none.
 * @type {PickState | null}
 */
let pick = null;

/** @param {string} text an option's. A record that a test made may be gone in a moment, so it is never picked. */
function isWorthPicking(text) {
  return /[\p{L}\d]/u.test(text) && !CHOICE_PROMPT.test(text) && !TEST_MARKER.test(text);
}

/**
 * @param {HTMLSelectElement} box
 * @returns {HTMLOptionElement[]}
 */
function pickableOptions(box) {
  return [...box.options].filter(
    (each) => !each.matches(":disabled") && each.value !== "" && isWorthPicking(normalizeText(each.label)),
  );
}

/**
 * @template T
 * @param {T[]} items
 * @param {number} nth
 * @returns {T | undefined}
 */
function nthOrLast(items, nth) {
  return items[nth] ?? items.at(-1);
}

/** @param {Element} element whether it is a calendar's or a list's "OK", and can be clicked */
function confirmsAChoice(element) {
  return (
    element.matches("button, a, [role=button], [class*=btn]:not(:has(*))") &&
    CONFIRMS.test(visibleTextOf(element)) &&
    !element.matches(":disabled, [class*=disabled]")
  );
}

function visibleElements() {
  return descendantsOf(document).filter((each) => isVisible(each));
}

/**
 * @param {number} handle
 * @param {number} nth
 * @returns {"chosen" | "custom" | "empty"}
 */
function pickOption(handle, nth) {
  const box = controlOf(elementOf(handle));
  if (!(box instanceof HTMLSelectElement) || !isVisible(box, "transparent")) {
    const before = new WeakSet(visibleElements());
    pick = { before, seen: before, popup: null, clicks: [], next: null, isMultiple: false };
    return "custom";
  }
  const options = pickableOptions(box);
  if (!options.length) return "empty";
  const option = nthOrLast(box.multiple ? options.filter((each) => !each.selected) : options, nth);
  box.focus();
  if (option) option.selected = true;
  announceChange(box);
  return "chosen";
}

/**
 * @param {Element[]} elements
 * @returns {Element[]} the cells of the first month among them
 */
function daysAmong(elements) {
  /** @type {Element[]} */
  const days = [];
  for (const each of elements.filter((cell) => !cell.firstElementChild && /^\d\d?$/.test(visibleTextOf(cell)))) {
    if (visibleTextOf(each) === String(days.length + 1)) days.push(each);
    else if (days.length) break;
  }
  const isCalendar = days.length >= 28 && days.length <= 31 && boxOf(days[7]).left < boxOf(days[0]).right;
  return isCalendar && new Set(days.map((day) => Math.round(boxOf(day).top / 12))).size < 14 ? days : [];
}

/**
 * @param {Element[]} elements
 * @param {number} nth
 * @returns {Element | undefined} what chooses that row of a table of records
 */
function rowChoiceAmong(elements, nth) {
  const isRecord = (/** @type {Element} */ row) =>
    row.matches("tbody > tr") && row.children.length > 0 && !row.closest("[class*=picker-panel], [class*=laydate]");
  const choices = elements
    .filter((row) => isRecord(row) && isWorthPicking(visibleTextOf(row)))
    .flatMap((row) => {
      const parts = descendantsOf(row).filter((each) => isVisible(each));
      // A link in a later cell may be a command.
      const name = [...row.children].find(
        (cell) => visibleTextOf(cell) && !ACTS_ON_A_RECORD.some((it) => it.test(visibleTextOf(cell).split(" ")[0])),
      );
      return (
        parts.find((each) => each.matches("a, button") && CHOOSES.test(visibleTextOf(each))) ??
        parts.find((each) => each.matches("[type=radio], [type=checkbox]")) ??
        // Unless the whole row takes a click, a record's name is the link that chooses it.
        (pick && styleOf(row).cursor === "pointer"
          ? undefined
          : parts.find((each) => each.matches("a") && name?.contains(each) && isWorthPicking(visibleTextOf(each)))) ??
        (row.closest("table")?.matches("[class*=month], [class*=year]") || row.querySelector("td[title]")
          ? []
          : row.children[0])
      );
    });
  return nthOrLast(choices, nth);
}

/**
 * @param {Element[]} elements
 * @returns {Element[]} the options among them, without those that would make a new record
 */
function optionsAmong(elements) {
  const focused = document.activeElement;
  const typed = focused instanceof HTMLInputElement && pick?.typed ? focused.value : null;
  const shown = elements.filter(
    (each) =>
      each.matches(PICKABLE) &&
      visibleTextOf(each) &&
      !each.querySelector("li, [role=option]") &&
      // A chosen option is drawn again inside the box.
      !each.closest("[class*=selection], [class*=selected-item], [class*=choices], [class*=select__tags]"),
  );
  return shown
    .filter((each) => !shown.some((inner) => inner !== each && each.contains(inner)))
    .filter(
      (each) =>
        !closestWhere(each, (box) => !pick?.before.has(box) && box.matches(NOT_PICKABLE) && boxOf(box).height < 120),
    )
    .filter((each) => {
      const text = visibleTextOf(each);
      const isACommand =
        MAKES_A_RECORD.test(text) && (typed !== null || /^\+|^(add|create)\b|^[^a-z]{2,6}$/i.test(text));
      return isWorthPicking(text) && text !== typed && !isACommand;
    });
}

/**
 * @param {number} nth
 * @returns {{element: Element, kind: PickClick} | null}
 */
function nextChoice(nth) {
  const fresh = visibleElements().filter((each) => !pick?.before.has(each));
  const as = (/** @type {PickClick} */ kind, /** @type {Element | undefined} */ element) =>
    element ? { element, kind } : null;
  if (!pick) return as("row", rowChoiceAmong(fresh, nth));
  const { clicks, popup, seen } = pick;
  const shown = popup ? fresh.filter((each) => isInside(each, popup)) : fresh;
  const confirmation = clicks.length && clicks.at(-1) !== "confirm" ? shown.findLast(confirmsAChoice) : undefined;
  const days = daysAmong(shown);
  if (days.length) {
    // A calendar that stays open wants the end of a range.
    const done = clicks.filter((kind) => kind === "day").length;
    const open = days.filter((day) => !day.closest(":disabled, [aria-disabled=true], td[class*=disabled], .disabled"));
    const late = open.filter((day) => days.indexOf(day) + 1 >= FIRST_DAY);
    const day = done < 2 ? nthOrLast(late.length ? late : open, nth + 2 * done) : undefined;
    return as("confirm", confirmation) ?? as("day", day);
  }
  if (clicks.some((kind) => kind !== "option")) return as("confirm", confirmation);
  const row = clicks.length ? undefined : rowChoiceAmong(shown, nth);
  // What the last click has brought up is the next level of a tree or a cascader.
  const options = optionsAmong(shown.filter((each) => !seen.has(each)));
  const isFree = (/** @type {Element} */ each) => !takesSeveral(handleOf(each)) || !each.closest(CHOSEN);
  const option = nthOrLast(options.filter(isFree), nth);
  if (options.length && !option) Object.assign(pick, { isMultiple: true, popup: popupAround(options[0]) });
  return as("row", row) ?? as("option", option) ?? as("confirm", confirmation);
}

/**
 * @param {Element} element
 * @returns {Element | null} the whole of what the pick has opened around it
 */
function popupAround(element) {
  return closestWhere(element, (each) => pick?.before.has(parentOf(each) ?? each) ?? false);
}

/** Waits until lists have finished opening or closing. */
async function transitionsEnded() {
  await nextFrame();
  const running = document.getAnimations().filter(({ effect }) => Number(effect?.getComputedTiming().endTime) < 1000);
  const limit = new Promise((resolve) => setTimeout(resolve, 1000));
  if (running.length)
    await Promise.race([Promise.allSettled(running.map((each) => each.finished)), limit]).then(nextFrame);
}

/**
 * @param {number} nth
 * @returns {{click: number | null, isOpen: boolean, staysOpen: boolean, searchable: boolean}}
 */
function nextPickClick(nth) {
  const next = nextChoice(nth);
  if (pick && next) {
    const isMultiple = next.kind === "option" && takesSeveral(handleOf(next.element));
    pick.next = { kind: next.kind, popup: popupAround(next.element), seen: new WeakSet(visibleElements()), isMultiple };
  }
  const focused = document.activeElement;
  const isOpen = Boolean(pick?.popup?.isConnected && isVisible(pick.popup));
  return {
    click: next && handleOf(next.element),
    isOpen,
    staysOpen: isOpen && Boolean(pick?.isMultiple),
    searchable:
      focused instanceof HTMLInputElement && !focused.readOnly && !focused.matches("[type=checkbox], [type=radio]"),
  };
}

/** Notes that what `nextPickClick` named has been clicked. */
function notePickClick() {
  if (!pick?.next) return;
  const { kind, popup, seen, isMultiple } = pick.next;
  pick.clicks.push(kind);
  Object.assign(pick, { popup: pick.popup ?? popup, seen, isMultiple: pick.isMultiple || isMultiple, next: null });
}

/** Has the next text that is typed replace the last search. */
function beginPickSearch() {
  if (pick) pick.typed = true;
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
}
