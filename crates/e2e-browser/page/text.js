// Text as a person sees it, and how it is compared.

const CHINESE =
  "\\u2e80-\\u2fd5\\u3000-\\u303f\\u3400-\\u4dbf\\u4e00-\\u9fff\\uf900-\\ufaff\\uff00-\\uffef\\u{20000}-\\u{323af}";
const SPACE_IN_CHINESE = new RegExp(`(?<=[${CHINESE}]) (?=[${CHINESE}])`, "gu");
const BUTTON_TYPES = ["button", "submit", "reset"];
const ICON_FONT = /\b(material-icons|material-symbols)/;

/**
 * The form in which texts are compared. `e2e_assert::normalize` is the same in Rust.
 * @param {string} text
 */
function normalizeText(text) {
  return text
    .toWellFormed()
    .replace(/[\ue000-\uf8ff\u{f0000}-\u{10ffff}\u200b\u200e\u200f\u2060\ufeff\u00ad]/gu, "")
    .normalize("NFC")
    .replace(/\p{White_Space}+/gu, " ")
    .replace(SPACE_IN_CHINESE, "")
    .trim();
}

/**
 * Also drops the marks around a label: the star of a required field, and the colon.
 * @param {string} text
 */
function normalizeLabel(text) {
  const plain = normalizeText(text);
  return plain.replace(/^[*＊] ?/, "").replace(/( ?[*＊:：]){1,3}$/, "") || plain;
}

/**
 * @param {string} text
 * @param {number} [limit]
 */
function excerpt(text, limit = 80) {
  return text.length > limit ? `${text.slice(0, limit - 1).toWellFormed()}…` : text;
}

/**
 * Whether an element's own text is drawn in no colour or pushed off the page, as behind an icon.
 * @param {Element} element
 */
function hasInvisibleText(element) {
  const style = styleOf(element);
  if (style.textIndent.endsWith("px") && parseFloat(style.textIndent) <= -999) return true;
  if (!(element instanceof HTMLElement) || !/^rgba\(.*, 0\)$/.test(style.webkitTextFillColor)) return false;
  const outlined = style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
  return !outlined && !closestWhere(element, (each) => styleOf(each).backgroundClip.includes("text"));
}

/**
 * @param {Element} element
 * @param {(child: Element) => string} childText
 * @param {(text: string, style: CSSStyleDeclaration) => string} spell
 * @returns {string}
 */
function collectText(element, childText, spell) {
  const { gone, transparent, clipper } = appearanceOf(element);
  if (gone || transparent || ICON_FONT.test(classNameOf(element))) return "";
  if (element.localName === "br") return " ";
  const style = styleOf(element);
  const folded = (element instanceof HTMLDetailsElement && !element.open) || style.contentVisibility === "hidden";
  const shown = !clipper && style.visibility === "visible" && style.fontSize !== "0px";
  const legible = () => shown && !folded && !hasInvisibleText(element);
  let text = "";
  if (element instanceof HTMLInputElement) {
    if (shown && BUTTON_TYPES.includes(element.type)) text = ` ${spell(element.value, style)} `;
  } else if (element instanceof HTMLSelectElement) {
    const listed = element.multiple || element.size > 1 ? element.options : element.selectedOptions;
    if (shown) text = ` ${[...listed].map((option) => option.label).join(" ")} `;
  } else if (!element.matches("textarea, iframe, noscript, canvas, video, audio, title, desc, defs, style, script")) {
    for (const child of childNodesOf(element)) {
      if (child instanceof Element) text += childText(child);
      else if (child instanceof Text && (child.data.trim() ? legible() : shown)) text += spell(child.data, style);
    }
  }
  return /^(inline|contents|ruby)/.test(style.display) ? text : ` ${text} `;
}

/** @type {(element: Element) => string} */
const writtenTextOf = memo((element) => collectText(element, writtenTextOf, (text) => text));

/** @type {(element: Element) => string} */
const drawnTextOf = memo((element) =>
  collectText(element, drawnTextOf, (text, { textTransform }) => {
    if (textTransform === "uppercase") return text.toUpperCase();
    if (textTransform === "lowercase") return text.toLowerCase();
    if (textTransform === "capitalize") return text.replace(/(?<=^|\s)\p{L}/gu, (first) => first.toUpperCase());
    return text;
  }),
);

/** @type {(element: Element) => string} */
const visibleTextOf = memo((element) => normalizeText(writtenTextOf(element)));

/**
 * Whether an element's text passes a test, as written or in the case that CSS draws it in.
 * @param {Element} element
 * @param {(text: string) => boolean} test
 */
function textPasses(element, test) {
  return test(visibleTextOf(element)) || test(normalizeText(drawnTextOf(element)));
}

/**
 * @param {TextMatch} match
 * @param {"whole" | "contained"} plainMeans
 * @returns {(text: string) => boolean} a test of normalised text
 */
function textTest(match, plainMeans) {
  if (typeof match !== "string" && "regex" in match) {
    const pattern = new RegExp(match.regex);
    return (text) => pattern.test(text);
  }
  const wanted = normalizeLabel(typeof match === "string" ? match : match.contains);
  if (typeof match === "string" && plainMeans === "whole") return (text) => normalizeLabel(text) === wanted;
  // A template may expand to nothing, which every text would contain.
  return (text) => wanted !== "" && text.includes(wanted);
}

/** @type {(element: Element) => boolean} whether all that it can show as text is in its `textContent` */
const showsOnlyItsMarkup = memo((element) => {
  // A form's field may hide the properties that are read here.
  if (isRearranged(element) || element.localName === "select" || element.localName === "form") return false;
  if (element instanceof HTMLInputElement) return !BUTTON_TYPES.includes(element.type);
  for (let child = element.firstElementChild; child; child = child.nextElementSibling) {
    if (!showsOnlyItsMarkup(child)) return false;
  }
  return true;
});

/**
 * A quick test that reads no style. An element can show a text only if its markup has the text's letters
 * and digits in that order. There may be more between them, since a part can be hidden.
 * @param {TextMatch} match
 * @returns {(element: Element) => boolean} false if the element certainly does not show it
 */
function markupTest(match) {
  if (typeof match !== "string" && "regex" in match) return () => true;
  const wanted = normalizeText(typeof match === "string" ? match : match.contains);
  const letters = wanted.toUpperCase().match(/[0-9A-Z\p{Unified_Ideograph}]/gu) ?? [];
  return (element) => {
    if (!showsOnlyItsMarkup(element)) return true;
    const markup = (element.textContent ?? "").normalize("NFKD").toUpperCase();
    let next = 0;
    return letters.every((letter) => (next = markup.indexOf(letter, next) + 1) > 0);
  };
}

/**
 * How alike two texts are, from 0 to 1, by the pairs of characters that they share.
 * @param {string} one
 * @param {string} other
 */
function likeness(one, other) {
  /** @param {string} text */
  const pairs = (text) => {
    const padded = ` ${text.toLowerCase()} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
  };
  const [first, second] = [pairs(one), pairs(other)];
  return (2 * [...first].filter((pair) => second.has(pair)).length) / (first.size + second.size);
}

/** @param {string} pattern what must not be seen in a screenshot */
function conceal(pattern) {
  const secret = new RegExp(pattern, "gu");
  const hidden = (/** @type {string} */ text) => text.replace(secret, "***");
  for (const element of descendantsOf(document)) {
    if (element.matches("script, style")) continue;
    if ((element instanceof HTMLInputElement && element.type !== "file") || element instanceof HTMLTextAreaElement) {
      if (hidden(element.value) !== element.value) element.value = hidden(element.value);
      if (hidden(element.placeholder) !== element.placeholder) element.placeholder = hidden(element.placeholder);
    }
    for (const child of childNodesOf(element)) {
      if (child instanceof Text && hidden(child.data) !== child.data) child.data = hidden(child.data);
    }
  }
  // What is left is spread over several nodes. Inner elements come first, so that little is lost.
  for (const element of descendantsOf(document.body ?? document).reverse()) {
    const text = element.textContent ?? "";
    if (
      element instanceof HTMLElement &&
      hidden(text) !== text &&
      hidden(element.innerText) !== element.innerText &&
      isVisible(element)
    ) {
      element.textContent = hidden(element.innerText);
    }
  }
}
