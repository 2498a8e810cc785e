// Dash throws where it is asked for a component that no page has had.
window.propsOf = (id) => {
  try {
    return dash_component_api.getLayout(id)?.props;
  } catch {
    return undefined;
  }
};

window.pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// Dash marks a component as loading only once its request is out, which is too late.
window.isUnderWay = () => {
  const { stored, ...stages } = dash_stores[0].getState().callbacks;
  return Object.values(stages).some((callbacks) => callbacks.length);
};

window.atRest = async () => {
  while (isUnderWay()) await pause(5);
};
