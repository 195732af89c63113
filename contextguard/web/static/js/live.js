// The Live page.
import { get, post } from "./api.js";
import { badge, banner, byId, el, elWith, show } from "./dom.js";
import { action } from "./feedback.js";
import { count } from "./format.js";

// By their names in the API's state, which are also the ids of their cards.
const MEMORIES = ["in_place", "dreamguard"];
const evaluation = (label) => ({ title: "Evaluate", route: `evaluate?${new URLSearchParams({ label })}` });
const STEPS = [
  { title: "Load", route: "start" },
  evaluation("Before"),
  { title: "Dream", route: "dream" },
  evaluation("After the dream"),
  { title: "Roll back", route: "rollback" },
  evaluation("After rollback"),
];
const HOW_TO_APPLY =
  "Then start `ctxguard serve` again. The key, but not the endpoint, may also be in a `.env` file " +
  "in the folder where you start it.";

let nextStep = 0;

// `state` is "ready", "running" or "unavailable". The first step can always be taken again.
function showSteps(state) {
  const items = STEPS.map(({ title }, index) => {
    const isDone = index < nextStep;
    const attributes = {
      disabled: state !== "ready" || (index !== nextStep && index !== 0),
      "aria-current": index === nextStep && state !== "unavailable" && "step",
      "aria-busy": index === nextStep && state === "running" && "true",
      onclick: action(() => runSteps(index, index + 1)),
    };
    return el(
      "li",
      elWith(isDone ? "button.done" : "button", attributes, `${isDone ? "✓" : `${index + 1}.`} ${title}`),
    );
  });
  show(byId("steps"), items);
  byId("run").disabled = state !== "ready";
}

function scoreView({ label, correct, chars, answers }) {
  return el(
    correct === answers.length ? "div.right" : "div.wrong",
    el("div.figure", `${correct} / ${answers.length}`),
    el("div", label),
    el("div.quiet", count(chars, "character")),
  );
}

function answerView({ question, answer, expected, correct }) {
  const grade = correct ? badge("right") : badge("wrong", `expected ${expected}`);
  return el("li.finding", el("div", el("p.quiet", question), el("p", answer)), grade);
}

function showMemory(name, context, history) {
  const scores = history.map((entry) => ({ label: entry.label, ...entry[name] }));
  const latest = scores.at(-1);
  show(
    byId(name).querySelector(".outcome"),
    latest && el("div.scores", scores.map(scoreView)),
    el("h3", "Memory"),
    el("pre", context),
    latest && [el("h3", `Answers · ${latest.label}`), el("ul", latest.answers.map(answerView))],
  );
}

async function runSteps(from, to) {
  try {
    for (nextStep = from; nextStep < to; nextStep++) {
      showSteps("running");
      const state = await post(`live/${STEPS[nextStep].route}`);
      for (const name of MEMORIES) showMemory(name, state[name].context, state.history);
    }
  } catch (error) {
    error.message = `Step ${nextStep + 1} failed: ${error.message}`;
    throw error;
  } finally {
    showSteps("ready");
    (byId("steps").querySelector("[aria-current]") ?? byId("run")).focus({ preventScroll: true });
  }
}

async function load() {
  const { model, entries, detail, hint } = await get("live/setup");
  if (model) byId("intro").append(" The model is ", el("strong", model), ".");
  else show(byId("setup"), banner("warning", detail, hint, HOW_TO_APPLY));
  for (const name of MEMORIES) showMemory(name, entries.join("\n"), []);
  showSteps(model ? "ready" : "unavailable");
}

const runRemainingSteps = () => runSteps(nextStep % STEPS.length, STEPS.length);
byId("run").addEventListener("click", action(runRemainingSteps));
showSteps("unavailable");
action(load)();
