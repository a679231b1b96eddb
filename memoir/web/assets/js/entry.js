// An entry as a line of the book, and what can be done to it.

import { get, path, send } from "./api.js";
import { ask, button, categoryOptions, field, iconButton, toast, writing } from "./controls.js";
import { h } from "./dom.js";
import { editorOf, openEditor } from "./editor.js";
import { day, t } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, placeOf, refresh, state } from "./state.js";
import { openWhy } from "./why.js";

/** The element of each entry: its editor if one is open, else its line. `list` names the view and its `redraw`. */
export function entryLines(keep, entries, list) {
  return entries.map((entry) => {
    const place = list.name === "book" ? "" : placeOf(entry);
    return editorOf(entry) ?? keep(entry.id, [entry, place, isOn()], () => line(entry, place, list));
  });
}

export function marks(entry) {
  return [
    entry.pin && h("span.pinned", icon("pin"), t("entry.pinned")),
    h("span.conf", { "data-conf": entry.conf, title: t(`conf.${entry.conf}.hint`) }, t(`conf.${entry.conf}`)),
    importance(entry.imp),
    entry.at ? h("span", day(entry.at)) : null,
    entry.tags.map((tag) => h("span.tag", tag)),
  ];
}

function importance(imp) {
  const label = t("entry.importance.of", { imp });
  const bars = [1, 2, 3, 4, 5].map((level) => h(level <= imp ? "i.on" : "i"));
  return h("span.importance", { role: "img", "aria-label": label, title: label }, bars);
}

function line(entry, place, list) {
  const { id } = entry;
  const edit = () => isOn() && openEditor(entry, list);
  const tool = (name, label, action) => iconButton(name, label, action, writing(`${name} ${id}`));
  const change = (verb, message, opposite) => async () => {
    await send("POST", path`/entries/${id}/${verb}`);
    if (message) toast(message, { undo: () => send("POST", path`/entries/${id}/${opposite}`) });
    await refresh();
  };
  const restore = change("restore", t("entry.restored"), "archive");
  const tools = [
    tool("edit", t("entry.edit"), edit),
    !entry.archived && tool("pin", entry.pin ? t("entry.unpin") : t("entry.pin"), change(entry.pin ? "unpin" : "pin")),
    !entry.archived && tool("move", t("entry.move"), () => move(entry)),
    iconButton("why", t("why"), () => openWhy(id), { "data-focus": `why ${id}` }),
    !entry.archived && !entry.pin && tool("archive", t("entry.archive"), change("archive", t("entry.archived"), "restore")),
    tool("forget", t("entry.forget"), () => forget(entry)),
  ];
  return h(
    "li.entry",
    { "data-id": id, "data-pin": entry.pin },
    h("p.text", { id: `text-${id}`, dir: "auto", ondblclick: edit }, entry.text),
    h(
      "div.under",
      h(
        "div.marks",
        place && h("a", { href: path`#/book/${entry.category}` }, place),
        entry.archived && list.name !== "archive" && h("span.outdated", t("entry.outdated")),
        marks(entry),
      ),
      h(
        "div.actions",
        { role: "group", "aria-labelledby": `text-${id}` },
        h("div.tools", tools),
        entry.archived && button("button.small", writing(`restore ${id}`), restore, t("restore")),
      ),
    ),
  );
}

function move(entry) {
  const category = h("select", { value: entry.category }, categoryOptions());
  const section = h("input", { value: entry.section, list: "sections" });
  const sections = h("datalist", { id: "sections" });
  const suggest = () => sections.replaceChildren(...sectionOptions(category.value));
  category.addEventListener("change", () => {
    section.value = "";
    suggest();
  });
  suggest();
  const submit = () => send("POST", path`/entries/${entry.id}/move`, { category: category.value, section: section.value });
  const fields = [field(t("category"), category), field(t("section"), section, t("section.hint")), sections];
  ask(t("entry.move"), t("entry.move"), submit, h("blockquote", entry.text), fields);
}

export function sectionOptions(category) {
  const sections = state.entries.filter((entry) => entry.category === category && entry.section).map((entry) => entry.section);
  return [...new Set(sections)].map((value) => h("option", { value }));
}

async function forget(entry) {
  await send("DELETE", path`/entries/${entry.id}`);
  const hasHistory = state.status?.history ?? true;
  const undo = async () => {
    const { id, text, category, section, imp, conf, tags, pin } = entry;
    if (!hasHistory) return send("POST", "/entries", { text, category, section, imp, conf, tags, pin });
    // That very change, and not the last one: something else may have been written since.
    const { changes } = await get(path`/entries/${id}/why`);
    return send("POST", path`/history/${changes.find((change) => !change.entries[0].after).id}/undo`);
  };
  toast(hasHistory ? t("entry.forgotten.kept") : t("entry.forgotten"), { undo });
  await refresh();
}
