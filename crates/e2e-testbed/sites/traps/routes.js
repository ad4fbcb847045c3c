import { fetchList, fillTable, instantiate, one } from "./dom.js";

const routes = [...document.querySelectorAll("template")].filter((template) => template.dataset.route);
const current = () => routes.find((template) => template.dataset.route === location.hash) ?? routes[0];

async function show() {
  const route = current();
  const view = instantiate(route);
  fillTable(await fetchList(route.dataset.list ?? ""), undefined, view);
  if (route === current()) one("#view").replaceChildren(view);
}

addEventListener("hashchange", show);
await show();
