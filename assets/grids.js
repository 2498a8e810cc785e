// Makes each column of a grid as wide as its text, which only a browser can measure.
(() => {
  const PADDING_PX = 14;
  const WIDEST_PX = 420;
  const ROWS_READ = 5000;
  const TEXTS_MEASURED = 12;
  const pen = document.createElement("canvas").getContext("2d");

  function widthOf(api, column, rows) {
    const texts = rows.map((rowNode) => String(api.getCellValue({ rowNode, colKey: column, useFormatter: true }) ?? ""));
    const longest = [...new Set(texts)].sort((a, b) => b.length - a.length).slice(0, TEXTS_MEASURED);
    const widths = [column.getColDef().headerName, ...longest].map((text) => pen.measureText(text).width);
    const needed = Math.ceil(Math.max(...widths)) + PADDING_PX;
    return Math.min(Math.max(needed, column.getMinWidth()), WIDEST_PX);
  }

  // Those that fit fill the grid, as half a number at its edge would read as another number.
  function filling(widths, room) {
    let count = 0;
    while (count < widths.length && widths[count] <= room) room -= widths[count++];
    return widths.map((width, place) => (place < count ? width + Math.floor((room + place) / count) : width));
  }

  // Rows that are out of sight count too, so that nothing moves or is cut on scrolling.
  function fitColumns(api) {
    if (api.isDestroyed()) return;
    const rows = [];
    api.forEachNode((node) => rows.length < ROWS_READ && rows.push(node));
    pen.font = `500 12px ${getComputedStyle(document.body).fontFamily}`;
    const columns = api.getColumns() ?? [];
    const { left, right } = api.getHorizontalPixelRange();
    const widths = filling(columns.map((column) => widthOf(api, column, rows)), Math.floor(right - left));
    api.setColumnWidths(columns.map((key, place) => ({ key, newWidth: widths[place] })));
  }

  // A scroll bar comes or goes only once the rows are drawn.
  const fitSoon = (api) => requestAnimationFrame(() => fitColumns(api));

  function listAll({ type, direction }) {
    const listing = { view: "listing" };
    const isTold = [type, "sortChanged"].includes(propsOf(listing).value);
    if (direction !== "horizontal" && !isTold) dash_clientside.set_props(listing, { value: type });
  }

  window.dashAgGridFunctions = { ...window.dashAgGridFunctions, fitColumns: fitSoon, listAll };
})();
