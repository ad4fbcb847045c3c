// Knows which responses the page is reading. Over the protocol, a body that is slow to arrive
// looks the same as one that nobody reads. This runs in the page's own world, and answers two events.

(() => {
  const { apply } = Reflect;
  const KEPT_STREAMS = 50;
  /** @type {Set<Response>} */
  const reading = new Set();
  /** @type {{url: string, stream: ReadableStream}[]} */
  const streams = [];

  for (const name of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
    const method = Reflect.get(Response.prototype, name);
    if (!method) continue;
    const tracked = new Proxy(method, {
      apply(original, response, args) {
        reading.add(response);
        return /** @type {Promise<unknown>} */ (apply(original, response, args)).finally(() =>
          reading.delete(response),
        );
      },
    });
    Reflect.set(Response.prototype, name, tracked);
  }

  const body = Object.getOwnPropertyDescriptor(Response.prototype, "body")?.get;
  if (body) {
    const get = new Proxy(body, {
      apply(original, response, args) {
        const stream = apply(original, response, args);
        if (stream && streams.push({ url: response.url, stream }) > KEPT_STREAMS) streams.shift();
        return stream;
      },
    });
    Object.defineProperty(Response.prototype, "body", { get });
  }

  addEventListener("agent-e2e:reading-any", (event) => reading.size > 0 && event.preventDefault());
  addEventListener("agent-e2e:reading", (event) => {
    const wanted = /** @type {CustomEvent<string>} */ (event).detail;
    for (const { url } of reading) if (url === wanted) event.preventDefault();
    for (const { url, stream } of streams) if (url === wanted && stream.locked) event.preventDefault();
  });
})();
