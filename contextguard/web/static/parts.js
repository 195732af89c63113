// Findings, diffs and the preview dialog.
import { badge, byId, count, el, show } from "./page.js";

const MOST_LINES = 600;
const LINE_TONES = { "+": "added", "-": "removed", " ": "same" };

function diffLine({ type, pieces }) {
  const words = pieces.map(([text, isChanged]) => (isChanged ? el("mark", {}, text) : text));
  return el(`div.line.${LINE_TONES[type]}`, { "data-sign": type }, words);
}

export function diffView(files) {
  return files.map((file) => {
    const rows = file.hunks.flatMap((hunk) => [
      ...(hunk.new_start > 1 ? [{ gap: `line ${hunk.new_start}` }] : []),
      ...hunk.lines,
    ]);
    if (rows.length > MOST_LINES) rows.splice(MOST_LINES, Infinity, { gap: `and ${count(rows.length - MOST_LINES, "more line")}` });
    return el("div.diff.mono", {},
      el("header", {}, el("strong", {}, file.path), badge(file.status), el("span.quiet", {}, `+${file.added} −${file.removed}`)),
      el("div.lines", { tabindex: 0 }, rows.map((row) => (row.gap ? el("div.gap", {}, row.gap) : diffLine(row)))));
  });
}

export function findingView(finding, ...buttons) {
  const { verdict, now, text } = finding;
  const missing = finding.missing.filter((part) => !part.endsWith(`: ${text}`));
  const isElsewhere = verdict === "moved" || verdict === "demoted";
  return el("li.finding", {},
    el("div", {},
      el("div.badges", {}, badge(verdict), finding.pinned && badge("tag", "pinned"), el("span.quiet.mono", {}, `${finding.path}:${finding.line}`)),
      el("p", {}, text),
      now && verdict !== "hidden" && el("p.quiet", {}, isElsewhere ? `Now in ${now.path}:${now.line}` : `→ ${now.text}`),
      missing.length > 0 && el("p.missing", {}, `Missing ${missing.join("; ")}`)),
    el("div.actions", {}, buttons));
}

export const findingList = (findings) => el("ul", {}, findings.slice(0, 100).map((finding) => findingView(finding)));

// Resolves to whether the user confirmed. With no `verb` there is nothing to confirm.
export function preview(title, verb, ...content) {
  const dialog = byId("preview");
  show(byId("preview-title"), title);
  show(byId("preview-body"), content);
  show(byId("confirm"), verb).hidden = !verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}
