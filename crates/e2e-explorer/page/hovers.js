// Notices that a person has opened a menu by resting the pointer on something, which a test must do too.

/** A popup that shows this soon after the pointer came to an element is taken for that element's. */
const HOVER_DELAY_MS = 1000;
const HIDING_PROPERTIES = ["display", "visibility", "opacity", "pointer-events", "max-height", "transform", "left"];

/** @type {{element: Element, at: number}[]} where the pointer has been since the last gesture */
let hovers = [];
/** @type {WeakMap<Node, number>} when an element was first added or restyled since the last gesture */
let changedAt = new WeakMap();

new MutationObserver((records) => {
  for (const { type, target, addedNodes } of records) {
    for (const node of type === "attributes" ? [target] : addedNodes) {
      if (!changedAt.has(node)) changedAt.set(node, performance.now());
    }
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ["style", "class", "hidden"] });

/** @param {Element | null} element */
function noteHover(element) {
  if (element) hovers = [...hovers.slice(-200), { element, at: performance.now() }];
}

function forgetHovers() {
  [hovers, changedAt] = [[], new WeakMap()];
}

/**
 * @param {CSSRuleList} rules
 * @returns {string[]} the selectors by which `:hover` on one element shows another
 */
function hoverSelectorsIn(rules) {
  return Array.from(rules).flatMap((rule) => {
    if (!(rule instanceof CSSStyleRule)) return rule instanceof CSSGroupingRule ? hoverSelectorsIn(rule.cssRules) : [];
    const shows =
      rule.selectorText.includes(":hover") && HIDING_PROPERTIES.some((it) => rule.style.getPropertyValue(it));
    return shows ? rule.selectorText.split(/,(?![^(]*\))/).filter((each) => /:hover\S*\s+\S/.test(each.trim())) : [];
  });
}

/**
 * @param {Element} control
 * @returns {NamedElement | undefined} the element whose `:hover` shows it
 */
function styleHoverOf(control) {
  const selectors = Array.from(document.styleSheets).flatMap((sheet) => {
    try {
      return hoverSelectorsIn(sheet.cssRules);
    } catch {
      // The rules of another origin's sheet cannot be read.
      return [];
    }
  });
  const selector = selectors.find((each) => control.closest(each));
  const [shown, start] = selector ? [control.closest(selector), selector.replace(/(:hover\S*)\s.*/s, "$1")] : [];
  const holder = start ? shown?.parentElement?.closest(start) : null;
  if (!holder || !shown) return undefined;
  const outside = hovers.findLast(({ element }) => isInside(element, holder) && !isInside(element, shown))?.element;
  if (outside && !isInside(shown, outside)) return namedElement(outside.closest(PRESSABLE) ?? outside);
  // Until it is hovered, its text lacks that of what it shows.
  const [named, text] = [namedElement(holder), visibleTextOf(holder).replace(visibleTextOf(shown), "").trim()];
  const targets = named.targets.map((target) => ({ ...target, name: undefined, text: text || undefined }));
  return { ...named, targets: targets.filter((target) => target.text ?? target.css ?? target.testId) };
}

/**
 * @param {Element} control
 * @returns {NamedElement | undefined} the element that the pointer was on when a script showed the popup around it
 */
function scriptHoverOf(control) {
  const floats = (/** @type {Element} */ each) => /absolute|fixed/.test(styleOf(each).position);
  const popup = closestWhere(parentOf(control), floats);
  if (!popup || dialogOf(control)) return undefined;
  const shownAt = changedAt.get(popup) ?? changedAt.get(parentOf(popup) ?? popup);
  const before = shownAt === undefined ? undefined : hovers.findLast(({ at }) => at <= shownAt);
  if (!before || shownAt === undefined || shownAt - before.at > HOVER_DELAY_MS) return undefined;
  const isAControl = controlAround(before.element).matches(`${PRESSABLE}, li *, li, [aria-haspopup], [class*=drop i]`);
  const isItsOpener = isAControl && before.element.isConnected && !isInside(before.element, popup);
  return isItsOpener ? namedElement(controlAround(before.element)) : undefined;
}

/**
 * @param {Element} control one that is about to be clicked
 * @returns {NamedElement | undefined} what must be hovered for it to show
 */
function hoverThatShowed(control) {
  return styleHoverOf(control) ?? scriptHoverOf(control);
}
