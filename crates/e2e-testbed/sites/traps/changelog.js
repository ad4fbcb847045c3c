import { one } from "./dom.js";

// The page has no such element, so this throws on every load.
one("#subscribe").addEventListener("click", () => alert("Subscribed."));
