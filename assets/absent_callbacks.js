// Dash queues every callback that listens to a store, compares each with all the others, and only
// then drops those whose outputs are on no page. For the view's stores that takes longer than a
// chart does, so they are left out from the start.
(() => {
  const STORES = ["base", "selection", "revision"];
  const isPattern = (id) => typeof id !== "string" && Object.values(id).some((value) => value?.wild);
  const isWanted = ({ outputs }) => !outputs.length || outputs.some(({ id }) => !id || isPattern(id) || propsOf(id));

  function leaveOut() {
    const listeners = window.dash_stores?.[0]?.getState().graphs.inputMap;
    if (!listeners?.base) return;
    waiting.disconnect();
    for (const store of STORES) {
      const every = listeners[store].data;
      Object.defineProperty(listeners[store], "data", { get: () => every.filter(isWanted) });
    }
  }

  const waiting = new MutationObserver(leaveOut);
  waiting.observe(document.body, { childList: true, subtree: true });
})();
