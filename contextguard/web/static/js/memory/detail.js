// The card beside the list: one change with its findings and diff, or all open losses.
import { get } from "../api.js";
import { el } from "../dom.js";
import { actionButton } from "../feedback.js";
import { age, count, joined, localTime } from "../format.js";
import { diffView } from "./diff.js";
import { accept, restore, rollBack } from "./edits.js";
import { findingList } from "./findings.js";

const OPEN_VERDICTS = ["lost", "hidden", "demoted"];
const isOpen = ({ verdict, alerts }) => alerts || OPEN_VERDICTS.includes(verdict);
const isLost = ({ verdict }) => verdict === "lost";
const isStillOnDisk = ({ verdict }) => verdict === "hidden" || verdict === "moved";

function headView(title, subtitle, ...buttons) {
  const titles = el("div", el("h2", title), el("span.quiet", subtitle));
  return el("div.card-head", titles, el("div.actions", buttons));
}

function bulkButtons(findings) {
  const lost = findings.filter(isLost);
  return [
    findings.length > 1 && actionButton("button", "Accept all", () => accept(findings)),
    lost.length > 1 && actionButton("button.primary", `Restore ${count(lost.length, "fact")}`, () => restore(lost)),
  ];
}

function openFindingsView(findings) {
  const restoreStyle = findings.length === 1 ? "button.primary" : "button";
  return findingList(findings, (finding) => [
    actionButton("button", "Accept", () => accept([finding])),
    !isStillOnDisk(finding) && actionButton(restoreStyle, "Restore", () => restore([finding])),
  ]);
}

function harmlessView(findings) {
  return el("details", el("summary.quiet", `${findings.length} updated, reworded or moved`), findingList(findings));
}

export async function changeView(id) {
  const { snapshot, previous, findings, files, more_files } = await get(`changes/${encodeURIComponent(id)}`);
  const open = findings.filter(isOpen);
  const harmless = findings.filter((finding) => !isOpen(finding));
  return [
    headView(
      snapshot ? localTime(snapshot.timestamp) : "Unsaved changes",
      snapshot ? joined(age(snapshot.timestamp), snapshot.reason, snapshot.id) : "Not in a snapshot yet",
      previous && actionButton("button", "Roll back to before", () => rollBack(previous)),
      bulkButtons(open),
    ),
    open.length > 0 ? openFindingsView(open) : previous && el("p.all-clear", "No open loss in this change."),
    harmless.length > 0 && harmlessView(harmless),
    files.length > 0 ? diffView(files) : el("p.empty", "No file changed."),
    more_files > 0 && el("p.quiet", `and ${count(more_files, "more file")}`),
  ];
}

export async function lossesView() {
  const { findings } = await get("losses");
  const losses = findings.filter((finding) => isLost(finding) || finding.alerts);
  return [
    headView("All open losses", "Newest first", bulkButtons(losses)),
    losses.length > 0 ? openFindingsView(losses) : el("p.empty", "Nothing is missing."),
  ];
}
