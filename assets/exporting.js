// What exporting needs of the browser: the chart as it stands, the clipboard, and saving a file.
(() => {
  // A larger file is ready by now, and the browser streams it to the disk by itself.
  const MOST_BYTES_HELD = 2 ** 30;
  // The files on their way, by address, so that a tab that is closed leaves them to the next.
  const AWAITED = "eigenlens awaited ";
  const KEPT_MS = 24 * 3600 * 1000;

  const place = () => ({
    page: location.pathname.split("/").pop(),
    query: location.search,
    root: new URL(".", location.href).href,
    once: Math.random(),
  });

  // Only Plotly knows the frame that equal scales, zoom and rotation have led to.
  function snapshot(chart) {
    const plot = document.querySelector(`[data-chart="${chart}"] .js-plotly-plot`);
    if (!plot) return null;
    const full = plot._fullLayout;
    const layout = { ...plot.layout, width: full.width, height: full.height };
    for (const name of Object.keys(full).filter((key) => /^[xy]axis\d*$/.test(key))) {
      layout[name] = { ...layout[name], range: full[name].range, constrain: "domain" };
    }
    if (layout.scene) layout.scene = { ...layout.scene, camera: full.scene._scene?.getCamera() ?? full.scene.camera };
    return { data: plot.data, layout };
  }

  class FileErrand extends Errand {
    noted = null;

    constructor() {
      super("Preparing the file…");
      this.open();
    }

    async follow(response) {
      const address = await super.follow(response);
      if (address) localStorage.setItem((this.noted = AWAITED + address), Date.now());
      return address;
    }

    answered = (response) => response;

    close() {
      if (this.noted) localStorage.removeItem(this.noted);
      super.close();
    }
  }

  // A plain link would show neither that a slow file is coming, nor why it did not.
  window.saveFile = async (address, wantedName) => {
    const errand = new FileErrand();
    try {
      const response = await fetchPatiently(address, errand);
      if (!response.ok) return complain(await reason(response));
      const name = wantedName || nameOf(response);
      const note = response.headers.get("Eigenlens-Note");
      if (note) complain(decodeURIComponent(note));
      if (response.headers.get("Content-Length") > MOST_BYTES_HELD) {
        response.body.cancel();
        return handOver(response.url, name);
      }
      const held = URL.createObjectURL(await response.blob());
      handOver(held, name);
      setTimeout(() => URL.revokeObjectURL(held), 60000);
    } catch {
      complain("The connection dropped before the whole file had come. Try again.");
    } finally {
      errand.close();
    }
  };

  // Nobody has asked for it in this tab, so it is offered and not saved.
  async function resume(noted) {
    if (Date.now() - localStorage.getItem(noted) > KEPT_MS) return localStorage.removeItem(noted);
    const address = noted.slice(AWAITED.length);
    const errand = Object.assign(new FileErrand(), { noted });
    const response = await fetchPatiently(address, errand);
    if (!response.ok) return errand.conclude("A file that you asked for is missing", await reason(response));
    response.body.cancel();
    errand.conclude("Your file is ready", nameOf(response), () => saveFile(address));
  }

  Object.keys(localStorage).filter((key) => key.startsWith(AWAITED)).forEach(resume);

  function nameOf(response) {
    const named = response.headers.get("Content-Disposition");
    const [, name] = named.match(/filename\*=UTF-8''(\S+)/) ?? named.match(/filename="?([^";]+)/);
    return decodeURIComponent(name);
  }

  const handOver = (href, download) => Object.assign(document.createElement("a"), { href, download }).click();

  const reason = (response) =>
    response.json().then((body) => body.error, () => "The file could not be made. Reload the page and try again.");

  // The newer clipboard interface is absent over plain HTTP, which a lab's server often uses.
  function copy(button) {
    document.getElementById(button.dataset.copy).select();
    if (!document.execCommand("copy")) return;
    button.focus();
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  }

  addEventListener("click", (event) => {
    const item = event.target.closest?.("[data-ask], [data-fetch], [data-copy]");
    if (!item) return;
    const { ask, of, format, fetch } = item.dataset;
    const { page, query } = place();
    if (fetch) saveFile(`${fetch}${query || "?"}&page=${page}`);
    else if (ask) dash_clientside.set_props(ask, { data: { ...place(), format, of, figure: of && snapshot(of) } });
    else copy(item);
  }, true);

  // By now, assets/navigation.js has given a link the current view.
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[download][href*="download/"]');
    if (!link) return;
    event.preventDefault();
    saveFile(link.href, link.download);
  });
})();
