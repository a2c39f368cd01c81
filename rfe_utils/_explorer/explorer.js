// Brings each still explorer to life. Every output carries this script, so it declares no global variable.
{
  const element = (tag, properties, parent) => parent.appendChild(Object.assign(document.createElement(tag), properties));

  const shape = (tag, attributes, parent) => {
    const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };

  const place = ({ log, data: [low, high], place: [first, last] }, value) => {
    const scale = log ? Math.log : Number;
    const along = (scale(value ?? NaN) - scale(low)) / (scale(high) - scale(low));
    // Browsers drop a path that strays very far.
    return Number.isFinite(along) ? first + (last - first) * Math.max(-1e3, Math.min(along, 1e3)) : NaN;
  };

  // A point that starts a run is a stroke of no length, which a round cap shows as a dot.
  const outline = (points, joined) =>
    points.map(({ at, shown }, i) => (!shown ? "" : joined && points[i - 1]?.shown ? `L${at}` : `M${at}h0`)).join("");

  const distanceToSegment = ([x, y], [ax, ay], [bx, by]) => {
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2) || 0;
    const share = Math.max(0, Math.min(along, 1));
    return Math.hypot(ax + share * (bx - ax) - x, ay + share * (by - ay) - y);
  };

  // Whether a fifth or more of the part of `lower` that is on the chart runs along `upper`.
  const covers = (upper, lower, joined, box) => {
    const segments = (points) =>
      points.map((end, i) => [points[i - joined], end]).filter((ends) => ends.every((end) => end?.shown)).map((ends) => ends.map(({ at }) => at));
    const above = segments(upper);
    let [seen, hidden] = [0, 0];
    for (const [[ax, ay], [bx, by]] of segments(lower)) {
      const length = Math.hypot(bx - ax, by - ay) || 1, samples = Math.min(Math.ceil(length / 8), 200);
      for (let i = 0.5; i < samples; i++) {
        const at = [ax + ((bx - ax) * i) / samples, ay + ((by - ay) * i) / samples];
        if (at[1] < box.y || at[1] > box.y + box.height) continue;
        seen += length / samples;
        if (above.some((ends) => distanceToSegment(at, ...ends) < 1.5)) hidden += length / samples;
      }
    }
    return hidden > seen / 5;
  };

  // Replaces the picture by its own axes, in the page's text colour and without their curves.
  const inlineAxes = (image) => {
    const text = new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]), (c) => c.charCodeAt(0)));
    const svg = new DOMParser().parseFromString(text.replaceAll("#000000", "currentColor"), "image/svg+xml").documentElement;
    svg.querySelectorAll("style, metadata, [id^=still_]").forEach((node) => node.remove());
    for (const group of svg.querySelectorAll("g[id]")) {
      group.dataset.part = group.id.replace(/_\d+$/, "");
      group.removeAttribute("id");
    }
    svg.setAttribute("role", "img");
    svg.setAttribute("aria-label", image.alt);
    image.replaceWith(svg);
    return svg;
  };

  // Returns the function that draws curves on this chart.
  const liveChart = (root, { x, y, colors, kinds }) => {
    const svg = inlineAxes(root.querySelector("img"));
    const box = { x: x.place[0], y: y.place[1], width: x.place[1] - x.place[0], height: y.place[0] - y.place[1] };
    const clipped = shape("svg", { ...box, viewBox: Object.values(box).join(" "), style: "overflow: hidden" }, svg);
    // A reference is dashed, so it hides no line. Dots go on top, with a rim that parts them from a line of their colour.
    const layers = { line: shape("g", {}, clipped), reference: shape("g", {}, clipped), points: clipped };
    const rim = shape("path", { class: "explorer-rim" }, clipped);
    const paths = kinds.map((kind, i) => shape("path", { class: `explorer-curve ${kind}`, stroke: colors[i], "data-curve": i }, layers[kind]));
    const labels = root.querySelectorAll(".explorer-legend span span");
    const ring = shape("circle", { r: 0, fill: "none", stroke: "currentColor" }, clipped);
    const tip = element("div", { className: "explorer-tip" }, root);
    let drawn = [];

    const mark = (point) => {
      tip.textContent = point?.text ?? "";
      ring.setAttribute("r", point ? 4 : 0);
      if (point) ring.setAttribute("transform", `translate(${point.at})`);
    };
    const markNearest = (event) => {
      const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const distance = ({ at }) => Math.hypot(at[0] - pointer.x, at[1] - pointer.y);
      mark(drawn.filter((point) => distance(point) < 25).sort((a, b) => distance(a) - distance(b))[0]);
    };
    svg.addEventListener("mousemove", markNearest); // a tap sends this too
    svg.addEventListener("mouseleave", () => mark());

    return (curves) => {
      mark();
      const placed = curves.map(([xs, ys, label], curve) => {
        const points = xs.map((_, i) => {
          const at = [place(x, xs[i]), place(y, ys[i])].map((value) => Number(value.toFixed(3)));
          return { at, shown: !at.includes(NaN), text: `${label}: (${xs[i]}, ${ys[i]})` };
        });
        paths[curve].setAttribute("d", outline(points, kinds[curve] !== "points"));
        labels[curve].textContent = label;
        return points;
      });
      rim.setAttribute("d", placed.map((points, curve) => (kinds[curve] === "points" ? outline(points, false) : "")).join(""));
      const named = [...placed.keys()].filter((curve) => curves[curve][2]);
      drawn = named.flatMap((curve) => placed[curve]);
      // A line that runs along earlier ones is dashed, so that they show in its gaps. A dot on a dot is smaller.
      const depths = [];
      for (const curve of named.filter((curve) => kinds[curve] !== "reference")) {
        const earlier = named.filter((other) => other < curve && kinds[other] === kinds[curve]);
        const below = earlier.filter((other) => covers(placed[curve], placed[other], kinds[curve] === "line", box));
        depths[curve] = Math.max(0, ...below.map((other) => depths[other] + 1));
      }
      depths.forEach((depth, curve) => {
        const count = 1 + Math.max(...depths.filter((_, other) => kinds[other] === kinds[curve]));
        paths[curve].classList.toggle("on-top", depth > 0);
        paths[curve].style.setProperty("--share", 1 - depth / count);
        if (kinds[curve] === "line") labels[curve].previousElementSibling.textContent = depth ? "╍" : "━";
      });
    };
  };

  const liveExplorer = (root, { sliders, charts, frames, parts }) => {
    const area = root.querySelector(".explorer-controls");
    area?.replaceChildren();
    // Otherwise JupyterLab takes the arrow keys, to move between cells.
    area?.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
    const controls = sliders.map(({ label, values, start }) => {
      const row = element("label", {}, area);
      element("span", { textContent: label }, row);
      // With autocomplete, Back would restore the handle and send no event.
      const input = element("input", { type: "range", min: 0, max: values.length - 1, value: start, autocomplete: "off" }, row);
      input.setAttribute("aria-label", label);
      return { input, values, readout: element("output", {}, row) };
    });
    const painters = [...root.querySelectorAll(".explorer-chart")].map((chart, i) => liveChart(chart, charts[i]));

    const redraw = () => {
      let frame = 0;
      for (const { input, values, readout } of controls) {
        frame = frame * values.length + input.valueAsNumber;
        readout.textContent = values[input.valueAsNumber];
        input.setAttribute("aria-valuetext", readout.textContent);
      }
      painters.forEach((paint, panel) => paint(frames[frame][panel].map((curve) => curve.map((part) => parts[part]))));
    };
    area?.addEventListener("input", redraw);
    redraw();
  };

  // A widget's HTML runs no script, but an element of our own is told whenever it reaches the page.
  class Start extends HTMLElement {
    connectedCallback() {
      const root = this.parentElement;
      if (root.querySelector("img")) liveExplorer(root, JSON.parse(this.previousElementSibling.textContent));
    }
  }
  if (!customElements.get("explorer-start")) customElements.define("explorer-start", Start);
}
