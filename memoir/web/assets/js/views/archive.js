// The archive, filtered and sorted, a part at a time.

import { get, oneAtATime, path } from "../api.js";
import { field, options, paging } from "../controls.js";
import { arrange, h, keeper, show } from "../dom.js";
import { withEdited } from "../editor.js";
import { entryLines } from "../entry.js";
import { t } from "../i18n.js";
import { refresh, state, titleOf } from "../state.js";

const PART = 50;
const ORDERS = ["newest", "oldest", "important", "category"];

export function archive(redraw) {
  const lines = keeper();
  const list = { name: "archive", redraw, showsPlaces: true };
  const top = [h("h1", t("archive")), h("p.about", t("archive.about"))];
  const [results, none] = [h("ul.entries"), h("p.none")];
  const words = h("input", { type: "search" });
  const category = h("select");
  const order = h("select", options(ORDERS.map((name) => [name, t(`order.${name}`)])));
  const fields = [field(t("filter"), words), field(t("category"), category), field(t("order"), order)];
  const filters = h("div.row.filters", { oninput: () => find().catch(refresh) }, fields);
  let [entries, offered] = [null, null];

  const find = oneAtATime(async () => {
    entries = await get(path`/entries?archive=true&limit=${parts.wanted + 1}&query=${words.value}&category=${category.value}&sort=${order.value}`);
    redraw();
  });
  const parts = paging(PART, find, redraw);

  /** The archive has categories of its own, since one that is deleted from the book leaves its entries there. */
  function offerCategories() {
    const names = state.archivedCategories.map(({ name }) => name);
    const chosen = category.value;
    const choices = [...new Set([...names, chosen])].filter(Boolean).map((name) => [name, titleOf(name)]);
    if (String(choices) === offered) return;
    offered = String(choices);
    show(category, options([["", t("category.any")], ...choices]));
    category.value = chosen;
  }

  function draw() {
    if (!entries) return top;
    offerCategories();
    const isFiltered = Boolean(words.value || category.value);
    none.textContent = isFiltered ? t("archive.none") : t("archive.empty");
    arrange(results, entryLines(lines, withEdited(entries.slice(0, parts.wanted), list), list));
    const hasFilters = isFiltered || entries.length > 0 || filters.contains(document.activeElement);
    return [...top, hasFilters && filters, results, !entries.length && none, entries.length > parts.wanted && parts.more];
  }

  return { draw, load: find };
}
