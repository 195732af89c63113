// The Live page. The run is kept in the browser, so no other tab and no restart of the server can disturb it.
import { get, post } from "./api.js";
import { badge, banner, byId, el, elWith, show } from "./dom.js";
import { action } from "./feedback.js";
import { count } from "./format.js";

// By their names in the API's state, which are also the ids of their cards.
const MEMORIES = ["in_place", "dreamguard"];
const TITLES = ["Load", "Evaluate", "Dream", "Evaluate", "Roll back", "Evaluate"];
// What follows the loading.
const SCRIPT = [
  { action: "evaluate", label: "Before" },
  { action: "dream" },
  { action: "evaluate", label: "After the dream" },
  { action: "rollback" },
  { action: "evaluate", label: "After rollback" },
];
const HOW_TO_APPLY =
  "Then start `ctxguard serve` again. The key, but not the endpoint, may also be in a `.env` file " +
  "in the folder where you start it.";

// { model, done, state }: how many steps are done, and the API's answer to the last of them.
let run;
let waiting;

// A new tab starts from a copy of the newest run.
function savedRun(model) {
  const saved = JSON.parse(sessionStorage.getItem("live") ?? localStorage.getItem("live"));
  return saved?.model === model ? saved : { model, done: 0 };
}

// The first step can always be taken again.
function showSteps() {
  const isReady = Boolean(run.model) && !waiting;
  const items = TITLES.map((title, index) => {
    const isDone = index < run.done;
    const attributes = {
      disabled: !isReady || (index !== run.done && index !== 0),
      "aria-current": index === run.done && Boolean(run.model) && "step",
      onclick: action(() => runSteps(index, index + 1)),
    };
    return el(
      "li",
      elWith(isDone ? "button.done" : "button", attributes, `${isDone ? "✓" : `${index + 1}.`} ${title}`),
    );
  });
  show(byId("steps"), items);
  byId("run").disabled = !isReady;
  byId("waiting").hidden = !waiting;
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
  return el("li.finding", el("div.what", el("p.quiet", question), el("p", answer)), grade);
}

function showMemory(name, { context, refused }, history) {
  const scores = history.map((entry) => ({ label: entry.label, ...entry[name] }));
  const latest = scores.at(-1);
  show(
    byId(name).querySelector(".outcome"),
    latest && el("div.scores", scores.map(scoreView)),
    refused && banner("right", refused, "The memory stayed as it was."),
    el("h3", "Memory"),
    el("pre", context),
    latest && [el("h3", `Answers · ${latest.label}`), el("ul", latest.answers.map(answerView))],
  );
}

function keep(newRun) {
  run = newRun;
  sessionStorage.setItem("live", JSON.stringify(run));
  if (run.state) for (const name of MEMORIES) showMemory(name, run.state[name], run.state.history);
}

async function takeStep(index) {
  const started = Date.now();
  const seconds = () => Math.round((Date.now() - started) / 1000);
  const tick = () => show(byId("waiting-text"), `Step ${index + 1}: waiting for ${run.model}, ${seconds()} s so far`);
  const timer = setInterval(tick, 1000);
  tick();
  showSteps();
  const script = { steps: SCRIPT.slice(0, index), replies: index > 0 ? run.state.replies : {} };
  const state = await post("live/run", script, waiting.signal).finally(() => clearInterval(timer));
  keep({ model: run.model, done: index + 1, state });
  localStorage.setItem("live", JSON.stringify(run));
}

async function runSteps(from, to) {
  waiting = new AbortController();
  let index = from;
  try {
    for (; index < to; index++) await takeStep(index);
  } catch (error) {
    if (waiting.signal.aborted) return;
    error.message = `Step ${index + 1} failed: ${error.message}`;
    throw error;
  } finally {
    waiting = null;
    showSteps();
    (byId("steps").querySelector("[aria-current]") ?? byId("run")).focus({ preventScroll: true });
  }
}

async function load() {
  const { model, entries, detail, hint } = await get("live/setup");
  if (model) byId("intro").append(" The model is ", el("strong", model), ".");
  else show(byId("setup"), banner("warning", detail, hint, HOW_TO_APPLY));
  for (const name of MEMORIES) showMemory(name, { context: entries.join("\n") }, []);
  keep(savedRun(model));
  showSteps();
}

const runRemainingSteps = () => runSteps(run.done % TITLES.length, TITLES.length);
byId("run").addEventListener("click", action(runRemainingSteps));
byId("cancel").addEventListener("click", () => waiting?.abort());
action(load)();
