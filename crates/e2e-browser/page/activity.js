// Signs that the page is still at work.

const SPINNER_CLASS =
  /(^|[\s_-])(spinner|spinning|loading|loader|skeleton)(?![\s_-]*(done|complete|false|hid|parent))($|[\s_-])/i;
const LOADING_TEXT = phrasesIn("loading-messages");

const SET_UP_MS = 500;

// In a sandbox that allows no scripts, our timers never fire either.
const SCRIPTLESS = matchMedia("(scripting: none)").matches;

let lastRedraw = performance.now();
let lastChange = lastRedraw;
/** The latest frame that was waited for, and where the page was scrolled to in it. */
let lastFrame = { at: -Infinity, scroll: "" };
/** @type {Set<() => void>} */
const changeListeners = new Set();
/** @type {Set<Document | ShadowRoot>} */
const watchedRoots = new Set();

const mutationObserver = new MutationObserver((records) => {
  // A ticking clock replaces only text, and must not keep the page from being quiet.
  const redrawn = records.some((record) =>
    [...record.addedNodes, ...record.removedNodes].some((node) => node instanceof Element),
  );
  lastChange = performance.now();
  if (redrawn) {
    lastRedraw = lastChange;
    askProbe("redrawn", "");
  }
  for (const listener of changeListeners) listener();
});

/** @param {Document | ShadowRoot} root */
function watchMutations(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  mutationObserver.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}
watchMutations(document);

/** When `nextChange` last settled. What has changed since may have come just after its caller looked. */
let lastWakeUp = lastChange;

/**
 * @param {number} limitMs
 * @returns {Promise<void>} settles at the first frame after the document changes, or at the limit
 */
function nextChange(limitMs) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(limit);
      changeListeners.delete(changed);
      lastWakeUp = performance.now();
      resolve();
    };
    const changed = () => {
      changeListeners.delete(changed);
      inNextFrame(done);
    };
    const limit = setTimeout(done, limitMs);
    if (lastChange > lastWakeUp) changed();
    else changeListeners.add(changed);
  });
}

/** @param {() => void} callback */
function inNextFrame(callback) {
  requestAnimationFrame(() => {
    lastFrame = { at: performance.now(), scroll: `${scrollX} ${scrollY}` };
    callback();
  });
}

/** @returns {Promise<void>} settles once the page has been drawn again */
function nextFrame() {
  if (SCRIPTLESS) return Promise.resolve();
  return new Promise((resolve) => {
    inNextFrame(() => setTimeout(resolve));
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
 * The answers come from timers.js, pending.js and bodies.js, which run in the page's own world.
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
