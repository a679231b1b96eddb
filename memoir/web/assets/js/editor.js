// Editing an entry in place. An editor outlives every redraw, so what is typed stays whatever happens to the book.

import { get, path, send } from "./api.js";
import { button, field, form, isComposing, options, toast } from "./controls.js";
import { focusOn, h, item, show } from "./dom.js";
import { t } from "./i18n.js";
import { marks } from "./marks.js";
import { refresh } from "./state.js";

const MAX_CHARACTERS = 400;
const editors = new Map(); // by entry id
const lists = new Map(); // by name: the entries that each last showed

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
export function entryText(attributes, hasLimit = true) {
  const area = h("textarea.text", { rows: 1, required: true, dir: "auto", ...attributes });
  const counter = h("span.counter");
  const update = () => {
    const count = [...area.value].length;
    counter.textContent = hasLimit && count > 0.75 * MAX_CHARACTERS ? `${count} / ${MAX_CHARACTERS}` : "";
    counter.classList.toggle("over", count > MAX_CHARACTERS);
    area.style.height = "";
    if (area.value) area.style.height = `${area.scrollHeight}px`;
  };
  area.addEventListener("input", update);
  return { area, counter, update };
}

export const importanceSelect = (value) => h("select", { value }, options([1, 2, 3, 4, 5].map((imp) => [imp, t(`imp.${imp}`)])));
export const tagsOf = (input) => input.value.split(/[,，、]/).map((tag) => tag.trim()).filter(Boolean);

/** The tags that the book has now, with those added and removed that were added and removed in the editor. */
function mergedTags(opened, mine, theirs) {
  const kept = theirs.filter((tag) => mine.includes(tag) || !opened.includes(tag));
  return [...new Set([...kept, ...mine.filter((tag) => !opened.includes(tag))])];
}

export function openEditor(entry, list) {
  const hasLimit = [...entry.text].length <= MAX_CHARACTERS; // a longer one was typed into the file, where there is none
  const { area, counter, update } = entryText({ "aria-label": t("entry.text"), value: entry.text }, hasLimit);
  const imp = importanceSelect(entry.imp);
  const tags = h("input", { value: entry.tags.join(", ") });
  const until = h("input", { type: "date", value: entry.until });
  const clash = h("div.conflict", { role: "alert" });
  const buttons = h("div.row", h("button.primary", t("save")), button("button", {}, close, t("cancel")));
  const values = () => ({ text: area.value, imp: Number(imp.value), tags: tagsOf(tags), until: until.value });
  const opened = values();

  /** Only these are sent, so that the rest of a change made meanwhile stands. */
  const touched = () => Object.keys(opened).filter((name) => String(values()[name]) !== String(opened[name]));
  const isChanged = () => touched().length > 0;

  /** `seen` is the version of the entry that the owner knows of. A field that has changed since is never overwritten. */
  async function save(seen = entry) {
    if (!isChanged()) return finish();
    const route = path`/entries/${entry.id}`;
    const mine = Object.fromEntries(touched().map((name) => [name, values()[name]]));
    try {
      const theirs = await get(route);
      const clashes = (name) => name !== "tags" && theirs[name] !== seen[name] && theirs[name] !== mine[name];
      if (touched().some(clashes)) return showConflict(theirs);
      if (mine.tags) mine.tags = mergedTags(entry.tags, mine.tags, theirs.tags);
      await send("PATCH", route, "text" in mine ? { ...mine, expect: theirs.text } : mine);
    } catch (error) {
      if (error.status === 404) return showConflict(null);
      if (error.status === 409) return showConflict(await get(route));
      throw error;
    }
    await finish();
  }

  async function saveAsNew() {
    const { category, section } = entry;
    const added = await send("POST", "/entries", { ...values(), until: until.value || null, category, section });
    // The editor stays open, or a text that differs in some small way would be lost.
    if (added.duplicate && added.text !== area.value) return toast(t("add.duplicate", { text: added.text }));
    await finish();
  }

  function showConflict(theirs) {
    buttons.hidden = true;
    const choices = theirs
      ? [
          button("button.primary", {}, () => save(theirs), t("conflict.mine")),
          touched().includes("text") && theirs.text !== entry.text && button("button", {}, saveAsNew, t("conflict.both")),
          button("button", {}, finish, t("conflict.theirs")),
        ]
      : [button("button.primary", {}, saveAsNew, t("conflict.add")), button("button", {}, finish, t("discard"))];
    const explanation = theirs ? t("conflict.changed") : t("conflict.gone");
    show(clash, h("p", explanation), theirs && h("blockquote", theirs.text, h("div.marks", marks(theirs))), h("div.row", choices));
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

  const details = h("div.row.details", field(t("entry.importance"), imp), field(t("entry.tags"), tags), field(t("entry.until"), until), counter);
  const onkeydown = (event) => event.key === "Escape" && !isComposing(event) && close();
  const element = h("li.entry.editing", { ...item(entry.id), onkeydown }, form("form.stack", () => save(), area, details, clash, buttons));
  const at = lists.get(list.name).findIndex(({ id }) => id === entry.id);
  editors.set(entry.id, { entry, element, isChanged, home: list.name, at });
  list.redraw();
  update();
  area.focus();
  area.setSelectionRange(area.value.length, area.value.length);
}
