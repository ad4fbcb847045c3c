import { element, fillTable, one, showPager } from "./dom.js";

const search = /** @type {HTMLInputElement} */ (one("[name=q]"));

/** @param {number} page */
async function load(page) {
  const response = await fetch(`/api/zh/suppliers?${new URLSearchParams({ page: `${page}`, q: search.value })}`);
  /** @type {{ code: number, msg: string, data: import("./dom.js").Page }} */
  const { code, msg, data } = await response.json();
  if (code !== 0) {
    one("table").before(element("p", { role: "alert" }, msg));
    return;
  }
  fillTable(data.rows, ({ id, name, age }) => [
    element("a", { href: `/zh/suppliers/${id}` }, name),
    id,
    `${age}分钟前`,
    element("a", { href: `/zh/suppliers/${id}/sc` }, "删除"),
  ]);
  showPager(data, `第 ${data.page} 页，共 ${data.total} 条`, load);
}

one("form").addEventListener("submit", (event) => {
  event.preventDefault();
  void load(1);
});
await load(1);
