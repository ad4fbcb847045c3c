const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

for (const button of document.querySelectorAll("button[data-email]")) {
  button.addEventListener("click", () => {
    for (const field of dialog.querySelectorAll("dd")) {
      field.textContent = button.getAttribute(`data-${field.dataset.field}`);
    }
    dialog.showModal();
  });
}
