// The Memory page: the headline, the timeline and the list of changes.
import { changeView } from "./change.js";
import { clearChart, lineChart } from "./chart.js";
import { action, age, api, badge, banner, byId, bytes, count, el, show, svg, toast } from "./page.js";
import { setUpDreaming, setUpSearch, showDreams, showLimits } from "./panels.js";

const UNSAVED = "unsaved";
const LISTED_VERDICTS = ["lost", "hidden", "demoted", "updated"];
let overview;
let chosen;

// Each change, newest first, with the unsaved one on top.
function changes() {
  const { status, moments, unsaved_verdicts } = overview;
  const paths = Object.keys(status.unsaved);
  const saved = moments.map(({ snapshot, verdicts }) => ({
    id: snapshot.id, snapshot, verdicts, size: snapshot.total_size, when: age(snapshot.timestamp), paths: snapshot.changed.paths,
  }));
  return paths.length > 0 ? [{ id: UNSAVED, verdicts: unsaved_verdicts, size: status.size, when: "Unsaved", paths }, ...saved] : saved;
}

function showHeadline() {
  const { status, notices } = overview;
  const facts = status.open_losses;
  show(byId("headline"), facts > 0 ? `${count(facts, "fact")} went missing` : status.latest ? "Nothing is missing" : "No snapshots yet");
  show(byId("where"), `${status.workspace} · ${status.host === "generic" ? "" : `${status.host} · `}${count(status.files, "file")}, ${bytes(status.size)}`);
  const secrets = Object.entries(status.credentials).map(([path, lines]) => `${path}:${lines[0]}`);
  show(byId("notices"),
    notices.map((notice) => banner("warning", notice)),
    status.backup?.overdue && banner("lost", "The scheduled backup is overdue. Is the scheduler running?"),
    secrets.length > 0 && banner("warning", `A credential is in plain text at ${secrets.slice(0, 3).join(", ")}. \`ctxguard redact\` removes it from the whole history.`));
}

function showTimeline() {
  const points = changes().reverse();
  if (overview.total === 0) return clearChart(byId("timeline"), el("p.empty", {}, "Take a snapshot. From then on, each change shows up here with what it lost."));
  const worst = Math.max(4, ...points.map(({ verdicts }) => verdicts.lost ?? 0));
  const ends = [{ index: 0, text: points[0].when, anchor: "start" }, { index: points.length - 1, text: points.at(-1).when, anchor: "end" }];
  lineChart(byId("timeline"), {
    label: "Size of memory and open losses over time. The list of changes has the same data.",
    series: [{ tone: "guarded", values: points.map(({ size }) => size), filled: true }],
    format: bytes,
    ticks: ends.slice(0, points.length),
    extras: ({ x, y, step, top }) => points.map(({ id, verdicts, size, when }, index) => {
      const [barTop, width] = [y((0.7 * top * (verdicts.lost ?? 0)) / worst), Math.min(10, step * 0.7)];
      return [
        verdicts.lost && svg("rect", { class: "bar", x: x(index) - width / 2, width, y: Math.min(barTop, y(0) - 4), height: Math.max(y(0) - barTop, 4), rx: 2 }),
        svg("rect", { class: id === chosen ? "spot chosen" : "spot", x: x(index) - step / 2, width: step, y: y(top), height: y(0) - y(top), onclick: action(() => choose(id)) },
          svg("title", {}, `${when}: ${bytes(size)}, ${verdicts.lost ?? 0} lost`)),
      ];
    }),
  });
}

function showChanges() {
  show(byId("total"), count(overview.total, "snapshot"));
  byId("older").hidden = overview.moments.length >= overview.total;
  show(byId("changes"), changes().map(({ id, snapshot, verdicts, when, paths }) =>
    el("li", {}, el("button", { "data-change": id, onclick: action(() => choose(id)) },
      el("span.badges", {}, el("strong", {}, when), snapshot?.tags.map((tag) => badge("tag", tag)),
        LISTED_VERDICTS.filter((name) => verdicts[name]).map((name) => badge(name, `${verdicts[name]} ${name}`))),
      el("span.quiet", {}, [snapshot?.reason, paths.slice(0, 3).join(", ")].filter(Boolean).join(" · "))))));
}

async function choose(id) {
  chosen = id;
  for (const button of byId("changes").querySelectorAll("button")) {
    if (button.dataset.change === id) button.setAttribute("aria-current", "true");
    else button.removeAttribute("aria-current");
  }
  showTimeline();
  const change = id && (await api(`changes/${encodeURIComponent(id)}`));
  if (chosen !== id) return;
  const snapshot = changes().find((each) => each.id === id)?.snapshot;
  show(byId("detail"), change ? changeView(change, snapshot, refresh) : el("p.empty", {}, "There is no change to show yet."));
}

async function refresh() {
  overview = await api("overview");
  byId("content").hidden = false;
  showHeadline();
  showChanges();
  showLimits(overview.status);
  // Open on the newest loss, even one that is further back than the list reaches.
  const [worst] = overview.status.worst_losses;
  const lossy = changes().find(({ verdicts }) => verdicts.lost)?.id ?? (worst && (worst.change ?? UNSAVED));
  await Promise.all([choose(lossy ?? changes()[0]?.id), showDreams(overview.status, refresh)]);
}

byId("snapshot").addEventListener("click", action(async () => {
  const saved = await api("snapshots", {});
  await refresh();
  toast(saved.created ? `Saved snapshot ${saved.id}` : "No changes since the last snapshot");
}));
byId("older").addEventListener("click", action(async () => {
  overview.moments.push(...(await api(`overview?offset=${overview.moments.length}`)).moments);
  showChanges();
  await choose(chosen);
}));
setUpSearch();
setUpDreaming(refresh);
action(refresh)();
