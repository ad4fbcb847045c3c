// The controls of a page that are worth trying, and what kind each is.

const NEXT_LABEL = phrasesIn("next-labels");
const NEXT_PAGE_LABEL = phrasesIn("next-page-labels");
const MENU_MARK =
  /(^|[\s_-])(dropdown|sub-?menu|button-?menu|has-children|menu-?(title|toggle|trigger|button)|hamburger|burger)/i;
const EXPANDER_MARK = /collaps|accordion|expand|disclos|fold|toggler/i;
const PICKER_MARK = /(^|[\s_-])(select|picker|datepicker|date|sort|sorter)($|[\s_-])/i;
const HARMLESS_ICON = new RegExp(anyOf("harmless-icons"), "i");
const CONFIRMATION = wordsIn("confirmations");
const SWITCH_MARK = /(^|[\s_-])(switch|onswitch|checkbox|radio)($|\s)/i;
const DATED = phrasesIn("dated-labels");
/** These are a button's own words, although the page may have fetched them, as permissions. */
const COMMON_ACTION = new RegExp(`^${anyOf("common-actions")}$`, "i");
const COPIES = new RegExp(`^${anyOf("copies")}( |$)`, "i");
const NATIVE_CONTROL =
  "button, summary, a, [role=button], [role=tab], [role=menuitem], [role=treeitem], [role=link], " +
  "input[type=button], input[type=submit], label[class*=button i]:not([for], [class*=radio], :has(input))";

/**
 * @param {Element} element
 * @param {Set<number>} listening
 * @returns {boolean} whether only a script or a pointer says that it can be clicked
 */
function looksClickable(element, listening) {
  if (
    element.matches(`html, body, form, label, label *, select, option, svg *, th, th *, ${FIELD}`) ||
    element.closest(NATIVE_CONTROL)
  )
    return false;
  const [box, parent] = [boxOf(element), parentOf(element)];
  if (
    box.width * box.height > innerWidth * innerHeight * 0.2 ||
    element.querySelector("input:not([type=checkbox]), select, textarea")
  )
    return false;
  const held = [...element.querySelectorAll(NATIVE_CONTROL)].filter(
    (each) => each.localName !== "a" || each.hasAttribute("href"),
  );
  if (isDataRow(element) ? held.some(routeOf) : held.length) return false;
  const pointer = styleOf(element).cursor === "pointer" && parent !== null && styleOf(parent).cursor !== "pointer";
  return pointer || element.hasAttribute("onclick") || listening.has(handleOf(element));
}

/** @param {Element} element whether it only scrolls, or waits outside the window for the keyboard */
function isSkipLink(element) {
  const box = boxOf(element);
  if (box.bottom + scrollY <= 0 || box.right + scrollX <= 0) return element.localName === "a";
  const anchor = element.getAttribute("href")?.match(/^#(.+)/)?.[1];
  const place = anchor ? document.getElementById(anchor) : null;
  return (
    place !== null &&
    isVisible(place) &&
    !element.matches("[role=tab], [data-toggle], [data-bs-toggle], [aria-expanded]")
  );
}

/** @param {Element} element */
function isNextPage(element) {
  const pager = ancestorMatching(element, PAGER_CLASS, 4);
  const words = visibleTextOf(element) || nameOf(element);
  const marked = /(^|[\s_-])next/i.test(
    [classAndIdOf(element), classNameOf(parentOf(element) ?? element), ...testIdsOf(element)].join(" "),
  );
  if (
    element.matches("[rel~=next]") ||
    (pager && marked) ||
    NEXT_PAGE_LABEL.test(words) ||
    NEXT_PAGE_LABEL.test(nameOf(element))
  )
    return true;
  return (
    words !== "" &&
    NEXT_LABEL.test(words) &&
    !element.closest("form[method=post i]") &&
    !ancestorMatching(element, /wizard|stepper|(^|[\s_-])steps?($|[\s_-])/i, 5)
  );
}

/**
 * @param {Element} element
 * @param {Set<number>} clicks
 * @param {Set<number>} hovers
 * @returns {ControlKind | null}
 */
function kindOfControl(element, clicks, hovers) {
  if (element.matches(FIELD)) return isSearchField(element) && isContent(element) ? "search" : null;
  // Such a link starts another program.
  if (!/^(https?|javascript):$/.test(destinationOf(element)?.protocol ?? "http:")) return null;
  const role = roleOf(element);
  const native = element.matches(NATIVE_CONTROL);
  const opensOnHover =
    hovers.has(handleOf(element)) &&
    chromeOf(element) === "nav" &&
    boxOf(element).height < 120 &&
    !element.closest("a[href]");
  if (!native && !looksClickable(element, clicks) && !element.matches("[aria-haspopup], [aria-expanded=false]"))
    return opensOnHover ? "hover" : null;
  if (
    ["checkbox", "radio", "switch", "combobox", "option", "slider"].includes(role) ||
    element.hasAttribute("aria-pressed") ||
    ancestorMatching(element, SWITCH_MARK, 1)
  )
    return null;
  if (
    element.closest(HEADER_CELL) ||
    element.ariaHasPopup === "listbox" ||
    (PICKER_MARK.test(classNameOf(element)) && !chromeOf(element) && !ancestorMatching(element, PAGER_CLASS, 4))
  )
    return null;
  if (!isEnabled(element) || ancestorMatching(element, /(^|[\s_-])disabled($|\s)/, 1)) return null;
  const pager = ancestorMatching(element, PAGER_CLASS, 4);
  if (isNextPage(element) || (pager && visibleTextOf(element) === "2")) return "pager";
  const marks = `${classAndIdOf(element)} ${classNameOf(parentOf(element) ?? element)}`;
  const popup = element.ariaHasPopup && !["false", "dialog"].includes(element.ariaHasPopup);
  const opensDialog = element.matches("[data-toggle=modal], [data-bs-toggle=modal]");
  if (pager || (routeOf(element) && !popup && !opensDialog) || isSkipLink(element)) return null;
  if (
    element.matches("form :is([type=submit], button:not([type=button], [type=reset]))") &&
    !element.matches("[aria-expanded], [aria-haspopup]")
  )
    return "submit";
  const tab =
    role === "tab" ||
    element.matches("[data-toggle=tab], [data-bs-toggle=tab], [data-tab]") ||
    /(^|[\s_-])tab($|\s)|tabs?_*-?item|tab-title/.test(marks);
  if (tab)
    return element.ariaSelected === "true" ||
      /(^|[\s_-])(active|selected|current|this)($|\s)/.test(classNameOf(element))
      ? null
      : "tab";
  const open =
    element.ariaExpanded === "true" || (element.localName === "summary" && element.parentElement?.hasAttribute("open"));
  if (open) return null;
  const iconOfAMenu = role === "button" && !visibleTextOf(element) && ancestorMatching(element, MENU_MARK, 3);
  if (
    popup ||
    iconOfAMenu ||
    MENU_MARK.test(marks) ||
    (chromeOf(element) === "nav" && (element.ariaExpanded || element.localName === "summary"))
  )
    return "menu";
  if (
    element.ariaExpanded === "false" ||
    element.localName === "summary" ||
    (!chromeOf(element) && EXPANDER_MARK.test(marks))
  )
    return "expand";
  return "button";
}

/**
 * @param {Element[]} visible
 * @param {Set<number>} clicks the elements that listen for clicks
 * @param {Set<number>} hovers those that listen for the pointer
 * @param {string[]} exhausted keys of controls that need no target, because they have been tried enough
 * @param {Set<string>} data values that the page fetched
 */
function collectControls(visible, clicks, hovers, exhausted, data) {
  const seen = new Set();
  const controls = [];
  for (const element of visible) {
    if (isTransient(element) || dialogOf(element) || controls.length >= 150) continue;
    const kind = kindOfControl(element, clicks, hovers);
    if (!kind) continue;
    const item = itemOf(element);
    const words = excerpt(
      element.matches(FIELD)
        ? (labelsOf(element)[0] ?? placeholderOf(element))
        : visibleTextOf(element) || nameOf(element),
      60,
    );
    // In a list, words that every row repeats name the control; any others are the row's data.
    const siblings = item ? [...itemsIn(parentOf(item) ?? item)].filter((each) => each !== item) : [];
    const showsData =
      kind !== "tab" &&
      !COMMON_ACTION.test(words) &&
      (DATED.test(visibleTextOf(element)) ||
        (!chromeOf(element) &&
          [element, ...descendantsOf(element).slice(0, 20)].some((each) => data.has(visibleTextOf(each)))));
    const isRecord =
      showsData ||
      (item !== null && kind === "expand" && /\w\w[./_]\w\w/.test(words)) ||
      (item !== null && kind === "button" && (isDataRow(item) || siblings.length >= 8 || /\d/.test(words)));
    const named =
      !isRecord ||
      (!showsData &&
        element !== item &&
        words.length < 16 &&
        !/\d/.test(words) &&
        siblings.slice(0, 3).every((each) => visibleTextOf(each).includes(words)));
    const icon = words ? "" : (iconsOf(element).match(HARMLESS_ICON)?.[0].toLowerCase() ?? "");
    const key = `${kind} ${kindSelectorOf(element)} ${named ? words.replace(/\d+/g, "") : ""}${icon}`;
    // A button with no words and no known icon is skipped, since it could do anything.
    if (
      seen.has(key) ||
      COPIES.test(words) ||
      (kind === "hover" && /^\d/.test(words)) ||
      (!words && !icon && ["button", "submit"].includes(kind))
    )
      continue;
    seen.add(key);
    const target =
      kind === "submit" || exhausted.includes(key)
        ? null
        : targetFor(element, visible, { literal: kind === "pager", named });
    const form = element.closest("form");
    controls.push({
      kind,
      key,
      words: named ? words || icon : "",
      role: roleOf(element) || "control",
      hints: [...hintsOf(element), ...(named || element === item ? [] : [words])],
      target,
      isAnIcon: !visibleTextOf(element),
      inChrome: chromeOf(element) !== null,
      onRecord: isRecord || (item !== null && isDataRow(item)),
      inForm:
        form !== null &&
        [...form.querySelectorAll(FIELD)].some(
          (field) =>
            isVisible(field) &&
            !isSearchField(field) &&
            !closestWhere(field, isDataRow) &&
            !field.matches("select, th *, [readonly]") &&
            !ancestorMatching(field, PAGER_CLASS, 5),
        ),
      hasState:
        kind === "tab"
          ? element.ariaSelected !== null
          : element.ariaExpanded !== null || element.localName === "summary",
      // A menu whose links are in the document already has nothing more to show.
      preloaded:
        kind === "menu" &&
        [...(parentOf(element) ?? element).querySelectorAll("a[href]")].some(
          (link) => !isVisible(link) && routeOf(link),
        ),
    });
  }
  return controls;
}

/**
 * @param {Element[]} visible
 * @returns {{target: Target, confirms: boolean, framesAPage: boolean} | null} the dialog that is open
 */
function openDialog(visible) {
  const dialog = visible.findLast((each) => dialogOf(each) === each && visibleTextOf(each));
  if (!dialog) return null;
  const role = roleOf(dialog);
  const named = ["dialog", "alertdialog"].includes(role) && !isAriaHidden(dialog);
  const asks =
    role === "alertdialog" ||
    /confirm/i.test(classAndIdOf(dialog)) ||
    CONFIRMATION.test(excerpt(visibleTextOf(dialog), 400));
  const framesAPage = descendantsOf(dialog).some(
    (each) => each instanceof HTMLIFrameElement && isVisible(each) && each.src.startsWith(`${location.origin}/`),
  );
  const fields = descendantsOf(dialog).filter((each) => each.matches(FIELD) && isVisible(each));
  return { target: named ? { role } : { css: selectorOf(dialog) }, confirms: asks && fields.length < 2, framesAPage };
}
