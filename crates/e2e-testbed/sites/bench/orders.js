const dialog = document.querySelector("dialog");
const form = document.querySelector("form");

/** @param {string} city */
async function showOrders(city) {
  /** @type {string[][]} */
  const orders = await (await fetch(`/api/orders?city=${encodeURIComponent(city)}`)).json();
  const rows = orders.map((order) => {
    const row = document.createElement("tr");
    for (const value of order) row.insertCell().textContent = value;
    return row;
  });
  document.querySelector("tbody")?.replaceChildren(...rows);
}

document.querySelector("#help")?.addEventListener("click", () => dialog?.showModal());
document.querySelector("#close")?.addEventListener("click", () => dialog?.close());
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  showOrders(String(new FormData(form).get("city")));
});
showOrders("");
