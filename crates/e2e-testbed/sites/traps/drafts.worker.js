/** @param {string} path */
const upload = (path) => fetch(path, { method: "POST", body: "draft" }).catch(() => null);

void upload("/api/drafts/save");
addEventListener("message", () => upload("/api/drafts"));
