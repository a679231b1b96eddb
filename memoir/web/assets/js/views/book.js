// The book, whole or one category of it.

import { categoryHeading } from "../category.js";
import { composer } from "../composer.js";
import { arrange, h, keeper } from "../dom.js";
import { withEdited } from "../editor.js";
import { entryLines } from "../entry.js";
import { t } from "../i18n.js";
import { isOn, state } from "../state.js";

export function book(redraw, only) {
  const [keep, lines] = [keeper(), keeper()];
  const list = { name: "book", redraw };
  const writer = composer(only);
  const heading = (category, level) =>
    keep(`heading/${category.name}`, [category, isOn(), state.categories.map(({ name }) => name)], () => categoryHeading(category, level));

  function body(category, entries, level) {
    const { name, problem } = category;
    if (!entries.length) return [keep(`none/${name}`, problem, () => h("p.none", problem ? t("category.unreadable") : t("category.empty")))];
    return [...Map.groupBy(entries, (entry) => entry.section)].flatMap(([section, own]) => [
      section && keep(`section/${name}/${section}`, null, () => h(`${level}.section`, section)),
      arrange(keep(`list/${name}/${section}`, null, () => h("ul.entries")), entryLines(lines, own, list)),
    ]);
  }

  function draw() {
    const grouped = Map.groupBy(withEdited(state.entries, list), (entry) => entry.category);
    // An entry that is being edited stays on the page even if its category has gone.
    const names = new Set([...state.categories.map(({ name }) => name), ...grouped.keys()]);
    const categoryOf = (name) => state.categories.find((one) => one.name === name) ?? { name, title: name, description: "" };
    if (names.has(only)) return [heading(categoryOf(only), "h1"), writer(), ...body(categoryOf(only), grouped.get(only) ?? [], "h2")];
    const chapter = (name) =>
      arrange(keep(`chapter/${name}`, null, () => h("section.chapter")), [
        heading(categoryOf(name), "h2"),
        ...body(categoryOf(name), grouped.get(name) ?? [], "h3"),
      ]);
    return [keep("title", null, () => h("h1", t("book"))), writer(), !grouped.size && keep("welcome", null, welcome), ...[...names].map(chapter)];
  }

  return { draw };
}

function welcome() {
  return h(
    "section.welcome",
    h("h2", t("empty.title")),
    h(
      "ol",
      h("li", t("empty.write")),
      h("li", t("empty.connect"), h("code", "memoir install claude-code")),
      h("li", t("empty.ingest"), h("code", "memoir ingest conversation.jsonl")),
      h("li", h("a", { href: "#/settings" }, t("empty.model"))),
    ),
  );
}
