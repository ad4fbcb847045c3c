import { one } from "./dom.js";

async function sample() {
  const response = await fetch(`/api/metrics?_=${Date.now()}`).catch(() => null);
  if (response?.ok) one("#rate").textContent = `${(await response.json()).perSecond} scans per second`;
}

setInterval(sample, 100);
