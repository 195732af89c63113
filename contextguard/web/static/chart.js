// A line chart in SVG, drawn again whenever its box changes size.
import { show, svg } from "./page.js";

const MARGIN = { left: 54, right: 12, top: 14, bottom: 22 };
const painters = new WeakMap();
const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => painters.get(target)()));

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil((value / unit) * 5) * (unit / 5);
}

// `series` is a list of { tone, values, filled }. `extras` draws more, given the scales.
export function lineChart(box, { label, series, format, ticks, max, extras }) {
  const length = series[0].values.length;
  const top = max ?? roundUp(Math.max(2, ...series.flatMap(({ values }) => values)));

  function paint() {
    const { clientWidth: width, clientHeight: height } = box;
    const step = (width - MARGIN.left - MARGIN.right) / length;
    const x = (index) => MARGIN.left + step * (index + 0.5);
    const y = (value) => height - MARGIN.bottom - (value / top) * (height - MARGIN.top - MARGIN.bottom);
    const grid = [0, top / 2, top].map((value) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]);
    const lines = series.map(({ tone, values, filled }) => {
      const inner = values.map((value, index) => `${x(index)},${y(value)}`).join(" ");
      const [left, right] = [MARGIN.left, width - MARGIN.right];
      const points = filled ? `${left},${y(values[0])} ${inner} ${right},${y(values.at(-1))}` : inner;
      return [
        filled && svg("polygon", { class: `area ${tone}`, points: `${left},${y(0)} ${points} ${right},${y(0)}` }),
        svg("polyline", { class: `series ${tone}`, points }),
      ];
    });
    const labels = ticks.map(({ index, text, anchor = "middle" }) =>
      svg("text", { x: x(index), y: height - 4, "text-anchor": anchor }, text));
    show(box, svg("svg", { width, height, role: "img", "aria-label": label }, grid, lines, labels, extras?.({ x, y, step, top })));
  }

  painters.set(box, paint);
  observer.observe(box);
  paint();
}

export function clearChart(box, ...content) {
  observer.unobserve(box);
  show(box, content);
}
