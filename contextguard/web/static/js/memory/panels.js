// The panels below the changes: fact search, load limits and dreamed facts.
import { get } from "../api.js";
import { badge, banner, byId, el, elWith, show } from "../dom.js";
import { actionButton } from "../feedback.js";
import { age, count, joined, number } from "../format.js";
import { undoFact } from "./edits.js";
import { placeView } from "./findings.js";
import { UNSAVED } from "./history.js";

const MOST_EVENTS = 30;

function sourceView(source) {
  return el("pre.source", placeView(source), "\n", source.text || "(that snapshot was pruned)");
}

function eventView(event, goToChange) {
  const when = event.timestamp ? joined(age(event.timestamp), event.reason) : "unsaved";
  const description = el(
    "div",
    el("div.badges", badge(event.kind), placeView(event), el("span.quiet", when)),
    event.kind === "changed" && el("p.quiet", el("s", event.was.text)),
    el("p.fact", event.text),
    event.sources.map(sourceView),
  );
  const button = actionButton("button", "Show change", () => goToChange(event.snapshot ?? UNSAVED));
  return el("li.finding", description, button);
}

function traceSummary({ events, present }) {
  if (events.length === 0) return "No version of the memory has a line with all of these words.";
  const now = present.length > 0 ? `In the memory now, on ${count(present.length, "line")}.` : "Not in the memory now.";
  return events.length > MOST_EVENTS
    ? `${now} These are the newest ${MOST_EVENTS} of ${number(events.length)} events.`
    : now;
}

export async function showTrace(text, goToChange) {
  const trace = await get("trace", { text });
  const items = trace.events.slice(-MOST_EVENTS).map((event) => eventView(event, goToChange));
  show(byId("trace"), el("p.quiet", traceSummary(trace)), el("ul", items.reverse()));
}

function limitView({ path, chars, max_chars, lines, max_lines, percent, warning, cut, cut_text }) {
  const use = joined(
    `${number(chars)} of ${count(max_chars, "character")}`,
    max_lines && `${lines} of ${max_lines} lines`,
  );
  const tone = warning ? "warning" : "right";
  const meter = { max: 100, value: Math.min(percent, 100), "aria-label": `Share of its limit that ${path} takes` };
  return [
    el("div.card-head", el("span.mono", path), el("span.quiet", use)),
    elWith(`progress.${percent > 100 ? "lost" : tone}`, meter),
    cut && [el("p.missing", `Lines ${cut[0]} to ${cut[1]} are not loaded:`), el("pre", cut_text.join("\n"))],
  ];
}

export function showLimits({ limits }) {
  const fullestFirst = limits.toSorted((one, other) => other.percent - one.percent);
  const none = el("p.quiet", "No load limit is known for the files of this workspace's host.");
  show(byId("limits"), limits.length > 0 ? fullestFirst.map(limitView) : none);
}

function dreamedFactView({ text, sources }) {
  const undo = actionButton("button", "Undo this fact", () => undoFact(text));
  return el("details", el("summary.fact", text), sources.map(sourceView), undo);
}

export async function showDreams({ pending_logs, last_dream, dream_refusal: refusal }) {
  const { facts, can_undo } = await get("dreams/facts");
  const lastDream = last_dream ? `last dream ${age(last_dream)}` : "no dream yet";
  show(byId("pending"), joined(`${count(pending_logs.length, "log")} pending`, lastDream));
  byId("undo").disabled = !can_undo;
  show(
    byId("dreamed"),
    refusal && banner("lost", `A dream was refused ${age(refusal.time)}, because ${refusal.reason}.`, refusal.hint),
    facts.length === 0 && el("p.empty", "Facts that a dream promotes appear here, with the log lines they came from."),
    facts.map(dreamedFactView),
  );
}
