// Plotly keeps equal scales by widening a range, and never narrows it again, so a cloud would
// shrink with each change of its card's shape. It therefore starts from the server's ranges anew.
(() => {
  const watched = new WeakSet();

  // This runs ahead of Plotly's own resizing, which then reads the layout.
  const resizes = new ResizeObserver((changes) => {
    for (const { target: { layout } } of changes) {
      if (!layout?.handling?.ranges || !layout.yaxis.scaleanchor) continue;
      [layout.xaxis.range, layout.yaxis.range] = structuredClone(layout.handling.ranges);
    }
  });

  new MutationObserver(() => {
    for (const plot of document.querySelectorAll(".cloud .js-plotly-plot")) {
      if (!watched.has(plot)) resizes.observe(plot);
      watched.add(plot);
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
