// Runs in a replica: a snapshot that has been loaded as a page again.

/** Puts back what HTML cannot say: open dialogs, scroll positions, and a menu that the pointer held open. */
async function restoreReplica() {
  const all = descendantsOf(document);
  for (const element of all) {
    if (element instanceof HTMLDialogElement && element.hasAttribute("data-agent-e2e-modal")) {
      element.open = false;
      element.showModal();
    } else if (element instanceof HTMLElement && element.popover && element.hasAttribute("data-agent-e2e-popover")) {
      element.showPopover();
    }
  }
  const target = all.find((element) => element.hasAttribute("data-agent-e2e-target")) ?? null;
  for (let above = target && parentOf(target); above; above = parentOf(above)) {
    if (!(above instanceof HTMLElement)) continue;
    const { display, visibility, opacity } = getComputedStyle(above);
    if (display === "none") above.style.setProperty("display", "block", "important");
    if (visibility === "hidden") above.style.setProperty("visibility", "visible", "important");
    if (opacity === "0" && !above.getAnimations().length) above.style.setProperty("opacity", "1", "important");
  }
  document.documentElement.getBoundingClientRect();
  await document.fonts.ready;
  for (const animation of document.getAnimations()) {
    if (animation.playbackRate && animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
  }
  for (const element of all) {
    const [left, top] = element.getAttribute("data-agent-e2e-scroll")?.split(" ").map(Number) ?? [];
    if (top !== undefined)
      (element === document.documentElement ? window : element).scrollTo({ left, top, behavior: "instant" });
  }
  // The copy may have been made just before the action scrolled to its element.
  target?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

/** @returns {(HTMLInputElement | HTMLTextAreaElement)[]} */
function filledFields() {
  return descendantsOf(document)
    .filter((each) => each instanceof HTMLInputElement || each instanceof HTMLTextAreaElement)
    .filter((field) => field.value && !/^(submit|button|checkbox|radio|file)$/.test(field.type));
}

function filledFieldNames() {
  return [...new Set(filledFields().flatMap((field) => [field.name, field.id]))];
}

/** @param {string[]} names */
function hideFields(names) {
  for (const field of filledFields()) if (names.includes(field.name) || names.includes(field.id)) field.value = "***";
}

/** @returns {number[]} the element that was about to get input, if it is in this document */
function replicaTargets() {
  return descendantsOf(document)
    .filter((element) => element.hasAttribute("data-agent-e2e-target"))
    .map(handleOf);
}

/**
 * @param {number} handle
 * @returns {{x: number, y: number, width: number, height: number}} its place in the viewport
 */
function replicaBounds(handle) {
  const element = elementOf(handle);
  const { x, y, width, height } = boxOf(drawnControlOf(element) ?? pictureOf(element) ?? element);
  return { x, y, width, height };
}

/**
 * @param {Node} node
 * @param {number} depth
 * @returns {DomTree[]} the node with all below it, or nothing for a comment or past the depth that JSON may have
 */
function replicaNode(node, depth) {
  if (node instanceof Text) return [node.data];
  if (!(node instanceof Element) || depth > 100) return [];
  // A form's field named "attributes" would hide the property.
  const own = (/** @type {string} */ name) => Reflect.get(Element.prototype, name, node);
  const attributes = Object.fromEntries(Array.from(own("attributes"), (each) => [each.name, each.value]));
  // Hiding secrets has changed a field's value, and not its markup.
  if (node instanceof HTMLInputElement && "value" in attributes) attributes.value = node.value;
  const below = (/** @type {Iterable<Node>} */ nodes) => [...nodes].flatMap((each) => replicaNode(each, depth + 1));
  const children = node instanceof HTMLTextAreaElement ? [node.value] : below(own("childNodes"));
  /** @type {DomTree[]} */
  const shadow = node.shadowRoot
    ? [["TEMPLATE", { shadowrootmode: "open" }, ...below(node.shadowRoot.childNodes)]]
    : [];
  return [[own("tagName"), attributes, ...shadow, ...children]];
}

/** @returns {{tree: DomTree, hasDoctype: boolean}} */
function replicaDocument() {
  return { tree: replicaNode(document.documentElement, 0)[0], hasDoctype: document.doctype !== null };
}
