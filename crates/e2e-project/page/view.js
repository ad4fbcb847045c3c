// The live view: shows pictures of the session, and passes the mouse and the keyboard on to it.
// It runs in a person's own browser. The block keeps its names from those of the other scripts.
{
  /**
   * @typedef {object} ViewState
   * @property {boolean} driving
   * @property {string} url
   * @property {string | null} picture
   * @property {string[] | null} steps those so far, while a test is being recorded
   * @property {boolean | null} isSettled
   * @property {{kind: string, message: string} | null} dialog
   */
  const PAUSE_MS = 150;
  const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const words = /** @type {Record<string, string>} */ (part("words").dataset);
  const picture = /** @type {HTMLImageElement} */ (part("screen"));
  const keys = /** @type {HTMLTextAreaElement} */ (part("keys"));
  let driving = false;
  /** The width of the page in the picture. The element itself says 0 for a moment after each new one. */
  let pageWidth = 0;
  /** @type {Promise<unknown>} */
  let sent = Promise.resolve();

  /** @type {(path: string, body: unknown) => void} posts in order */
  const post = (path, body) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    sent = sent.then(() => fetch(path, request)).catch(() => {});
  };

  /** @type {(kind: string, event: MouseEvent, more?: object) => void} */
  const point = (kind, event, more) => {
    if (!driving) return;
    event.preventDefault();
    const box = picture.getBoundingClientRect();
    const scale = pageWidth / box.width;
    post("input", { kind, x: (event.clientX - box.x) * scale, y: (event.clientY - box.y) * scale, ...more });
  };

  let lastMove = 0;
  /** @type {object | null} the button that is down on the picture */
  let pressed = null;
  const setPointing = (/** @type {boolean} */ isOn) => {
    part("point").ariaPressed = String(document.body.classList.toggle("pointing", isOn));
  };
  picture.addEventListener("mousedown", (event) => {
    const alt = event.altKey || document.body.classList.contains("pointing");
    pressed = { right: event.button === 2, alt, count: Math.min(event.detail, 3) };
    point("down", event, pressed);
    setPointing(false);
    keys.focus();
  });
  addEventListener("mouseup", (event) => {
    if (pressed) point("up", event, pressed);
    pressed = null;
  });
  picture.addEventListener("contextmenu", (event) => driving && event.preventDefault());
  picture.addEventListener("mousemove", (event) => {
    if (event.timeStamp - lastMove < 30) return;
    lastMove = event.timeStamp;
    point("move", event, { held: event.buttons === 1 });
  });
  picture.addEventListener("wheel", (event) => point("wheel", event, { dx: event.deltaX, dy: event.deltaY }), {
    passive: false,
  });

  keys.addEventListener("keydown", (event) => {
    const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    // Pasted and composed text arrives as input.
    if (
      !driving ||
      event.isComposing ||
      ["Process", "Dead", "Unidentified"].includes(event.key) ||
      (command && event.key === "v")
    )
      return;
    event.preventDefault();
    const shift = event.shiftKey && event.key.length > 1;
    post("input", { kind: "key", key: `${command ? "Control+" : ""}${shift ? "Shift+" : ""}${event.key}` });
  });
  const sendText = () => {
    if (driving && keys.value) post("input", { kind: "text", text: keys.value });
    keys.value = "";
  };
  keys.addEventListener("input", (event) => (event instanceof InputEvent && event.isComposing) || sendText());
  keys.addEventListener("compositionend", sendText);
  part("control").addEventListener("click", () => {
    post("control", !driving);
    keys.focus();
  });

  part("point").addEventListener("click", () => setPointing(part("point").ariaPressed !== "true"));
  for (const kind of ["undo", "back", "reload"]) part(kind).addEventListener("click", () => post("input", { kind }));
  const answer = /** @type {HTMLInputElement} */ (part("answer"));
  for (const id of ["accept", "dismiss"]) {
    part(id).addEventListener("click", () => {
      post("input", { kind: "answer", accept: id === "accept", text: answer.value });
      answer.value = "";
    });
  }

  /** @param {ViewState} state */
  const showRecording = ({ steps, dialog, isSettled }) => {
    part("tools").hidden = part("recording").hidden = !steps;
    part("dialog").hidden = !dialog;
    part("question").textContent = dialog?.message ?? "";
    answer.hidden = dialog?.kind !== "prompt";
    if (!steps) return;
    [part("control").textContent, part("status").textContent] = [
      words.finish,
      isSettled ? words.recording : words.waiting,
    ];
    if (part("steps").textContent === steps.join("")) return;
    part("steps").replaceChildren(
      ...steps.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
    );
  };

  const refresh = async () => {
    try {
      /** @type {ViewState} */
      const state = await (await fetch("state")).json();
      driving = state.driving;
      document.body.classList.toggle("driving", driving);
      part("control").textContent = driving ? words.handBack : words.takeOver;
      part("status").textContent = driving ? words.inControl : state.url ? words.watching : words.noPage;
      part("address").textContent = state.url;
      showRecording(state);
      if (state.picture) {
        // A click on a picture that is still loading has no size to be scaled by.
        const next = Object.assign(new Image(), { src: `data:image/jpeg;base64,${state.picture}` });
        await next.decode().catch(() => {});
        pageWidth = next.naturalWidth || pageWidth;
        if (picture.src !== next.src) picture.src = next.src;
      }
      setTimeout(refresh, PAUSE_MS);
    } catch {
      driving = false;
      part("status").textContent = words.ended;
      part("control").hidden = part("tools").hidden = true;
    }
  };
  void refresh();
}
