import { element, fillTable } from "./dom.js";

const socket = new WebSocket(`ws://${location.host}/api/inbox/socket`);

socket.addEventListener("open", () => socket.send(JSON.stringify({ action: "subscribe" })));
socket.addEventListener("message", (event) => {
  fillTable(JSON.parse(event.data).items, ({ id, name, age }) => {
    const onclick = () => socket.send(JSON.stringify({ action: "delete", id }));
    const byName = element("button", { onclick }, "Delete");
    const byIcon = element("button", { onclick }, element("i", { className: "fa fa-trash" }));
    return [name, `${age} min ago`, element("span", {}, byName, " ", byIcon)];
  });
});

async function waitForUpdates() {
  const response = await fetch("/api/inbox/updates").catch(() => null);
  setTimeout(waitForUpdates, response?.ok ? 0 : 5000);
}
void waitForUpdates();
