// Turns the frames stored by rfe_utils.explorer into sliders and charts. It needs no kernel and no network.

function element(tag, properties, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function buildExplorer(root) {
  const { sliders, charts, frames, curves } = JSON.parse(root.querySelector("script").textContent);
  const controls = sliders.map(({ label, values, start }) => {
    const row = element("label", {}, root);
    element("span", { textContent: label }, row);
    const input = element("input", { type: "range", min: 0, max: values.length - 1, value: start }, row);
    input.setAttribute("aria-label", label);
    return { input, values, readout: element("output", {}, row) };
  });
  const area = element("div", { className: "explorer-charts" }, root);
  const plots = charts.map(({ layout }) => {
    const plot = element("div", { role: "img" }, area);
    plot.setAttribute("aria-label", `Chart of ${layout.yaxis.title.text} against ${layout.xaxis.title.text}`);
    return plot;
  });

  function redraw() {
    let frame = 0;
    for (const { input, values, readout } of controls) {
      frame = frame * values.length + input.valueAsNumber;
      readout.textContent = values[input.valueAsNumber];
      input.setAttribute("aria-valuetext", readout.textContent);
    }
    const font = { color: getComputedStyle(root).color };
    charts.forEach(({ data, layout }, panel) => {
      const traces = data.map((style, curve) => ({ ...style, ...curves[frames[frame][panel][curve]] }));
      const themed = { ...layout, font, paper_bgcolor: "rgba(0,0,0,0)", width: plots[panel].clientWidth };
      Plotly.react(plots[panel], traces, themed, { displayModeBar: false });
    });
  }

  root.addEventListener("input", redraw);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(root);
  new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  redraw();
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".explorer").forEach(buildExplorer));
