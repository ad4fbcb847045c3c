/** @typedef {{ name: string, category: string, price: number, stock: number }} Product */

const notice = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const body = /** @type {HTMLTableSectionElement} */ (document.querySelector("tbody"));
const response = await fetch("/api/products");

if (response.ok) {
  /** @type {Product[]} */
  const products = await response.json();
  for (const { name, category, price, stock } of products) {
    const row = body.insertRow();
    for (const text of [name, category, `$${price}`, String(stock)]) {
      row.insertCell().textContent = text;
    }
  }
  notice.remove();
} else {
  notice.textContent = "The products could not be loaded.";
}
