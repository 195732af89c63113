// Reviewing a dream's plan item by item before it lands.
import { badge, banner, el, elWith, note } from "../dom.js";
import { action } from "../feedback.js";
import { count, joined, number } from "../format.js";
import { previewAndApply } from "./dialog.js";
import { diffView } from "./diff.js";
import { undoResult } from "./edits.js";

const TONES = { add: "added", update: "updated", merge: "updated", archive: "warning", index: "raw" };
const CHOICES = { take: "Take", later: "Not now", reject: "Never" };

function itemView({ id, kind, text, old, reason, sources }, { isOptional, choice }, choose) {
  const offered = Object.entries(CHOICES).filter(([value]) => isOptional || value !== "later");
  const menu = elWith(
    "select",
    { "aria-label": `Decide on ${text || old[0]}`, onchange: action(() => choose(id, menu.value)) },
    offered.map(([value, label]) => elWith("option", { value, selected: value === choice }, label)),
  );
  const about = joined(reason, ...sources.slice(0, 2).map(({ path, line }) => `${path}:${line}`));
  const description = el(
    "div.what",
    old.map((fact) => el("p.fact", text ? el("s.quiet", fact) : fact)),
    text && el("p.fact", text),
    el("div.badges", badge(TONES[kind], kind), el("span.quiet", about)),
  );
  return elWith("li.finding", { "data-key": id }, description, menu);
}

function outcomeView({ memory_file, size, budget, is_over_budget, archived, deferred, files }) {
  const limit = budget ? ` of ${number(budget)}` : "";
  const archiving = archived > 0 ? ` The archive takes ${count(archived, "fact")}, word for word.` : "";
  const outcome = `${memory_file} would have ${number(size)}${limit} characters.${archiving} No log changes.`;
  return [
    note(files.length > 0 ? outcome : "No file would change."),
    is_over_budget && banner("warning", `${memory_file} stays over its limit. Take the items that archive, to fit it.`),
    deferred.length > 0 && banner("warning", `For lack of room, ${count(deferred.length, "new fact")} must wait.`),
  ];
}

function review(title, body) {
  // The first plan's items and proposals, so that the list keeps still while the plan changes.
  let rows;

  function preview(dryRun, _, revise) {
    const { refused, hint, items, proposals, accepted, processed, files } = dryRun;
    if (refused) return { title, content: banner("lost", `The guard refuses this dream, because ${refused}.`, hint) };
    rows ??= new Map([
      ...items.map((item) => [item.id, { item, choice: "take", isOptional: accepted.includes(item.id) }]),
      ...proposals.map((item) => [item.id, { item, choice: "later", isOptional: true }]),
    ]);
    function choose(id, choice) {
      rows.get(id).choice = choice;
      const idsOf = (test) => [...rows.values()].filter(test).map(({ item }) => item.id);
      const accept = idsOf((row) => row.isOptional && row.choice === "take");
      return revise({ accept, reject: idsOf((row) => row.choice === "reject") });
    }
    const list = [...rows.values()].map((row) => itemView(row.item, row, choose));
    const diff = elWith("details", { "data-key": "diff" }, el("summary", "The exact changes"), diffView(files));
    return {
      title,
      verb: processed.length + rows.size > 0 && "Apply",
      content: [
        processed.length + rows.size === 0 && note("There are no new log entries."),
        outcomeView(dryRun),
        files.length > 0 && diff,
        el("ul", list),
      ],
    };
  }

  function done({ refused, promoted, archived }) {
    if (refused) return `Refused, because ${refused}`;
    const parts = [
      promoted.length > 0 && `promoted ${count(promoted.length, "fact")}`,
      archived > 0 && `archived ${count(archived, "fact")}`,
    ];
    return `The dream ${parts.filter(Boolean).join(" and ") || "promoted nothing"}`;
  }

  return previewAndApply({ route: "dreams", body, preview, done, undo: undoResult });
}

export const dream = (useModel) => review("Review the dream", { use_model: useModel });
export const makeRoom = (path) => review(`Make room in ${path}`, { make_room: path });
