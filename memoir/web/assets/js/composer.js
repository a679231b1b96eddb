// The line at the top of the book where a new entry is written.

import { send } from "./api.js";
import { categoryOptions, field, form, toast } from "./controls.js";
import { CUE_KINDS, cueFields, cuePhrases } from "./cues.js";
import { h, show } from "./dom.js";
import { entryText, importanceSelect, tagsOf } from "./editor.js";
import { sectionOptions } from "./entry.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, placeOf, refresh, state } from "./state.js";

const USUAL_IMPORTANCE = 3;
let unsent = ""; // it follows the owner from one category to the next

export const hasUnsent = () => unsent !== "";

/** The entry that the book had takes on the cues and tags that were typed with its text, and the owner's confidence. */
function reportDuplicate(before, after) {
  const differs = (...fields) => fields.some((name) => String(before[name]) !== String(after[name]));
  const changes = [
    // All its cues are named, since whether it stops a call holds for the old ones as for the new.
    ...(differs(...CUE_KINDS, "stop") ? cuePhrases(after) : []),
    differs("tags") && after.tags.length > 0 && t("add.tags", { tags: after.tags.join(", ") }),
    differs("conf") && t("add.confirmed"),
  ].filter(Boolean);
  if (changes.length) toast(t("add.merged", { text: after.text, changes: changes.join(" · ") }), { sticky: true });
  else toast(t("add.duplicate", { text: after.text }));
}

/** It writes to `project` if that is given, else to a chosen category. Returns a function that brings it up to date and gives its element. */
export function composer({ preferred, project }) {
  const { area, counter, update } = entryText({ "aria-label": t("add.label"), placeholder: t("add.placeholder"), value: unsent });
  const [category, section, tags] = [h("select"), h("input", { list: "known-sections" }), h("input")];
  const [imp, sections] = [importanceSelect(USUAL_IMPORTANCE), h("datalist", { id: "known-sections" })];
  const categoryField = field(t("category"), category);
  const submit = h("button.primary", t("add"));
  const cues = cueFields();
  let offered;

  async function add() {
    const [text, book] = [area.value, state.entries];
    const place = { ...(project ? { project } : { category: category.value }), section: section.value };
    const entry = await send("POST", "/entries", { text, ...place, imp: Number(imp.value), tags: tagsOf(tags), ...cues.values() });
    // Whatever was typed while this one was on its way is the start of the next.
    if (area.value.startsWith(text)) unsent = area.value = area.value.slice(text.length);
    section.value = tags.value = "";
    imp.value = USUAL_IMPORTANCE;
    cues.clear();
    choose(preferred);
    update();
    area.focus();
    const known = entry.duplicate && book.find(({ id }) => id === entry.id); // else it has come back from the archive
    if (known) reportDuplicate(known, entry);
    else toast(t("add.done", { place: placeOf(entry) }));
    refresh();
  }

  function choose(name) {
    category.value = name;
    if (!category.value) category.selectedIndex = 0;
  }

  const details = [categoryField, field(t("section"), section), field(t("entry.importance"), imp), field(t("entry.tags"), tags)];
  const rest = h("div.rest", h("div.row.details", details), h("div.row.last", cues.element, submit));
  const element = form("form.composer", add, h("div.first", icon("plus"), area, counter), rest, sections);
  requestAnimationFrame(update); // once it is on the page and has a height
  area.addEventListener("input", () => (unsent = area.value));
  section.addEventListener("focus", () => show(sections, sectionOptions((entry) => (project ? entry.project === project : entry.category === category.value))));

  return () => {
    if (area.value !== unsent) area.value = unsent; // it was typed on or sent in another view
    const names = JSON.stringify(state.categories.map(({ name, title, problem }) => [name, title, problem]));
    if (names !== offered) {
      const chosen = category.value || preferred;
      show(category, categoryOptions());
      choose(chosen);
      offered = names;
    }
    categoryField.hidden = Boolean(project) || !category.length;
    submit.disabled = !isOn();
    element.hidden = !isOn() && !area.value;
    return element;
  };
}
