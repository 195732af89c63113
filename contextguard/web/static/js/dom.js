// Building elements. Strings always become text nodes, so memory is never read as HTML.

export const byId = (id) => document.getElementById(id);

// Replaces what a node holds. Children may be nested in arrays; false, null and "" are left out.
export function show(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return show(node, children);
}

// `selector` is a tag with any classes: "p.quiet".
export function el(selector, ...children) {
  return elWith(selector, {}, children);
}

export function elWith(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const note = (...content) => el("p.quiet", content);
export const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);

// Messages put commands between backticks.
export function withCode(message) {
  return message.split("`").map((part, index) => (index % 2 ? el("code", part) : part));
}

// Text becomes paragraphs, and buttons go beside them.
export function banner(tone, ...content) {
  const paragraphs = content.filter((each) => typeof each === "string").map((text) => el("p", withCode(text)));
  const buttons = content.filter((each) => each instanceof Node);
  return el(`div.banner.${tone}`, el("div", paragraphs), buttons.length > 0 && el("div.actions", buttons));
}
