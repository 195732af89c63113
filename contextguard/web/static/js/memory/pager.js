// Long lists, a page at a time. Each list's offset is part of the place, under the list's name.
import { el, elWith } from "../dom.js";
import { number } from "../format.js";
import { go, place } from "./place.js";

const lastOffset = (total, limit) => Math.max(Math.ceil(total / limit) - 1, 0) * limit;
export const offsetOf = (name) => Math.max(Number.parseInt(place()[name], 10) || 0, 0);

// Where the list has shrunk, its last page stands in.
export function pageOf(name, limit, total) {
  return { name, limit, total, offset: Math.min(offsetOf(name), lastOffset(total, limit)) };
}

// `read` takes { limit, offset }, and answers with the `total` among the rest.
export async function readPage(name, limit, read) {
  const asked = offsetOf(name);
  const answer = await read({ limit, offset: asked });
  const page = pageOf(name, limit, answer.total);
  return { ...(page.offset === asked ? answer : await read({ limit, offset: page.offset })), ...page };
}

export function pager({ name, limit, total, offset }) {
  if (total <= limit) return null;
  function button(text, target) {
    const isThere = target === offset || target < 0 || target >= total;
    function onclick({ target: pressed }) {
      const list = pressed.closest("nav").parentElement;
      if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
      go({ [name]: target });
    }
    return elWith("button", { disabled: isThere, onclick }, text);
  }
  return elWith(
    "nav.pager",
    { "aria-label": `Pages of ${name}`, "data-key": `pages of ${name}` },
    button("First", 0),
    button("Previous", offset - limit),
    el("span.quiet", `${number(offset + 1)}–${number(Math.min(offset + limit, total))} of ${number(total)}`),
    button("Next", offset + limit),
    button("Last", lastOffset(total, limit)),
  );
}

// For a list that is all here already.
export function pagedList(name, limit, items, itemView) {
  const page = pageOf(name, limit, items.length);
  return el("div", el("ul", items.slice(page.offset, page.offset + limit).map(itemView)), pager(page));
}
