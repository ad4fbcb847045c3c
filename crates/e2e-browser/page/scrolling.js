// Scrolling on request, and finding the lists that draw only the rows in sight.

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
