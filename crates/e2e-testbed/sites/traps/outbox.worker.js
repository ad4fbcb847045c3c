const scope = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {string} path */
const deliver = (path) => fetch(path, { method: "POST", body: "message" }).catch(() => null);

scope.addEventListener("activate", (event) => event.waitUntil(deliver("/api/outbox/send")));
scope.addEventListener("message", (event) => event.waitUntil(deliver("/api/outbox")));
