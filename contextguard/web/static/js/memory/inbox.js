// The inbox: the open alerts, and folded below them the shelves that can wait.
import { get } from "../api.js";
import { badge, byId, el, elWith, show } from "../dom.js";
import { actionButton } from "../feedback.js";
import { number } from "../format.js";
import { incidentView, rowOf } from "./incident.js";
import { offsetOf, pager, readPage } from "./pager.js";
import { go, place } from "./place.js";
import { clearSelection, select } from "./selection.js";

const PER_PAGE = 10;
const TYPING_MILLISECONDS = 250;
const FOLDED = {
  notes: ["Notes", "Passing state and muted places"],
  imported: ["Imported history", "From before ctxguard was watching"],
  accepted: ["Accepted", "Losses that you said were meant"],
};

const filterOf = ({ search = "", file = "" }) => ({ search, file });
const unfoldedOf = ({ shelves = "" }) => shelves.split(".").filter(Boolean);

// Of a folded shelf, only the total is read.
async function readShelf(shelf, where) {
  const [openShelf, openId] = where.open?.split(".") ?? [];
  const open = openShelf === shelf ? openId : "";
  const read = (range) =>
    get("inbox", { shelf, ...filterOf(where), open, open_offset: offsetOf("findings"), ...range });
  const isUnfolded = shelf === "alerts" || unfoldedOf(where).includes(shelf);
  return { ...(await (isUnfolded ? readPage(shelf, PER_PAGE, read) : read({ limit: 0 }))), shelf, open, isUnfolded };
}

async function selectAll({ shelf, total }) {
  const { incidents } = await get("inbox", { shelf, ...filterOf(place()), limit: total, only_ids: true });
  select(incidents.map((incident) => [incident.id, rowOf(incident, shelf)]));
}

function listView(page) {
  const { shelf, incidents, total, open } = page;
  const all = total > 1 && actionButton("button.link", `Select all ${number(total)}`, () => selectAll(page));
  const cards = incidents.map((incident) => incidentView(incident, shelf, incident.id === open));
  return el("div", elWith("div.select-all", { "data-key": `all ${shelf}` }, all), cards, pager(page));
}

function foldedView(page) {
  const { shelf, total, isUnfolded } = page;
  const [title, about] = FOLDED[shelf];
  function onclick() {
    const others = unfoldedOf(place()).filter((each) => each !== shelf);
    go({ shelves: (isUnfolded ? others : [...others, shelf]).join(".") }, { replace: true });
  }
  const heading = [el("strong", title), badge("raw", number(total)), el("span.quiet", about)];
  const fold = elWith("button.fold", { onclick, "aria-expanded": String(isUnfolded) }, heading);
  const content = [elWith("h2", { "data-key": `fold ${shelf}` }, fold), isUnfolded && listView(page)];
  return total > 0 && elWith("section", { id: shelf }, content);
}

function emptyView({ search, file }, { status: { latest }, lost_history }) {
  if (lost_history) return el("p.empty", "What is missing shows here once the history is back.");
  if (search || file) return el("p.empty", "No alert matches.");
  const next = "This page updates by itself.";
  return el(
    "p.empty",
    latest ? `No open alerts. ${next}` : "Take a snapshot. From then on, what is lost shows up here.",
  );
}

export async function inboxView(where, state) {
  const shelves = state.status.latest ? ["alerts", ...Object.keys(FOLDED)] : [];
  const [alerts, ...folded] = await Promise.all(shelves.map((shelf) => readShelf(shelf, where)));
  const files = new Set([alerts, ...folded].flatMap((page) => page?.incidents.flatMap(({ files }) => files) ?? []));
  return () => {
    show(byId("files-seen"), ...[...files].sort().map((value) => elWith("option", { value })));
    show(byId("alerts"), alerts?.total > 0 ? listView(alerts) : emptyView(where, state));
    show(byId("shelves"), folded.map(foldedView));
  };
}

let typing;
byId("filter").addEventListener("submit", (event) => event.preventDefault());
byId("filter").addEventListener("input", ({ currentTarget: form }) => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    const firstPages = Object.fromEntries(["alerts", "findings", ...Object.keys(FOLDED)].map((name) => [name, null]));
    clearSelection();
    go({ ...Object.fromEntries(new FormData(form)), ...firstPages }, { replace: true });
  }, TYPING_MILLISECONDS);
});
