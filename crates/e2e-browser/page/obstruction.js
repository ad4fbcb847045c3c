// Why a person cannot see an element that is drawn: it is covered, cut off, or has the colour of its background.
// Each rule gives the element the benefit of the doubt, since a wrong answer here fails a healthy page.

/** The share of the viewport from which an opaque box is an overlay, and not a header or a menu. */
const OVERLAY_AREA = 0.5;
/** A fixed overlay of this share of the viewport's height leaves no room to scroll anything past it. */
const OVERLAY_HEIGHT = 0.85;
const OVERLAY_OPACITY = 0.89;
/** Text is illegible if no colour channel differs from its background by more than this, out of 255. */
const ILLEGIBLE_DIFFERENCE = 10;
const MAX_TEXT_ELEMENTS = 50;
const MAX_PANELS = 20;
/** Ordinary content is painted above a negative z-index, and below anything positioned. */
const IN_FLOW = -0.5;

const CLOSES_OVERLAY = phrasesIn("overlay-closers");
/** Widgets that hide their overflow and scroll it by script. */
const SCROLLED_BY_SCRIPT = /scroll|virtual|simplebar|(^|\s)ps(\s|$)/i;
/** Headers that follow their table's body, and bars and lists that have arrows or scrollbars of their own. */
const SCROLLED_PART = "th, nav, [role=columnheader], [role=tab], [role=grid], [role=treegrid], [role=listbox]";
const CAROUSEL = /carousel|swiper|slick|slider|slideshow|marquee/i;

/** @type {Map<string, number[]>} */
const channelsByColour = new Map();

/**
 * @param {string} colour in any of CSS's notations
 * @returns {number[]} red, green and blue from 0 to 255, and alpha from 0 to 1
 */
function channelsOf(colour) {
  let channels = channelsByColour.get(colour);
  if (!channels) {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    if (canvas) canvas.fillStyle = colour;
    canvas?.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas?.getImageData(0, 0, 1, 1).data ?? [0, 0, 0, 0];
    channelsByColour.set(colour, (channels = [red, green, blue, alpha / 255]));
  }
  return channels;
}

/** @type {(element: Element) => Element[]} the element and its ancestors, innermost first */
const ancestryOf = memo((element) => {
  const parent = parentOf(element);
  return [element, ...(parent ? ancestryOf(parent) : [])];
});

/** @param {Element[]} elements */
function opacityThrough(elements) {
  return elements.reduce((product, each) => product * Number(styleOf(each).opacity), 1);
}

/**
 * Follows an element out through the boxes that cut off or scroll their content.
 * @param {Element} element
 * @param {Element} [limit] the ancestor at which to stop
 * @returns {{edges: Edges, clipper: Element | null, fixed: boolean}} where it is or can be scrolled to, and the box
 *   that hides all of it
 */
function visiblePartOf(element, limit) {
  const { left, right, top, bottom, width, height } = boxOf(element);
  const edges = { left, right, top, bottom };
  let position = styleOf(element).position;
  const canBeCut = width > 1 && height > 1 && !element.closest(SCROLLED_PART);
  for (const above of ancestryOf(element).slice(1)) {
    if (position === "fixed" || above === limit || above.matches("html, body")) break;
    const style = styleOf(above);
    if (position === "absolute" && style.position === "static" && style.transform === "none") continue;
    position = style.position;
    if (style.overflow === "visible" || style.display === "inline" || style.display === "contents") continue;
    const frame = boxOf(above);
    const names = [above, above.firstElementChild].map((each) => each && classNameOf(each)).join(" ");
    // A box as tall as the viewport holds sections that a script turns with the wheel.
    const holdsSections = frame.height >= innerHeight - 1;
    for (const [overflow, start, end, border, isScripted] of /** @type {const} */ ([
      [style.overflowX, "left", "right", above.clientLeft, SCROLLED_BY_SCRIPT.test(names)],
      [style.overflowY, "top", "bottom", above.clientTop, SCROLLED_BY_SCRIPT.test(names) || holdsSections],
    ])) {
      if (overflow === "visible") continue;
      const scrolls = isScripted || !canBeCut || overflow === "auto" || overflow === "scroll";
      edges[start] = scrolls ? frame[start] : Math.max(edges[start], frame[start] + border);
      edges[end] = scrolls ? frame[end] : Math.min(edges[end], frame[end] - border);
      if (!scrolls && edges[end] - edges[start] <= 1) return { edges, clipper: above, fixed: false };
    }
  }
  const fixed = position === "fixed";
  // No scrolling reaches what lies above the page, or before the start of its lines.
  const { scrollLeft = 0, scrollTop = 0 } = document.body ?? {};
  const isBefore = edges.right + scrollX + scrollLeft <= 0 && styleOf(element).direction === "ltr";
  const isOutside = canBeCut && !fixed && (isBefore || edges.bottom + scrollY + scrollTop <= 0);
  return { edges, clipper: isOutside ? document.documentElement : null, fixed };
}

/**
 * @param {Element} one
 * @param {Element} other
 * @returns {Element | undefined} the innermost element that is or holds both
 */
function sharedAncestorOf(one, other) {
  return ancestryOf(one).find((each) => ancestryOf(other).includes(each));
}

/**
 * @param {Element[]} chain an element and those of its ancestors that the other element does not share
 * @returns {number} its place in the painting order of the ancestor that both share
 */
function paintLevelOf(chain) {
  let level = IN_FLOW;
  for (const element of chain) {
    if (element.matches(":modal, :popover-open")) return Infinity;
    const { position, zIndex, opacity, transform, filter, isolation } = styleOf(element);
    const parent = parentOf(element);
    const takesIndex = position !== "static" || (parent !== null && /flex|grid/.test(styleOf(parent).display));
    const isStackingContext =
      /fixed|sticky/.test(position) ||
      opacity !== "1" ||
      transform !== "none" ||
      filter !== "none" ||
      isolation !== "auto";
    if (takesIndex && zIndex !== "auto") level = Number(zIndex);
    else if (isStackingContext || (position !== "static" && level === IN_FLOW)) level = 0;
  }
  return level;
}

/**
 * @param {Element} upper
 * @param {Element} lower
 * @returns {boolean} false too if one holds the other
 */
function isPaintedOver(upper, lower) {
  const shared = sharedAncestorOf(upper, lower);
  if (!shared || shared === upper || shared === lower) return false;
  const [first, second] = [upper, lower].map((each) => ancestryOf(each).slice(0, ancestryOf(each).indexOf(shared)));
  const [high, low] = [paintLevelOf(first), paintLevelOf(second)];
  if (high !== low) return high > low;
  const order = childrenOf(shared);
  return high >= 0 && order.indexOf(first[first.length - 1]) > order.indexOf(second[second.length - 1]);
}

/** @param {CSSStyleDeclaration} style */
function backgroundAlphaOf({ backgroundColor, backgroundImage }) {
  const isSolidGradient =
    /^[a-z-]+gradient\(rgb\(|deg, rgb\(/.test(backgroundImage) && !/rgba|\//.test(backgroundImage);
  return isSolidGradient ? 1 : channelsOf(backgroundColor)[3];
}

/** @type {(root: Element) => Element[]} the large opaque boxes in the middle of the viewport */
const overlaysIn = memo((root) => {
  const [x, y] = [innerWidth / 2, innerHeight / 2];
  const top = elementAt(x, y);
  // A hit test misses what takes no pointer events. Such overlays stand near the top of the tree.
  const shallow = root.querySelectorAll("body > *, body > * > :is(div, section):nth-last-child(-n + 5)");
  const candidates = new Set([...(top ? ancestryOf(top) : []), ...document.elementsFromPoint(x, y), ...shallow]);
  return [...candidates].filter((each) => {
    const { width, height } = boxOf(each);
    return width * height >= innerWidth * innerHeight * OVERLAY_AREA && isOpaque(each);
  });
});

/** @param {Element} element */
function isOpaque(element) {
  if (!isVisible(element) || styleOf(element).mixBlendMode !== "normal") return false;
  return backgroundAlphaOf(styleOf(element)) * opacityThrough(ancestryOf(element)) >= OVERLAY_OPACITY;
}

/**
 * A dialog or a cookie notice hides the page only until it is closed.
 * @param {Element} overlay
 */
function canBeClosed(overlay) {
  if (/cookie/i.test(overlay.textContent ?? "") && overlay.querySelector("button")) return true;
  const controls = [...document.querySelectorAll("button, a, input[type=button], [role=button], [class*=close i]")];
  return controls.some((control) => {
    if (!(isInside(control, overlay) || isPaintedOver(control, overlay)) || !isVisible(control)) return false;
    const isMarked = /(^|[\s_-])close/i.test(classNameOf(control)) && boxOf(control).height < 80;
    return isMarked || CLOSES_OVERLAY.test(nameOf(control) || visibleTextOf(control));
  });
}

/**
 * @param {Element} element
 * @returns {Element | undefined} the overlay that hides all of it, wherever the page is scrolled to
 */
function overlayOver(element) {
  return overlaysIn(document.documentElement).find((overlay) => {
    // Inside a box that scrolls both, they stay where they are to each other.
    const shared = sharedAncestorOf(overlay, element);
    const own = ancestryOf(overlay).slice(0, shared ? ancestryOf(overlay).indexOf(shared) : 0);
    if (!own.some((each) => /fixed|absolute/.test(styleOf(each).position))) return false;
    const { edges: cover, fixed: stays } = visiblePartOf(overlay, shared);
    const { edges, fixed } = visiblePartOf(element, stays ? undefined : shared);
    const isWithin = (/** @type {number} */ top, /** @type {number} */ bottom) =>
      top >= cover.top - 1 && bottom <= cover.bottom + 1;
    const isOutOfView = edges.top >= innerHeight || edges.bottom <= 0;
    const down =
      stays && cover.bottom - cover.top >= innerHeight * OVERLAY_HEIGHT
        ? isOutOfView || isWithin(Math.max(edges.top, 0), Math.min(edges.bottom, innerHeight))
        : isWithin(edges.top, edges.bottom) &&
          (fixed || !stays || document.documentElement.scrollHeight <= innerHeight);
    const [left, right] = [Math.max(edges.left, 0), Math.min(edges.right, document.documentElement.clientWidth)];
    const across = left >= cover.left - 1 && right <= cover.right + 1 && left < cover.right;
    return down && across && isPaintedOver(overlay, element) && !canBeClosed(overlay);
  });
}

/**
 * @param {Element} element
 * @returns {Element | undefined} an opaque panel that lies exactly on top of the one that holds the element
 */
function panelOver(element) {
  const lifted = ancestryOf(element).filter((each) => styleOf(each).position === "absolute");
  const panels = lifted.flatMap((panel) => {
    const [parent, box] = [parentOf(panel), boxOf(panel)];
    const siblings = parent && parent.childElementCount <= MAX_PANELS ? childrenOf(parent) : [];
    const sides = /** @type {const} */ (["left", "right", "top", "bottom"]);
    const holdsIt = overlap(box, boxOf(element));
    return siblings.filter((other) => holdsIt && sides.every((side) => Math.abs(boxOf(other)[side] - box[side]) <= 1));
  });
  return panels.find((panel) => isOpaque(panel) && isPaintedOver(panel, element) && !canBeClosed(panel));
}

/**
 * Whether an element draws something that its background colour does not tell.
 * @param {Element} element
 */
function hasDecoration(element) {
  const { backgroundImage, boxShadow, borderImageSource, filter, backdropFilter, mixBlendMode } = styleOf(element);
  const effects = [backgroundImage, borderImageSource, filter, backdropFilter];
  if (effects.some((each) => each !== "none") || boxShadow.includes("inset") || mixBlendMode !== "normal") return true;
  return ["::before", "::after"].some((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    const isFilled = style.backgroundImage !== "none" || channelsOf(style.backgroundColor)[3] > 0;
    return style.content !== "none" && (isFilled || style.position === "absolute");
  });
}

/**
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
function overlap(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

/**
 * Whether an element's own text has the colour of what is behind it.
 * @param {Element} element
 */
function blendsIn(element) {
  const [style, box] = [styleOf(element), boxOf(element)];
  const [red, green, blue, alpha] = channelsOf(style.webkitTextFillColor);
  if (alpha * opacityThrough(ancestryOf(element)) * 255 <= ILLEGIBLE_DIFFERENCE) return alpha > 0;
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
  const behind = ancestryOf(element).filter((each) => each.matches("html, body") || overlap(boxOf(each), box));
  const solid = behind.findIndex((each) => channelsOf(styleOf(each).backgroundColor)[3] === 1);
  // With no solid colour of the page's own, a frame shows its parent and a dark scheme a dark canvas.
  if (solid < 0 && (window !== window.top || styleOf(document.documentElement).colorScheme.includes("dark")))
    return false;
  const layers = solid < 0 ? behind : behind.slice(0, solid + 1);
  const background = layers.reduceRight(
    (below, each) => {
      const own = channelsOf(styleOf(each).backgroundColor);
      return below.map((channel, at) => own[at] * own[3] + channel * (1 - own[3]));
    },
    [255, 255, 255],
  );
  const differs = [red, green, blue].some(
    (channel, at) => Math.abs(channel - background[at]) * alpha > ILLEGIBLE_DIFFERENCE,
  );
  if (differs || layers.some(hasDecoration)) return false;
  // A picture or a coloured box that is not an ancestor may lie behind the text, as in a banner.
  return !descendantsOf(layers[layers.length - 1]).some((other) => {
    if (layers.includes(other) || !overlap(boxOf(other), box) || !isVisible(other)) return false;
    const isFilled = channelsOf(styleOf(other).backgroundColor)[3] > 0;
    return isFilled || other.matches("img, video, canvas, svg, iframe, object, embed") || hasDecoration(other);
  });
}

/**
 * Whether an element has text, and none of it stands out from its background.
 * @param {Element} element
 */
function isIllegible(element) {
  let texts = 0;
  const stack = [element];
  for (let each = stack.pop(); each; each = stack.pop()) {
    if (!(each instanceof HTMLElement) || !isVisible(each)) continue;
    const children = childNodesOf(each);
    if (children.some((child) => child instanceof Text && child.data.trim()) && !hasInvisibleText(each)) {
      if (!blendsIn(each)) return false;
      if (++texts >= MAX_TEXT_ELEMENTS) break;
    }
    for (const child of children.reverse()) if (child instanceof Element) stack.push(child);
  }
  return texts > 0;
}

/**
 * @param {Element} element one that `isVisible`
 * @returns {Obstruction | null}
 */
function obstructionOf(element) {
  const face = drawnControlOf(element) ?? element;
  const { clipper } = visiblePartOf(face);
  if (clipper) return { kind: "cutOff", by: clipper };
  if (isIllegible(face)) return { kind: "illegible", by: null };
  const overlay = overlayOver(face) ?? panelOver(face);
  return overlay ? { kind: "covered", by: overlay } : null;
}

/**
 * @param {Element} element
 * @param {Obstruction} obstruction
 */
function describeObstruction(element, { kind, by }) {
  const why = !by
    ? "has the colour of its background"
    : by === document.documentElement
      ? "is outside the page"
      : `is ${kind === "covered" ? "covered" : "cut off"} by ${describeElement(by)}`;
  return `${describeElement(element)} ${why}`;
}

/**
 * How the first of some visible elements that a person can see shows itself, or else why none can be seen.
 * @param {number[]} handles
 * @param {boolean} acted whether the test has done a step. Until then, a carousel may show any of its slides.
 * @returns {{shown: Permanence} | {obstructed: {words: string, covered: boolean}}}
 */
function viewOfElements(handles, acted) {
  const obstructed = { words: "", covered: false };
  for (const element of handles.map(elementOf)) {
    const obstruction = obstructionOf(pictureOf(element) ?? element);
    const isSlide = (/** @type {Element} */ by) =>
      [by, parentOf(by)].some((each) => each && CAROUSEL.test(`${classNameOf(each)} ${each.ariaRoleDescription}`));
    if (!obstruction || (!acted && obstruction.by && isSlide(obstruction.by))) return { shown: permanenceOf(element) };
    obstructed.words ||= describeObstruction(element, obstruction);
    obstructed.covered ||= obstruction.kind === "covered";
  }
  return { obstructed };
}
