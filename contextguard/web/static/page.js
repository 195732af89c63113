// What every page shares: building elements, calling the API, and showing errors.

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  sessionStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export const byId = (id) => document.getElementById(id);

// Strings become text nodes, so memory is never read as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return show(node, children);
}

export function show(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function el(description, attributes = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export async function api(path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })
    .catch(() => { throw new Error("The server does not answer. Is `ctxguard serve` still running?"); });
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (response.ok) return answer;
  const detail = Array.isArray(answer.detail) ? answer.detail.map((each) => each.msg).join("; ") : answer.detail;
  throw Object.assign(new Error(detail), { hint: answer.hint });
}

export function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));
}

export function banner(tone, ...lines) {
  return el(`div.banner.${tone}`, {}, lines.filter(Boolean).map((line) => el("p", {}, withCode(line))));
}

// Wraps an action, so that it runs once at a time and its error is shown.
export function action(work) {
  return async (event) => {
    event?.preventDefault();
    const button = event?.submitter ?? event?.currentTarget?.closest?.("button");
    if (button?.hasAttribute("aria-busy")) return;
    button?.setAttribute("aria-busy", "true");
    show(byId("problem"));
    try {
      await work(event);
    } catch (error) {
      show(byId("problem"), banner("lost", error.message, error.hint)).scrollIntoView({ block: "nearest" });
    } finally {
      button?.removeAttribute("aria-busy");
    }
  };
}

let toastTimer;
export function toast(text) {
  show(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => show(byId("toast")), 5000);
}

export const badge = (tone, text = tone) => el(`span.badge.${tone}`, {}, text);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(size) {
  const [scale, unit] = size >= 1e6 ? [1e6, "MB"] : size >= 1e3 ? [1e3, "KB"] : [1, "B"];
  return `${Number((size / scale).toPrecision(3))} ${unit}`;
}

export function age(timestamp) {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const unit = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([length]) => seconds >= length);
  return unit ? `${count(Math.floor(seconds / unit[0]), unit[1])} ago` : "just now";
}
