// Whether an element can take input, and where. The input itself comes from the browser.

const MOVING_PROPERTY = /^(transform|translate|scale|rotate|top|left|right|bottom|margin|width|height|maxHeight)/;
const CLICKABLE = "a, button, label, summary, [role=button]";
const POINTER_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "contextmenu"];

/**
 * @param {number} x
 * @param {number} y
 * @returns {Element | null} the topmost element, inside shadow roots too
 */
function elementAt(x, y) {
  let top = document.elementFromPoint(x, y);
  while (top?.shadowRoot) {
    const inner = top.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === top) break;
    top = inner;
  }
  return top;
}

/**
 * Whether input that lands on `hit` reaches `element`.
 * @param {Element | null} hit
 * @param {Element} element
 */
function reaches(hit, element) {
  if (!hit) return false;
  if (isInside(hit, element) || hit.closest("label")?.control === element) return true;
  // Slotted text is hit as its host, and the text of a button may take no pointer events.
  if (hit.shadowRoot?.contains(element) && element.querySelector("slot")) return true;
  const control = closestWhere(element, (each) => each.matches(CLICKABLE));
  if (control && isInside(hit, control)) return true;
  // Widgets draw a placeholder or the chosen value over their input.
  const widget = element.matches(FIELD) ? closestWhere(element, (each) => isInside(hit, each)) : null;
  return widget !== null && boxOf(widget).height <= Math.max(boxOf(element).height * 2, 48);
}

/**
 * @param {Element} element
 * @param {Element} box
 * @returns {boolean} whether it is positioned over the other content of the box
 */
function isLiftedWithin(element, box) {
  return closestWhere(element, (each) => each === box || styleOf(each).position === "absolute") !== box;
}

/**
 * A table may draw a fixed column a second time, in another table that lies over the first.
 * @param {Element} element
 * @returns {Element | undefined} the same element in the copy of its row
 */
function fixedCopyOf(element) {
  const [row, table] = [element.closest("td")?.parentElement, element.closest("table")];
  const widget = closestWhere(table, (each) => each.querySelector(":scope [class*=fixed] tbody") !== null);
  if (!(row instanceof HTMLTableRowElement) || !table || !widget || widget === document.body) return undefined;
  const copies = [...widget.querySelectorAll("table")].flatMap((other) => {
    const copy = other !== table && other.rows.length === table.rows.length && other.rows[row.rowIndex];
    if (!copy) return [];
    const [own, its] = [boxOf(row), boxOf(copy)];
    const liesOverIt = Math.abs(its.top - own.top) < 3 && its.left < own.right - 3 && its.right > own.left + 3;
    // The rows of a list beside this one may reach under it, where they are cut off.
    return liesOverIt && isLiftedWithin(other, widget) ? descendantsOf(copy) : [];
  });
  return copies.find((each) => each.isEqualNode(element) && isVisible(each));
}

/** @param {Element} element */
function isAnimating(element) {
  return document.getAnimations().some(({ effect, playState }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (!effect.target || effect.getComputedTiming().endTime === Infinity || !isInside(element, effect.target))
      return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => MOVING_PROPERTY.test(key)));
  });
}

/**
 * @param {Element} element
 * @returns {{x: number, y: number}[]} points of it in the viewport, the middle first
 */
function pointsOn(element) {
  if (element instanceof HTMLAreaElement) return pointsOnArea(element);
  const range = document.createRange();
  range.selectNodeContents(element);
  const own = [...element.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  const spots = [
    [0.5, 0.5],
    [0.2, 0.5],
    [0.8, 0.5],
    [0.5, 0.2],
    [0.5, 0.8],
  ];
  return (own.length ? own : [...range.getClientRects()]).slice(0, 4).flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right - left < 1 || bottom - top < 1) return [];
    return spots.map(([across, down]) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down }));
  });
}

/**
 * @param {Element} element
 * @returns {{x: number, y: number} | undefined} a point of it that is on no link or control inside it
 */
function barePointOn(element) {
  const { left, right, top, height } = element.getBoundingClientRect();
  const atTheEdges = [right - 3, left + 3].map((x) => ({ x, y: top + height / 2 }));
  return [...pointsOn(element), ...atTheEdges].find(({ x, y }) => {
    const hit = elementAt(x, y);
    return closestWhere(hit, (each) => each === element || each.matches(`${CLICKABLE}, input`)) === element;
  });
}

/**
 * @param {HTMLAreaElement} area
 * @returns {{x: number, y: number}[]} its middle and, for a polygon whose middle may lie outside it, points near its corners
 */
function pointsOnArea(area) {
  const picture = pictureOf(area)?.getBoundingClientRect() ?? new DOMRect();
  const numbers = (area.coords.match(/-?[\d.]+/g) ?? [picture.width / 2, picture.height / 2]).map(Number);
  const corners = numbers.flatMap((x, at) => (at % 2 === 0 && at + 1 < numbers.length ? [[x, numbers[at + 1]]] : []));
  const middle = (/** @type {number[][]} */ points) => {
    const [x, y] = [0, 1].map((axis) => points.reduce((sum, each) => sum + each[axis], 0) / points.length);
    return { x: picture.left + x, y: picture.top + y };
  };
  return [corners, ...corners.map((_, at) => [...corners, ...corners].slice(at, at + 3))].map(middle);
}

/** @type {{at: number, frame: Promise<void> | null}} the first measurement, and the frame that is drawn while the pointer moves */
let firstAim = { at: 0, frame: null };

/**
 * Measures the element again. That waits for a frame, unless nothing can be moving it even now that the pointer has come.
 * @param {number} handle
 * @param {Needs} needs
 * @returns {Promise<Aim>}
 */
async function aimAgain(handle, needs) {
  await firstAim.frame;
  // That frame may have passed before the pointer came, and so before what its arrival began.
  if (mayMoveByNextFrame(firstAim.at)) await nextFrame();
  return /** @type {Aim} */ (invoke("aimAt", [handle, needs, null, true]));
}

/**
 * Scrolls to an element if need be, and finds a point where input reaches it.
 * @param {number} handle
 * @param {Needs} needs
 * @param {ScrollLogicalPosition | null} scroll where to put it first; the caller tries another
 *   place when it was covered
 * @param {boolean} again whether this is the second look, after the pointer has moved there
 * @returns {Aim}
 */
function aimAt(handle, needs, scroll, again) {
  const element = elementOf(handle);
  const control = needs.editable ? controlOf(element) : element;
  if (!isVisible(element, "transparent")) return { wait: "is not visible" };
  if (needs.enabled && !isEnabled(control)) return { wait: "is disabled" };
  // A page may keep a field read-only until it has the focus, so that browsers do not fill it in.
  if (needs.editable && control instanceof HTMLElement && control.matches("[readonly]")) control.focus();
  if (needs.editable && control.matches("[readonly], [aria-readonly=true]")) return { wait: "is read-only" };
  if (!again && isAnimating(element)) return { wait: "is moving" };
  const tiny = boxOf(element).width < 4 || boxOf(element).height < 4 || appearanceOf(element).clipper;
  const face = (tiny && drawnControlOf(element)) || element;
  const scrolled = pictureOf(face) ?? face;
  if (scroll) scrolled.scrollIntoView({ block: scroll, inline: scroll, behavior: "instant" });
  const openOn = (/** @type {Element | undefined} */ part) =>
    part &&
    pointsOn(part).find(({ x, y }) => {
      const hit = elementAt(x, y);
      return reaches(hit, part) && !removesAChoice(hit, part);
    });
  const open = () => (needs.bare ? barePointOn(face) : undefined) ?? openOn(face) ?? openOn(fixedCopyOf(face));
  // Keys reach a field that has the focus, even under the layer of a popup that it has opened.
  const takesKeys = needs.editable && control.matches(":focus") && clickedLast?.deref() === element;
  let point = open() ?? (takesKeys ? pointsOn(face)[0] : undefined);
  const wasOutOfReach = !point;
  if (wasOutOfReach && !scroll && !again) {
    scrolled.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    point = open();
  }
  if (!point) {
    const [middle] = pointsOn(face);
    const cover = middle && elementAt(middle.x, middle.y);
    return { wait: cover ? `is covered by ${describeElement(cover)}` : "is outside the viewport" };
  }
  const { width, height } = face.getBoundingClientRect();
  if (!again) {
    const at = performance.now();
    const mayMove = scroll || wasOutOfReach || needs.amongFrames || mayMoveByNextFrame(at);
    firstAim = { at, frame: mayMove ? nextFrame() : null };
  }
  const mayChange = !again && isBeingSetUp() && permanenceOf(element) !== "notice";
  // In quirks mode a bare `:hover` matches only links.
  return { ...point, width, height, mayChange, hovered: document.documentElement.matches(":root:hover") };
}

/**
 * @param {number} handle
 * @returns {Element} the link or button that it is part of, or else itself
 */
function clickableOf(handle) {
  return closestWhere(elementOf(handle), (each) => each.matches(CLICKABLE)) ?? elementOf(handle);
}

/**
 * Translates a point in a frame's document into this document's coordinates.
 * @param {number} handle the frame's element
 * @param {{x: number, y: number, width: number, height: number, hovered: boolean}} aim
 * @returns {Aim}
 */
function aimThroughFrame(handle, aim) {
  const frame = /** @type {HTMLElement} */ (elementOf(handle));
  const [box, style] = [boxOf(frame), styleOf(frame)];
  const scale = frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  const x = box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + aim.x) * scale;
  const y = box.top + (frame.clientTop + parseFloat(style.paddingTop) + aim.y) * scale;
  const hit = elementAt(x, y);
  if (hit === frame) return { ...aim, x, y };
  return { wait: hit ? `is covered by ${describeElement(hit)}` : "is outside the viewport" };
}

/** @type {{missed: string | null, stop: AbortController} | null} */
let clickWatch = null;
/** @type {WeakRef<Element> | null} */
let clickedLast = null;
/** @type {Event | null} the click that followed `watchClick` */
let clickEvent = null;

/**
 * The page may change between aiming and clicking. This swallows a click that lands on anything else.
 * @param {number} handle
 */
function watchClick(handle) {
  const element = elementOf(handle);
  const face = drawnControlOf(element);
  const ways = [element, face, fixedCopyOf(face ?? element)];
  clickWatch?.stop.abort();
  const watch = { missed: /** @type {string | null} */ (null), stop: new AbortController() };
  clickWatch = watch;
  clickedLast = new WeakRef(element);
  clickEvent = null;
  addEventListener("click", (event) => (clickEvent = event), { capture: true, once: true });
  /** @param {Event} event */
  const check = (event) => {
    const hit = event.composedPath().find((each) => each instanceof Element) ?? null;
    if (!event.isTrusted || !hit) return;
    if (!watch.missed && ways.some((way) => way && reaches(hit, way))) return watch.stop.abort();
    watch.missed ??= hit.localName;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of POINTER_EVENTS) addEventListener(type, check, { capture: true, signal: watch.stop.signal });
}

/**
 * @returns {Promise<"missed" | "routing" | "done">} once the page's handlers have run: whether the watched click was
 * swallowed, or a script took over its link and has yet to go there
 */
async function clickOutcome() {
  clickWatch?.stop.abort();
  await nextTask();
  if (clickWatch?.missed) return "missed";
  const clicked = clickEvent?.defaultPrevented ? clickedLast?.deref() : null;
  const link = clicked && closestWhere(clicked, (each) => each.matches("a[href]"));
  const url = link && destinationOf(link);
  const isElsewhere = url?.pathname !== location.pathname || (/^#[/!]/.test(url.hash) && url.hash !== location.hash);
  return url?.origin === location.origin && isElsewhere ? "routing" : "done";
}

/** @param {number} handle */
function focusElement(handle) {
  const element = controlOf(elementOf(handle));
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus();
  // Otherwise a key for an element that takes no focus would be typed into some other field.
  const focused = document.activeElement;
  if (focused instanceof HTMLElement && !isInside(focused, element) && !isInside(element, focused)) {
    if (!element.matches(":focus-within")) focused.blur();
  }
}

/**
 * @param {number} handle
 * @returns {number | null} the file field that the element is or stands for
 */
function fileFieldOf(handle) {
  const field = controlOf(elementOf(handle));
  return field.matches("input[type=file]") ? handleOf(field) : null;
}
