// Search as you type. The book is filtered at each key; the ranked search of book and archive follows.

import { get, oneAtATime, path } from "../api.js";
import { arrange, h, keeper } from "../dom.js";
import { withEdited } from "../editor.js";
import { entryLines } from "../entry.js";
import { t } from "../i18n.js";
import { setting, state } from "../state.js";
import { searchConversationsFor } from "./conversations.js";

const LIMIT = 30;
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

export function search(redraw, query) {
  const lines = keeper();
  const list = { name: "search", redraw, showsPlaces: true };
  const [title, count, results] = [h("h1", t("search")), h("p.about", { role: "status" }), h("ul.entries")];
  const further = h("a", { onclick: () => searchConversationsFor(query()), href: "#/conversations" }, t("search.further"));
  const footer = h("p.further", further);
  let ranked = { query: "", entries: [] };

  const load = oneAtATime(async () => {
    const asked = query();
    if (!asked.trim()) return;
    ranked = { query: asked, entries: await get(path`/recall?typing=true&limit=${LIMIT}&query=${asked.slice(0, 500)}`) };
    redraw();
  });

  function draw() {
    const words = fold(query()).split(/\s+/).filter(Boolean);
    const literal = state.entries.filter((entry) => {
      const text = fold([entry.text, entry.section, ...entry.tags].join(" "));
      return words.every((word) => text.includes(word)) || entry.id === query().trim();
    });
    const isRelated = query().startsWith(ranked.query) || ranked.query.startsWith(query());
    const others = isRelated ? ranked.entries.filter((entry) => !literal.some(({ id }) => id === entry.id)) : [];
    const entries = [...literal.slice(0, LIMIT), ...others];
    const isCurrent = ranked.query === query();
    results.ariaBusy = String(!isCurrent);
    if (isCurrent) count.textContent = entries.length ? t("search.found", { count: entries.length }) : t("search.none");
    return [title, count, arrange(results, entryLines(lines, withEdited(entries, list), list)), setting("keepConversations") && footer];
  }

  return { draw, load };
}
