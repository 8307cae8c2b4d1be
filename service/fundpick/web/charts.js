// Charts by Plotly, which is fetched when the first one is drawn. It reads tags in labels, so they are escaped here.

import * as format from "./format.js";
import { BENCHMARK_NAMES, SCALES } from "./groups.js";
import { h } from "./html.js";
import { language } from "./language.js";
import { note } from "./parts.js";
import { t } from "./texts.js";
import { useEffect, useRef, useState } from "./vendor/hooks.js";

export const COLOURS = {
  own: "#0e6b5c",
  faint: "#8fbfb6",
  peer: "#3f6fb5",
  ibovespa: "#c08419",
  cdi: "#6b7785",
  loss: "#b4372f",
};
export const FUND_COLOURS = [
  "#0e6b5c",
  "#3f6fb5",
  "#b4372f",
  "#7b4fb0",
  "#1e9fb3",
  "#d1609b",
  "#6f9a1d",
  "#14212e",
  "#e2711d",
  "#8a5a3c",
];

const AXIS = {
  fixedrange: true,
  automargin: true,
  gridcolor: "#e9ecee",
  zerolinecolor: "#b9c1c8",
  ticklabelstandoff: 6,
};
const [, thousands, decimal] = format.number(1000.5).match(/1(\D)000(\D)5/);
const CONFIG = {
  displayModeBar: false,
  locale: "reader",
  locales: { reader: { format: { shortMonths: format.MONTHS, decimal, thousands, dayMonth: "%-d %b" } } },
};

let loading;

function loadPlotly() {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(
      Object.assign(document.createElement("script"), { src: "static/plotly.min.js", onload, onerror }),
    );
  }).catch((error) => {
    loading = null;
    throw error;
  });
  return loading;
}

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function paint(plot, traces, { xaxis, yaxis, ...layout }) {
  const data = traces.map((trace) => ({ ...trace, name: escaped(trace.name), text: trace.text?.map(escaped) }));
  const whole = {
    width: plot.clientWidth,
    height: plot.clientHeight,
    margin: { t: 8, r: 16, b: 8, l: 8 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#56626f" },
    hoverlabel: { bgcolor: "#fff", bordercolor: "#d5dade", font: { color: "#14212e" }, namelength: 32 },
    showlegend: false,
    dragmode: false,
    xaxis: { ...AXIS, tickangle: 0, nticks: Math.max(4, Math.floor(plot.clientWidth / 100)), ...xaxis },
    yaxis: { ...AXIS, ...yaxis },
    ...layout,
  };
  Plotly.react(plot, data, whole, CONFIG);
}

/** `label` says what the chart shows, for those who cannot see it. */
function Chart({ label, simulated, short, traces, layout }) {
  const element = useRef();
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    const plot = element.current;
    // An observer fires once at the start, and then whenever the width changes.
    const observer = new ResizeObserver(() =>
      loadPlotly().then(
        () => plot.clientWidth > 0 && paint(plot, traces, layout),
        () => setFailed(true),
      ),
    );
    observer.observe(plot);
    return () => observer.disconnect();
  }, [traces, layout]);
  useEffect(() => {
    const plot = element.current;
    return () => window.Plotly?.purge(plot);
  }, []);
  const key = ({ name, line, marker }) =>
    h("li", h(`span.${line ? (line.dash ?? "solid") : "point"}`, { style: { color: (line ?? marker).color } }), name);
  return h(
    "figure",
    traces.length > 1 && h("ul.legend", traces.map(key)),
    failed && note(t("chart.failed")),
    h(
      short ? "div.frame.short" : "div.frame",
      { role: "img", "aria-label": label, "data-watermark": simulated ? t("badge.simulated") : undefined },
      h("div.plot", { ref: element }),
    ),
  );
}

const overTime = (tickformat, hoverformat, more) => ({
  hovermode: "x unified",
  xaxis: { type: "date", showgrid: false, hoverformat: language === "pt" ? "%d/%m/%Y" : "%-d %b %Y" },
  yaxis: { tickformat, hoverformat, ...more },
});

/** The axis reaches 1% at least, or a cash fund's wobble would look like a crash. */
export const FALLS = overTime(",~%", "+.2%", { autorangeoptions: { include: -0.01 } });
export const SCORES = overTime(".2~f", "+.3f");

/** Each series is {name, values, color}, and may have `width`, `dash` and `filled`. */
export function lines(about, dates, series, layout = overTime(",~%", "+.2%")) {
  const trace = ({ name, values, filled, ...line }) => ({
    name,
    x: dates,
    y: values,
    mode: "lines",
    line: { width: 1.4, ...line },
    ...(filled && { fill: "tozeroy", fillcolor: `${line.color}22` }),
  });
  return h(Chart, { ...about, traces: series.map(trace), layout });
}

/** Return the series to set beside funds that have this benchmark. `valuesOf` takes a benchmark's name in the API. */
export const benchmarks = (benchmark, valuesOf) =>
  SCALES[benchmark].benchmarks.map((name) => ({
    name: BENCHMARK_NAMES[name],
    values: valuesOf(name),
    color: COLOURS[name],
  }));

/** Each series is {name, dates, values, color}. */
export function bars(about, series) {
  const trace = ({ name, dates, values, color }) => ({ type: "bar", name, x: dates, y: values, marker: { color } });
  return h(Chart, { ...about, traces: series.map(trace), layout: { ...SCORES, barmode: "overlay" } });
}

/** Each group is {name, color, size, points}, and a point is [name, volatility, return]. A table must name them. */
export function riskReturn(about, returnTitle, groups) {
  const volatility = t("measure.volatility");
  const trace = ({ name, color, size, points }) => ({
    name,
    text: points.map((point) => point[0]),
    x: points.map((point) => point[1]),
    y: points.map((point) => point[2]),
    mode: "markers",
    marker: { color, size, line: { color: "#fff", width: size > 6 ? 1 : 0 } },
    cliponaxis: false,
    hovertemplate: `<b>%{text}</b><br>${returnTitle} %{y:.2%}<br>${volatility} %{x:.2%}<extra></extra>`,
  });
  const axis = (text) => ({ title: { text, standoff: 12, font: { size: 12 } }, tickformat: ".2~%", zeroline: false });
  const layout = { xaxis: axis(volatility), yaxis: axis(returnTitle), margin: { t: 20, r: 28, b: 8, l: 8 } };
  return h(Chart, { ...about, traces: groups.filter((group) => group.points.length).map(trace), layout });
}
