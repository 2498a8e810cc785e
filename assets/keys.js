// A key presses the button that names it in data-key, such as "Escape", "u" or "Ctrl+z".
(() => {
  // Dash takes a moment to queue what a press starts, and Plotly to report what was drawn.
  const START_MS = 80;
  const REPORT_MS = 600;
  const openDialog = () => [...document.querySelectorAll("[role=dialog]")].at(-1);
  const buttonFor = (key) => (openDialog() ?? document).querySelector(`[data-key="${CSS.escape(key)}"]`);
  let turn = Promise.resolve();
  let queued = 0;
  let clicked = null;

  // A quick second press is meant for what the first one leads to. Other gestures only take a turn.
  function inTurn(act, ready) {
    queued++;
    if (act) document.body.ariaBusy = true;
    turn = turn.then(async () => {
      await ready;
      if (act) await atRest();
      act?.();
      await pause(START_MS);
      if (!--queued) document.body.ariaBusy = null;
    });
    return turn;
  }

  addEventListener("gesture", () => inTurn());
  addEventListener("pointerup", ({ target }) => {
    if (!target.closest?.(".chart, .dragcover")) return;
    const reported = new Promise((resume) => addEventListener("gesture", resume, { once: true }));
    inTurn(null, Promise.race([reported, pause(REPORT_MS)]));
  }, true);

  addEventListener("click", (event) => {
    const button = event.isTrusted && event.target.closest?.("button");
    if (!button) return;
    const { key } = button.dataset;
    if (key && (queued || isUnderWay())) {
      event.stopPropagation();
      inTurn(() => buttonFor(key)?.click());
    } else if (button.id) inTurn();
  }, true);

  function step(arrow) {
    const field = arrow.closest(".number-field").querySelector("input");
    const next = Number(field.value || field.placeholder) + Number(arrow.dataset.step);
    if (next > 0) typing.write(field, Number(next.toPrecision(12)));
  }

  addEventListener("click", ({ target }) => target.dataset?.step && step(target));

  // Enter belongs to a control that the keyboard reached, but not to one that was merely clicked.
  addEventListener("pointerdown", ({ target }) => (clicked = target.closest?.("button")), true);
  addEventListener("focusout", ({ target }) => target === clicked && (clicked = null));
  const wantsEnter = (control) =>
    control !== clicked && control.matches("a, button, summary, textarea, [aria-haspopup]");

  function isForPage({ key, target, altKey, repeat }) {
    if (typing.isAway() || altKey || repeat || target.closest("[role=menu]")) return false;
    if (key === "Enter") return !wantsEnter(target) && (openDialog() || !typing.isIn(target));
    return !openDialog() && !typing.isIn(target);
  }

  addEventListener("keydown", (event) => {
    const arrows = event.target.closest(".number-field")?.querySelectorAll("[data-step]");
    arrows?.[["ArrowUp", "ArrowDown"].indexOf(event.key)]?.click();
    if (!isForPage(event)) return;
    const command = event.ctrlKey || event.metaKey;
    const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
    const key = (command ? "Ctrl+" : "") + (event.key.length === 1 ? letter : event.key);
    const button = buttonFor(key);
    // The button that waits for Enter may be on its way into sight.
    if (!button || (key === "Enter" && !queued && !button.checkVisibility())) return;
    event.preventDefault();
    inTurn(() => {
      const now = buttonFor(key);
      if (key !== "Enter" || now?.checkVisibility()) now?.click();
    });
  }, true);
})();
