// Findings: what became of a fact that a change removed.
import { badge, el } from "../dom.js";
import { number } from "../format.js";

const MOST_FINDINGS = 100;

export const placeView = ({ path, line }) => el("span.quiet.mono", `${path}:${line}`);

function fateView({ verdict, now }) {
  if (verdict === "hidden") return el("p.quiet", "Still on disk, but past what the host loads.");
  if (!now) return null;
  const isElsewhere = verdict === "moved" || verdict === "demoted";
  return el("p.quiet", isElsewhere ? `Now in ${now.path}:${now.line}` : `→ ${now.text}`);
}

function findingView(finding, buttons) {
  // A detail that is the whole fact would only repeat it.
  const missing = finding.missing.filter((detail) => !detail.endsWith(`: ${finding.text}`));
  const description = el(
    "div",
    el("div.badges", badge(finding.verdict), finding.pinned && badge("tag", "pinned"), placeView(finding)),
    el("p.fact", finding.text),
    fateView(finding),
    missing.length > 0 && el("p.missing", `Missing ${missing.join(" · ")}`),
  );
  return el("li.finding", description, buttons && el("div.actions", buttons));
}

export function findingList(findings, buttonsFor) {
  const items = findings.slice(0, MOST_FINDINGS).map((finding) => findingView(finding, buttonsFor?.(finding)));
  const more = findings.length - items.length;
  return [el("ul", items), more > 0 && el("p.quiet", `and ${number(more)} more`)];
}
