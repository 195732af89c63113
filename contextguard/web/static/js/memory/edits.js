// Everything that changes memory. Each edit is previewed first, and applied only if the preview still holds.
import { post } from "../api.js";
import { banner, byId, el, show } from "../dom.js";
import { toast } from "../feedback.js";
import { count } from "../format.js";
import { diffView } from "./diff.js";
import { findingList } from "./findings.js";

let refreshPage;

export function onEdit(refresh) {
  refreshPage = refresh;
}

// Resolves to whether the user confirmed. With no `verb` there is nothing to confirm.
function ask({ title, verb, content }) {
  const dialog = byId("preview");
  show(byId("preview-title"), title);
  show(byId("preview-body"), content);
  show(byId("confirm"), verb).hidden = !verb;
  show(byId("cancel"), verb ? "Cancel" : "Close");
  dialog.returnValue = "";
  dialog.showModal();
  byId("preview-body").scrollTop = 0;
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "confirm"), { once: true });
  });
}

async function apply(route, body, describe) {
  const result = await post(route, body).finally(refreshPage);
  toast(describe(result));
}

// `preview` turns the dry run into what `ask` takes. `done` turns the result into a message.
async function previewAndApply({ route, body = {}, preview, done }) {
  const dryRun = await post(route, { ...body, dry_run: true });
  if (await ask(preview(dryRun))) await apply(route, { ...body, plan: dryRun.plan }, done);
}

const note = (...content) => el("p.quiet", content);
const idsOf = (findings) => findings.map(({ id }) => id);

export function takeSnapshot() {
  return apply("snapshots", {}, ({ created, id }) => (created ? `Saved snapshot ${id}` : "No changes to save"));
}

export function record(content) {
  return apply("entries", { content }, ({ path }) => `Recorded in ${path}`);
}

export function restore(findings) {
  const wholeFileNote = (command) => note("A file that is not text can only come back whole: ", el("code", command));
  return previewAndApply({
    route: "restore",
    body: { ids: idsOf(findings) },
    preview: ({ files, skipped }) => ({
      title: `Restore ${count(findings.length, "fact")}`,
      verb: files.length > 0 && "Restore",
      content: [
        note(files.length > 0 ? "Everything newer stays, and a snapshot is taken first." : "No file would change."),
        [...new Set(Object.values(skipped))].map(wholeFileNote),
        diffView(files),
      ],
    }),
    done: (result) => `Restored ${count(result.findings.length, "fact")}`,
  });
}

export function accept(findings) {
  return previewAndApply({
    route: "accept",
    body: { ids: idsOf(findings) },
    preview: (dryRun) => ({
      title: "Accept as meant",
      verb: dryRun.findings.length > 0 && "Accept",
      content: [
        note("No file changes. The alert ends, and pruning may then delete the last copy."),
        findingList(dryRun.findings),
      ],
    }),
    done: (result) => `Accepted ${count(result.findings.length, "finding")}`,
  });
}

export function rollBack(snapshot) {
  return previewAndApply({
    route: "snapshots/rollback",
    body: { snapshot },
    preview: ({ files, dropped, kept, unlinked }) => ({
      title: `Roll back to ${snapshot}`,
      verb: files.length > 0 && "Roll back",
      content: [
        note(files.length > 0 ? "Whole files go back. The present ones are saved first." : "The files already match."),
        kept.length > 0 && note(`Created since, and kept: ${kept.join(", ")}`),
        Object.keys(unlinked).map((path) => note(`${path} was a link, and comes back as a plain file.`)),
        dropped.length > 0 && [
          banner("warning", `This drops ${count(dropped.length, "newer fact")}. Restore keeps both old and new.`),
          findingList(dropped),
        ],
        diffView(files),
      ],
    }),
    done: ({ safety_snapshot }) => `Rolled back. Your previous memory is saved as ${safety_snapshot}`,
  });
}

function dreamSummary({ refused, hint, processed, promoted, archived }) {
  if (refused) return banner("lost", `The guard refuses this dream, because ${refused}.`, hint);
  const found = `${count(promoted.length, "lasting fact")} in ${count(processed.length, "log")}.`;
  return [
    note(processed.length > 0 ? `${found} The logs stay as they are.` : "There are no new log entries."),
    archived > 0 && note(`To fit the load limit, the archive takes ${count(archived, "fact")}.`),
  ];
}

export function dream() {
  return previewAndApply({
    route: "dreams",
    preview: (dryRun) => ({
      title: "Dream",
      verb: !dryRun.refused && dryRun.processed.length + dryRun.files.length > 0 && "Dream",
      content: [dreamSummary(dryRun), diffView(dryRun.files)],
    }),
    done: ({ refused, promoted }) => (refused ? `Refused: ${refused}` : `Promoted ${count(promoted.length, "fact")}`),
  });
}

export function undoDream() {
  return previewAndApply({
    route: "dreams/undo",
    preview: ({ files }) => ({
      title: "Undo the last dream",
      verb: "Undo",
      content: [note("Its logs become pending again. Later edits stay."), diffView(files)],
    }),
    done: () => "The dream is undone",
  });
}

export function undoFact(fact) {
  return previewAndApply({
    route: "dreams/undo",
    body: { fact },
    preview: ({ files }) => ({
      title: "Undo one fact",
      verb: files.length > 0 && "Undo",
      content: [
        note(files.length > 0 ? "The raw log lines take its place." : "It already stands in its log's own words."),
        diffView(files),
      ],
    }),
    done: () => "The log lines are in its place",
  });
}
