// A fold stays as its user left it, for as long as it has the same things to tell.
(() => {
  const STORED = "eigenlens folds";
  const REMEMBERED = 300;
  const names = new WeakMap();

  const stored = () => new Map(JSON.parse(localStorage.getItem(STORED)));

  function remember(name, isOpen) {
    const folds = stored();
    folds.delete(name);
    localStorage.setItem(STORED, JSON.stringify([...folds.set(name, isOpen)].slice(-REMEMBERED)));
  }

  // A fold with another warning is another fold, so shutting one never hides the next.
  const wordsOf = (fold) =>
    fold.dataset.about ?? [...fold.querySelectorAll("summary, .warning")].map((one) => one.textContent).join();

  // Another electrode or fit comes on the same page, and counts as a new layout.
  let began;

  function restore() {
    const isAnew = began !== propsOf("base")?.data;
    began = propsOf("base")?.data;
    const dataset = new URLSearchParams(location.search).get("dataset");
    for (const fold of document.querySelectorAll("details.fold")) {
      const words = wordsOf(fold);
      if (names.get(fold)?.endsWith(words)) {
        if (isAnew) fold.open = stored().get(names.get(fold)) ?? fold.open;
        continue;
      }
      const asServed = fold.open || Boolean(fold.querySelector(".warning"));
      // What was read is one fold whether or not it is served as new.
      names.set(fold, [dataset, fold.dataset.about ? "" : asServed, words].join());
      fold.open = stored().get(names.get(fold)) ?? asServed;
    }
  }

  new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });

  addEventListener("click", ({ target }) => {
    const fold = target.closest?.("summary")?.parentElement;
    if (names.has(fold)) remember(names.get(fold), !fold.open);
  });

  // What is open only because it is new has been seen once its user gets to work.
  addEventListener("pointerdown", ({ target }) => {
    const fold = target.closest?.(".centre, .panels") && document.querySelector(".fold[data-new]");
    if (names.has(fold) && !stored().has(names.get(fold))) remember(names.get(fold), false);
  }, true);
})();
