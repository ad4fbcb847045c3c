// The document as a person sees it: the tree with shadow roots and slots resolved, and visibility.

/** @type {Map<number, WeakRef<Element>>} */
const elementsByHandle = new Map();
/** @type {WeakMap<Element, number>} */
const handlesByElement = new WeakMap();

/**
 * A number by which Rust can refer to an element while its document lives.
 * @param {Element} element
 * @returns {number}
 */
function handleOf(element) {
  let handle = handlesByElement.get(element);
  if (handle === undefined) {
    handle = elementsByHandle.size + 1;
    handlesByElement.set(element, handle);
    elementsByHandle.set(handle, new WeakRef(element));
  }
  return handle;
}

/**
 * @param {number} handle
 * @returns {Element}
 */
function elementOf(handle) {
  const element = elementsByHandle.get(handle)?.deref();
  if (!element?.isConnected) throw new Error("agent-e2e: detached");
  return element;
}

/** @type {(() => void)[]} */
const memoResets = [];

/**
 * Remembers a function's answers until the current call from Rust returns. The page cannot change meanwhile.
 * @template T
 * @template [Key=Element]
 * @param {(element: Key) => T} compute
 * @returns {(element: Key) => T}
 */
function memo(compute) {
  /** @type {Map<Key, T>} */
  const known = new Map();
  memoResets.push(() => known.clear());
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return /** @type {T} */ (known.get(element));
  };
}

/**
 * The one way in from Rust.
 * @param {string} name a global function of these scripts
 * @param {unknown[]} args
 * @returns {unknown}
 */
function invoke(name, args) {
  try {
    return Reflect.get(globalThis, name)(...args);
  } finally {
    for (const reset of memoResets) reset();
  }
}

/**
 * @param {Node} node
 * @returns {Node[]} the children as rendered
 */
function childNodesOf(node) {
  if (node instanceof HTMLSlotElement) {
    const assigned = node.assignedNodes();
    if (assigned.length) return assigned;
  }
  const shadow = node instanceof Element ? node.shadowRoot : null;
  if (shadow) watchMutations(shadow);
  // This runs for every element, so it avoids the NodeList's iterator.
  const children = (shadow ?? node).childNodes;
  const copy = [];
  for (let at = 0, count = children.length; at < count; at++) copy.push(children[at]);
  return copy;
}

/**
 * @param {Node} node
 * @returns {Element[]}
 */
function childrenOf(node) {
  return childNodesOf(node).filter((child) => child instanceof Element);
}

/**
 * @param {Element} element
 * @returns {Element | null} the parent as rendered
 */
function parentOf(element) {
  // A form's field named "parentNode" would hide the property.
  const parent = element.assignedSlot ?? Reflect.get(Node.prototype, "parentNode", element);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/** @param {Element} element whether it renders other children than its own */
function isRearranged(element) {
  return element.shadowRoot !== null || element.localName === "slot";
}

/**
 * @param {Node} root
 * @returns {Element[]} the elements below it in rendering order
 */
function descendantsOf(root) {
  if (root instanceof Document || (root instanceof Element && !isRearranged(root) && root.localName !== "form")) {
    const plain = Array.from(root.querySelectorAll("*"));
    if (!plain.some(isRearranged)) return plain;
  }
  /** @type {Element[]} */
  const found = [];
  const stack = childrenOf(root).reverse();
  for (let element = stack.pop(); element; element = stack.pop()) {
    found.push(element);
    const children = childrenOf(element);
    for (let at = children.length - 1; at >= 0; at--) stack.push(children[at]);
  }
  return found;
}

/**
 * @param {Element | null} element
 * @param {(candidate: Element) => boolean} test
 * @returns {Element | null} the element itself or its nearest ancestor that passes
 */
function closestWhere(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/**
 * @param {Element | null} element
 * @param {Element} container
 */
function isInside(element, container) {
  return closestWhere(element, (candidate) => candidate === container) !== null;
}

/** @param {Element} element */
function classNameOf(element) {
  return element.getAttribute("class") ?? "";
}

/** @param {Element} element */
function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}

const styleOf = memo((element) => getComputedStyle(element));
const boxOf = memo((element) => element.getBoundingClientRect());

/** @type {(element: Element) => Appearance} */
const appearanceOf = memo((element) => {
  const parent = parentOf(element);
  const inherited = parent ? appearanceOf(parent) : { gone: false, transparent: false, clipper: null };
  if (inherited.gone) return inherited;
  const style = styleOf(element);
  const folded = parent instanceof HTMLDetailsElement && !parent.open && element.localName !== "summary";
  if (style.display === "none" || folded || (parent && styleOf(parent).contentVisibility === "hidden")) {
    return { ...inherited, gone: true };
  }
  let clipper = inherited.clipper;
  if (style.position === "fixed") {
    const box = boxOf(element);
    const away = box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;
    // A closed drawer waits beside the viewport, where no scrolling reaches it.
    const pinned = element instanceof HTMLElement && !element.offsetParent;
    clipper = away && pinned && box.width > 0 && box.height > 0 && innerWidth > 0 ? element : null;
  } else if (clipper && style.position === "absolute" && element instanceof HTMLElement) {
    if (!isInside(element.offsetParent, clipper)) clipper = null;
  }
  if (!clipper && cutsOffItsContent(element)) clipper = element;
  return { gone: false, transparent: inherited.transparent || style.opacity === "0", clipper };
});

/**
 * Whether an element is a collapsed panel, or text that is kept for screen readers.
 * @param {Element} element
 */
function cutsOffItsContent(element) {
  const style = styleOf(element);
  if (element === document.body || element === document.documentElement) return false;
  if (style.display === "contents" || style.display === "inline") return false;
  if (/^inset\((50|100)%\)$/.test(style.clipPath) || style.scale.split(" ", 2).includes("0")) return true;
  if (style.transform !== "none") {
    const { a, b, c, d } = new DOMMatrix(style.transform);
    if (a * d === b * c) return true;
  }
  if (style.position === "absolute") {
    if (/^rect\(([01]px(, )?){4}\)$/.test(style.clip)) return true;
    const box = boxOf(element);
    // What was scrolled away in a list has an offset that is not negative.
    const lifted = element instanceof HTMLElement && element.offsetTop + box.height < -2000;
    if (box.right + scrollX < -2000 || (lifted && box.bottom + scrollY < -2000)) return true;
  }
  return (
    (style.overflowX !== "visible" && boxOf(element).width <= 1) ||
    (style.overflowY !== "visible" && boxOf(element).height <= 1)
  );
}

/**
 * @param {Element} element
 * @param {Visibility} [visibility]
 * @returns {boolean}
 */
function isVisible(element, visibility = "visible") {
  if (visibility === "any" || isDrawn(element, visibility)) return true;
  const face = drawnControlOf(element) ?? pictureOf(element);
  return face !== null && isDrawn(face, visibility);
}

/**
 * @param {Element} element
 * @returns {Element | null} the picture that shows it, if it is an area of an image map
 */
function pictureOf(element) {
  const map = element.localName === "area" ? element.closest("map") : null;
  return map && element.ownerDocument.querySelector(`img[usemap="#${CSS.escape(map.name || map.id)}"]`);
}

/**
 * @param {Element} element
 * @param {Visibility} visibility
 * @returns {boolean}
 */
function isDrawn(element, visibility) {
  const { gone, transparent, clipper } = appearanceOf(element);
  if (gone || clipper || (transparent && visibility === "visible")) return false;
  const box = boxOf(element);
  if (box.width > 0 && box.height > 0) return styleOf(element).visibility === "visible";
  // A wrapper of floating or positioned content has no size of its own.
  if (styleOf(element).display === "contents" && visibleTextOf(element)) return true;
  return childrenOf(element).some((child) => isDrawn(child, visibility));
}

/**
 * Styled checkboxes and select boxes hide the real input and draw something else for it.
 * @param {Element} element
 * @returns {Element | null} what is drawn
 */
function drawnControlOf(element) {
  if (!(element instanceof HTMLInputElement)) return null;
  const parent = parentOf(element);
  if (!parent || !isVisible(parent, "transparent")) return null;
  const toggle = element.type === "checkbox" || element.type === "radio";
  const drawn = (toggle || element.role === "combobox") && styleOf(element).opacity === "0";
  // A switch may answer a click on its form's label twice.
  if (drawn && element.role === "switch" && styleOf(element).display !== "none") return parent;
  const label = toggle ? [...(element.labels ?? [])].find((each) => isVisible(each, "transparent")) : undefined;
  if (label) return label;
  const next = toggle ? element.nextElementSibling : null;
  if (next && /-(checkbox|radio|switch)($|\s)/.test(classNameOf(next)) && !next.matches("input, :has(input)"))
    return next;
  return drawn && styleOf(element).display !== "none" ? parent : null;
}

/** @returns {Document} for protocol commands that take an object */
function documentObject() {
  return document;
}

/**
 * @param {Node[]} nodes
 * @returns {number[]} the handles of those that are elements of this document
 */
function handlesOfOwn(nodes) {
  return nodes
    .filter((node) => node instanceof Element)
    .filter((node) => node.ownerDocument === document)
    .map(handleOf);
}
