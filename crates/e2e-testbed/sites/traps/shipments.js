import { element, fillTable, one, post, showPager } from "./dom.js";

const search = /** @type {HTMLInputElement} */ (one("[type=search]"));
let latest = 0;

/** @param {number} page */
async function load(page) {
  const request = ++latest;
  one(".spinner").hidden = false;
  const response = await post("/api/rpc", { action: "listShipments", filter: { page, q: search.value } });
  /** @type {import("./dom.js").Page} */
  const list = await response.json();
  if (request !== latest) return;
  one(".spinner").hidden = true;
  const rows = fillTable(list.rows, (row) => [row.name, row.region, `${row.amount} kg`, acknowledgeButton(row.uuid)]);
  for (const [index, row] of rows.entries()) {
    row.className = "clickable";
    row.addEventListener("click", () => location.assign(`/shipments/${list.rows[index].uuid}`));
  }
  showPager(list, `Page ${list.page} of ${list.pages}`, load);
}

/**
 * Writes through the same method and path that the list is read by.
 * @param {string} id
 */
function acknowledgeButton(id) {
  const button = element("button", {}, "Details");
  button.addEventListener("click", async (event) => {
    event.stopPropagation();
    await post("/api/rpc", { action: "acknowledgeShipment", id });
    await load(1);
  });
  return button;
}

search.addEventListener("input", () => load(1));
await load(1);
