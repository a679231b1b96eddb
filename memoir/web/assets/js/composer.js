// The line at the top of the book where a new entry is written.

import { send } from "./api.js";
import { categoryOptions, field, form, toast } from "./controls.js";
import { arrange, h, keeper, show } from "./dom.js";
import { entryText, importanceSelect, tagsOf } from "./editor.js";
import { sectionOptions } from "./entry.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, placeOf, refresh, state } from "./state.js";

let unsent = ""; // it follows the owner from one category to the next

export const hasUnsent = () => unsent !== "";

/** Returns a function that brings it up to date and gives its element. */
export function composer(preferred) {
  const keep = keeper();
  const { area, counter, update } = entryText({ "aria-label": t("add.label"), placeholder: t("add.placeholder"), value: unsent });
  const [category, section, tags] = [h("select"), h("input", { list: "known-sections" }), h("input")];
  const [imp, sections] = [importanceSelect(3), h("datalist", { id: "known-sections" })];
  const categoryField = field(t("category"), category);
  const submit = h("button.primary", t("add"));

  async function add() {
    const text = area.value;
    const place = { category: category.value, section: section.value };
    const entry = await send("POST", "/entries", { text, ...place, imp: Number(imp.value), tags: tagsOf(tags) });
    // Whatever was typed while this one was on its way is the start of the next.
    if (area.value.startsWith(text)) unsent = area.value = area.value.slice(text.length);
    tags.value = "";
    update();
    area.focus();
    toast(entry.duplicate ? t("add.duplicate", { text: entry.text }) : t("add.done", { place: placeOf(entry) }));
    refresh();
  }

  const details = [categoryField, field(t("section"), section), field(t("entry.importance"), imp), field(t("entry.tags"), tags)];
  const element = form("form.composer", add, h("div.first", icon("plus"), area, counter), h("div.row.details", details, submit), sections);
  requestAnimationFrame(update); // once it is on the page and has a height
  area.addEventListener("input", () => (unsent = area.value));
  section.addEventListener("focus", () => show(sections, sectionOptions(category.value)));

  return () => {
    const chosen = category.value || preferred;
    arrange(category, categoryOptions().map((option) => keep(option.value, option.text, () => option)));
    if (state.categories.some(({ name }) => name === chosen)) category.value = chosen;
    categoryField.hidden = !category.length;
    submit.disabled = !isOn();
    element.hidden = !isOn() && !area.value;
    return element;
  };
}
