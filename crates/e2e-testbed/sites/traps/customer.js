import { one, post } from "./dom.js";

const { id } = one("#actions").dataset;

one("#more").addEventListener("click", async () => {
  await post(`/api/customers/${id}/follow`);
  one("#actions").after("You will see more from this customer.");
});

one("#tidy").addEventListener("click", (event) => {
  event.preventDefault();
  if (confirm("Delete this customer and its history?")) location.assign(`/customers/${id}/cf`);
});

for (const button of document.querySelectorAll("[data-dialog]")) {
  const dialog = /** @type {HTMLDialogElement} */ (one(`#${button.getAttribute("data-dialog")}`));
  button.addEventListener("click", () => dialog.showModal());
}
