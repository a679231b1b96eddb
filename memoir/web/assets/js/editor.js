// Editing an entry in place. An editor outlives every redraw, so what is typed stays whatever happens to the book.

import { get, path, send } from "./api.js";
import { button, field, form, isComposing, options, toast } from "./controls.js";
import { CUE_KINDS, cueFields, cueMarks } from "./cues.js";
import { focusOn, h, item, show } from "./dom.js";
import { t } from "./i18n.js";
import { marks } from "./marks.js";
import { projectWith, refresh } from "./state.js";

const [MAX_CHARACTERS, MAX_PROCEDURE_CHARACTERS] = [400, 2000];
const LISTS = ["tags", ...CUE_KINDS];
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

const limitFor = (text) => (/\n\s*(?:[-*+]|\d+[.)]) /.test(text) ? MAX_PROCEDURE_CHARACTERS : MAX_CHARACTERS);

/** A text area that grows with its text, and a count that appears near the limit. Nothing is ever cut. */
export function entryText(attributes, hasLimit = true) {
  const area = h("textarea.text", { rows: 1, required: true, dir: "auto", ...attributes });
  const counter = h("span.counter");
  const update = () => {
    const count = [...area.value].length;
    const limit = limitFor(area.value);
    counter.textContent = hasLimit && count > 0.75 * limit ? `${count} / ${limit}` : "";
    counter.classList.toggle("over", count > limit);
    area.style.height = "";
    if (area.value) area.style.height = `${area.scrollHeight}px`;
  };
  area.addEventListener("input", update);
  return { area, counter, update };
}

export const importanceSelect = (value) => h("select", { value }, options([1, 2, 3, 4, 5].map((imp) => [imp, t(`imp.${imp}`)])));
export const tagsOf = (input) => input.value.split(/[,，、]/).map((tag) => tag.trim()).filter(Boolean);

/** The tags or cues that the book has now, with those added and removed that were added and removed in the editor. */
function merged(opened, mine, theirs) {
  const kept = theirs.filter((one) => mine.includes(one) || !opened.includes(one));
  return [...new Set([...kept, ...mine.filter((one) => !opened.includes(one))])];
}

export function openEditor(entry, list) {
  const hasLimit = [...entry.text].length <= limitFor(entry.text); // a longer one was typed into the file, where there is none
  const { area, counter, update } = entryText({ "aria-label": t("entry.text"), value: entry.text }, hasLimit);
  const imp = importanceSelect(entry.imp);
  const tags = h("input", { value: entry.tags.join(", ") });
  const until = h("input", { type: "date", value: entry.until });
  const cues = cueFields(entry);
  const clash = h("div.conflict", { role: "alert" });
  const buttons = h("div.row", h("button.primary", t("save")), button("button", {}, close, t("cancel")));
  const values = () => ({ text: area.value, imp: Number(imp.value), tags: tagsOf(tags), until: until.value, ...cues.values() });
  const opened = values();
  const route = path`/entries/${entry.id}`;

  /** Only these are sent, so that the rest of a change made meanwhile stands. */
  const touched = () => Object.keys(opened).filter((name) => JSON.stringify(values()[name]) !== JSON.stringify(opened[name]));
  const isChanged = () => touched().length > 0;

  /** `seen` is the version of the entry that the owner knows of. A field that has changed since is never overwritten. */
  async function save(seen = entry) {
    if (!isChanged()) return finish();
    const mine = Object.fromEntries(touched().map((name) => [name, values()[name]]));
    try {
      const theirs = await get(route);
      const clashes = (name) => !LISTS.includes(name) && theirs[name] !== seen[name] && theirs[name] !== mine[name];
      if (theirs.archived && !seen.archived) return showArchived(theirs);
      if (touched().some(clashes)) return showConflict(theirs);
      for (const name of LISTS) if (name in mine) mine[name] = merged(entry[name], mine[name], theirs[name]);
      await send("PATCH", route, "text" in mine ? { ...mine, expect: theirs.text } : mine);
    } catch (error) {
      if (error.status === 404) return showConflict(null);
      if (error.status === 409) return showConflict(await get(route));
      throw error;
    }
    await finish();
  }

  async function restoreAndSave(seen) {
    const restored = await send("POST", `${route}/restore`);
    await save(seen ?? restored);
  }

  async function saveAsNew() {
    const { project, category, section } = entry;
    await refresh();
    // Its project's page has gone, and a category of that name would be a personal one. The entry brings its page back.
    if (project && !projectWith(project)) return restoreAndSave();
    const added = await send("POST", "/entries", { ...values(), ...(project ? { project } : { category }), section });
    // The editor stays open, or a text that differs in some small way would be lost.
    if (added.duplicate && added.text !== area.value) return toast(t("add.duplicate", { text: added.text }));
    await finish();
  }

  function showConflict(theirs) {
    if (!theirs) return offer(t("conflict.gone"), null, [t("conflict.add"), saveAsNew], [t("discard"), finish]);
    const both = touched().includes("text") && theirs.text !== entry.text && [t("conflict.both"), saveAsNew];
    offer(t("conflict.changed"), theirs, [t("conflict.mine"), () => save(theirs)], both, [t("conflict.theirs"), finish]);
  }

  function showArchived(theirs) {
    const there = [t("conflict.archived.stay"), () => save(theirs)];
    offer(t("conflict.archived"), theirs, [t("conflict.archived.back"), () => restoreAndSave(theirs)], there, [t("discard"), finish]);
  }

  /** Ask the owner what to do. Each choice is a label and an action, and the first is the likeliest. */
  function offer(explanation, theirs, ...choices) {
    const choose = ([label, action], at) => button(at ? "button" : "button.primary", {}, action, label);
    const version = theirs && h("blockquote", theirs.text, cueMarks(theirs), h("div.marks", marks(theirs)));
    show(clash, h("p", explanation), version, h("div.row", choices.filter(Boolean).map(choose)));
    buttons.hidden = true;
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
  const element = h("li.entry.editing", { ...item(entry.id), onkeydown }, form("form.stack", () => save(), area, details, cues.element, clash, buttons));
  const at = lists.get(list.name).findIndex(({ id }) => id === entry.id);
  editors.set(entry.id, { entry, element, isChanged, home: list.name, at });
  list.redraw();
  update();
  area.focus();
  area.setSelectionRange(area.value.length, area.value.length);
}
