// Reduces Plotly's events to geometry, which is all that the server needs to select rows.
(() => {
  const DRAG_PIXELS = 4;
  let hovered = null;
  let pressed = null;

  // assets/keys.js holds keys back until a gesture has been answered.
  function report(chart, data) {
    dash_clientside.set_props({ part: "gesture", of: chart }, { data: { ...data, at: Date.now() } });
    dispatchEvent(new Event("gesture"));
  }

  // Plotly takes the end of an outline for a click.
  let endsOutline = false;
  addEventListener("pointerdown", () => (endsOutline = false), true);
  window.gestures = { report, dropClick: () => (endsOutline = true) };

  const plotOf = (chart) => document.querySelector(`[data-chart="${chart}"] .js-plotly-plot`);
  const click = (chart, at, xref) =>
    report(chart, { click: at, xref, spans: plotOf(chart).layout.handling.spans });

  const zoomNow = () => propsOf("zoom")?.data;
  const changeZoom = (data) => dash_clientside.set_props("zoom", { data: { ...zoomNow(), ...data } });

  const handlers = {
    plotly_hover(chart, plot, event) {
      hovered = event.points?.[0] ?? null;
    },
    plotly_unhover() {
      hovered = null;
    },
    plotly_click(chart, plot, event) {
      if (plot.layout.scene || endsOutline) return;
      const point = event.points?.[0];
      const at = point ? [point.x, point.y] : [event.xvals?.[0], event.yvals?.[0]];
      if (at.every(Number.isFinite)) click(chart, at, (point?.xaxis ?? event.xaxes?.[0])?._id);
    },
    plotly_relayout(chart, plot, event) {
      const { xaxis, yaxis, handling } = plot.layout;
      if (Object.keys(event).some((key) => /^[xy]axis\.range/.test(key))) {
        const data = { chart, x: [...xaxis.range], y: [...yaxis.range], frame: handling.frame };
        if (handling.keepsSpan) dash_clientside.set_props({ part: "span", of: chart }, { data: data.x });
        else changeZoom(data);
      }
    },
  };

  // Listening to Plotly itself is far quicker than a Dash callback on each of its events.
  const heard = new WeakSet();
  function listen({ target }) {
    const plot = target.closest?.("[data-chart] .js-plotly-plot");
    if (!plot?.on || heard.has(plot)) return;
    heard.add(plot);
    const { chart } = plot.closest("[data-chart]").dataset;
    for (const [name, handle] of Object.entries(handlers)) {
      plot.on(name, (event) => plot.layout.handling?.frame && handle(chart, plot, event));
    }
  }
  for (const type of ["pointermove", "pointerdown", "wheel"]) {
    addEventListener(type, listen, { capture: true, passive: true });
  }

  // The server needs a chart's size to give a picture's dots that of markers, and to fit names or
  // a 3D box into the frame. Each report costs a redraw, so sizes go by steps.
  const SIZE_STEP = 1.08, WIDE = 1.3, RESIZING_MS = 200;
  const stepped = (pixels) => Math.round(SIZE_STEP ** Math.round(Math.log(pixels) / Math.log(SIZE_STEP)));
  const plots = () => [...document.querySelectorAll("[data-chart] .js-plotly-plot")];
  const needsSize = ({ layout }) => layout?.handling?.sized;

  function tellSizes() {
    const told = zoomNow()?.sizes ?? {};
    const sizes = { ...told };
    for (const plot of plots().filter(needsSize)) {
      const { chart } = plot.closest("[data-chart]").dataset;
      const { clientWidth: width, clientHeight: height } = plot;
      const fits = plot.layout.scene && !told[chart] && width > WIDE * height;
      if (width && height && !fits) sizes[chart] = [width, height].map(stepped);
    }
    if (JSON.stringify(sizes) !== JSON.stringify(told)) changeZoom({ sizes });
  }

  let resizing;
  const resizes = new ResizeObserver(() => {
    clearTimeout(resizing);
    resizing = setTimeout(tellSizes, RESIZING_MS);
  });
  const measured = new WeakMap();
  new MutationObserver(() => {
    const fresh = plots().filter((plot) => needsSize(plot) && measured.get(plot) !== plot.data);
    for (const plot of fresh) {
      measured.set(plot, plot.data);
      resizes.observe(plot);
    }
    if (fresh.length) tellSizes();
  }).observe(document.body, { childList: true, subtree: true });

  // Dash does not tell which keys were held during a click.
  addEventListener("click", (event) => {
    const line = event.target.closest?.("#legend button");
    if (!line || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
    event.stopPropagation();
    dash_clientside.set_props("legend-added", { data: { ...JSON.parse(line.id), at: Date.now() } });
  }, true);

  // In 3D, Plotly reports a press as a click even when it starts a rotation, and misses a quick
  // one. So a click there is a press and release in one place, on the point under the pointer.
  addEventListener("pointerdown", (event) => {
    const chart = event.target.closest(".gl-container")?.closest("[data-chart]")?.dataset.chart;
    const solid = chart && event.button === 0 && plotOf(chart).layout.scene;
    pressed = solid ? { chart, x: event.clientX, y: event.clientY, point: hovered } : null;
  }, true);

  addEventListener("pointerup", (event) => {
    const point = pressed && (pressed.point ?? hovered);
    if (point && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) < DRAG_PIXELS) {
      click(pressed.chart, [point.x, point.y, point.z]);
    }
    pressed = null;
  }, true);
})();
