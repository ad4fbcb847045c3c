// The parts of a page: its frame of navigation, its dialogs, and the repeated items that hold its data.

const NAVIGATION_CLASS = new RegExp(
  "(^|[\\s_-])(sidebar|sidenav|sider|side-?menu|navbar|nav|navigation|menu|menubar|submenu|topbar|breadcrumbs?|" +
    "aside)($|[\\s_-])",
  "i",
);
const SIDE_CLASS = /(^|[\s_-])(sidebar|sidenav|sider|side-?menu|aside)($|[\s_-])/i;
const HEADER_CLASS = /(^|\s)((app|site|main|global|top|el|layui|ant-layout|layout)[_-])?header($|\s)/i;
const FOOTER_CLASS = /(^|\s)((app|site|main|global|page|el|layui|ant-layout|layout)[_-])?footer($|\s)/i;
const DIALOG_CLASS = /(^|[\s_-])(modal|dialog|drawer|message-box|popconfirm|lightbox|layer)($|\s)/i;
const TRANSIENT_CLASS =
  /(^|[\s_-])(toast|toastify|snackbar|notification|notice|flash|alert|el-message|ant-message)($|[\s_-])/i;
const TOOLTIP_CLASS = /(^|[\s_-])tooltip($|[\s_-])/i;
const SEVERITY_CLASS = /(^|[\s_-])(success|info|warning|error|danger|debug)($|\s)/i;
/** Some tables name their columns in plain cells. */
const PLAIN_HEADER = "thead:not(:has(th)) td";
const HEADER_CELL = `th, [role=columnheader], ${PLAIN_HEADER}`;
const PAGER_CLASS = /pagina|pager|paging|laypage/i;
const TAB_BAR_CLASS = /(^|[\s_-])(tabs?|tabbar|tablist|tab-title)($|[\s_-])/i;
const TAB_CLASS = /(^|[\s_-])tab($|\s)|tabs?_*-?item($|\s)/;
const STATE_CLASS = new RegExp(
  "^(is-|has-|ng-|router-|js-)|(^|[_-])(active|selected|current|open|opened|closed|odd|even|hover|focus|" +
    "focused|first|last|striped|disabled|show|shown|visible|expanded|collapsed|checked|loading|loaded|enter|" +
    "leave|new|unread|read|success|warning|error|failed|completed)($|[_-])",
  "i",
);
const GENERATED_NAME = /\d|^(css|sc|jss|svelte|emotion|makeStyles)-|^_|__[\w-]{5}$(?<=[A-Z].{0,4})/;
const UTILITY_CLASS = new RegExp(
  "^(tw-.*|ui|flex|grid|block|inline|relative|absolute|fixed|hidden|truncate|clearfix|group|border|rounded|" +
    "shadow|small|tiny|large|left|right|center|fluid|(d|w|h|m[trblxy]?|p[trblxy]?|text|font|bg|flex|items|" +
    "justify|align|gap|space|overflow|min|max|border|rounded|shadow|cursor|inline|float|pull)-[a-z-]+)$",
);

/**
 * @param {Element} element
 * @returns {string[]} the classes that say what it is, and not its state, its looks or its build
 */
function stableClassesOf(element) {
  // Beside its "sc-" class, styled-components adds one of random letters, which changes with the element's state.
  const isStyled = /(^|\s)sc-/.test(classNameOf(element));
  return [...element.classList].filter(
    (name) =>
      !(isStyled && /^[a-z]{4,8}$/i.test(name)) &&
      /^[A-Za-z][\w-]*$/.test(name) &&
      !STATE_CLASS.test(name) &&
      !GENERATED_NAME.test(name) &&
      !UTILITY_CLASS.test(name),
  );
}

/** @type {(element: Element) => string} a selector for elements of its kind */
const kindSelectorOf = memo((element) => {
  const [first] = stableClassesOf(element);
  return CSS.escape(element.localName) + (first ? `.${first}` : "");
});

/** @param {Element} element */
function classAndIdOf(element) {
  return `${classNameOf(element)} ${element.getAttribute("id") ?? ""}`;
}

/** @type {(element: Element) => "nav" | "other" | null} whether it is in the site's navigation or footer */
const chromeOf = memo((element) => {
  if (element === document.body || element === document.documentElement) return null;
  const parent = parentOf(element);
  const outer = parent && chromeOf(parent);
  if (outer) return outer;
  const role = roleOf(element);
  if (PAGER_CLASS.test(classAndIdOf(element)) || PAGER_CLASS.test(element.ariaLabel ?? "")) return null;
  const marks = classAndIdOf(element);
  const byRole =
    ["navigation", "banner", "menubar", "menu"].includes(role) ||
    (role === "complementary" &&
      element.querySelectorAll("a, li").length > (element.closest("main, [role=main]") ? 2 : 0));
  const byClass = NAVIGATION_CLASS.test(marks) || HEADER_CLASS.test(marks);
  const footer = role === "contentinfo" || FOOTER_CLASS.test(marks);
  if (!byRole && !byClass && !footer) return null;
  // A layout may be named after the sidebar that it has.
  const box = boxOf(element);
  const isNamedForASide = !byRole && SIDE_CLASS.test(marks);
  const isLayout =
    (box.width > innerWidth * 0.6 && box.height > (isNamedForASide ? 120 : innerHeight * 0.6)) ||
    element.querySelector("main, [role=main]");
  if (isLayout || (!byRole && (element.closest("table") || element.querySelector("table th")))) return null;
  return footer && !byRole ? "other" : "nav";
});

/** @type {(element: Element) => Element | null} the outermost dialog that holds it */
const dialogOf = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return null;
  const outer = dialogOf(parent);
  if (outer) return outer;
  if (["dialog", "alertdialog"].includes(roleOf(element))) return element;
  if (
    !DIALOG_CLASS.test(classAndIdOf(element)) ||
    element.querySelector("main, nav, [role=dialog], [role=alertdialog], dialog")
  )
    return null;
  return closestWhere(element, (each) => ["fixed", "absolute"].includes(styleOf(each).position)) ? element : null;
});

/**
 * Server-side frameworks draw their flash messages as a list in which each item is classed by its severity.
 * @param {Element} element
 */
function isFlashList(element) {
  const items = /message/i.test(classNameOf(element)) ? childrenOf(element) : [];
  return items.length > 0 && items.every((item) => SEVERITY_CLASS.test(classNameOf(item)));
}

/** @type {(element: Element) => boolean} whether it is in a message that comes and goes */
const isTransient = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return false;
  const live =
    ["alert", "status", "tooltip", "timer", "marquee"].includes(roleOf(element)) || element.localName === "time";
  // What has a tooltip is often classed so too, but does not float.
  const isATooltip =
    TOOLTIP_CLASS.test(classNameOf(element)) && ["absolute", "fixed"].includes(styleOf(element).position);
  return (
    isTransient(parent) ||
    live ||
    // A short table of notices or alerts is a list of records.
    ((TRANSIENT_CLASS.test(classNameOf(element)) || isATooltip || isFlashList(element)) &&
      boxOf(element).height < 200 &&
      !element.querySelector("th") &&
      !element.closest("table"))
  );
});

/**
 * @param {Element} element
 * @param {RegExp} pattern
 * @param {number} levels
 * @returns {Element | null} the element or a near ancestor whose class or id matches
 */
function ancestorMatching(element, pattern, levels) {
  /** @type {Element | null} */
  let at = element;
  for (let level = 0; at && at !== document.body && level <= levels; level++, at = parentOf(at)) {
    if (pattern.test(classAndIdOf(at)) || pattern.test(at.localName === "nav" ? (at.ariaLabel ?? "") : "")) return at;
  }
  return null;
}

/** @type {(element: Element) => string} its kind with those of its children */
const outlineOf = memo(
  (element) =>
    `${kindSelectorOf(element)}(${childrenOf(element)
      .slice(0, 1)
      .map((child) => child.localName)
      .join()})`,
);

/** @type {(parent: Element) => Set<Element>} those of its children that repeat one pattern */
const itemsIn = memo((parent) => {
  const children = childrenOf(parent).filter((child) => isVisible(child));
  if (children.some(isDataRow)) return new Set(children.filter(isDataRow));
  if (parent === document.body || ["row", "main", "form"].includes(roleOf(parent))) return new Set();
  const kinds = Map.groupBy(children, outlineOf);
  const repeated = [...kinds.values()].filter((same) => {
    const [first] = same;
    if (
      first.matches(
        "p, span, br, hr, td, th, option, label, input, button, svg, path, img, h1, h2, h3, h4, dt, dd, " +
          "fieldset, section",
      )
    )
      return false;
    const named =
      first.matches("li, article, [role=listitem]") ||
      /(^|[_-])(item|card|entry)$/.test(kindSelectorOf(first)) ||
      first.matches("[id$=list] > [class$=item], [class$=list] > [class$=item]");
    const alike = same.length >= 3 || (named && (same.length > 1 || children.length === 1));
    // The columns and sections of a layout repeat too.
    const holdsRegion = same.some(
      (each) => each.querySelector("h1, table, form, nav, iframe") && boxOf(each).height > 160,
    );
    return alike && !holdsRegion;
  });
  return new Set(repeated.flat());
});

/** @type {(element: Element) => Element | null} the outermost repeated item that holds it. A table row always wins. */
const itemOf = memo((element) => {
  const parent = parentOf(element);
  if (!parent || chromeOf(element) === "other" || (chromeOf(parent) && !closestWhere(element, isDataRow))) return null;
  if (isDataRow(element)) return chromeOf(element) ? null : element;
  const outer = itemOf(parent);
  if (!itemsIn(parent).has(element)) return outer;
  return outer && (isDataRow(outer) || itemsIn(parentOf(outer) ?? outer).size >= itemsIn(parent).size)
    ? outer
    : element;
});

/**
 * @param {Element} element
 * @returns {Region}
 */
function regionOf(element) {
  const item = itemOf(element);
  if (item && isDataRow(item)) return "table";
  const chrome = chromeOf(element);
  if (chrome) return chrome;
  return ancestorMatching(element, TAB_BAR_CLASS, 3) || element.closest("[role=tablist]") ? "nav" : "content";
}

/**
 * @param {Element[]} visible
 * @returns {string[]} each kind of nesting in the page's content, by which its template is known
 */
function skeletonOf(visible) {
  const content = visible.filter(
    (element) => !chromeOf(element) && !isTransient(element) && !element.closest("svg, td *, pre *"),
  );
  const pairs = content.map((element) => {
    const parent = parentOf(element);
    const token = (/** @type {Element} */ each) =>
      each.matches("td, th, tr, body") ? each.localName : kindSelectorOf(each);
    return `${parent ? token(parent) : ""}>${token(element)}`;
  });
  return [...new Set(pairs)].slice(0, 600);
}
