// A line chart in SVG, drawn again whenever its box changes size.
import { show, svg } from "./dom.js";

const MARGIN = { left: 52, right: 8, top: 18, bottom: 24 };
const painters = new WeakMap();
const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => painters.get(target)()));

function roundUp(value) {
  const step = 10 ** Math.floor(Math.log10(value)) / 5;
  return Math.ceil(value / step) * step;
}

// Where things go in a box. Each of the `length` values has a column, and `x` is its middle.
function plotOf(box, length, max) {
  const [left, right] = [MARGIN.left, box.clientWidth - MARGIN.right];
  const [top, bottom] = [MARGIN.top, box.clientHeight - MARGIN.bottom];
  const columnWidth = Math.max(right - left, 0) / length;
  const x = (index) => left + columnWidth * (index + 0.5);
  const y = (value) => bottom - (value / max) * (bottom - top);
  return { left, right, top, bottom, columnWidth, x, y };
}

function gridLine({ left, right, y }, value, text) {
  return [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
  ];
}

function seriesLine({ left, right, bottom, x, y }, { tone, values, filled }) {
  const points = values.map((value, index) => [x(index), y(value)]);
  if (!filled) return svg("polyline", { class: `series ${tone}`, points: points.join(" ") });
  const fullWidth = [[left, y(values[0])], ...points, [right, y(values.at(-1))]].join(" ");
  return [
    svg("polygon", { class: `area ${tone}`, points: `${left},${bottom} ${fullWidth} ${right},${bottom}` }),
    svg("polyline", { class: `series ${tone}`, points: fullWidth }),
  ];
}

// `series` is a list of { tone, values, filled }. `ticks` and `extras` are given the plot: the first returns
// a list of { x, text, anchor } for the bottom edge, the second more shapes.
export function lineChart(box, { label, series, format, max, ticks, extras }) {
  max ??= roundUp(Math.max(10, ...series.flatMap(({ values }) => values)));

  function paint() {
    const plot = plotOf(box, series[0].values.length, max);
    const tickLabel = ({ x, text, anchor }) => svg("text", { x, y: plot.bottom + 18, "text-anchor": anchor }, text);
    const chart = svg(
      "svg",
      { role: "img", "aria-label": label },
      [0, max / 2, max].map((value) => gridLine(plot, value, format(value))),
      series.map((each) => seriesLine(plot, each)),
      ticks(plot).map(tickLabel),
      extras(plot),
    );
    show(box, chart);
  }

  painters.set(box, paint);
  observer.observe(box);
  paint();
}

export function clearChart(box, message) {
  observer.unobserve(box);
  show(box, message);
}
