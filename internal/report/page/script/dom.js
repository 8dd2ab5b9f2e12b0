// Names come from the user's program, so they only ever become text nodes. The
// one markup that is inserted is the pictures, which the Go side has escaped.

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const compare = (a, b) => (a > b) - (a < b);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const dim = (...children) => html("span", { class: "dim" }, children);
const dotted = (...parts) => parts.flat().filter(Boolean).flatMap((part, i) => (i ? [" · ", part] : [part]));

function button(text, onclick, attributes = {}) {
  return Object.assign(html("button", { type: "button", ...attributes }, text), { onclick });
}

// centre scrolls a frame, and nothing around it, to put an element in the middle of its first height pixels.
function centre(frame, element, height = frame.offsetHeight) {
  const outer = frame.getBoundingClientRect(), inner = element.getBoundingClientRect();
  frame.scrollBy(inner.x + inner.width / 2 - outer.x - outer.width / 2, inner.y + inner.height / 2 - outer.y - height / 2);
}
