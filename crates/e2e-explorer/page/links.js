// A page's links, with all that hints at what following them does.

/** @param {string[]} lists */
const iconPattern = (...lists) =>
  new RegExp(`(?<![a-z])(?:${lists.map(anyOf).join("|")})(link|outlined|icon)?(?![a-z])`, "i");
/** Icons that warn, each with the words that stand for it when a control is judged. */
const ALARMING_ICONS = Object.entries({
  "sign out": iconPattern("sign-out", "sign-out-icons"),
  delete: iconPattern("delete-icons"),
  download: /(?<![a-z])download(link|outlined|icon)?(?![a-z])/i,
});
const SCRIPTED_LINK =
  "[data-method]:not([data-method=get]), [data-turbo-method], [data-confirm], [data-turbo-confirm], " +
  "[hx-confirm], [hx-post], [hx-put], [hx-patch], [hx-delete], [onclick*='confirm(']";
const READING_ICON = iconPattern("reading-icons");
/** A toolbar or a menu of commands, which may have a class that makes it look like navigation. */
const ACTIONS_MARK =
  /dropdown|popup|popover|context|(^|[\s_-])(actions?|toolbar|operations?|buttons|btn-group)($|[\s_-])/i;
/** Text that changes by itself: figures, dates and relative times. */
const CHANGING_TEXT = phrasesIn("changing-cells");
const FOLDED_MENU = /menu|dropdown|nav|tab-?pane|collapse/i;

/**
 * @param {Element} element
 * @returns {string} for a drawing with no name, "menu" if it is three bars and "dots" if it is three dots
 */
function shapeOfIcon(element) {
  if (element.localName !== "svg" || element.children.length !== 3) return "";
  const parts = [...element.children];
  if (parts.every((each) => each.localName === "circle" && boxOf(each).width < 6)) return "dots";
  const widths = new Set(parts.map((each) => Math.round(boxOf(each).width)));
  return widths.size === 1 && parts.every((each) => boxOf(each).width > boxOf(each).height * 4) ? "menu" : "";
}

/**
 * @param {Element} element
 * @returns {string} the names of its icons: their classes, symbols, files and ligatures
 */
function iconsOf(element) {
  const parts = [element, ...descendantsOf(element).slice(0, 12)].map((each) => {
    const ligature = ICON_FONT.test(classNameOf(each)) ? each.textContent : "";
    const file =
      each.localName === "a"
        ? ""
        : (each.getAttribute("href") ?? each.getAttribute("xlink:href") ?? each.getAttribute("src") ?? "");
    const names = ["data-icon", "data-testid", "icon"].map((name) => each.getAttribute(name) ?? "");
    return [
      classNameOf(each),
      ligature,
      file.startsWith("data:") ? "" : file.split("/").at(-1),
      shapeOfIcon(each),
      ...names,
    ].join(" ");
  });
  return parts.join(" ").replace(/([a-z])([A-Z])/g, "$1-$2");
}

/**
 * @param {Element} element
 * @returns {string[]} what else says what a control does: its title, its tooltip and any alarming icon
 */
function hintsOf(element) {
  const said = [element, ...descendantsOf(element).slice(0, 6)].flatMap((each) =>
    ["title", "aria-label", "alt", "data-tooltip", "data-tooltip-content", "data-original-title"].flatMap(
      (name) => each.getAttribute(name) ?? [],
    ),
  );
  const icons = iconsOf(element);
  const marks = ALARMING_ICONS.filter(([, pattern]) => pattern.test(icons)).map(([words]) => words);
  const scripted = element.matches(SCRIPTED_LINK) ? ["submit"] : [];
  return [
    ...new Set([
      ...said.map((text) => excerpt(normalizeText(text))),
      ...marks,
      ...scripted,
      ...(element.hasAttribute("download") ? ["download"] : []),
    ]),
  ];
}

/**
 * @param {Element} link
 * @returns {string | null} where it leads, without a mere anchor; null if only a script knows
 */
function routeOf(link) {
  const url = destinationOf(link);
  if (!url?.protocol.startsWith("http")) return null;
  if (/^#[/!]/.test(url.hash)) return url.href;
  const here = url.href.split("#")[0] === location.href.split("#")[0];
  url.hash = "";
  return here && (link.getAttribute("href") ?? "").includes("#") ? null : url.href;
}

/**
 * @param {Element} link
 * @param {Element} item
 * @returns {string} the same for this link in every item of the list
 */
function placeInList(link, item) {
  const cell = isDataRow(item) ? childrenOf(item).findIndex((each) => isInside(link, each)) : "";
  const peers = descendantsOf(item).filter(
    (each) => each.localName === "a" && kindSelectorOf(each) === kindSelectorOf(link),
  );
  const position = cell === "" ? peers.indexOf(link) : "";
  return `${handleOf(parentOf(item) ?? item)} ${cell} ${kindSelectorOf(link)} ${position}`;
}

/** @type {(item: Element) => string} the text of a list's item that stays the same until its record changes */
const lastingWordsOf = memo((item) => {
  const holders = [item, ...descendantsOf(item).slice(0, 200)].filter((each) => isVisible(each) && !isTransient(each));
  const texts = holders.flatMap((each) => childNodesOf(each).filter((node) => node instanceof Text));
  const words = texts.map((node) => normalizeText(node.data));
  return excerpt(words.filter((text) => text && !CHANGING_TEXT.test(text)).join(" "), 400);
});

/**
 * @param {Element} link
 * @returns {boolean} whether it is in a toolbar or in a menu that pops up
 */
function isAmongActions(link) {
  return ancestorMatching(link, ACTIONS_MARK, 4) !== null || link.closest("[role=menu], [role=toolbar]") !== null;
}

/**
 * @param {Element} link
 * @returns {LinkItem | null} the row or card that it belongs to, even from inside that item's closed menu
 */
function itemAround(link) {
  const outsideMenu = isAmongActions(link) ? closestWhere(link, (each) => !chromeOf(each)) : null;
  const item = itemOf(link) ?? (outsideMenu && itemOf(outsideMenu));
  if (!item) return null;
  // A row may begin with its number, a date or a checkbox.
  const fromFirstLetter = (/** @type {Element} */ each) => visibleTextOf(each).replace(/^\P{L}+/u, "");
  const text = fromFirstLetter(link);
  const isHeading = link.closest("h2, h3, h4, h5") !== null || link.querySelector("h2, h3, h4, h5") !== null;
  return {
    id: `${handleOf(item)}`,
    place: placeInList(link, item),
    words: lastingWordsOf(item),
    beginsWithLink: text !== "" && (isHeading || fromFirstLetter(item).startsWith(text)),
    hasMore: visibleTextOf(item).length > visibleTextOf(link).length + 1,
  };
}

/** @param {Element[]} all */
function collectLinks(all) {
  return all
    .filter((element) => element.matches("a[href], area[href]"))
    .slice(0, 1500)
    .flatMap((link) => {
      const url = routeOf(link);
      const visible = isVisible(link);
      // A hidden link counts only in a menu: elsewhere it may be the "Yes" of a confirmation.
      const folded = () => chromeOf(link) || link.closest("details") || ancestorMatching(link, FOLDED_MENU, 5);
      if (!url || dialogOf(link) || !(visible || folded())) return [];
      const item = visible ? itemOf(link) : null;
      const text = excerpt(visible ? visibleTextOf(link) || nameOf(link) : normalizeText(link.textContent ?? ""));
      const table = item && isDataRow(item) ? item.closest("table, [role=table], [role=grid]") : null;
      const holder = item && parentOf(item);
      const around = holder && closestWhere(holder, (each) => each === document.body || /[.#]/.test(selectorOf(each)));
      return [
        {
          url,
          text,
          handle: handleOf(link),
          hints: hintsOf(link),
          isAnIcon: !/[\p{L}\p{N}]/u.test(visible ? visibleTextOf(link) : text),
          hasReadingIcon: READING_ICON.test(iconsOf(link)),
          isAmongActions: isAmongActions(link),
          feed: feedOf(link),
          inListSection: isInListSection(link),
          item: itemAround(link),
          region: regionOf(link),
          visible: visible && !isAriaHidden(link),
          isLinkRole: roleOf(link) === "link",
          list: item ? placeInList(link, item) : null,
          rich:
            item !== null && (visibleTextOf(item).length > text.length + 3 || item.querySelector("img, svg") !== null),
          underHeader: table?.querySelector("thead, th[scope=col], tr > th:first-child + th") != null,
          scope: around && around !== document.body ? selectorOf(around) : null,
          row: item
            ? (isDataRow(item) ? cellsOf(item) : []).slice(0, 8).map((cell) => excerpt(visibleTextOf(cell)))
            : [],
        },
      ];
    });
}

/** @returns {Promise<boolean>} whether scrolling to the end of the page and its lists made more appear */
async function scrollToEnd() {
  const scrollers = descendantsOf(document).filter(
    (each) =>
      each.scrollHeight > each.clientHeight + 200 &&
      each.clientHeight > 100 &&
      (each === document.scrollingElement || /auto|scroll/.test(styleOf(each).overflowY)),
  );
  if (!scrollers.length) return false;
  const before = lastRedraw;
  for (const scroller of scrollers) scroller.scrollTo({ top: scroller.scrollHeight, behavior: "instant" });
  await nextFrame();
  await nextFrame();
  return lastRedraw !== before;
}
