// The panels below the changes: search, load limits and dreaming.
import { action, age, api, badge, banner, byId, count, el, show, toast } from "./page.js";
import { diffView, preview } from "./parts.js";

const MOST_EVENTS = 30;

function sourceView({ path, line, text }) {
  return el("pre", {}, el("span.quiet.mono", {}, `${path}:${line}\n`), text || "(that snapshot was pruned)");
}

function eventView(event) {
  return el("li.finding", {}, el("div", {},
    el("div.badges", {}, badge(event.kind), el("span.quiet.mono", {}, `${event.path}:${event.line}`),
      el("span.quiet", {}, event.timestamp ? `${age(event.timestamp)} · ${event.reason}` : "unsaved")),
    event.kind === "changed" && el("p.quiet", {}, el("s", {}, event.was.text)),
    el("p", {}, event.text),
    event.sources.map(sourceView)));
}

export function setUpSearch() {
  byId("search").addEventListener("submit", action(async ({ target }) => {
    const { events, present } = await api(`trace?${new URLSearchParams(new FormData(target))}`);
    const verdict = present.length > 0 ? `In the memory now, on ${count(present.length, "line")}.` : "Not in the memory now.";
    show(byId("trace"),
      el("p.quiet", {}, events.length > 0 ? verdict : "No version of the memory has a line with all of these words."),
      el("ul", {}, events.slice(-MOST_EVENTS).reverse().map(eventView)));
  }));
}

function limitView(load) {
  const bar = el("div");
  bar.style.width = `${Math.min(load.percent, 100)}%`;
  const lines = load.max_lines ? `, ${load.lines} of ${load.max_lines} lines` : "";
  return [
    el("div.card-head", {}, el("span.mono", {}, load.path),
      el("span.quiet", {}, `${load.chars.toLocaleString("en")} of ${count(load.max_chars, "character")}${lines}`)),
    el(`div.meter.${load.percent > 100 ? "lost" : load.warning ? "warning" : "right"}`,
      { role: "meter", "aria-label": load.path, "aria-valuenow": Math.min(load.percent, 100) }, bar),
    load.cut && [el("p.missing", {}, `Lines ${load.cut[0]} to ${load.cut[1]} are not loaded:`), el("pre", {}, load.cut_text.join("\n"))],
  ];
}

export function showLimits({ limits }) {
  show(byId("limits"), limits.length > 0 ? limits.map(limitView) : el("p.quiet", {}, "No load limit is known for this workspace's host."));
}

async function undo(fact, refresh) {
  const plan = await api("dreams/undo", { fact, dry_run: true });
  const hasWork = plan.files.length > 0 || !fact;
  const note = !fact ? "Its logs become pending again. Later edits stay."
    : hasWork ? "The raw log lines take its place." : "This fact already stands in its log's own words.";
  if (!(await preview(fact ? "Undo one fact" : "Undo the last dream", hasWork && "Undo", el("p.quiet", {}, note), diffView(plan.files)))) return;
  await api("dreams/undo", { fact });
  await refresh();
  toast("Undone");
}

export function setUpDreaming(refresh) {
  byId("record").addEventListener("submit", action(async ({ target }) => {
    const { path } = await api("entries", { content: target.elements.content.value });
    target.reset();
    await refresh();
    toast(`Recorded in ${path}`);
  }));
  byId("undo").addEventListener("click", action(() => undo(null, refresh)));
  byId("dream").addEventListener("click", action(async () => {
    const plan = await api("dreams", { dry_run: true });
    const note = plan.refused ? banner("lost", `The guard refuses this dream: ${plan.refused}`, plan.hint)
      : el("p.quiet", {}, plan.processed.length > 0
        ? `${count(plan.promoted.length, "lasting fact")} in ${count(plan.processed.length, "log")}. The guard found nothing lost.`
        : "There are no new log entries.");
    if (!(await preview("Dream", plan.processed.length > 0 && "Dream", note, diffView(plan.files)))) return;
    const done = await api("dreams", {});
    await refresh();
    toast(done.refused ? `Refused: ${done.refused}` : `Promoted ${count(done.promoted.length, "fact")}`);
  }));
}

export async function showDreams({ pending_logs, last_dream, dream_refusal }, refresh) {
  const { facts, can_undo } = await api("dreams/facts");
  show(byId("pending"), `${count(pending_logs.length, "log")} pending · ${last_dream ? `last dream ${age(last_dream)}` : "no dream yet"}`);
  byId("undo").disabled = !can_undo;
  show(byId("dreamed"),
    dream_refusal && banner("lost", `Refused ${age(dream_refusal.time)}: ${dream_refusal.reason}`, dream_refusal.hint),
    facts.length === 0 && el("p.empty", {}, "Facts that a dream promotes appear here, with the log lines they came from."),
    facts.map(({ text, sources }) => el("details", {}, el("summary", {}, text), sources.map(sourceView),
      el("button", { onclick: action(() => undo(text, refresh)) }, "Undo this fact"))));
}
