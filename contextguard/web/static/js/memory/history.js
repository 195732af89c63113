// The history, as a chart and as a list. Both take the changes that `changesOf` gives, newest first.
import { clearChart, lineChart } from "../chart.js";
import { badge, byId, el, elWith, show, svg } from "../dom.js";
import { action } from "../feedback.js";
import { age, bytes, joined, localTime } from "../format.js";

export const UNSAVED = "unsaved";
export const ALL_LOSSES = "all-losses";

const LISTED_VERDICTS = ["lost", "hidden", "demoted", "updated"];
const PIXELS_PER_TICK = 220;
const NARROWEST_LABELLED_COLUMN = 14;

// With the unsaved change on top, if there is one.
export function changesOf({ status, moments, unsaved }) {
  const changes = moments.map((moment) => {
    const { id, total_size, changed } = moment.snapshot;
    return { ...moment, id, size: total_size, paths: changed.paths };
  });
  const paths = Object.keys(status.unsaved);
  if (paths.length > 0) changes.unshift({ ...unsaved, id: UNSAVED, size: status.size, paths });
  return changes;
}

export const lossesIn = (change) => change.open_losses;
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

export function showChart(changes, chosen, choose) {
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
      onclick: action(() => choose(change.id)),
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
function choiceView(id, heading, subtitle) {
  const radio = elWith("input", { type: "radio", name: "change", value: id });
  return el("label.choice", radio, el("span.badges", heading), el("span.quiet", subtitle));
}

function changeChoice({ id, snapshot, verdicts, paths }) {
  const heading = [
    el("strong", snapshot ? age(snapshot.timestamp) : "Unsaved"),
    snapshot?.tags.map((tag) => badge("tag", tag)),
    LISTED_VERDICTS.map((verdict) => verdicts[verdict] && badge(verdict, `${verdicts[verdict]} ${verdict}`)),
  ];
  return choiceView(id, heading, joined(snapshot?.reason, paths.slice(0, 3).join(", ")));
}

export function showList(changes, openLosses) {
  const allLosses = [el("strong", "All open losses"), badge("lost", String(openLosses))];
  show(
    byId("changes"),
    openLosses > 0 && choiceView(ALL_LOSSES, allLosses, "From every change"),
    changes.map(changeChoice),
  );
}

export function markInList(chosen) {
  const list = byId("changes");
  for (const radio of list.querySelectorAll("input")) radio.checked = radio.value === chosen;
  // Not scrollIntoView, which would move the page as well.
  const item = list.querySelector(":checked")?.parentElement;
  if (
    item &&
    (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)
  ) {
    list.scrollTop = item.offsetTop - (list.clientHeight - item.offsetHeight) / 2;
  }
}
