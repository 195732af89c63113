// Finding a fact: whether the memory has it now, and when it came, changed and went.
import { get } from "../api.js";
import { badge, banner, byId, el, elWith, note, show } from "../dom.js";
import { action, actionButton } from "../feedback.js";
import { joined, localTime, some } from "../format.js";
import { UNSAVED } from "./change.js";
import { placeView, sourceView } from "./findings.js";
import { pager, readPage } from "./pager.js";
import { go } from "./place.js";

const PER_PAGE = 20;
let searchedFor;

function eventView(event) {
  const { kind, snapshot, timestamp, reason, path, line, text, was, sources } = event;
  const when = timestamp ? joined(localTime(timestamp), reason) : "unsaved";
  const description = el(
    "div.what",
    kind === "changed" && note(el("s", was.text)),
    el("p.fact", text),
    el("div.badges", badge(kind), placeView(event), el("span.quiet", when)),
    sources.map(sourceView),
  );
  const button = actionButton("button", "See the change", () => go({ view: "history", change: snapshot ?? UNSAVED }));
  return elWith("li.finding", { "data-key": joined(snapshot, kind, path, line) }, description, button);
}

function verdictView({ total, present }) {
  const places = present.map(({ path, line }) => `${path}:${line}`);
  if (places.length > 0) return banner("right", `In the memory now, at ${some(places)}.`);
  return banner(
    "warning",
    total > 0 ? "Not in the memory now." : "No version of the memory has a line with all these words.",
  );
}

export async function traceView({ text }) {
  const invite = () => show(byId("trace"), note("See when it came, changed and went."));
  if (!text) return invite;
  if (text !== searchedFor) show(byId("trace"), note("Searching the whole history…"));
  searchedFor = text;
  const page = await readPage("events", PER_PAGE, (range) => get("trace", { text, ...range })).catch((error) => {
    invite();
    throw error;
  });
  return () => {
    show(byId("trace"), verdictView(page), el("ul", page.events.toReversed().map(eventView)), pager(page));
  };
}

function search({ target: form }) {
  const text = form.elements.text.value.trim();
  if (!text) throw new Error("Type a word or a number to look for.");
  go({ text, events: null });
}

byId("find").addEventListener("submit", action(search));
