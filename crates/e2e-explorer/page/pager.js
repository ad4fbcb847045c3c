// The controls that turn a list's pages.

const PAGE_TURNER = /(chevron|angle|arrow|caret|navigate)[-_]?(right|next|forward)|(^|[\s_-])right($|\s)/i;
const PAGE_RETURNER = /(chevron|angle|arrow|caret|navigate)[-_]?(left|before|back)|(^|[\s_-])left($|\s)/i;
const CURRENT_PAGE = ":is([aria-current=page], .active, .is-active, .current, .this-page, .selected)";

/** @param {Element} element whether it is an arrow that points onward, beside one that points back */
function isNextArrow(element) {
  const icons = iconsOf(element);
  if (visibleTextOf(element) || !PAGE_TURNER.test(icons) || /double|last|d-arrow/i.test(icons)) return false;
  const bar = parentOf(parentOf(element) ?? element) ?? element;
  const others = [...bar.querySelectorAll(NATIVE_CONTROL)].filter((each) => each !== element);
  return others.length < 16 && others.some((each) => PAGE_RETURNER.test(iconsOf(each)));
}

/**
 * @param {Element} element
 * @returns {number | null} how surely it turns to the next page, with 0 the surest
 */
function pagingRankOf(element) {
  const title = normalizeText(element.getAttribute("title") ?? "");
  // Beside a single arrow, a double one leads to the last page.
  const isDouble = /^(»|[›>] ?[›>])$/.test(visibleTextOf(element)) && !element.matches("[rel~=next]");
  if (isNextPage(element) || (title && (NEXT_PAGE_LABEL.test(title) || NEXT_LABEL.test(title))))
    return isDouble ? 2 : 0;
  if (isNextArrow(element)) return 1;
  const isSecond = visibleTextOf(element) === "2";
  const names = `${classNameOf(element)} ${element.getAttribute("href") ?? ""} ${element.ariaLabel ?? ""}`;
  return isSecond && (ancestorMatching(element, PAGER_CLASS, 4) || /page|[?&]p=/i.test(names)) ? 3 : null;
}

/**
 * @param {Element[]} visible
 * @returns {{pages: number, next: Target | null}} the highest page that the pager names, and the way to the next
 */
function pagerAmong(visible) {
  const parts = visible.filter((each) => !dialogOf(each) && ancestorMatching(each, PAGER_CLASS, 4));
  const items = parts.filter((each) => each.matches(`${NATIVE_CONTROL}, li`));
  // The choice of a page's size has numbers too, which stand elsewhere.
  const second = parts.find((each) => visibleTextOf(each) === "2");
  const numbers = second?.parentElement ? childrenOf(second.parentElement).map(visibleTextOf) : [];
  const pages = Math.max(1, ...numbers.filter((text) => /^\d+$/.test(text)).map(Number));
  const control = [0, 1, 2]
    .map((rank) => items.findLast((each) => each.matches(NATIVE_CONTROL) && pagingRankOf(each) === rank))
    .find(Boolean);
  const named = control && targetFor(control, visible, { literal: true });
  const usable = ":not([class*=disabled], [class*=disabled] > *)";
  if (named && !named.nth) return { pages, next: { ...named, css: (named.css ?? "") + usable, nth: 0 } };
  const current = parts.find((each) => each.matches(CURRENT_PAGE) && /^\d+$/.test(visibleTextOf(each)));
  const pager = current && ancestorMatching(parentOf(current) ?? current, PAGER_CLASS, 3);
  return { pages, next: pager ? { css: `${selectorOf(pager)} ${CURRENT_PAGE} + ${usable}`, nth: 0 } : null };
}
