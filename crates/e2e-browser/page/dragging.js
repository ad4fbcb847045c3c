// The places that a drag goes between, and whether the browser has taken it over.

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
