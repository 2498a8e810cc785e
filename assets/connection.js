// Dash drops a request that gets no answer in silence, and the page would stand still. So each is
// sent until it is answered; web/resending.py sees to it that nothing is done twice.
(() => {
  const ID = "Eigenlens-Request";
  const MARK = "Eigenlens-Mark";
  const ASK_AGAIN = 202;
  const FATE_UNKNOWN = 205;
  const PATIENCE_MS = 30000;
  const PAUSE_MS = 500;
  const PREVIEW = /"changedPropIds":\[[^\]]*\\"part\\":\\"sketch\\"/;

  const banner = Object.assign(document.createElement("div"), {
    className: "offline",
    hidden: true,
    role: "alert",
    textContent: "The server does not answer. The page keeps trying; until then, nothing is saved.",
  });
  document.body.append(banner);

  const send = window.fetch;
  const pause = () => new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const nothing = () => new Response(null, { status: 204 });
  const newestPolls = new Map();
  let mark = "";
  let resends = Promise.resolve();

  // Returns null if the request or any part of its answer is lost. A proxy's errors have no mark.
  async function attempt(address, { isFile, ...options }) {
    const patience = new AbortController();
    const timer = isFile ? null : setTimeout(() => patience.abort(), PATIENCE_MS);
    try {
      const response = await send(address, { ...options, signal: patience.signal });
      clearTimeout(timer);
      if (response.status >= 500 && !response.headers.has(MARK)) return null;
      if (!isFile) await response.clone().arrayBuffer();
      mark = response.headers.get(MARK) ?? mark;
      banner.hidden = true;
      return response;
    } catch {
      return null;
    }
  }

  // What is lost goes again in the order in which it was lost.
  function resend(address, options, isWanted) {
    resends = resends.then(async () => {
      while (isWanted()) {
        const response = await attempt(address, options);
        if (response) return response;
        banner.hidden = false;
        await pause();
      }
      return nothing();
    });
    return resends;
  }

  async function answerTo(address, first, later = first, isWanted = () => true, errand = new Errand()) {
    for (let options = first; ; options = later) {
      const response = (await attempt(address, options)) ?? (await resend(address, later, isWanted));
      // The cookie is no longer good. The login page leads back to this view.
      if (response.status === 401) location.reload();
      if (response.status !== ASK_AGAIN) return errand.answered(response);
      address = (await errand.follow(response)) ?? address;
    }
  }

  // Timers go on while the server is away, and only the last tick of each is worth an answer.
  function whileNewest(body, id) {
    const timer = body?.match(/"changedPropIds":\[(.*?\.n_intervals)"\]/)?.[1];
    if (timer) newestPolls.set(timer, id);
    return () => !timer || newestPolls.get(timer) === id;
  }

  async function forDash(address, options) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const first = { ...options, headers: { ...options.headers, ...(options.body && { [ID]: id }) } };
    const later = { ...first, headers: { ...first.headers, [MARK]: mark || "none" } };
    const ask = () => answerTo(address, first, later, whileNewest(options.body, id));
    const response = PREVIEW.test(options.body) ? (await whileDrawing(ask)) ?? nothing() : await ask();
    if (response.status !== FATE_UNKNOWN) return response;
    complain("The server was away, and may have missed your last step. The page shows what is saved.");
    navigate(null);
    return nothing();
  }

  window.fetch = (address, options) =>
    /\/_dash-(update-component|layout|dependencies)\b/.test(address) ? forDash(address, options) : send(address, options);

  // A file takes as long as it takes, and its content is left to the caller.
  window.fetchPatiently = (address, errand) =>
    answerTo(address, { isFile: true, headers: { Prefer: "respond-async" } }, undefined, undefined, errand);

  // Dash loads the scripts of charts and tables when it first needs them, and never tries again.
  addEventListener("error", async ({ target }) => {
    if (target instanceof HTMLScriptElement && (await fetchPatiently(target.src)).ok) location.reload();
  }, true);
})();
