// The Memory page: which view is shown, and keeping it up to date.
import { get, workspace } from "../api.js";
import { byId, elWith, show } from "../dom.js";
import { action, toast } from "../feedback.js";
import { change } from "./dialog.js";
import { dreamsView } from "./dreams.js";
import { filesView } from "./files.js";
import { historyView } from "./history.js";
import { inboxView } from "./inbox.js";
import { go, keepingPlace, place } from "./place.js";
import { rulesView } from "./rules.js";
import { showSummary } from "./summary.js";
import { traceView } from "./trace.js";

// Each takes the place and the state, reads what it needs, and resolves to a function that shows it.
const VIEWS = {
  inbox: inboxView,
  history: historyView,
  search: traceView,
  dream: dreamsView,
  files: filesView,
  rules: rulesView,
};
const POLL_MILLISECONDS = 2000;
// A backup becomes overdue though nothing changes.
const FRESH_MILLISECONDS = 60000;

// The pulse and the overview that the page shows.
let state;
let seenVersion;
let newestUpdate = 0;
// While the state cannot be read, it is tried again and again. The error goes once it can.
let isFailing = false;

function noteFailure(error) {
  isFailing = true;
  throw error;
}

async function readState() {
  const pulse = await get("pulse");
  seenVersion = pulse.version;
  if (pulse.version === state?.version && Date.now() - state.readAt <= FRESH_MILLISECONDS) return state;
  const overview = await get("overview", { limit: 1 }).catch((error) => {
    if (!pulse.lost_history) throw error;
  });
  return { ...pulse, ...overview, readAt: Date.now() };
}

function showPlace() {
  const where = place();
  const view = Object.hasOwn(VIEWS, where.view) ? where.view : "inbox";
  for (const name of Object.keys(VIEWS)) byId(`${name}-view`).hidden = name !== view;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.value === view ? "page" : null;
  return view;
}

// Not in a form where the user may be typing.
function fillFields() {
  for (const field of document.querySelectorAll("[data-place]")) {
    if (!field.form.contains(document.activeElement)) field.value = place()[field.name] ?? "";
  }
}

// A slow answer must not replace a later one.
async function update() {
  const turn = ++newestUpdate;
  const view = showPlace();
  byId("views").ariaBusy = "true";
  try {
    const fresh = await readState().catch(noteFailure);
    if (turn !== newestUpdate) return;
    if (isFailing) show(byId("problem"));
    isFailing = false;
    byId("content").hidden = false;
    if (fresh !== state) keepingPlace(byId("views"), () => showSummary((state = fresh)));
    // A search that is refused would only be refused again.
    const paint = state.status && (await VIEWS[view](place(), state).catch(view === "search" ? undefined : noteFailure));
    if (paint && turn === newestUpdate) keepingPlace(byId("views"), paint);
  } finally {
    if (turn === newestUpdate) byId("views").ariaBusy = null;
    byId("loading").hidden = true;
  }
}

async function lookForNews() {
  const { version } = await get("pulse").catch(noteFailure);
  if (version !== seenVersion || isFailing) await update();
  else if (state && Date.now() - state.readAt > FRESH_MILLISECONDS) showSummary((state = await readState()));
}

// Until the page is locked for lack of a token.
async function follow() {
  while (!byId("page").hidden) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (!document.hidden) await action(lookForNews)();
  }
}

async function showWorkspaces() {
  const { workspaces } = await get("workspaces");
  const current = workspace || workspaces[0];
  const shortName = (root) => root.split("/").slice(-2).join("/");
  const nameOf = (root) =>
    workspaces.filter((each) => shortName(each) === shortName(root)).length > 1 ? root : shortName(root);
  const options = [...new Set([...workspaces, current])].map((root) =>
    elWith("option", { value: root, selected: root === current }, nameOf(root)),
  );
  Object.assign(show(byId("workspace"), options), { title: current, hidden: false });
}

async function takeSnapshot() {
  const { created, id, notices } = await change("snapshots");
  toast(created ? `Saved snapshot ${id}` : "No changes to save", { notices });
}

byId("snapshot").addEventListener("click", action(takeSnapshot));
byId("tabs").addEventListener("click", ({ target }) => target.value && go({ view: target.value }));
byId("workspace").addEventListener("change", ({ target }) => {
  location.hash = new URLSearchParams({ workspace: target.value });
});
addEventListener("edited", () => action(update)());
addEventListener("hashchange", (event) => {
  if ((place().workspace ?? "") !== workspace) return location.reload();
  fillFields();
  action(update)(event);
});

// The browser's own restoring comes before there is anything to scroll through.
addEventListener("pagehide", () => sessionStorage.setItem("scroll", JSON.stringify([location.href, scrollY])));
const [address, scrolled] = JSON.parse(sessionStorage.getItem("scroll")) ?? [];

fillFields();
await Promise.all([action(showWorkspaces)(), action(update)()]);
if (address === location.href) scrollTo(0, scrolled);
follow();
