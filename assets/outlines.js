// Draws the lasso, the box and the circle. Plotly's own would test every point against them, and
// redraw the chart, only for the server to do both again.
(() => {
  const DRAG_PIXELS = 4, STEP_PIXELS = 2, PREVIEW_MS = 60;
  const SVG = "http://www.w3.org/2000/svg";
  const within = (value, low, high) => Math.min(Math.max(value, low), high);
  const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
  const pathOf = (corners) => `M${corners.join("L")}Z`;
  const ends = (type, [x0, y0], [x1, y1]) => ({ type, x0, y0, x1, y1 });

  // Each tool gives its path on the screen, and what the server is told, of the places passed.
  const tools = {
    lasso: { path: pathOf, drawn: (places) => ({ type: "path", path: pathOf(places) }) },
    select: {
      path: ([[x0, y0], ...rest], [x1, y1] = rest.at(-1)) => `M${x0},${y0}H${x1}V${y1}H${x0}Z`,
      drawn: (places) => ends("rect", places[0], places.at(-1)),
    },
    drawcircle: {
      path([[x, y], ...rest]) {
        const r = distance([x, y], rest.at(-1));
        return `M${x - r},${y}a${r},${r} 0 0 0 ${2 * r},0a${r},${r} 0 0 0 ${-2 * r},0`;
      },
      drawn: (places) => ends("circle", places[0], places.at(-1)),
    },
  };

  class Outline {
    constructor(area, press) {
      this.plot = area.closest(".js-plotly-plot");
      this.chart = area.closest("[data-chart]").dataset.chart;
      this.tool = tools[this.plot.layout.handling.draws];
      this.axes = this.plot._fullLayout._plots[area.dataset.subplot];
      this.frame = area.getBoundingClientRect();
      this.start = [press.clientX, press.clientY];
      this.places = [this.placeOf(press, this.frame.top)];
      this.previewedAt = 0;
    }

    // Where only the stretch along x counts, a box is as high as the chart.
    placeOf({ clientX, clientY }, edge) {
      const { left, right, top, bottom } = this.frame;
      const y = this.plot.layout.selectdirection === "h" ? edge : within(clientY, top, bottom);
      return [within(clientX, left, right), y];
    }

    extend(event) {
      const place = this.placeOf(event, this.frame.bottom);
      if (!this.sheet && distance(this.start, [event.clientX, event.clientY]) < DRAG_PIXELS) return;
      if (this.places.length > 2 && distance(...this.places.slice(-2)) < STEP_PIXELS) this.places.pop();
      this.places.push(place);
      if (!this.sheet) {
        this.sheet = document.body.appendChild(document.createElementNS(SVG, "svg"));
        this.sheet.setAttribute("class", "outline");
        this.sheet.append(document.createElementNS(SVG, "path"));
      }
      this.sheet.firstChild.setAttribute("d", this.tool.path(this.places));
      this.preview();
    }

    described() {
      const { xaxis, yaxis } = this.axes;
      const inData = ([x, y]) => [xaxis.p2c(x - this.frame.left), yaxis.p2c(y - this.frame.top)];
      const perPixel = (axis) => Math.abs(axis.p2c(1) - axis.p2c(0));
      const drawn = { ...this.tool.drawn(this.places.map(inData)), xref: xaxis._id };
      // The aspect is how much of y is as long on screen as one of x.
      return { drawn, aspect: perPixel(yaxis) / perPixel(xaxis) };
    }

    // One preview is under way at a time, and it is of the outline as it is when its turn comes.
    async preview() {
      const sketch = { part: "sketch", of: this.chart };
      if (this.isWaiting || !propsOf(sketch)) return;
      this.isWaiting = true;
      await pause(Math.max(this.previewedAt + PREVIEW_MS - Date.now(), 0));
      await atRest();
      this.isWaiting = false;
      if (this.hasEnded) return;
      this.previewedAt = Date.now();
      dash_clientside.set_props(sketch, { data: { ...this.described(), at: this.previewedAt } });
    }

    async end(isCancelled) {
      this.hasEnded = true;
      if (!this.sheet) return;
      gestures.dropClick();
      gestures.report(this.chart, isCancelled ? { cancelled: true } : this.described());
      // The server's own outline takes over.
      const drawn = new Promise((resume) => this.plot.once?.("plotly_react", resume));
      if (!isCancelled) await Promise.race([drawn, pause(PREVIEW_MS).then(atRest)]);
      this.sheet.remove();
    }
  }

  // A preview that came after its outline's end would paint over the selection, so it is dropped.
  let latestDrag = null;

  window.whileDrawing = async (ask) => {
    if (!latestDrag || latestDrag.signal.aborted) return null;
    const ended = new Promise((drop) => latestDrag.signal.addEventListener("abort", () => drop(null)));
    return Promise.race([ask(), ended]);
  };

  const drawingArea = ({ target }) =>
    target.matches?.("[data-chart] .nsewdrag") && target.closest(".js-plotly-plot").layout.handling?.draws ? target : null;

  addEventListener("pointerdown", (press) => {
    const area = drawingArea(press);
    if (!area || press.button || !press.isPrimary) return;
    const outline = new Outline(area, press);
    const drag = (latestDrag = new AbortController());
    const listen = (type, handle) => addEventListener(type, handle, { capture: true, passive: false, signal: drag.signal });
    function end(isCancelled) {
      drag.abort();
      outline.end(isCancelled);
    }
    listen("pointermove", (event) => event.isPrimary && outline.extend(event));
    listen("pointerup", () => end(false));
    listen("pointercancel", () => end(true));
    // Neither scroll the page nor select its text.
    for (const type of ["touchmove", "mousedown"]) listen(type, (event) => event.preventDefault());
  }, true);

  addEventListener("pointerover", (event) => {
    if (event.target.matches?.(".nsewdrag")) event.target.style.cursor = drawingArea(event) ? "crosshair" : "";
  }, { capture: true, passive: true });
})();
