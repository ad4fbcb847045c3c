// Evidence that a page will not change by itself, so that nothing is gained by waiting.
// It is not asked of a page with frames, any of which may have work of its own.

let lastInput = -Infinity;
for (const type of ["pointerdown", "pointerup", "pointerover", "keydown", "input"]) {
  addEventListener(type, () => (lastInput = performance.now()), { capture: true, passive: true });
}

/** @returns {boolean} whether a frame has been drawn since the page last changed, scrolled or got input */
function hasDrawnItsChanges() {
  return lastFrame.at > Math.max(lastChange, lastInput) && lastFrame.scroll === `${scrollX} ${scrollY}`;
}

/**
 * @param {number} since work that ended after this time counts as well
 * @returns {boolean} whether a timer, a message or an animation is under way.
 */
function hasPendingWork(since) {
  if (SCRIPTLESS || !askProbe("idle", since) || askProbe("reading-any", "")) return true;
  for (const root of watchedRoots) if (!root.isConnected) watchedRoots.delete(root);
  return [...watchedRoots].some((root) => root.getAnimations().some(({ playState }) => playState === "running"));
}

/**
 * @param {number} since
 * @returns {boolean} whether anything could move an element between then and the next frame
 */
function mayMoveByNextFrame(since) {
  // Until its first frame, a browser may also drop input.
  if (lastFrame.scroll !== `${scrollX} ${scrollY}` || hasPendingWork(since)) return true;
  return !hasDrawnItsChanges() && askProbe("observes-layout", "");
}

/**
 * Waits until the page is idle, but no longer than until it has been quiet.
 * @param {number} networkMs how much longer the network must stay quiet
 * @param {number} quietMs how long the document must not be redrawn
 * @returns {Promise<boolean>} whether it is idle
 */
async function becomesIdle(networkMs, quietMs) {
  if (SCRIPTLESS) return false;
  const end = Math.max(performance.now() + networkMs, lastRedraw + quietMs);
  for (let began = performance.now(); began < end; began = performance.now()) {
    // A frame starts transitions and lazy pictures, and a task after it tells the page's observers.
    if (!hasDrawnItsChanges() || hasPendingWork(began)) await nextFrame();
    const drawn = performance.now();
    await nextTask();
    if (hasDrawnItsChanges() && !hasPendingWork(drawn)) return true;
  }
  return false;
}
