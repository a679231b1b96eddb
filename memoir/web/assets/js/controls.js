// The parts that every view is made of: buttons, fields, forms, dialogs and passing messages.

import { focusOn, h, heirsOf, revealFocus, show } from "./dom.js";
import { causeOf, t } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, refresh, state, titleOf } from "./state.js";

const TOAST_MS = 5000;
let ids = 0;

/** A button that ignores presses while its action runs, and reports a failure. */
export function button(selector, attributes, action, ...children) {
  const element = h(selector, { type: "button", ...attributes }, ...children);
  element.addEventListener("click", (event) => {
    // After the first click of a double click, the next entry's button may lie under the pointer.
    if (event.detail > 1) return;
    busy(element, action).catch((error) => toast(causeOf(error), { sticky: true }));
  });
  return element;
}

export function iconButton(name, label, action, attributes = {}) {
  return button("button.tool", { "aria-label": label, title: label, ...attributes }, action, icon(name));
}

/** A long list that is shown `part` items at a time: how many are `wanted`, and the button that asks for `more`. */
export function paging(part, load, redraw) {
  const parts = { wanted: part, more: button("button.more", { "data-focus": "more" }, extend, t("more")) };
  async function extend() {
    parts.wanted += part;
    await load();
    redraw();
  }
  return parts;
}

/** For a button that changes the book. */
export const writing = (focus) => ({ disabled: !isOn(), "data-focus": focus });

// Not `disabled`, which would drop the focus.
async function busy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

export function field(label, control, hint) {
  control.id = `field-${++ids}`;
  const help = hint && h("p.hint", { id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { for: control.id }, label), control, help || null);
}

/** Say in a `p.outcome` how something went, or with no text clear it. */
export function report(outcome, text) {
  outcome.classList.remove("error");
  show(outcome, text);
}

export function reportFailure(outcome, error) {
  outcome.classList.add("error");
  show(outcome, causeOf(error));
}

export function options(pairs) {
  return pairs.map(([value, label]) => h("option", { value }, label));
}

/** The personal categories, and after them the projects' pages. */
export function categoryOptions() {
  const [personal, pages] = [false, true].map((isPage) => {
    const own = state.categories.filter((one) => !one.problem && Boolean(one.project) === isPage);
    return options(own.map((one) => [one.name, titleOf(one.name)]));
  });
  return pages.length ? [...personal, h("optgroup", { label: t("projects") }, pages)] : personal;
}

/** A form that stays as it is, and shows the cause, if `submit` fails. Enter in a text area submits it too. */
export function form(selector, submit, ...children) {
  const alert = h("p.error", { role: "alert" });
  const element = h(selector, ...children, alert);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    show(alert);
    busy(element, submit).catch((error) => show(alert, causeOf(error)));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event) || !event.target.matches("textarea")) return;
    event.preventDefault();
    element.requestSubmit();
  });
  return element;
}

// Enter and Escape belong to the input method while it composes. Safari tells that by the key code alone.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function dialog(title, ...children) {
  const heirs = heirsOf(document.activeElement);
  const id = `dialog-${++ids}`;
  const close = iconButton("close", t("close"), () => element.close());
  const element = h("dialog", { "aria-labelledby": id }, h("h2", { id }, title), ...children, close);
  element.addEventListener("close", () => {
    element.remove();
    if (document.activeElement === document.body) focusOn(...heirs);
    revealFocus();
  });
  document.body.append(element);
  element.showModal();
  return element;
}

/** A dialog with one thing to do. */
export function ask(title, verb, submit, ...children) {
  const done = async () => {
    await submit();
    element.close();
    await refresh();
  };
  const cancel = button("button", {}, () => element.close(), t("cancel"));
  const element = dialog(title, form("form.stack", done, ...children, h("div.row", h("button.primary", verb), cancel)));
  return element;
}

let shownToast = null;

/**
 * A passing message. One with `undo` stays, and Ctrl+Z presses its button; afterwards the element named `focus` is focused.
 * It goes when its change is no longer the latest: at the page's next write, or when the value of `subject()` changes.
 */
export function toast(message, { undo, subject = () => null, focus, sticky = Boolean(undo) } = {}) {
  const heirs = heirsOf(document.activeElement);
  const dismiss = () => {
    element.remove();
    focusOn(...heirs);
  };
  const takeBack = async () => {
    await undo();
    await refresh();
    focusOn(focus, ...heirs);
    revealFocus();
  };
  const element = h(
    "div.toast",
    h("span", message),
    undo ? button("button.undo", { "aria-keyshortcuts": "Control+Z" }, takeBack, t("undo")) : null,
    iconButton("close", t("close"), dismiss),
  );
  const stamp = JSON.stringify(subject());
  shownToast = { element, isStale: () => JSON.stringify(subject()) !== stamp };
  show(document.getElementById("toasts"), element);
  if (!sticky) setTimeout(() => element.remove(), TOAST_MS);
}

export function dropStaleToast() {
  if (shownToast?.isStale()) shownToast.element.remove();
}

addEventListener("written", () => shownToast?.element.remove());
