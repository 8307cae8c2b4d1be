// Plotly, fetched when a chart is first drawn. It reads tags in labels, so they are escaped here.

import { fill, h, note } from "./dom.js";

export const COLOURS = {
  own: "#0e6b5c", faint: "#8fbfb6", peer: "#3f6fb5", ibovespa: "#c08419", cdi: "#6b7785", loss: "#b4372f",
};
const GRID = "#e9ecee";

let loading;
const plotly = () =>
  (loading ??= new Promise((onload, onerror) =>
    document.head.append(h("script", { src: "static/plotly.min.js", onload, onerror }))));
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** `label` says what the chart shows, to those who cannot see it. */
function chart({ label, simulated, short }, traces, { xaxis, yaxis, ...layout }) {
  const plot = h(short ? "div.plot.short" : "div.plot", { role: "img", "aria-label": label });
  const axis = { fixedrange: true, automargin: true, gridcolor: GRID, zerolinecolor: "#b9c1c8", ticklabelstandoff: 6 };
  const look = {
    margin: { t: 8, r: 8, b: 8, l: 8 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#56626f" },
    hoverlabel: { bgcolor: "#fff", bordercolor: "#d5dade", font: { color: "#14212e" }, namelength: -1 },
    showlegend: false,
    dragmode: false,
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
  };
  const data = traces.map((trace) => ({ ...trace, name: escaped(trace.name), text: trace.text?.map(escaped) }));
  // An observer fires once the plot is in the page and has a width, whenever that changes, and when it leaves.
  const observer = new ResizeObserver(async () => {
    try {
      await plotly();
    } catch {
      loading = null;
      return fill(plot, note("The chart library did not load."));
    }
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    if (plot.isConnected) return Plotly.react(plot, data, { ...look, ...layout, ...size }, { displayModeBar: false });
    observer.disconnect();
    Plotly.purge(plot);
  });
  observer.observe(plot);
  const key = ({ name, line, marker }) =>
    h("li", h(`span.${line ? (line.dash ?? "solid") : "point"}`, { style: { color: (line ?? marker).color } }), name);
  return h(simulated ? "figure.simulated" : "figure", traces.length > 1 && h("ul.legend", traces.map(key)), plot);
}

const overTime = (tickformat, hoverformat) => ({
  hovermode: "x unified",
  xaxis: { type: "date", showgrid: false, hoverformat: "%-d %b %Y" },
  yaxis: { tickformat, hoverformat },
});

/** Each series is {name, values, color}, and optionally `width`, `dash` and `filled`. */
export function lines(about, dates, series, layout = overTime(",~%", "+.1%")) {
  const trace = ({ name, values, filled, ...line }) => ({
    name, x: dates, y: values, mode: "lines", line: { width: 1.4, ...line },
    ...(filled && { fill: "tozeroy", fillcolor: `${line.color}22` }),
  });
  return chart(about, series.map(trace), layout);
}

export const SCORES = overTime(".2~f", "+.3f");

export const benchmarks = (cdi, ibovespa) => [
  { name: "Ibovespa", values: ibovespa, color: COLOURS.ibovespa },
  { name: "CDI", values: cdi, color: COLOURS.cdi },
];

/** Each series is {name, dates, values, color}. */
export function bars(about, series) {
  const trace = ({ name, dates, values, color }) => ({ type: "bar", name, x: dates, y: values, marker: { color } });
  return chart(about, series.map(trace), { ...SCORES, barmode: "overlay" });
}

/** Where a point's label goes: on the side away from its nearest neighbour. */
function freeSide(point, points) {
  const extent = (values) => Math.max(...values) - Math.min(...values);
  const [width, height] = [1, 2].map((axis) => extent(points.map((each) => each[axis])));
  const others = points.filter((other) => other !== point);
  const offsets = others.map(([, x, y]) => [(x - point[1]) / width, (y - point[2]) / height]);
  const [right, above] = offsets.sort((one, other) => Math.hypot(...one) - Math.hypot(...other))[0] ?? [0, 0];
  const closeBeside = Math.abs(right) > 3 * Math.abs(above) && Math.abs(right) < 0.06;
  if (closeBeside) return right > 0 ? "middle left" : "middle right";
  return above > 0 ? "bottom center" : "top center";
}

/** Each group is {name, color, size, points}, and a point is [name, volatility, return]. */
export function riskReturn(about, returnTitle, groups) {
  const all = groups.flatMap((group) => group.points);
  const trace = ({ name, color, size, labelled, points }) => ({
    name,
    text: points.map((point) => point[0]),
    x: points.map((point) => point[1]),
    y: points.map((point) => point[2]),
    mode: labelled ? "markers+text" : "markers",
    marker: { color, size, line: { color: "#fff", width: size > 6 ? 1 : 0 } },
    textposition: labelled ? points.map((point) => freeSide(point, all)) : undefined,
    textfont: { size: 10 },
    cliponaxis: false,
    hovertemplate: "<b>%{text}</b><br>Return %{y:.1%}<br>Volatility %{x:.1%}<extra></extra>",
  });
  const axis = (text) => ({ title: { text, standoff: 12, font: { size: 12 } }, tickformat: ".1~%", zeroline: false });
  const margin = { t: 20, r: 28, b: 8, l: 8 };
  const layout = { xaxis: axis("Volatility, annualised"), yaxis: axis(returnTitle), margin };
  return chart(about, groups.filter((group) => group.points.length).map(trace), layout);
}
