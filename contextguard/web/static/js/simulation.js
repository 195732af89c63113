// The Simulation page.
import { get } from "./api.js";
import { clearChart, lineChart } from "./chart.js";
import { byId, el, show, svg } from "./dom.js";
import { action } from "./feedback.js";
import { count, number } from "./format.js";

// By their names in the API's rows.
const SYSTEMS = [
  { name: "raw", title: "Raw log", about: "Never compresses." },
  { name: "in_place", title: "In place", about: "The digest replaces the log." },
  { name: "dreamguard", title: "Rollback only", about: "Undoes its digests afterwards." },
  { name: "guarded", title: "Guarded", about: "Repairs each digest first." },
];
const TICK_TURNS = [1, 10, 20, 30, 40, 50];

const form = byId("controls");
let isRunning = false;

const column = (rows, name, measure) => rows.map((row) => row[`${name}_${measure}`]);

function resultTile({ name, title, about }, rows) {
  const recall = column(rows, name, "acc");
  return el(
    `div.card.${name}`,
    el("h2", title),
    el("p.quiet", about),
    el("p", el("span.figure", `${recall.at(-1)}%`), el("span.quiet", " recall")),
    el("div.quiet", `${Math.min(...recall)}% at worst`),
    el("div.quiet", count(column(rows, name, "chars").at(-1), "character")),
  );
}

function rollbackMark({ x, top, bottom }, turn) {
  return [
    svg("line", { class: "event", x1: x(turn - 1), x2: x(turn - 1), y1: top, y2: bottom }),
    svg("text", { x: x(turn - 1), y: top - 8, "text-anchor": "end" }, "rollback"),
  ];
}

function draw(box, { rows, events }, measure, settings) {
  const rollbacks = events.filter(({ type }) => type === "rollback");
  lineChart(box, {
    series: SYSTEMS.map(({ name }) => ({ tone: name, values: column(rows, name, measure) })),
    ticks: ({ x }) =>
      TICK_TURNS.map((turn) => ({ x: x(turn - 1), text: turn === 1 ? "turn 1" : String(turn), anchor: "middle" })),
    extras: (plot) => rollbacks.map(({ turn }) => rollbackMark(plot, turn)),
    ...settings,
  });
}

function showResult(result) {
  const tiles = SYSTEMS.map((system) => resultTile(system, result.rows));
  show(byId("results"), tiles);
  draw(byId("recall"), result, "acc", { label: "Recall by turn", max: 100, format: (value) => `${value}%` });
  draw(byId("size"), result, "chars", { label: "Context size by turn", format: number });
}

function showNoResult() {
  show(byId("results"));
  for (const id of ["recall", "size"]) clearChart(byId(id), el("p.empty", "No result."));
}

function settings() {
  const query = new URLSearchParams(new FormData(form));
  // The field also takes 1e3 and 7.0.
  query.set("seed", form.elements.seed.valueAsNumber);
  return String(query);
}

// One simulation at a time. If the controls moved meanwhile, their latest position is run next.
async function simulate() {
  if (isRunning) return;
  isRunning = true;
  byId("outcome").ariaBusy = "true";
  try {
    let shown;
    while (shown !== settings() && form.checkValidity()) {
      shown = settings();
      showResult(await get("benchmark", shown));
    }
  } catch (error) {
    showNoResult();
    throw error;
  } finally {
    isRunning = false;
    byId("outcome").ariaBusy = null;
  }
}

function showRetention() {
  show(byId("retention-percent"), `${Math.round(form.elements.retention.value * 100)}%`);
}

for (const legend of document.querySelectorAll(".legend")) {
  const keys = SYSTEMS.map(({ name, title }) => el(`li.${name}`, title));
  show(legend, keys);
}
form.addEventListener("submit", action(simulate));
form.addEventListener("change", () => form.requestSubmit());
form.addEventListener("input", showRetention);
// After Back, the browser puts the controls as they were only once the scripts have run.
window.addEventListener("pageshow", () =>
  setTimeout(() => {
    showRetention();
    form.requestSubmit();
  }),
);
