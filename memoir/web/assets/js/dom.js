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

/** Run `update`; if it took the focus away, give it back to that element or to its successor by `data-focus`. */
export function keepingFocus(update) {
  const focused = document.activeElement;
  update();
  if (document.activeElement !== document.body || focused === document.body) return;
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else focusOn(focused.dataset.focus);
}

export function focusOn(key) {
  const target = key && document.querySelector(`[data-focus="${CSS.escape(key)}"]`);
  (target || document.getElementById("sheet")).focus({ preventScroll: true });
}
