// Reduces Plotly's events to geometry, which is all that the server needs to select rows.
(() => {
  const DRAG_PIXELS = 4;
  let hovered = null;
  let pressed = null;

  const gesture = (chart, data) =>
    dash_clientside.set_props({ part: "gesture", of: chart }, { data: { ...data, at: Date.now() } });
  const plotOf = (chart) => document.querySelector(`[data-chart="${chart}"] .js-plotly-plot`);
  // How much of y is as long on screen as one of x.
  const perPixel = (axis) => Math.abs(axis.p2d(1) - axis.p2d(0));
  const aspectOf = ({ xaxis, yaxis }) => perPixel(yaxis) / perPixel(xaxis);

  const handlers = {
    plotly_hover(chart, plot, event) {
      hovered = event.points?.[0] ?? null;
    },
    plotly_unhover() {
      hovered = null;
    },
    plotly_click(chart, plot, event) {
      if (plot.layout.scene) return;
      const point = event.points?.[0];
      const click = point ? [point.x, point.y] : [event.xvals?.[0], event.yvals?.[0]];
      if (click.every(Number.isFinite)) gesture(chart, { click, xref: point?.data.xaxis });
    },
    plotly_relayout(chart, plot, event) {
      const { xaxis, yaxis, meta } = plot.layout;
      const drawn = event.selections?.at(-1) ?? event.shapes?.findLast((shape) => shape.editable);
      if (drawn) gesture(chart, { drawn: { ...drawn }, aspect: aspectOf(plot._fullLayout) });
      else if (Object.keys(event).some((key) => /^[xy]axis\.range/.test(key))) {
        const data = { chart, x: [...xaxis.range], y: [...yaxis.range], frame: meta.frame };
        if (meta.keepsSpan) dash_clientside.set_props({ part: "span", of: chart }, { data: data.x });
        else dash_clientside.set_props("zoom", { data });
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
      plot.on(name, (event) => plot.layout.meta?.frame && handle(chart, plot, event));
    }
  }
  for (const type of ["pointermove", "pointerdown", "wheel"]) {
    addEventListener(type, listen, { capture: true, passive: true });
  }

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
      gesture(pressed.chart, { click: [point.x, point.y, point.z] });
    }
    pressed = null;
  }, true);
})();
