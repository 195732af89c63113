// Findings: what became of a fact that a change removed.
import { badge, el, elWith, note } from "../dom.js";

export const placeView = ({ path, line }) => el("span.quiet.mono", `${path}:${line}`);
export const canRestore = ({ verdict }) => verdict !== "hidden" && verdict !== "moved";

export function sourceView(source) {
  return el("pre.source", placeView(source), "\n", source.text || "(that snapshot was pruned)");
}

function fateView({ verdict, kind, now, reason }) {
  if (verdict === "hidden" || kind === "damage" || kind === "setting") return note(reason);
  if (!now) return null;
  const isElsewhere = verdict === "moved" || verdict === "demoted";
  return el("p.quiet.fact", isElsewhere ? `Now in ${now.path}:${now.line}` : `→ ${now.text}`);
}

export function findingView(finding, { buttons, selector } = {}) {
  const { id, verdict, kind, pinned, text, now } = finding;
  // Of a fact that went whole, all is missing.
  const missing = now ? finding.missing : [];
  const description = el(
    "div.what",
    el("p.fact", text),
    fateView(finding),
    missing.length > 0 && el("p.missing", `Missing ${missing.join(" · ")}`),
    el(
      "div.badges",
      badge(verdict, kind === "damage" ? kind : verdict),
      pinned && badge("tag", "pinned"),
      placeView(finding),
    ),
  );
  return elWith("li.finding", { "data-key": id }, selector, description, buttons && el("div.actions", buttons));
}
