// The Live page.
import { action, api, badge, banner, byId, count, el, show } from "./page.js";

const evaluate = (label) => ["Evaluate", `evaluate?label=${encodeURIComponent(label)}`];
const STEPS = [["Load", "start"], evaluate("Before"), ["Dream", "dream"], evaluate("After the dream"), ["Roll back", "rollback"], evaluate("After rollback")];
let done = 0;
let isReady = false;

function showSteps(isBusy = false) {
  byId("run").disabled = isBusy || !isReady;
  show(byId("steps"), STEPS.map(([title], at) => el("li", {},
    el(at < done ? "button.done" : "button", { disabled: isBusy || !isReady || (at !== done && at !== 0), onclick: action(() => runSteps(at, at + 1)) },
      `${at < done ? "✓" : `${at + 1}.`} ${title}${isBusy && at === done ? "…" : ""}`))));
}

function showMemory(name, context, history) {
  const answers = history.at(-1)?.[name].answers ?? [];
  show(byId(name).lastElementChild,
    el("div.scores", {}, history.map(({ label, [name]: { correct, chars, answers: all } }) => el(correct === all.length ? "div.right" : "div.wrong", {},
      el("div.figure", {}, `${correct} / ${all.length}`), el("div", {}, label), el("div.quiet", {}, count(chars, "character"))))),
    el("h3", {}, "Memory"), el("pre", {}, context),
    answers.length > 0 && el("h3", {}, "Latest answers"),
    el("ul", {}, answers.map(({ question, answer, expected, correct }) => el("li.finding", {},
      el("div", {}, el("p.quiet", {}, question), el("p", {}, answer)),
      badge(correct ? "right" : "wrong", correct ? "right" : `was ${expected}`)))));
}

async function runSteps(from, to) {
  try {
    for (done = from; done < to; done++) {
      showSteps(true);
      const state = await api(`live/${STEPS[done][1]}`, {});
      for (const name of ["in_place", "dreamguard"]) showMemory(name, state[name].context, state.history);
    }
  } finally {
    showSteps();
    (byId("steps").querySelectorAll("button")[done] ?? byId("run")).focus({ preventScroll: true });
  }
}

byId("run").addEventListener("click", action(() => runSteps(done % STEPS.length, STEPS.length)));
showSteps();
action(async () => {
  const { model, entries, detail, hint } = await api("live/setup");
  isReady = Boolean(model);
  if (model) byId("intro").append(` The model is ${model}.`);
  else show(byId("setup"), banner("warning", detail, hint, "Then start `ctxguard serve` again. A key, but not an endpoint, may also be in a `.env` file in the folder where you start it."));
  for (const name of ["in_place", "dreamguard"]) showMemory(name, entries.join("\n"), []);
  showSteps();
})();
