// Word-level diffs.
import { badge, el, elWith } from "../dom.js";
import { count } from "../format.js";

const MOST_ROWS = 600;
const LINE_TONES = { "+": "added", "-": "removed", " ": "same" };

function lineView({ type, text, pieces = [[text, false]] }) {
  const words = pieces.map(([text, isChanged]) => (isChanged ? el("mark", text) : text));
  return elWith(`div.line.${LINE_TONES[type]}`, { "data-sign": type }, words);
}

function fileView({ path, status, added, removed, hunks }) {
  const rows = hunks.flatMap(({ new_start, lines }) =>
    new_start > 1 ? [{ gap: `line ${new_start}` }, ...lines] : lines,
  );
  const shown = rows.slice(0, MOST_ROWS);
  if (rows.length > MOST_ROWS) shown.push({ gap: `and ${count(rows.length - MOST_ROWS, "more line")}` });
  return el(
    "div.diff.mono",
    el("header", el("strong", path), badge(status), el("span.quiet", `+${added} −${removed}`)),
    el(
      "div.lines",
      shown.map((row) => (row.gap ? el("div.gap", row.gap) : lineView(row))),
    ),
  );
}

export const diffView = (files) => files.map(fileView);
