// The top of the page: the one thing to know, and anything else that needs attention.
import { banner, byId, note, show } from "../dom.js";
import { actionButton, toast } from "../feedback.js";
import { age, bytes, count, joined, number, some } from "../format.js";
import { ask, change } from "./dialog.js";
import { go } from "./place.js";

const unloadedLines = (limits) => limits.reduce((sum, { cut }) => sum + (cut ? cut[1] - cut[0] + 1 : 0), 0);

function headline({ status, lost_history }) {
  if (lost_history) return "This workspace has lost its history";
  const { latest, files, open_alerts, open_notes, imported_incidents, limits, unreadable } = status;
  if (open_alerts > 0) return count(open_alerts, "open alert");
  if (unloadedLines(limits) > 0) return `${count(unloadedLines(limits), "line is", "lines are")} not loaded`;
  if (Object.keys(unreadable).length > 0) return "Some files cannot be read";
  if (!latest) return files > 0 ? "No snapshots yet" : "No memory files yet";
  return open_notes + imported_incidents > 0 ? "No open alerts" : "Nothing is missing";
}

async function recover() {
  const { added, damaged, notices } = await change("recover");
  if (damaged.length > 0) notices.push(`Too damaged to bring back: ${some(damaged)}`);
  toast(`Recovered ${count(added.length, "snapshot")}. No file was changed: Restore puts back what is missing.`, {
    notices,
  });
  go({ view: "inbox" });
}

// A button for what cannot be undone, or costs money.
function carefulButton(verb, warning, route, body, done) {
  return actionButton("button", `${verb}…`, async () => {
    if (!(await ask({ title: `${verb}?`, verb, content: note(warning) }))) return;
    const result = await change(route, body);
    toast(done(result), { notices: result.notices });
  });
}

function lostHistoryView() {
  const warning = "The mirror holds the only copy of those snapshots. This cannot be undone.";
  return banner(
    "lost",
    "The store in `memory/` was deleted or replaced, but the mirror still has every snapshot.",
    carefulButton("Erase it", warning, "recover", { discard: true }, () => "The lost history is erased"),
    actionButton("button.primary", "Recover", recover),
  );
}

function pendingView(writes, host) {
  const done = ({ pending }) => (pending.length > 0 ? "Some of it is still pending" : "No write is pending");
  const button = (verb, how, warning) => carefulButton(verb, warning, "pending", { how }, done);
  const isWaiting = writes.some(({ dropped }) => !dropped);
  return banner(
    "warning",
    ...writes.map(({ reason, files, dropped }) =>
      dropped
        ? `A ${reason} was dropped before the agent could write it.`
        : `A ${reason} of ${some(files)} waits for the agent. No file has changed yet.`,
    ),
    button("Discard", "discard", "The pending writes are given up. No memory file changes."),
    isWaiting && button("Write anyway", "force", `After a write from outside, ${host} may stop loading these files.`),
    isWaiting && button("Ask the agent", "now", "This starts a model turn, which costs what a turn costs."),
  );
}

function warnings({ status, notices, lost_history }) {
  const { backup, credentials, limits, unreadable, pending_writes, mirror_state, remote, host } = status;
  const places = Object.entries(credentials).map(([path, lines]) => `${path}:${lines[0]}`);
  const cut = limits.filter(({ cut }) => cut).map(({ path }) => path);
  const seeLines = actionButton("button", "See them", () => go({ view: "files" }));
  return [
    mirror_state.is_forked &&
      banner("warning", "The history has two sides.", actionButton("button", "Join them", recover)),
    remote?.lost_history && !lost_history && banner("lost", remote.lost_history),
    pending_writes.length > 0 && pendingView(pending_writes, host),
    cut.length > 0 &&
      banner(
        "warning",
        `${host} does not load ${number(unloadedLines(limits))} of the lines in ${some(cut)}.`,
        seeLines,
      ),
    Object.keys(unreadable).length > 0 &&
      banner("lost", `Unreadable, and so not saved: ${some(Object.keys(unreadable))}`),
    backup?.overdue &&
      banner("lost", "The scheduled backup is overdue.", backup.problem ?? "Is the scheduler running?"),
    notices.filter((notice) => notice !== lost_history).map((notice) => banner("warning", notice)),
    places.length > 0 &&
      banner("warning", `Credentials in plain text: ${some(places, 1)}. \`ctxguard redact\` removes them.`),
  ];
}

// There is no `status` if the whole folder is gone.
export function showSummary(state) {
  const { status, lost_history } = state;
  document.title = `${headline(state)} · ctxguard`;
  show(byId("headline"), headline(state));
  show(byId("notices"), lost_history && lostHistoryView(), status && warnings(state));
  byId("views").hidden = byId("snapshot").hidden = !status;
  const { host, files, size, latest } = status ?? {};
  const saved = latest && `saved ${age(latest.timestamp)}`;
  show(byId("where"), status && joined(host !== "generic" && host, count(files, "file"), bytes(size), saved));
}
