// An entry as a line of the book, and what can be done to it.

import { get, path, send } from "./api.js";
import { ask, button, categoryOptions, field, iconButton, toast, writing } from "./controls.js";
import { cueMarks } from "./cues.js";
import { arrange, h, item } from "./dom.js";
import { editorOf, openEditor } from "./editor.js";
import { t } from "./i18n.js";
import { givenMark, marks, outdatedMark, typeset } from "./marks.js";
import { entryWith, homeOf, isOn, placeOf, refresh, state } from "./state.js";
import { goToSource, openWhy, undoChange } from "./why.js";

/** The element of each entry: its editor if one is open, else its line. `list` has the view's `name`, its `redraw`, and perhaps `showsPlaces` and `standing`. */
export function entryLines(keep, entries, list) {
  return entries.map((entry) => {
    const place = list.showsPlaces ? placeOf(entry) : "";
    const standing = list.standing?.[entry.id];
    return editorOf(entry) ?? keep(`entry/${entry.id}`, [entry, place, standing, isOn()], () => line(entry, place, standing, list));
  });
}

/** The entries of one page under the headings of their sections, which are elements of `level`. */
export function entrySections(keep, page, entries, level, list) {
  return [...Map.groupBy(entries, (entry) => entry.section)].flatMap(([section, own]) => [
    section && keep(`section/${page}/${section}`, null, () => h(`${level}.section`, section)),
    arrange(keep(`list/${page}/${section}`, null, () => h("ul.entries")), entryLines(keep, own, list)),
  ]);
}

function line(entry, place, standing, list) {
  const { id } = entry;
  const edit = () => isOn() && openEditor(entry, list);
  const tool = (name, label, action) => iconButton(name, label, action, writing(`${name} ${id}`));
  const post = (verb) => send("POST", path`/entries/${id}/${verb}`);
  const change = (verb, message, opposite) => async () => {
    await post(verb);
    await offerUndo(entry, message, () => post(opposite));
  };
  const togglePin = () => post(entry.pin ? "unpin" : "pin").then(refresh);
  const tools = [
    tool("edit", t("entry.edit"), edit),
    !entry.archived && tool("pin", entry.pin ? t("entry.unpin") : t("entry.pin"), togglePin),
    !entry.archived && tool("move", t("entry.move"), () => move(entry)),
    iconButton("why", t("why"), () => openWhy(id), { "data-focus": `why ${id}` }),
    !entry.archived && !entry.pin && tool("archive", t("entry.archive"), change("archive", t("entry.archived"), "restore")),
    tool("forget", t("entry.forget"), () => forget(entry)),
  ];
  const sourceLink = (attributes, label) =>
    button("button.conf", { ...attributes, title: t("entry.source"), "data-focus": `source ${id}` }, () => goToSource(id), label);
  return h(
    entry.found ? "li.entry.finding" : "li.entry",
    { ...item(id), "data-id": id, "data-pin": entry.pin },
    h("p.text", { id: `text-${id}`, dir: "auto", ondblclick: edit }, typeset(entry.text)),
    outdatedMark(standing),
    cueMarks(entry),
    entry.found ? h("p.passage", { dir: "auto" }, h("q", entry.found)) : null,
    h(
      "div.under",
      h(
        "div.marks",
        place && h("a", { href: homeOf(entry) }, place),
        entry.archived && list.name !== "archive" && h("span.archived", t("entry.inArchive")),
        marks(entry, entry.said || entry.found ? sourceLink : undefined),
        givenMark(standing),
      ),
      h(
        "div.actions",
        { role: "group", "aria-labelledby": `text-${id}` },
        h("div.tools", tools),
        entry.archived && button("button.small", writing(`restore ${id}`), change("restore", t("entry.restored"), "archive"), t("restore")),
      ),
    ),
  );
}

const hasHistory = () => state.status?.history ?? true;

/** Report what was just done to an entry, with a way back. `reverse` is that way where there is no history. */
export async function offerUndo({ id, archived }, message, reverse) {
  // Looked up now, because by the time of the click the latest change may be another.
  const [why] = await Promise.all([hasHistory() && get(path`/entries/${id}/why`).catch(() => null), refresh()]);
  const change = why?.changes?.[0];
  const undo = change ? () => undoChange(change.id) : reverse;
  toast(message, { undo, subject: () => [entryWith(id), archived && state.status?.archived], focus: `item ${id}` });
}

function move(entry) {
  const category = h("select", { value: entry.category }, categoryOptions());
  const section = h("input", { value: entry.section, list: "sections" });
  const sections = h("datalist", { id: "sections" });
  const suggest = () => sections.replaceChildren(...sectionOptions((other) => other.category === category.value));
  category.addEventListener("change", () => {
    section.value = "";
    suggest();
  });
  suggest();
  const moveTo = (place) => send("POST", path`/entries/${entry.id}/move`, { category: place.category, section: place.section });
  const submit = async () => {
    const moved = await moveTo({ category: category.value, section: section.value });
    if (placeOf(moved) !== placeOf(entry)) await offerUndo(entry, t("entry.moved", { place: placeOf(moved) }), () => moveTo(entry));
  };
  const fields = [field(t("category"), category), field(t("section"), section, t("section.hint")), sections];
  ask(t("entry.move"), t("entry.move"), submit, h("blockquote", entry.text), fields);
}

/** The sections of those entries for which `isWanted` holds. */
export function sectionOptions(isWanted) {
  const sections = state.entries.filter((entry) => entry.section && isWanted(entry)).map((entry) => entry.section);
  return [...new Set(sections)].map((value) => h("option", { value }));
}

async function forget(entry) {
  const { text, category, section, imp, conf, tags, pin, until, run, error, stop } = entry;
  const noteAgain = () => send("POST", "/entries", { text, category, section, imp, conf, tags, pin, until, run, error, path: entry.path, stop });
  await send("DELETE", path`/entries/${entry.id}`);
  await offerUndo(entry, hasHistory() ? t("entry.forgotten.kept") : t("entry.forgotten"), noteAgain);
}
