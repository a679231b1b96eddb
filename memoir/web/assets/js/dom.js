// Building and updating the page. A string only ever becomes a text node, so nothing in a book can be markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.note", {lang: "en", onclick}, "text")`. Attributes and children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS(SVG, tag), classes, rest);
}

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  show(element, ...rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") element.value = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** Replace an element's children. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
}

/** Make these the children, leaving alone those that are in place: moving an element would interrupt typing in it. */
export function arrange(parent, children) {
  const wanted = new Set(children.filter(Boolean));
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  return parent;
}

/** `keep(key, data, build)` builds an element anew only if the data under that key has changed. */
export function keeper() {
  const kept = new Map();
  return (key, data, build) => {
    const stamp = JSON.stringify(data);
    if (kept.get(key)?.stamp !== stamp) kept.set(key, { stamp, element: build() });
    return kept.get(key).element;
  };
}

/** The attributes of one item of a list, such as an entry: `j` and `k` step through them, and they take over a lost focus. */
export const item = (id) => ({ "data-item": true, "data-focus": `item ${id}`, tabindex: "-1" });

/** Who takes over the focus if this element goes, for `focusOn`: its rebuilt self, its item, the next item, the one before. */
export function heirsOf(element) {
  const own = element.closest("[data-item]");
  const items = own ? [...document.querySelectorAll("[data-item]")] : [];
  const at = items.indexOf(own);
  return [element, own, items[at + 1], items[at - 1]].map((heir) => heir?.dataset.focus);
}

/** Run `update`. If it took the focus away, give it back to that element or to an heir. */
export function keepingFocus(update) {
  const focused = document.activeElement;
  const heirs = heirsOf(focused);
  update();
  if (document.activeElement !== document.body || focused === document.body) return;
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else focusOn(...heirs);
}

/** Focus the first element that has one of these as its `data-focus`, else the sheet. */
export function focusOn(...keys) {
  const target = keys.map((key) => key && document.querySelector(`[data-focus="${CSS.escape(key)}"]`)).find(Boolean);
  (target ?? document.getElementById("sheet"))?.focus({ preventScroll: true });
}

/** Scroll to the focus, if the keyboard has it: what was just moved may now be far away. */
export const revealFocus = () => document.querySelector(":focus-visible:not(#sheet)")?.scrollIntoView({ block: "nearest" });

/** The text, with a `mark` around each of the `[start, end]` spans. They count code points, and are in order. */
export function marked(text, spans) {
  const letters = [...text];
  const parts = [];
  let at = 0;
  for (const [start, end] of spans) {
    if (start < at) continue;
    parts.push(letters.slice(at, start).join(""), h("mark", letters.slice(start, end).join("")));
    at = end;
  }
  return [...parts, letters.slice(at).join("")];
}

/** Where any of these phrases stands in the text, as spans for `marked`. Case and white space may differ. */
export function spansOf(phrases, text) {
  const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const longestFirst = phrases.map((phrase) => phrase.trim()).filter(Boolean).sort((a, b) => b.length - a.length);
  if (!longestFirst.length) return [];
  const pattern = new RegExp(longestFirst.map((phrase) => phrase.split(/\s+/).map(escaped).join("\\s+")).join("|"), "giu");
  let [units, points] = [0, 0];
  const pointAt = (unit) => {
    points += [...text.slice(units, unit)].length;
    units = unit;
    return points;
  };
  return Array.from(text.matchAll(pattern), (found) => [pointAt(found.index), pointAt(found.index + found[0].length)]);
}
