// The history, as a chart and as a list. Both take the changes that `changesOf` gives, newest first.
import { clearChart, lineChart } from "../chart.js";
import { get } from "../api.js";
import { badge, byId, el, elWith, show, svg } from "../dom.js";
import { bytes, count, joined, localTime, some } from "../format.js";
import { changeView, UNSAVED } from "./change.js";
import { pager, readPage } from "./pager.js";
import { go } from "./place.js";

const PER_PAGE = 50;
const LISTED_VERDICTS = ["lost", "hidden", "demoted", "updated"];
const PIXELS_PER_TICK = 220;
const NARROWEST_LABELLED_COLUMN = 14;

// With the unsaved change on top, if there is one.
function changesOf({ status, moments, unsaved }, isFirstPage) {
  const changes = moments.map((moment) => {
    const { id, total_size, changed } = moment.snapshot;
    return { ...moment, id, size: total_size, paths: changed.paths };
  });
  const paths = Object.keys(status.unsaved);
  if (isFirstPage && paths.length > 0) changes.unshift({ ...unsaved, id: UNSAVED, size: status.size, paths });
  return changes;
}

const lossesIn = (change) => change.open_losses;
const timeOf = ({ snapshot }) => (snapshot ? localTime(snapshot.timestamp) : "Unsaved");

function timeTicks({ left, right, x }, points) {
  const gaps = Math.min(Math.max(Math.floor((right - left) / PIXELS_PER_TICK), 1), points.length - 1);
  const ticks = [{ x: left, text: timeOf(points[0]), anchor: "start" }];
  for (let gap = 1; gap < gaps; gap++) {
    const index = Math.round((gap / gaps) * (points.length - 1));
    ticks.push({ x: x(index), text: timeOf(points[index]), anchor: "middle" });
  }
  if (gaps > 0) ticks.push({ x: right, text: timeOf(points.at(-1)), anchor: "end" });
  return ticks;
}

// `share` is the bar's height against that of the tallest.
function lossBar({ x, top, bottom, columnWidth }, index, losses, share) {
  const width = Math.min(10, columnWidth * 0.7);
  const height = Math.max(4, 0.7 * share * (bottom - top));
  const label = svg("text", { class: "losses", x: x(index), y: bottom - height - 5 }, String(losses));
  return [
    svg("rect", { class: "bar", x: x(index) - width / 2, y: bottom - height, width, height, rx: 2 }),
    columnWidth >= NARROWEST_LABELLED_COLUMN && label,
  ];
}

function showChart(changes, chosen) {
  if (!changes.some(({ snapshot }) => snapshot)) {
    const firstStep =
      changes.length > 0 ? "Take a snapshot." : "Record an entry or let your agent write, then take a snapshot.";
    const invitation = `${firstStep} From then on, each change shows up here with what it lost.`;
    return clearChart(byId("timeline"), el("p.empty", invitation));
  }
  const points = changes.toReversed();
  const mostLosses = Math.max(3, ...points.map(lossesIn));

  function column(plot, change, index) {
    const { x, top, bottom, columnWidth } = plot;
    const losses = lossesIn(change);
    const target = {
      class: change.id === chosen ? "column chosen" : "column",
      x: x(index) - columnWidth / 2,
      y: top,
      width: columnWidth,
      height: Math.max(bottom - top, 0),
      onclick: () => go({ change: change.id }),
    };
    return [
      losses > 0 && lossBar(plot, index, losses, losses / mostLosses),
      svg("rect", target, svg("title", {}, joined(timeOf(change), bytes(change.size), `open losses: ${losses}`))),
    ];
  }

  lineChart(byId("timeline"), {
    label: "Size of memory and open losses, by snapshot. The list of changes has the same snapshots.",
    series: [{ tone: "size", values: points.map(({ size }) => size), filled: true }],
    format: bytes,
    ticks: (plot) => timeTicks(plot, points),
    extras: (plot) => points.map((change, index) => column(plot, change, index)),
  });
}

// Radio buttons, so that the list is one stop for the Tab key and the arrow keys move within it.
function choiceView({ id, snapshot, verdicts, dropped, paths }, chosen) {
  const heading = [
    el("strong", snapshot ? localTime(snapshot.timestamp) : "Unsaved"),
    snapshot?.tags.map((tag) => badge("tag", tag)),
    LISTED_VERDICTS.map((verdict) => verdicts[verdict] && badge(verdict, `${verdicts[verdict]} ${verdict}`)),
    dropped > 0 && badge("warning", `${dropped} dropped`),
  ];
  const onchange = () => go({ change: id }, { replace: true });
  const radio = elWith("input", { type: "radio", name: "change", checked: id === chosen, onchange });
  const subtitle = el("span.quiet", joined(snapshot?.reason, some(paths)));
  return elWith("label.choice", { "data-key": id }, radio, el("span.badges", heading), subtitle);
}

// Not scrollIntoView, which would move the page as well.
function scrollToChosen(list) {
  const item = list.querySelector(":checked")?.parentElement;
  if (
    item &&
    (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)
  ) {
    list.scrollTop = item.offsetTop - (list.clientHeight - item.offsetHeight) / 2;
  }
}

export async function historyView({ change }) {
  const page = await readPage("snapshots", PER_PAGE, (range) => get("overview", range));
  const changes = changesOf(page, page.offset === 0);
  const chosen = (change !== UNSAVED || changes[0]?.id === UNSAVED ? change : null) ?? changes[0]?.id;
  // A link can outlive its snapshot.
  const detail = chosen && (await changeView(chosen).catch((error) => el("p.empty", error.message)));
  return () => {
    const list = byId("changes");
    const { scrollTop } = list;
    byId("split").hidden = changes.length === 0;
    showChart(changes, chosen);
    show(byId("total"), count(page.total, "snapshot"));
    show(byId("older"), pager(page));
    show(byId("detail"), detail);
    show(list, ...changes.map((each) => choiceView(each, chosen))).scrollTop = scrollTop;
    scrollToChosen(list);
  };
}
