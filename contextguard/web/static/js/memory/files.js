// The state of the present files: what the host loads of them, and what is damaged.
import { get, post } from "../api.js";
import { badge, byId, el, elWith, note, show } from "../dom.js";
import { actionButton } from "../feedback.js";
import { count, joined, number } from "../format.js";
import { makeRoom } from "./dream_review.js";
import { mend } from "./edits.js";
import { placeView } from "./findings.js";
import { pagedList } from "./pager.js";

const PROBLEMS_PER_PAGE = 20;

function cutView({ path, cut }, unloaded) {
  const lines = unloaded.filter((each) => each.path === path).map(({ line, text }) => `${line}  ${text}`);
  return [
    el(
      "div.card-head",
      el("p.missing", `Lines ${number(cut[0])} to ${number(cut[1])} are not loaded`),
      actionButton("button.primary", "Make room", () => makeRoom(path)),
    ),
    elWith("pre.unloaded", { tabindex: 0 }, lines.join("\n")),
  ];
}

function limitView(load, unloaded) {
  const { path, chars, max_chars, unit, lines, max_lines, percent, warning, cut, source } = load;
  const use = joined(`${number(chars)} of ${number(max_chars)} ${unit}`, max_lines && `${lines} of ${max_lines} lines`);
  const meter = { max: 100, value: Math.min(percent, 100), "aria-label": `Share of its limit that ${path} takes` };
  return elWith(
    "div",
    { "data-key": path },
    el("div.card-head", el("span.mono", path), elWith("span.quiet", { title: source }, use)),
    elWith(`progress.${cut ? "lost" : warning ? "warning" : "right"}`, meter),
    cut && cutView(load, unloaded),
  );
}

function problemView(problem) {
  const about = el("div.badges", badge("warning", problem.kind), placeView(problem));
  const by = !problem.fixable && el("span.quiet", "mend by hand");
  return el("li.finding", el("div.what", el("p", problem.message), about), by);
}

function damageView(problems) {
  if (problems.length === 0) return el("p.all-clear", "No damage found.");
  const mendable = problems.filter(({ fixable }) => fixable).length;
  const button = mendable > 0 && actionButton("button.primary", `Mend ${number(mendable)}`, mend);
  return [
    el("div.card-head", note(count(problems.length, "problem")), button),
    pagedList("problems", PROBLEMS_PER_PAGE, problems, problemView),
  ];
}

export async function filesView(_, { status }) {
  const linting = status.files > 0 ? post("lint", { dry_run: true }) : { problems: [] };
  const [{ lines }, { problems }] = await Promise.all([get("unloaded"), linting]);
  const limits = status.limits.toSorted((one, other) => other.percent - one.percent);
  return () => {
    const none = note("No load limit is known for the files of this workspace's host.");
    show(byId("limits"), limits.length > 0 ? limits.map((load) => limitView(load, lines)) : none);
    show(byId("damage"), damageView(problems));
  };
}
