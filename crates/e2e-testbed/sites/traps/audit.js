import { element, fetchList, one } from "./dom.js";

const ROW_HEIGHT = 30;
const viewport = one(".viewport");
const list = one("[role=list]");
const events = await fetchList("events");

// Only the rows in view exist.
function draw() {
  const first = Math.floor(viewport.scrollTop / ROW_HEIGHT);
  const rows = events.slice(first, first + 12).map(({ name, age }, index) => {
    const row = element("div", { role: "listitem" }, `${name} signed in ${age} minutes ago`);
    row.style.top = `${(first + index) * ROW_HEIGHT}px`;
    return row;
  });
  list.replaceChildren(...rows);
}

list.style.height = `${events.length * ROW_HEIGHT}px`;
viewport.addEventListener("scroll", draw);
draw();
