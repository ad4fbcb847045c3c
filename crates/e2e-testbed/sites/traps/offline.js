import { one } from "./dom.js";

const drafts = new Worker("/static/drafts.worker.js");
one("#drafts").addEventListener("click", () => drafts.postMessage("keep"));

const outbox = navigator.serviceWorker.register("/static/outbox.worker.js").catch(() => null);
one("#outbox").addEventListener("click", async () => (await outbox)?.active?.postMessage("keep"));
