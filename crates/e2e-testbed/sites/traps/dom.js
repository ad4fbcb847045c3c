/**
 * @typedef {{ id: string, uuid: string, name: string, region: string, amount: number, age: number }} Row
 * @typedef {{ rows: Row[], total: number, page: number, pages: number }} Page
 */

/**
 * The element that a selector must find.
 * @param {string} selector
 * @param {ParentNode} root
 */
export function one(selector, root = document) {
  return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {Element} template */
export function instantiate(template) {
  return document.importNode(/** @type {HTMLTemplateElement} */ (template).content, true);
}

/**
 * Replaces the rows of a table.
 * @param {Row[]} rows
 * @param {(row: Row) => (Node | string)[]} cells
 * @param {ParentNode} root
 */
export function fillTable(rows, cells = (row) => [row.name, row.region, `${row.amount}`], root = document) {
  const made = rows.map((row) => element("tr", {}, ...cells(row).map((cell) => element("td", {}, cell))));
  one("tbody", root).replaceChildren(...made);
  return made;
}

/**
 * @param {Page} page
 * @param {string} label
 * @param {(page: number) => void} turnTo
 */
export function showPager({ page, pages }, label, turnTo) {
  one("#page").textContent = label;
  Object.assign(one("#previous"), { disabled: page <= 1, onclick: () => turnTo(page - 1) });
  Object.assign(one("#next"), { disabled: page >= pages, onclick: () => turnTo(page + 1) });
}

/**
 * @param {string} name
 * @returns {Promise<Row[]>}
 */
export async function fetchList(name) {
  return (await (await fetch(`/api/lists/${name}`)).json()).items;
}

/**
 * @param {string} path
 * @param {object} body
 */
export function post(path, body = {}) {
  return fetch(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
}
