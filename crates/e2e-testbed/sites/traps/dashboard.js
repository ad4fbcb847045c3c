import { one } from "./dom.js";

one("#outlook").addEventListener("click", () => location.assign("/forecast"));
one("#keys").addEventListener("click", () => window.open("/shortcuts"));

navigator.sendBeacon("/api/track", "home");
addEventListener("pagehide", () => navigator.sendBeacon("/api/presence", "away"));
