// Knows whether the page has begun work that no request shows, such as a short timer or a message to a worker.
// A page that has none need not be waited for. This runs in the page's own world, and answers events.

(() => {
  /** How far ahead this looks. Work that cannot be followed is taken to last this long. */
  const HORIZON = 100;
  /** The browser may lengthen a shorter timeout to this. */
  const SHORTEST_DELAY = 4;
  /** The functions whose result comes later, from another thread or process. */
  const UNFOLLOWED = {
    Window: "requestIdleCallback createImageBitmap",
    Worker: "postMessage",
    MessagePort: "postMessage",
    BroadcastChannel: "postMessage",
    ServiceWorker: "postMessage",
    Scheduler: "postTask yield",
    History: "back forward go",
    Document: "startViewTransition",
    IDBFactory: "open databases deleteDatabase",
    IDBDatabase: "transaction",
    CacheStorage: "open match",
    LockManager: "request",
    CookieStore: "get getAll set",
    Clipboard: "read readText write writeText",
    Permissions: "query",
    Geolocation: "getCurrentPosition",
    Blob: "arrayBuffer bytes stream text",
    FileReader: "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText",
    HTMLCanvasElement: "toBlob",
    HTMLImageElement: "decode",
    SubtleCrypto: "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify",
    WebAssembly: "compile compileStreaming instantiate instantiateStreaming",
  };
  // The page may replace these later.
  const { apply } = Reflect;
  const now = performance.now.bind(performance);
  const requestFrame = requestAnimationFrame.bind(window);
  /** @type {Map<unknown, number>} when each short timeout is due */
  const due = new Map();
  /** @type {Set<unknown>} the short intervals */
  const intervals = new Set();
  let busyUntil = 0;
  let [framesAsked, framesGiven] = [0, 0];
  let observesLayout = false;

  /**
   * Has `note` called after each call of some functions.
   * @param {string} holder the name of a class or a namespace
   * @param {string} names separated by spaces
   * @param {(args: unknown[], result: unknown) => void} note
   */
  const afterCalls = (holder, names, note) => {
    const named = holder === "Window" ? { prototype: window } : Reflect.get(window, holder);
    const owner = named?.prototype ?? named;
    for (const name of names.split(" ")) {
      if (!owner?.[name]) continue;
      owner[name] = new Proxy(owner[name], {
        apply(original, self, args) {
          const result = apply(original, self, args);
          note(args, result);
          return result;
        },
      });
    }
  };

  const noteWork = () => (busyUntil = now() + HORIZON);
  for (const [holder, names] of Object.entries(UNFOLLOWED)) afterCalls(holder, names, noteWork);
  // The window's `postMessage` must stay as it is: the browser would take our code's window for the sender.
  for (const type of ["scroll", "message"]) addEventListener(type, noteWork, { capture: true, passive: true });
  // Such work may answer in parts, as a worker that reports its progress does.
  addEventListener("agent-e2e:redrawn", () => now() < busyUntil && noteWork());

  afterCalls("Window", "setTimeout", ([, delay], id) => {
    if (Number(delay) > HORIZON) return;
    // No question is about a time so long ago.
    for (const [old, when] of due) {
      if (when > now() - HORIZON * 10) break;
      due.delete(old);
    }
    due.set(id, now() + (Number(delay) > SHORTEST_DELAY ? Number(delay) : SHORTEST_DELAY));
  });
  afterCalls("Window", "setInterval", ([, delay], id) => Number(delay) > HORIZON || intervals.add(id));
  afterCalls("Window", "clearTimeout clearInterval", ([id]) => due.delete(id) || intervals.delete(id));
  afterCalls("Window", "requestAnimationFrame", () => {
    framesAsked++;
    requestFrame(() => framesGiven++);
  });
  for (const holder of ["ResizeObserver", "IntersectionObserver"]) {
    afterCalls(holder, "observe", () => (observesLayout = true));
  }

  // The detail is a time. Work that ended after it counts too, since it may have begun more.
  // No answer must not mean that the page is idle, since `document.open` removes every listener.
  addEventListener("agent-e2e:idle", (event) => {
    const since = /** @type {CustomEvent<number>} */ (event).detail;
    if (framesAsked > framesGiven || intervals.size > 0 || busyUntil >= since) return;
    for (const when of due.values()) if (when >= since) return;
    event.preventDefault();
  });
  addEventListener("agent-e2e:observes-layout", (event) => observesLayout && event.preventDefault());
})();
