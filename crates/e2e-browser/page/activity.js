// Signs that the page is still at work.

const SPINNER_CLASS =
  /(^|[\s_-])(spinner|spinning|loading|loader|skeleton)(?![\s_-]*(done|complete|false|hid|parent))($|[\s_-])/i;
const LOADING_TEXT = phrasesIn("loading-messages");

const SET_UP_MS = 500;

// In a sandbox that allows no scripts, our timers never fire either.
const SCRIPTLESS = matchMedia("(scripting: none)").matches;

let lastRedraw = performance.now();
/** @type {Set<() => void>} */
const changeListeners = new Set();
/** @type {WeakSet<Node>} */
const watchedRoots = new WeakSet();

const mutationObserver = new MutationObserver((records) => {
  // A ticking clock replaces only text, and must not keep the page from being quiet.
  const redrawn = records.some((record) =>
    [...record.addedNodes, ...record.removedNodes].some((node) => node instanceof Element),
  );
  if (redrawn) lastRedraw = performance.now();
  for (const listener of changeListeners) listener();
});

/** @param {Node} root */
function watchMutations(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  mutationObserver.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}
watchMutations(document);

/**
 * @param {number} limitMs
 * @returns {Promise<void>} settles at the first frame after the document changes, or at the limit
 */
function nextChange(limitMs) {
  return new Promise((resolve) => {
    const done = () => {
      changeListeners.delete(changed);
      resolve();
    };
    const changed = () => {
      changeListeners.delete(changed);
      requestAnimationFrame(done);
    };
    changeListeners.add(changed);
    setTimeout(done, limitMs);
  });
}

/** @returns {Promise<void>} settles once the page has been drawn again */
function nextFrame() {
  if (SCRIPTLESS) return Promise.resolve();
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}

/** @returns {Promise<void>} settles after the tasks that are already queued, such as submitting a form */
function nextTask() {
  return SCRIPTLESS ? Promise.resolve() : new Promise((resolve) => setTimeout(resolve));
}

/** @param {Element} element */
function isSpinner(element) {
  if (element.matches("[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow])")) {
    return isVisible(element);
  }
  if (SPINNER_CLASS.test(classNameOf(element))) {
    if (!isVisible(element) || element.matches("html, body")) return false;
    const text = visibleTextOf(element);
    if (text) return LOADING_TEXT.test(text);
    const turning = element.getAnimations({ subtree: true }).length > 0;
    return (
      turning || (/spinner|skeleton/i.test(classNameOf(element)) && !element.querySelector(`${FIELD}, img, canvas`))
    );
  }
  const own = element.childElementCount === 0 ? (element.textContent ?? "") : "";
  return (
    own.length < 80 && LOADING_TEXT.test(own.trim()) && isVisible(element) && !element.closest("a, td, th, h1, code")
  );
}

/**
 * The answers come from timers.js and bodies.js, which run in the page's own world.
 * @param {string} topic
 * @param {string | number} detail
 */
function askProbe(topic, detail) {
  return !dispatchEvent(new CustomEvent(`agent-e2e:${topic}`, { detail, cancelable: true }));
}

/** @returns {boolean} whether the page has just been drawn and has a short timer pending, which may attach a handler */
function isBeingSetUp() {
  return performance.now() - lastRedraw < SET_UP_MS && askProbe("timers", SET_UP_MS);
}

/**
 * @param {number} timerLimitMs timers that were set for longer than this do not count
 * @param {string[]} [bodies] the URLs of responses that the page may or may not be reading
 * @returns {{quietMs: number, spinner: boolean, timer: boolean, reading: string[], frames: number[]}}
 */
function pageActivity(timerLimitMs, bodies = []) {
  const elements = descendantsOf(document);
  return {
    quietMs: performance.now() - lastRedraw,
    spinner: elements.some(isSpinner),
    timer: askProbe("timers", timerLimitMs),
    reading: bodies.filter((url) => askProbe("reading", url)),
    frames: elements.filter((element) => isFrame(element) && isVisible(element)).map(handleOf),
  };
}
