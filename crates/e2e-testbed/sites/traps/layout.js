import { instantiate, one } from "./dom.js";

// A menu's items are in the document only while it is open.
for (const menu of document.querySelectorAll(".menu")) {
  const title = one(".menu-title", menu);
  const isOpen = () => menu.querySelector(".menu-items") !== null;
  /** @param {boolean} open */
  const show = (open) => {
    menu.querySelector(".menu-items")?.remove();
    if (open) menu.append(instantiate(one("template", menu)));
    if (title.ariaExpanded) title.ariaExpanded = String(open);
  };
  if (menu.getAttribute("data-opens") === "click") {
    title.addEventListener("click", () => show(!isOpen()));
  } else {
    menu.addEventListener("mouseenter", () => show(true));
    menu.addEventListener("mouseleave", () => show(false));
  }
}

const tabs = [...document.querySelectorAll("[role=tab]")];
/** @param {Element} chosen */
function selectTab(chosen) {
  for (const tab of tabs) tab.ariaSelected = String(tab === chosen);
  one("[role=tabpanel]").replaceChildren(instantiate(one(`#${chosen.getAttribute("data-panel")}`)));
}
for (const tab of tabs) tab.addEventListener("click", () => selectTab(tab));
if (tabs[0]) selectTab(tabs[0]);

for (const clock of document.querySelectorAll("[data-clock]")) {
  setInterval(() => (clock.textContent = new Date().toISOString().slice(11, 19)), 1000);
}
