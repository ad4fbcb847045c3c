// Scrolling on request, and the places that a drag goes between.

/** @param {Element} box */
function scrollsItself(box) {
  return box.scrollHeight > box.clientHeight + 1 && /auto|scroll|overlay/.test(styleOf(box).overflowY);
}

/**
 * @param {number} handle
 * @param {number} top
 */
async function scrollBoxTo(handle, top) {
  elementOf(handle).scrollTo({ top, behavior: "instant" });
  // The page hears of it in one frame, and draws its rows in the next.
  await nextFrame();
  await nextFrame();
}

/**
 * @param {number} handle
 * @returns {Promise<boolean>} whether the box has moved
 */
async function scrollOnward(handle) {
  const box = elementOf(handle);
  const before = box.scrollTop;
  await scrollBoxTo(handle, before + Math.min(box.clientHeight, innerHeight) * 0.9);
  return box.scrollTop > before;
}

/** @param {number} handle an element to bring into view, a box to scroll onward, or the body for the whole page */
async function scrollElement(handle) {
  const element = elementOf(handle);
  const isThePage = element.matches("html, body") && !scrollsItself(element);
  const box = isThePage ? document.scrollingElement : scrollsItself(element) ? element : null;
  if (!isThePage) element.scrollIntoView({ block: box ? "nearest" : "center", inline: "nearest", behavior: "instant" });
  await (box ? scrollOnward(handleOf(box)) : nextFrame());
}

/** @returns {[number, number][]} the boxes whose texts take up little of what they scroll through, with their positions */
function virtualLists() {
  const isVirtual = (/** @type {Element} */ box) => {
    const texts = descendantsOf(box).filter((each) => !each.childElementCount && each.textContent && isVisible(each));
    const [first, last] = [texts[0], texts.at(-1)];
    return last !== undefined && Math.abs(boxOf(last).bottom - boxOf(first).top) < box.scrollHeight / 2;
  };
  return descendantsOf(document)
    .filter((box) => box.scrollHeight > box.clientHeight * 3 && scrollsItself(box) && isVisible(box) && isVirtual(box))
    .map((box) => [handleOf(box), box.scrollTop]);
}

/**
 * @param {number} handle
 * @returns {Aim} its middle, whatever lies over it
 */
function middleOf(handle) {
  const element = elementOf(handle);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const box = element.getBoundingClientRect();
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  if (width < 1 || height < 1) return { wait: "has its place to drop outside the viewport" };
  return { x: left + width / 2, y: top + height / 2, width, height, hovered: true };
}

/** @type {Event | null} */
let dragStart = null;

/** @param {Event} event */
function noteDragStart(event) {
  dragStart = event;
}

function watchDrag() {
  dragStart = null;
  addEventListener("dragstart", noteDragStart, { capture: true, once: true });
}

/** @returns {Promise<boolean>} whether the pointer's moves have begun an HTML drag */
async function dragBegan() {
  await nextFrame();
  return dragStart !== null && !dragStart.defaultPrevented;
}
