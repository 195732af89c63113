// The writes that put memory back: restore, rollback, mending, and the undo of each.
import { banner, el, note } from "../dom.js";
import { count, some } from "../format.js";
import { checkbox, previewAndApply } from "./dialog.js";
import { diffView } from "./diff.js";
import { findingView } from "./findings.js";

const MOST_DROPPED = 20;

function droppedView(dropped, advice) {
  const more = dropped.length - MOST_DROPPED;
  return (
    dropped.length > 0 && [
      banner("warning", `This takes out ${count(dropped.length, "fact")}. ${advice}`),
      el("ul", ...dropped.slice(0, MOST_DROPPED).map((finding) => findingView(finding))),
      more > 0 && note(`and ${count(more, "other")}, in the changes below`),
    ]
  );
}

// Only the files that the write touched go back, and those that it created are deleted.
export function undoWrite(snapshot, paths) {
  return previewAndApply({
    route: "snapshots/rollback",
    body: { snapshot, files: [...new Set(paths)], clean: true },
    preview: ({ files, dropped }) => ({
      title: "Undo",
      verb: "Undo",
      content: [
        note(files.length > 0 ? "These files go back to how they were just before." : "No file changes."),
        droppedView(dropped, "History keeps them."),
        diffView(files),
      ],
    }),
    done: () => "Undone",
    undo: undoResult,
  });
}

// What dreams remember goes back with the `memory_file`.
export function undoResult({ safety_snapshot, files, memory_file }) {
  return undoWrite(safety_snapshot, [...files.map(({ path }) => path), memory_file].filter(Boolean));
}

function restoredThings({ findings, files }) {
  const facts = findings.filter(({ kind }) => kind === "fact").length;
  return facts === findings.length ? count(facts, "fact") : count(files.length, "file");
}

export function restore(ids) {
  function preview(dryRun, { archive }, revise) {
    const { files, skipped, archived } = dryRun;
    const [archives, isPossible] = [Object.values(archived), files.length > 0];
    const where = some([...new Set(archives)]);
    return {
      title: isPossible ? `Restore ${restoredThings(dryRun)}` : "Nothing to restore",
      verb: isPossible && "Restore",
      content: [
        note(isPossible ? "Everything newer stays, and a snapshot is taken first." : "No file would change."),
        [...new Set(Object.values(skipped))].map((reason) => banner("warning", `Not restored: ${reason}`)),
        where &&
          note(`${where} takes ${count(archives.length, "fact")}. The agent can search it, but does not load it.`),
        (isPossible || archive) &&
          checkbox("Put them in the archive instead", archive, (archive) => revise({ archive })),
        diffView(files),
      ],
    };
  }
  const done = (result) => `Restored ${restoredThings(result)}`;
  return previewAndApply({ route: "restore", body: { ids }, preview, done, undo: undoResult });
}

export function rollBack(snapshot) {
  let created;
  function preview({ files, dropped, kept, unlinked }, { clean }, revise) {
    created ??= kept;
    const choice = `Also delete the ${count(created.length, "file")} created since: ${some(created)}`;
    return {
      title: `Roll back to ${snapshot}`,
      verb: files.length > 0 && "Roll back",
      content: [
        note(files.length > 0 ? "Whole files go back. The present ones are saved first." : "The files already match."),
        created.length > 0 && checkbox(choice, clean, (clean) => revise({ clean })),
        Object.keys(unlinked).map((path) => note(`${path} was a link, and comes back as a plain file.`)),
        droppedView(dropped, "You can restore each afterwards, from this rollback's row in History."),
        diffView(files),
      ],
    };
  }
  const done = ({ dropped }) =>
    dropped.length > 0 ? `Rolled back. History has the ${count(dropped.length, "fact")} that went.` : "Rolled back";
  return previewAndApply({ route: "snapshots/rollback", body: { snapshot }, preview, done, undo: undoResult });
}

export function mend() {
  const mendable = ({ problems }) => count(problems.filter(({ fixable }) => fixable).length, "problem");
  return previewAndApply({
    route: "lint",
    preview: (dryRun) => ({
      title: `Mend ${mendable(dryRun)}`,
      verb: dryRun.files.length > 0 && "Mend",
      content: diffView(dryRun.files),
    }),
    done: (result) => `Mended ${mendable(result)}`,
    undo: undoResult,
  });
}
