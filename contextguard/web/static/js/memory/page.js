// The Memory page: what is loaded, what is chosen, and what the controls do.
import { get } from "../api.js";
import { byId, show } from "../dom.js";
import { action } from "../feedback.js";
import { count } from "../format.js";
import { changeView, lossesView } from "./detail.js";
import { dream, onEdit, record, takeSnapshot, undoDream } from "./edits.js";
import { ALL_LOSSES, changesOf, lossesIn, markInList, showChart, showList } from "./history.js";
import { showDreams, showLimits, showTrace } from "./panels.js";
import { showSummary } from "./summary.js";

let overview;
// The id of a change, or ALL_LOSSES.
let chosen;
let searchedFor;

function showHistory() {
  const changes = changesOf(overview);
  const listHasFocus = byId("changes").contains(document.activeElement);
  show(byId("total"), count(overview.total, "snapshot"));
  byId("history").hidden = changes.length === 0;
  byId("older").hidden = overview.moments.length >= overview.total;
  showChart(changes, chosen, choose);
  showList(changes, overview.status.open_losses);
  markInList(chosen);
  if (listHasFocus) byId("changes").querySelector(":checked")?.focus();
}

async function choose(id) {
  chosen = id;
  markInList(id);
  showChart(changesOf(overview), id, choose);
  if (!id) return;
  byId("detail").ariaBusy = "true";
  try {
    const view = await (id === ALL_LOSSES ? lossesView() : changeView(id));
    // A slow answer must not replace a later choice.
    if (id === chosen) show(byId("detail"), view);
  } finally {
    if (id === chosen) byId("detail").ariaBusy = null;
  }
}

async function goToChange(id) {
  await choose(id);
  byId("detail").focus();
}

async function search(text) {
  await showTrace(text, goToChange);
  searchedFor = text;
}

// The newest loss, or else the newest change. Someone working through all losses stays there.
function bestChoice() {
  const changes = changesOf(overview);
  const newestLoss = changes.find(lossesIn);
  if (overview.status.open_losses > 0 && (chosen === ALL_LOSSES || !newestLoss)) return ALL_LOSSES;
  return (newestLoss ?? changes[0])?.id;
}

// The overview covers only the newest changes, so that it is quick however long the history is.
async function countOlderLosses() {
  const asked = overview;
  const status = await get("status");
  if (asked !== overview) return;
  const isDefaultChoice = chosen === bestChoice();
  Object.assign(overview, { status, is_whole_history: true });
  showSummary(overview);
  showHistory();
  if (isDefaultChoice && chosen !== bestChoice()) await choose(bestChoice());
}

async function refresh({ keepChoice = false } = {}) {
  overview = await get("overview");
  byId("content").hidden = false;
  showSummary(overview);
  showHistory();
  showLimits(overview.status);
  await Promise.all([choose((keepChoice && chosen) || bestChoice()), showDreams(overview.status)]);
  if (!overview.is_whole_history) action(countOlderLosses)();
}

async function refreshAfterEdit() {
  await refresh();
  if (searchedFor) action(() => search(searchedFor))();
  // The button that was pressed may be gone by now.
  if (document.activeElement === document.body) byId("detail").focus({ preventScroll: true });
}

async function showOlder() {
  const { moments } = await get("overview", { offset: overview.moments.length });
  // Snapshots taken meanwhile shift the pages.
  const known = new Set(overview.moments.map(({ snapshot }) => snapshot.id));
  overview.moments.push(...moments.filter(({ snapshot }) => !known.has(snapshot.id)));
  showHistory();
}

async function recordEntry({ target: form }) {
  await record(form.elements.content.value);
  form.reset();
}

const on = (id, type, work) => byId(id).addEventListener(type, action(work));
on("snapshot", "click", takeSnapshot);
on("changes", "change", ({ target }) => choose(target.value));
on("older", "click", showOlder);
on("search", "submit", ({ target: form }) => search(form.elements.text.value));
on("record", "submit", recordEntry);
on("dream", "click", dream);
on("undo", "click", undoDream);
onEdit(refreshAfterEdit);

// The agent and the command line go on working while the tab is in the background.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && overview && !byId("preview").open) action(() => refresh({ keepChoice: true }))();
});
action(() => refresh().finally(() => byId("loading").remove()))();
