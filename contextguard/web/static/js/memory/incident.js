// One incident as a card: its title, its date, its top facts, and what can be done about it.
import { badge, el, elWith, note } from "../dom.js";
import { actionButton } from "../feedback.js";
import { age, joined, localTime, number, some } from "../format.js";
import { UNSAVED } from "./change.js";
import { accept, chooseMutes, losses, reopen } from "./decisions.js";
import { makeRoom } from "./dream_review.js";
import { restore } from "./edits.js";
import { canRestore, findingView } from "./findings.js";
import { pageOf, pager } from "./pager.js";
import { go } from "./place.js";
import { deselect, selector } from "./selection.js";

const FINDINGS_PER_PAGE = 50;

// By its own id an alert restores only what is lasting in it. Under a filter, just what matches is meant.
export function rowOf({ id, findings, size }, shelf) {
  const isAccepted = shelf === "accepted";
  return { findings, restores: findings.length === size && !isAccepted ? [id] : findings, isAccepted };
}

function decisionButton(key, { findings, isAccepted }) {
  const decide = () => (isAccepted ? reopen : accept)(findings).then(() => deselect(key));
  const verb = isAccepted ? "Reopen" : "Accept";
  return actionButton("button", findings.length > 1 ? `${verb} ${number(findings.length)}` : verb, decide);
}

function withControls(finding, shelf) {
  const row = { findings: [finding.id], restores: [finding.id], isAccepted: shelf === "accepted" };
  return findingView(finding, {
    selector: selector(finding.id, finding.text, row),
    buttons: [
      decisionButton(finding.id, row),
      canRestore(finding) && actionButton("button", "Restore", () => restore(row.restores)),
    ],
  });
}

function remedyButton({ kind, level, files, shown }, row) {
  const style = level === "alert" && !row.isAccepted ? "button.primary" : "button";
  if (shown.some(canRestore)) {
    return actionButton(style, kind === "damage" ? "Mend" : "Restore", () => restore(row.restores));
  }
  return shown[0].kind === "fact" && actionButton(style, "Make room", () => makeRoom(files[0]));
}

function headView(incident, row) {
  const { id, title, level, kind, timestamp, findings, size } = incident;
  const when = timestamp ? joined(localTime(timestamp), age(timestamp)) : "Not in a snapshot yet";
  const matching = findings.length < size && `${number(findings.length)} of its ${losses(size)} match`;
  const about = [level === "alert" && badge("lost", kind.replace("-", " ")), el("span.quiet", joined(when, matching))];
  return el("header", selector(id, title, row), el("div", el("h3", title), el("div.badges", about)));
}

export function incidentView(incident, shelf, isOpen) {
  const { id, level, snapshot, findings, shown, often_accepted } = incident;
  const row = rowOf(incident, shelf);
  const rows = shown.map((finding) => (isOpen ? withControls(finding, shelf) : findingView(finding)));
  const unfold = () => go({ open: isOpen ? null : `${shelf}.${id}`, findings: null }, { replace: true });
  const links = [
    findings.length > 1 &&
      actionButton("button.link", isOpen ? "Show fewer" : `Show all ${number(findings.length)}`, unfold),
    actionButton("button.link", "See the change", () => go({ view: "history", change: snapshot ?? UNSAVED })),
  ];
  const buttons = [
    shelf === "alerts" && actionButton("button", "Mute…", () => chooseMutes(incident)),
    decisionButton(id, row),
    remedyButton(incident, row),
  ];
  return elWith(
    level === "alert" && shelf === "alerts" ? "article.card.incident.urgent" : "article.card.incident",
    { "data-key": `${shelf}.${id}` },
    headView(incident, row),
    el("div", el("ul", rows), isOpen && pager(pageOf("findings", FINDINGS_PER_PAGE, findings.length))),
    often_accepted.length > 0 && note(`You keep accepting losses in ${some(often_accepted)}. Mute ends these alerts.`),
    el("footer", el("div.actions", links), el("div.actions", buttons)),
  );
}
