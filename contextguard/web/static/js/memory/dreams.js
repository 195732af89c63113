// Recording entries, starting a dream, and the facts that dreams have promoted.
import { get } from "../api.js";
import { banner, byId, el, elWith, note, show } from "../dom.js";
import { action, actionButton, toast } from "../feedback.js";
import { age, count, joined } from "../format.js";
import { change, previewAndApply } from "./dialog.js";
import { diffView } from "./diff.js";
import { dream } from "./dream_review.js";
import { undoResult } from "./edits.js";
import { sourceView } from "./findings.js";
import { pager, readPage } from "./pager.js";

const PER_PAGE = 20;

function undo(fact, title, about, message) {
  return previewAndApply({
    route: "dreams/undo",
    body: { fact },
    preview: ({ files }) => ({ title, verb: "Undo", content: [note(about), diffView(files)] }),
    done: () => message,
    undo: undoResult,
  });
}

const undoDream = () =>
  undo(null, "Undo the last dream", "Its logs become pending again. Later edits stay.", "The dream is undone");
const undoFact = (fact) =>
  undo(fact, "Undo one fact", "It goes for good, and what it replaced comes back. Its log stays.", "The fact is out");

function factView({ text, sources }) {
  const button = actionButton("button", "Undo this fact", () => undoFact(text));
  return elWith("details", { "data-key": text }, el("summary.fact", text), sources.map(sourceView), button);
}

export async function dreamsView(_, { status }) {
  const { pending_logs, last_dream, dream_refusal: refusal } = status;
  const page = await readPage("dreamed", PER_PAGE, (range) => get("dreams/facts", range));
  return () => {
    const lastDream = last_dream ? `last dream ${age(last_dream)}` : "no dream yet";
    show(byId("pending"), joined(`${count(pending_logs.length, "log")} pending`, lastDream));
    byId("undo-dream").disabled = !page.can_undo;
    byId("model-dream").hidden = !page.has_model;
    show(
      byId("dreamed"),
      refusal && banner("lost", `A dream was refused ${age(refusal.time)}, because ${refusal.reason}.`, refusal.hint),
      page.total === 0 && el("p.empty", "Facts that a dream promotes appear here, with the log lines they came from."),
      page.facts.map(factView),
      pager(page),
    );
  };
}

// The field is free at once for the next entry. Entries are sent in order, and one that fails comes back into it.
let recording = Promise.resolve();
function record(event) {
  event.preventDefault();
  const field = event.target.elements.content;
  const content = field.value;
  field.value = "";
  show(byId("problem"));
  async function send() {
    const { path, notices } = await change("entries", { content }).catch((error) => {
      field.value = `${content} ${field.value}`.trimStart();
      throw error;
    });
    toast(`Recorded in ${path}`, { notices });
  }
  recording = recording.then(action(send));
}

byId("record").addEventListener("submit", record);
byId("undo-dream").addEventListener("click", action(undoDream));
byId("plain-dream").addEventListener(
  "click",
  action(() => dream(false)),
);
byId("model-dream").addEventListener(
  "click",
  action(() => dream(true)),
);
