// One change in the history, with its findings and its diff.
import { get } from "../api.js";
import { el, elWith, note } from "../dom.js";
import { actionButton } from "../feedback.js";
import { age, count, joined, localTime } from "../format.js";
import { accept } from "./decisions.js";
import { diffView } from "./diff.js";
import { restore, rollBack, undoWrite } from "./edits.js";
import { canRestore, findingView } from "./findings.js";
import { pagedList } from "./pager.js";

export const UNSAVED = "unsaved";
const PER_PAGE = 20;
const isOpen = ({ verdict, alerts }) => alerts || ["lost", "hidden", "demoted"].includes(verdict);
const restoreButton = (finding) =>
  canRestore(finding) && actionButton("button", "Restore", () => restore([finding.id]));

// A snapshot taken just before a write is itself the state to go back to, and the one before it is too far.
function buttonsFor({ snapshot, previous, paths }) {
  const isSafety = snapshot?.reason === "safety";
  return [
    snapshot?.undo && paths.length > 0
      ? actionButton("button", `Undo this ${snapshot.reason}`, () => undoWrite(snapshot.undo, paths))
      : previous && !isSafety && actionButton("button", "Roll back to before", () => rollBack(previous)),
    snapshot && actionButton("button", "Roll back to this", () => rollBack(snapshot.id)),
  ];
}

function openView(findings) {
  const buttons = (finding) => [actionButton("button", "Accept", () => accept([finding.id])), restoreButton(finding)];
  return pagedList("losses", PER_PAGE, findings, (finding) => findingView(finding, { buttons: buttons(finding) }));
}

function droppedView(findings, { reason }) {
  const ids = findings.filter(canRestore).map(({ id }) => id);
  const all = ids.length > 1 && actionButton("button", `Restore all ${ids.length}`, () => restore(ids));
  return [
    el("div.card-head", note(`This ${reason} took out ${count(findings.length, "fact")}, as it was asked to.`), all),
    pagedList("dropped", PER_PAGE, findings, (finding) => findingView(finding, { buttons: restoreButton(finding) })),
  ];
}

function harmlessView(findings, id) {
  const list = pagedList("others", PER_PAGE, findings, (finding) => findingView(finding));
  const summary = el("summary.quiet", `${findings.length} updated, reworded or moved`);
  return elWith("details", { "data-key": `others in ${id}` }, summary, list);
}

export async function changeView(id) {
  const change = await get(`changes/${encodeURIComponent(id)}`);
  const { snapshot, previous, findings, dropped, files, more_files } = change;
  const { open, harmless } = Object.groupBy(findings, (finding) => (isOpen(finding) ? "open" : "harmless"));
  const about = snapshot
    ? joined(age(snapshot.timestamp), snapshot.reason, snapshot.author, id)
    : "Not in a snapshot yet";
  const titles = el(
    "div",
    el("h2", snapshot ? localTime(snapshot.timestamp) : "Unsaved changes"),
    el("span.quiet", about),
  );
  return [
    elWith("div.card-head", { "data-key": "change" }, titles, el("div.actions", buttonsFor(change))),
    snapshot?.message && el("p.fact", snapshot.message.split("\n")[0]),
    open ? openView(open) : previous && dropped.length === 0 && el("p.all-clear", "No open loss in this change."),
    dropped.length > 0 && droppedView(dropped, snapshot ?? { reason: "checkout" }),
    harmless && harmlessView(harmless, id),
    files.length > 0 ? diffView(files) : el("p.empty", "No file changed."),
    more_files > 0 && note(`and ${count(more_files, "more file")}`),
  ];
}
