// Reports what a person does, for `record`. It runs in every document before the page's own scripts, so
// it sees each event first, and can name an element before the page reacts and changes it.

/** The pointer may move this many pixels within a click. */
const LONGEST_CLICK = 8;
const PRESSABLE = `${FIELD}, ${NATIVE_CONTROL}, label, area, input, [role=option], [role=checkbox], [role=radio],
  [role=combobox], [role=menuitemcheckbox], [role=menuitemradio]`;
const ITEM = "tr, li, [role=row], [draggable=true]";
/** A list may move its item with an animation. */
const DROP_SETTLES_MS = 400;
const TOGGLE = "input[type=checkbox], input[type=radio]";
const EDITING_KEY = /^([acvxyz]|Backspace|Delete|Arrow\w+|Home|End|Insert)$/i;
const IGNORED_KEY = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Tab|Process|Dead|Unidentified|F5|F11|F12)$/;
const SCROLLING_KEY = /^(Arrow\w+|Page\w+|Home|End| )$/;
const SEARCH_WORDS = /search|query|filter|keyword|搜索|查询|筛选|关键/i;

/** @type {Press | null} */
let press = null;
/** Whether the events of the current click are kept from the page, because the person is only pointing. */
let isPointing = false;
/** @type {{element: Element, named: NamedElement} | null} the field that is being typed into */
let typedInto = null;
/** @type {string[]} */
const typedTexts = [];

/** @param {Gesture} gesture */
function report(gesture) {
  if (!["leaving", "arrived", "landed"].includes(gesture.kind)) forgetHovers();
  reportToAgentE2e(JSON.stringify(gesture));
}

/** @param {Element} element */
function idOf(element) {
  return `${DOCUMENT_KEY}-${handleOf(element)}`;
}

/**
 * @param {Element} element
 * @returns {NamedElement}
 */
function namedElement(element) {
  return {
    id: idOf(element),
    words: excerpt(element.matches(FIELD) ? "" : captionFor(element), 40),
    // No text of a page holds the first word, which stands in the place of `${random}`.
    targets: exactTargetsFor(element, `\0 ${typedTexts.join(" ")}`),
    hasFrames: window !== top || window.length > 0,
  };
}

/**
 * @param {Event} event
 * @returns {Element | null} what it happened on, inside shadow roots too, and without the parts of an icon
 */
function elementHitBy(event) {
  const hit = event.composedPath().find((each) => each instanceof Element) ?? null;
  return closestWhere(hit, (each) => !each.matches("svg *"));
}

/** @param {Element} hit */
function controlAround(hit) {
  const control = closestWhere(hit, (each) => each.matches(PRESSABLE) || looksClickable(each, new Set()));
  if (!control && hit.matches("td")) return cellLike(hit);
  // A click on one item of a tree is no click on the item that holds it.
  return control && (control.matches(FIELD) || visibleTextOf(control).length < 200) ? control : hit;
}

/**
 * A click on a cell's blank part is one on its row. A replay aims at the middle, where there may be a link.
 * @param {Element} cell
 * @returns {Element} the cell, or else one of its row that has only text
 */
function cellLike(cell) {
  const isPlain = (/** @type {Element} */ each) => !each.querySelector(PRESSABLE) && visibleTextOf(each) !== "";
  return [cell, ...childrenOf(parentOf(cell) ?? cell)].find(isPlain) ?? cell;
}

/** @param {Element} element whether its own events say better than a click what was done */
function reportsItself(element) {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  return Boolean(field?.matches(`${TOGGLE}, input[type=file]`) || element.closest("select"));
}

/** @param {Element} element */
function takesText(element) {
  return element.matches(FIELD) && !element.matches(`${TOGGLE}, select, [role=switch], [type=file], [readonly]`);
}

/** @param {Element} hit */
function reportPointedAt(hit) {
  const control = controlOf(hit);
  const element = control.matches(FIELD) && !visibleTextOf(hit) ? control : hit.matches(FIELD) ? hit : null;
  if (element && holdsPassword(element)) return;
  const { checked, values } = readElement(handleOf(element ?? hit), null);
  const value = element ? (values[0] ?? "") : visibleTextOf(hit);
  report({ kind: "point", element: namedElement(element ?? hit), isField: element !== null, checked, value });
  hit.animate([{ outline: "3px solid #17753d" }, { outline: "3px solid #17753d" }], 700);
}

/** @param {PointerEvent} event */
function onPointerDown(event) {
  const hit = elementHitBy(event);
  [press, typedInto] = [null, null];
  isPointing = event.altKey || ((event.ctrlKey || event.metaKey) && event.shiftKey);
  const isOnAScrollbar =
    hit !== null && hit.clientWidth > 0 && event.target === hit && event.offsetX > hit.clientWidth + 2;
  if (!hit || isOnAScrollbar || hit === document.documentElement || event.button === 1) return;
  if (isPointing) return reportPointedAt(hit);
  const control = controlAround(hit);
  const opener = hoverThatShowed(control);
  if (opener) report({ kind: "hover", element: opener });
  if (event.button === 2) return report({ kind: "right_click", element: namedElement(control) });
  const places = descendantsOf(document).filter((each) => isVisible(each));
  press = {
    control,
    named: namedElement(control),
    x: event.pageX,
    y: event.pageY,
    wasChecked: control.matches("[role=checkbox], [role=switch], [role=radio]") ? control.ariaChecked === "true" : null,
    places: places.map((element) => {
      const { x, y, width, height } = boxOf(element);
      return { element, box: new DOMRect(x + scrollX, y + scrollY, width, height) };
    }),
  };
}

/**
 * A list that is being sorted has moved its items by now, so this goes by where they were at first.
 * @param {Press} from
 * @param {MouseEvent} event
 */
function reportDrop(from, event) {
  const holds = (/** @type {DOMRect} */ box, /** @type {number} */ x, /** @type {number} */ y) =>
    x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  const beneath = from.places.filter(
    ({ element, box }) => element.isConnected && holds(box, event.pageX, event.pageY) && !holds(box, from.x, from.y),
  );
  // The outermost is the row or the column that a person means. Its parts may have no words.
  const zone = beneath.findLast(({ element }) => visibleTextOf(element)) ?? beneath[0];
  const item = beneath.findLast(({ element }) => element.matches(ITEM));
  const to = (item ?? zone)?.element ?? elementHitBy(event);
  if (!to || isInside(from.control, to)) return;
  const [named, moved] = [namedItem(to), from.control.closest(ITEM)];
  report({ kind: "drag", element: from.named, to: named });
  if (moved) setTimeout(() => invoke("reportPlace", [moved, to, named.targets[0]]), DROP_SETTLES_MS);
}

/**
 * Tells where an item has landed: in the place that it was dropped on, or at a position of its list.
 * @param {Element} item
 * @param {Element} zone
 * @param {Target | undefined} zoneName
 */
function reportPlace(item, zone, zoneName) {
  const shown = descendantsOf(document).filter((each) => isVisible(each));
  const [cell] = namesOfItem(item, document.head, "\0").filter((each) => resolveTarget(each, shown).length === 1);
  const words = cell?.cell ?? excerpt(visibleTextOf(item), 60);
  const css = `${pathTo(parentOf(item) ?? item)} > ${item.localName}`;
  const nth = resolveTarget({ css }, shown).indexOf(item);
  const within = isInside(item, zone) ? zoneName : nth >= 0 ? { css, nth } : undefined;
  if (!item.isConnected || !within || !words) return;
  // An item that is only a text has nothing inside it to be found.
  const target =
    item.childElementCount || isInside(item, zone)
      ? { text: words, within }
      : { css: `${css}:nth-child(${childrenOf(parentOf(item) ?? item).indexOf(item) + 1})`, text: words };
  report({ kind: "landed", element: { id: idOf(item), words: "", targets: [target], hasFrames: false } });
}

/**
 * @param {Element} item
 * @returns {NamedElement} a row by one of its cells, and anything else as usual
 */
function namedItem(item) {
  const [named, shown] = [namedElement(item), descendantsOf(document)];
  const byCell = isDataRow(item) ? namesOfItem(item, document.head, `\0 ${typedTexts.join(" ")}`) : [];
  return { ...named, targets: [...byCell.filter((each) => resolveTarget(each, shown).length === 1), ...named.targets] };
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  const from = press;
  press = null;
  if (!from || event.button !== 0) return;
  const { control, named, wasChecked } = from;
  const hasMoved = Math.hypot(event.pageX - from.x, event.pageY - from.y) > LONGEST_CLICK;
  if (hasMoved && !takesText(control) && getSelection()?.type === "Range") return;
  const stayedOnIt = from.places.some(
    ({ element, box }) =>
      element === control &&
      Math.abs(event.pageX - box.x - box.width / 2) <= box.width / 2 &&
      Math.abs(event.pageY - box.y - box.height / 2) <= box.height / 2,
  );
  if (hasMoved && !stayedOnIt && !takesText(control)) return reportDrop(from, event);
  if (reportsItself(control)) return;
  if (wasChecked !== null)
    return report({ kind: wasChecked && control.role !== "radio" ? "uncheck" : "check", element: named });
  report({ kind: "click", element: named, isField: takesText(control) });
}

/** @param {MouseEvent} event a click that the browser itself makes of a label's or a key's counts too */
function onClick(event) {
  const field = elementHitBy(event);
  if (!(field instanceof HTMLInputElement)) return;
  if (field.type === "file") {
    // A page's button opens the file chooser by clicking a hidden field.
    report({ kind: "upload", element: event.isTrusted ? namedElement(field) : undefined, value: field.accept });
  } else if (event.isTrusted && field.matches(TOGGLE)) {
    report({ kind: field.checked ? "check" : "uncheck", element: namedElement(field) });
  }
}

/** @param {Element} field */
function namedField(field) {
  if (typedInto?.element !== field) {
    typedInto = { element: field, named: namedElement(field) };
    typedTexts.push("");
  }
  return typedInto.named;
}

/** @param {Event} event */
function onInput(event) {
  const field = elementHitBy(event);
  if (field instanceof HTMLSelectElement) {
    const value = normalizeText([...field.selectedOptions].at(-1)?.label ?? "");
    return report({ kind: "select", element: namedField(field), value });
  }
  if (!(field instanceof HTMLElement) || !takesText(field)) return;
  const isNative = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const [element, value] = [namedField(field), isNative ? field.value : field.innerText.replace(/\n$/, "")];
  const { takesPassword, takesCode } = secretsAskedBy(field);
  typedTexts[typedTexts.length - 1] = takesPassword ? "" : value;
  const looks = [captionFor(field), placeholderOf(field), field.getAttribute("name")].join(" ");
  const isFreeText =
    (!(field instanceof HTMLInputElement) || ["text", "email"].includes(field.type)) &&
    !(takesCode || SEARCH_WORDS.test(looks) || isSelectBox(field) || field.matches("[list], [aria-autocomplete]"));
  const room = isNative && field.maxLength >= 0 ? field.maxLength - value.length : 999;
  report({ kind: "fill", element, value, isPassword: takesPassword, room: isFreeText ? room : 0 });
}

/**
 * In a box of several lines, Enter adds one, unless the page takes it to send the text.
 * @param {KeyboardEvent} event
 * @param {Element} field
 */
function reportEnterIfItSends(event, field) {
  const [element, isNative] = [namedField(field), field instanceof HTMLTextAreaElement];
  const text = () => (field instanceof HTMLTextAreaElement ? field.value : (field.textContent ?? ""));
  const before = text();
  setTimeout(() => {
    const sends = event.defaultPrevented && (text() === "" || (isNative && text() === before));
    if (sends && before) report({ kind: "press", element, value: "Enter" });
  });
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const [focused, { key }] = [elementHitBy(event), event];
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!focused || event.isComposing || IGNORED_KEY.test(key) || (command && /^[lnrtw]$/i.test(key))) return;
  const isOnThePage = focused.matches("body:read-only, html");
  if (takesText(focused) && key !== "Escape") {
    const isOneLine = focused.matches("input");
    const goesThroughAList =
      /^Arrow(Up|Down)$/.test(key) && focused.matches("input:is([type=text], [type=search], :not([type]))");
    const isAShortcut = command && !EDITING_KEY.test(key);
    if (key === "Enter" && !isOneLine && !command) return reportEnterIfItSends(event, focused);
    if (!(isAShortcut || goesThroughAList || (key === "Enter" && isOneLine))) return;
  } else if (reportsItself(focused) || (isOnThePage && SCROLLING_KEY.test(key)) || (command && /^[ac]$/i.test(key))) {
    return;
  }
  // It may be a field that no script can look into, and the keys a password.
  if (key.length === 1 && !command && !isOnThePage && !focused.matches(PRESSABLE)) return report({ kind: "unseen" });
  const held = [command && "Control", event.altKey && "Alt", event.shiftKey && key.length > 1 && "Shift"];
  const value = [...held.filter(Boolean), key === " " ? "Space" : key].join("+");
  const element =
    isOnThePage || key === "Escape" ? undefined : takesText(focused) ? namedField(focused) : namedElement(focused);
  report({ kind: "press", element, value });
}

/** @type {Record<string, (event: any) => void>} */
const GESTURE_HANDLERS = {
  pointerdown: onPointerDown,
  pointerup: onPointerUp,
  pointerover: (event) => noteHover(elementHitBy(event)),
  drop: (event) => {
    if (press) reportDrop(press, event);
    press = null;
  },
  dblclick: (event) => {
    const control = controlAround(elementHitBy(event) ?? document.documentElement);
    if (!takesText(control)) report({ kind: "double_click", value: idOf(control) });
  },
  click: onClick,
  beforeinput: (event) =>
    takesText(elementHitBy(event) ?? document.head) && namedField(/** @type {Element} */ (elementHitBy(event))),
  input: onInput,
  keydown: (event) => {
    isPointing = false;
    onKeyDown(event);
  },
};

/** @param {Event} event */
function onGestureEvent(event) {
  if (!event.isTrusted && event.type !== "click") return;
  const isOfAClick = POINTER_EVENTS.includes(event.type);
  // `invoke` makes the scripts forget what they remember of the page.
  if (!(isPointing && isOfAClick) || event.type === "pointerdown") invoke("handleGesture", [event]);
  if (isPointing && isOfAClick && event.isTrusted) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** @param {Event} event */
function handleGesture(event) {
  GESTURE_HANDLERS[event.type]?.(event);
}

function listenForGestures() {
  for (const type of [...POINTER_EVENTS, ...Object.keys(GESTURE_HANDLERS)])
    addEventListener(type, onGestureEvent, true);
}

/** Tells a navigation that the page began from one that the person did, with the browser's own controls. */
function watchNavigation() {
  navigation.addEventListener("navigate", (event) => {
    const { navigationType, userInitiated, destination, hashChange, sourceElement } = event;
    const isThePersons = userInitiated && (navigationType === "traverse" || (hashChange && !sourceElement));
    if (!isThePersons && !destination.sameDocument) report({ kind: "leaving" });
    if (isThePersons && destination.sameDocument) {
      const isBack = navigationType === "traverse" && destination.index === (navigation.currentEntry?.index ?? 0) - 1;
      report({ kind: "arrived", how: isBack ? "back" : "goto", value: destination.url });
    }
  });
  const arrived = () => {
    const { navigationType, from, entry } = navigation.activation ?? {};
    const isBack = navigationType === "traverse" && (from?.index ?? -9) - 1 === entry?.index;
    const isTyped = navigationType === "traverse" || (!document.referrer && history.length > 1);
    const how = navigationType === "reload" ? "reload" : isBack ? "back" : isTyped ? "goto" : undefined;
    report({ kind: "arrived", how, value: location.href });
  };
  arrived();
  addEventListener("pageshow", (event) => event.persisted && arrived());
}

/** A picture of the page does not show the browser's own list of a select box, so this has the page draw it. */
function drawSelectBoxesInThePage() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("select:not([multiple], [size]), ::picker(select) { appearance: base-select !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}

listenForGestures();
// An editor writes its frame anew, which removes all listeners.
new MutationObserver(listenForGestures).observe(document, { childList: true });
if (window === top && location.protocol.startsWith("http")) watchNavigation();
