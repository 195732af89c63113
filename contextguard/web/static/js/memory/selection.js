// Selecting several incidents or findings, across pages, and the bar that acts on them.
import { byId, el, elWith, note, show } from "../dom.js";
import { actionButton } from "../feedback.js";
import { accept, losses, reopen } from "./decisions.js";
import { ask } from "./dialog.js";
import { restore } from "./edits.js";

// By the key of a row: { findings, restores, isAccepted }. The first two are ids.
const selected = new Map();

async function acceptSeveral(ids) {
  const content = note("No file changes. They move to Accepted, where each can be reopened until pruning removes it.");
  const isConfirmed = await ask({ title: `Accept ${losses(ids.length)} as meant?`, verb: "Accept", content });
  if (isConfirmed) await accept(ids);
  return isConfirmed;
}

function showSelection() {
  for (const box of document.querySelectorAll("[data-selects]")) box.checked = selected.has(box.dataset.selects);
  const rows = [...selected.values()];
  const idsOf = (some, key) => [...new Set(some.flatMap((row) => row[key]))];
  const { open, accepted } = Object.groupBy(rows, ({ isAccepted }) => (isAccepted ? "accepted" : "open"));
  function button(selector, text, work) {
    return actionButton(selector, text, async () => (await work()) !== false && clearSelection());
  }
  show(
    byId("selection"),
    rows.length > 0 && [
      el("strong", `${losses(idsOf(rows, "findings").length)} selected`),
      el(
        "div.actions",
        button("button", "Clear", () => true),
        accepted && button("button", "Reopen", () => reopen(idsOf(accepted, "findings"))),
        open && button("button", "Accept", () => acceptSeveral(idsOf(open, "findings"))),
        button("button.primary", "Restore", () => restore(idsOf(rows, "restores"))),
      ),
    ],
  );
}

export function clearSelection() {
  selected.clear();
  showSelection();
}

// `rows` are pairs of a key and its row.
export function select(rows) {
  for (const [key, row] of rows) selected.set(key, row);
  showSelection();
}

export function deselect(key) {
  selected.delete(key);
  showSelection();
}

export function selector(key, label, row) {
  const onchange = ({ target }) => (target.checked ? select([[key, row]]) : deselect(key));
  const attributes = { type: "checkbox", checked: selected.has(key), onchange, "data-selects": key };
  return elWith("input", { ...attributes, "aria-label": `Select ${label}` });
}
