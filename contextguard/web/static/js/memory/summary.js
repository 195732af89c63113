// The top of the page: what is missing, where, and anything else that needs attention.
import { banner, byId, show } from "../dom.js";
import { bytes, count, joined } from "../format.js";

const MOST_PLACES = 3;

function headline({ status, is_whole_history }) {
  if (!status.latest) return status.files > 0 ? "No snapshots yet" : "No memory files yet";
  if (status.open_losses === 0) return is_whole_history ? "Nothing is missing" : "Nothing went missing lately";
  return `${count(status.open_losses, "fact")} went missing${is_whole_history ? "" : " lately"}`;
}

function warnings({ status, notices }) {
  const { backup, credentials } = status;
  const places = Object.entries(credentials).map(([path, lines]) => `${path}:${lines[0]}`);
  const inPlainText = `A credential is in plain text at ${places.slice(0, MOST_PLACES).join(", ")}.`;
  return [
    backup?.overdue &&
      banner("lost", "The scheduled backup is overdue.", backup.problem ?? "Is the scheduler running?"),
    notices.map((notice) => banner("warning", notice)),
    places.length > 0 && banner("warning", `${inPlainText} \`ctxguard redact\` removes it from the whole history.`),
  ];
}

export function showSummary(overview) {
  const { workspace, host, files, size } = overview.status;
  const folder = workspace.split("/").slice(-2).join("/");
  show(byId("headline"), headline(overview));
  const progress = !overview.is_whole_history && "checking older snapshots…";
  show(byId("where"), joined(folder, host !== "generic" && host, count(files, "file"), bytes(size), progress));
  byId("where").title = workspace;
  show(byId("notices"), warnings(overview));
}
