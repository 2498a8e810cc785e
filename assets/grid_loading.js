// Stands in for the grid's script, which is large and which many pages do without.
(() => {
  const Grid = React.lazy(() => new Promise((loaded, failed) => {
    const { src } = document.getElementById("grid-script");
    const onload = () => {
      loaded({ default: dash_ag_grid.AgGrid });
      // Dash would mount a grid anew if its kind of component changed.
      window.dash_ag_grid = { ...dash_ag_grid, AgGrid };
    };
    document.body.append(Object.assign(document.createElement("script"), { src, onload, onerror: failed }));
  }));
  const awaited = React.createElement("div", { "data-dash-is-loading": true });
  const AgGrid = (props) => React.createElement(React.Suspense, { fallback: awaited }, React.createElement(Grid, props));
  window.dash_ag_grid = { AgGrid };
})();
