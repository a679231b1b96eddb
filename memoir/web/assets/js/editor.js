// Editing an entry in place. An editor outlives every redraw, so what is typed stays whatever happens to the book.

import { get, path, send } from "./api.js";
import { button, field, form, isComposing, options } from "./controls.js";
import { focusOn, h, show } from "./dom.js";
import { t } from "./i18n.js";
import { refresh } from "./state.js";

const MAX_CHARACTERS = 400;
const editors = new Map(); // by entry id
const lists = new Map(); // by name: what each last showed, and how to redraw it

export const editorOf = (entry) => editors.get(entry.id)?.element;

export const hasUnsaved = () => [...editors.values()].some((editor) => editor.isChanged());

/** The entries, with each that is being edited in this list where it was, even if it has since moved or gone. */
export function withEdited(entries, list) {
  const own = [...editors.values()].filter((editor) => editor.home === list.name).sort((a, b) => a.at - b.at);
  const shown = entries.filter((entry) => !own.some((editor) => editor.entry.id === entry.id));
  for (const { at, entry } of own) shown.splice(at, 0, entry);
  lists.set(list.name, shown);
  return shown;
}

/** A text area that grows with its text, and a count that appears near the limit. Nothing is ever cut. */
export function entryText(attributes) {
  const area = h("textarea.text", { rows: 1, required: true, dir: "auto", ...attributes });
  const counter = h("span.counter");
  const update = () => {
    const count = [...area.value].length;
    counter.textContent = count > 0.75 * MAX_CHARACTERS ? `${count} / ${MAX_CHARACTERS}` : "";
    counter.classList.toggle("over", count > MAX_CHARACTERS);
    area.style.height = "";
    if (area.value) area.style.height = `${area.scrollHeight}px`;
  };
  area.addEventListener("input", update);
  return { area, counter, update };
}

export const importanceSelect = (value) => h("select", { value }, options([1, 2, 3, 4, 5].map((imp) => [imp, t(`imp.${imp}`)])));
export const tagsOf = (input) => input.value.split(/[,，、]/).map((tag) => tag.trim()).filter(Boolean);

export function openEditor(entry, list) {
  const { area, counter, update } = entryText({ "aria-label": t("entry.text"), value: entry.text });
  const imp = importanceSelect(entry.imp);
  const tags = h("input", { value: entry.tags.join(", ") });
  const clash = h("div.conflict", { role: "alert" });
  const buttons = h("div.row", h("button.primary", t("save")), button("button", {}, close, t("cancel")));

  // Only what was touched is sent, so that the rest of a change made meanwhile stands.
  function changes(expect) {
    return {
      ...(area.value !== entry.text && { text: area.value, expect }),
      ...(Number(imp.value) !== entry.imp && { imp: Number(imp.value) }),
      ...(tags.value !== entry.tags.join(", ") && { tags: tagsOf(tags) }),
    };
  }
  const isChanged = () => Object.keys(changes()).length > 0;

  async function save(expect = entry.text) {
    try {
      if (isChanged()) await send("PATCH", path`/entries/${entry.id}`, changes(expect));
    } catch (error) {
      if (error.status === 404) return showConflict(null);
      if (error.status === 409) return showConflict((await get(path`/entries/${entry.id}`)).text);
      throw error;
    }
    await finish();
  }

  async function saveAsNew() {
    const { category, section } = entry;
    await send("POST", "/entries", { text: area.value, category, section, imp: Number(imp.value), tags: tagsOf(tags) });
    await finish();
  }

  function showConflict(theirs) {
    buttons.hidden = true;
    const choices = theirs
      ? [
          button("button.primary", {}, () => save(theirs), t("conflict.mine")),
          button("button", {}, saveAsNew, t("conflict.both")),
          button("button", {}, finish, t("conflict.theirs")),
        ]
      : [button("button.primary", {}, saveAsNew, t("conflict.add")), button("button", {}, finish, t("discard"))];
    const explanation = theirs ? t("conflict.changed") : t("conflict.gone");
    show(clash, h("p", explanation), theirs && h("blockquote", theirs), h("div.row", choices));
    area.focus();
  }

  async function finish() {
    await refresh();
    close();
  }

  function close() {
    const hadFocus = element.contains(document.activeElement);
    editors.delete(entry.id);
    list.redraw();
    if (hadFocus) focusOn(`edit ${entry.id}`);
  }

  const details = h("div.row.details", field(t("entry.importance"), imp), field(t("entry.tags"), tags), counter);
  const onkeydown = (event) => event.key === "Escape" && !isComposing(event) && close();
  const element = h("li.entry.editing", { onkeydown }, form("form.stack", save, area, details, clash, buttons));
  const at = lists.get(list.name).findIndex(({ id }) => id === entry.id);
  editors.set(entry.id, { entry, element, isChanged, home: list.name, at });
  list.redraw();
  update();
  area.focus();
  area.setSelectionRange(area.value.length, area.value.length);
}
