// One change: its findings and diff, and restore, accept and rollback.
import { action, age, api, count, el, toast } from "./page.js";
import { diffView, findingList, findingView, preview } from "./parts.js";

const MOST_FINDINGS = 100;
const isSerious = ({ verdict, alerts }) => alerts || ["lost", "hidden", "demoted"].includes(verdict);

async function restore(ids, refresh) {
  const plan = await api("restore", { ids, dry_run: true });
  const ways = Object.values(plan.skipped).map((way) => el("p", {}, "This file is not text, so it can only come back whole: ", el("code", {}, way)));
  const note = el("p.quiet", {}, "Everything newer stays, and a snapshot is taken first.");
  if (!(await preview(`Restore ${count(ids.length, "fact")}`, plan.files.length > 0 && "Restore", note, ways, diffView(plan.files)))) return;
  const done = await api("restore", { ids });
  await refresh();
  toast(`Restored ${count(done.findings.length, "fact")}`);
}

async function accept(ids, refresh) {
  const plan = await api("accept", { ids, dry_run: true });
  const note = el("p.quiet", {}, "No file changes. These stop raising an alert, and their snapshot may be pruned.");
  if (!(await preview("Accept as meant", "Accept", note, findingList(plan.findings)))) return;
  await api("accept", { ids });
  await refresh();
  toast(`Accepted ${count(ids.length, "finding")}`);
}

async function rollback(snapshot, refresh) {
  const plan = await api("snapshots/rollback", { snapshot, dry_run: true });
  const hasWork = plan.files.length > 0;
  const confirmed = await preview(`Roll back to ${snapshot}`, hasWork && "Roll back",
    el("p.quiet", {}, hasWork ? "Whole files go back. The present ones are saved first." : "The files already match."),
    plan.dropped.length > 0 && [el("h3", {}, `This drops ${count(plan.dropped.length, "newer fact")}`), findingList(plan.dropped)],
    plan.kept.length > 0 && el("p.quiet", {}, `Created since, and kept: ${plan.kept.join(", ")}`),
    diffView(plan.files));
  if (!confirmed) return;
  const done = await api("snapshots/rollback", { snapshot });
  await refresh();
  toast(`Rolled back. Your previous memory is saved as ${done.safety_snapshot}`);
}

export function changeView(change, snapshot, refresh) {
  const button = (style, text, work, target) => el(style, { onclick: action(() => work(target, refresh)) }, text);
  const serious = change.findings.filter(isSerious);
  const harmless = change.findings.filter((finding) => !isSerious(finding));
  const lost = serious.filter(({ verdict }) => verdict === "lost").map(({ id }) => id);
  return [
    el("div.card-head", {},
      el("div", {},
        el("h2", {}, snapshot ? snapshot.id : "Unsaved changes"),
        el("span.quiet", {}, snapshot ? `${age(snapshot.timestamp)} · ${snapshot.reason}` : "Since the last snapshot")),
      el("div.actions", {},
        change.previous && button("button", "Roll back to before this", rollback, change.previous),
        lost.length > 1 && button("button.primary", `Restore all ${lost.length}`, restore, lost))),
    serious.length > 0 && el("h3", {}, "What went"),
    el("ul", {}, serious.slice(0, MOST_FINDINGS).map((finding) => findingView(finding,
      button("button", "Accept", accept, [finding.id]),
      finding.verdict !== "hidden" && button(lost.length > 1 ? "button" : "button.primary", "Restore", restore, [finding.id])))),
    serious.length > MOST_FINDINGS && el("p.quiet", {}, `and ${serious.length - MOST_FINDINGS} more`),
    serious.length === 0 && change.previous && el("p.quiet", {}, "No open loss in this change."),
    harmless.length > 0 && el("details", {}, el("summary.quiet", {}, `${harmless.length} updated, reworded or moved`), findingList(harmless)),
    change.files.length > 0 ? [el("h3", {}, "Diff"), diffView(change.files)] : el("p.empty", {}, "No file changed."),
    change.more_files > 0 && el("p.quiet", {}, `and ${count(change.more_files, "more file")}`),
  ];
}
