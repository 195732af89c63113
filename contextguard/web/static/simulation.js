// The Simulation page.
import { clearChart, lineChart } from "./chart.js";
import { action, api, byId, count, el, show, svg } from "./page.js";

const SYSTEMS = { raw: "Raw log", in_place: "In place", dreamguard: "Rollback only", guarded: "Guarded" };
const form = byId("controls");
let latestRun = 0;

function draw(box, { rows, events }, suffix, settings) {
  lineChart(box, {
    series: Object.keys(SYSTEMS).map((tone) => ({ tone, values: rows.map((row) => row[`${tone}_${suffix}`]) })),
    ticks: [1, 10, 20, 30, 40, 50].map((turn) => ({ index: turn - 1, text: turn === 1 ? "turn 1" : String(turn) })),
    extras: ({ x, y, top }) => events.filter(({ type }) => type === "rollback").map(({ turn }) => [
      svg("line", { class: "event", x1: x(turn - 1), x2: x(turn - 1), y1: y(0), y2: y(top) }),
      svg("text", { x: x(turn - 1), y: y(top) - 7, "text-anchor": "end" }, "rollback"),
    ]),
    ...settings,
  });
}

const run = action(async () => {
  const thisRun = ++latestRun;
  const { seed, retention, auto_rollback, chatter } = form.elements;
  const query = { seed: seed.value, retention: retention.value, auto_rollback: auto_rollback.checked, chatter: chatter.checked };
  for (const id of ["recall", "size"]) clearChart(byId(id), el("p.empty", {}, "Simulating…"));
  const result = await api(`benchmark?${new URLSearchParams(query)}`).catch((error) => {
    for (const id of ["recall", "size"]) clearChart(byId(id), el("p.empty", {}, "No result."));
    throw error;
  });
  if (thisRun !== latestRun) return;
  const last = result.rows.at(-1);
  show(byId("results"), Object.entries(SYSTEMS).map(([name, title]) => el(`div.card.${name}`, {},
    el("h2", {}, title),
    el("div.figure", {}, `${last[`${name}_acc`]}%`),
    el("span.quiet", {}, `recall at the end, ${Math.min(...result.rows.map((row) => row[`${name}_acc`]))}% at worst; ${count(last[`${name}_chars`], "character")}`))));
  draw(byId("recall"), result, "acc", { label: "Recall of each system by turn", max: 100, format: (value) => `${value}%` });
  draw(byId("size"), result, "chars", { label: "Context size of each system by turn", format: (value) => value.toLocaleString("en") });
});

form.addEventListener("submit", run);
form.addEventListener("change", () => form.requestSubmit());
form.elements.retention.addEventListener("input", ({ target }) => show(byId("retention"), `${Math.round(target.value * 100)}%`));
run();
