// Reading and replacing the web storage of the document's origin.

/** @typedef {{origin: string, local: [string, string][], session: [string, string][]}} OriginStorage */

/** @returns {OriginStorage} */
function readStorage() {
  /**
   * @param {Storage} storage
   * @returns {[string, string][]}
   */
  const entries = (storage) =>
    Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "")
      .sort()
      .map((key) => [key, storage.getItem(key) ?? ""]);
  return { origin: location.origin, local: entries(localStorage), session: entries(sessionStorage) };
}

/** @param {OriginStorage} wanted */
function replaceStorage({ local, session }) {
  window.name = "";
  localStorage.clear();
  sessionStorage.clear();
  for (const [key, value] of local) localStorage.setItem(key, value);
  for (const [key, value] of session) sessionStorage.setItem(key, value);
}
