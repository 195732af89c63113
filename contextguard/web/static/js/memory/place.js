// Where the user is. It lives in the address, so that a reload, Back and a bookmark all lead there again.

export const place = () => ({ view: "inbox", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });

// An empty value takes its key out.
function addressOf(changes) {
  return `#${new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value))}`;
}

export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(addressOf(changes));
  else location.hash = addressOf(changes);
}

const CONTROLS = "button, input, select, summary, a";
const find = (root, key) => root.querySelector(`[data-key="${CSS.escape(key)}"]`);

// The focus goes back to the same control of the same row, or to the row that has taken the place of that one.
function rememberFocus(root) {
  const control = document.activeElement;
  const row = root.contains(control) && control.closest("[data-key]");
  if (!row) return () => {};
  const position = [...row.querySelectorAll(CONTROLS)].indexOf(control);
  const neighbours = [row.nextElementSibling, row.previousElementSibling].map((each) => each?.dataset.key ?? "");
  return () => {
    const same = find(root, row.dataset.key)?.querySelectorAll(CONTROLS)[position];
    const neighbour = neighbours.map((key) => find(root, key)).find(Boolean);
    (same ?? neighbour?.querySelector(CONTROLS))?.focus({ preventScroll: true });
  };
}

// The first row on the screen that is still there stays where it is.
function rememberScroll(root) {
  const rows = [...root.querySelectorAll("[data-key]")].map((row) => [row.dataset.key, row.getBoundingClientRect()]);
  const shown = rows.filter(([, { top, height }]) => scrollY > 0 && height > 0 && top >= 0 && top < innerHeight);
  return () => {
    const [key, before] = shown.find(([key]) => find(root, key)?.offsetParent) ?? [];
    if (key) scrollBy(0, find(root, key).getBoundingClientRect().top - before.top);
  };
}

// Runs `paint`, which replaces rows under `root`. Rows are known by their `data-key`.
export function keepingPlace(root, paint) {
  const restorers = [rememberFocus(root), rememberScroll(root)];
  const unfolded = [...root.querySelectorAll("details[data-key][open]")].map((row) => row.dataset.key);
  paint();
  for (const key of unfolded) find(root, key)?.setAttribute("open", "");
  for (const restore of restorers) restore();
}
