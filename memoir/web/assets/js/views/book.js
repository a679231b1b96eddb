// The personal pages: all of them, or one category.

import { categoryHeading } from "../category.js";
import { composer } from "../composer.js";
import { arrange, h, keeper } from "../dom.js";
import { withEdited } from "../editor.js";
import { entrySections } from "../entry.js";
import { t } from "../i18n.js";
import { isOn, state } from "../state.js";

export function book(redraw, only) {
  const keep = keeper();
  const list = { name: "book", redraw };
  const writer = composer({ preferred: only });
  const heading = (category, level) =>
    keep(`heading/${category.name}`, [category, isOn(), state.categories.map(({ name }) => name)], () => categoryHeading(category, level));

  function body({ name, problem }, entries, level) {
    if (entries) return entrySections(keep, name, entries, level, list);
    return [keep(`none/${name}`, problem, () => h("p.none", problem ? t("category.unreadable") : t("category.empty")))];
  }

  function draw() {
    const elsewhere = new Set(state.categories.filter(({ name, project }) => project && name !== only).map(({ name }) => name));
    const entries = state.entries.filter((entry) => !elsewhere.has(entry.category));
    const grouped = Map.groupBy(withEdited(entries, list), (entry) => entry.category);
    // An entry that is being edited stays on the page even if its category has gone.
    const names = new Set([...state.categories.map(({ name }) => name).filter((name) => !elsewhere.has(name)), ...grouped.keys()]);
    const categoryOf = (name) => state.categories.find((one) => one.name === name) ?? { name, title: name, description: "" };
    if (names.has(only)) return [heading(categoryOf(only), "h1"), writer(), ...body(categoryOf(only), grouped.get(only), "h2")];
    const chapter = (name) =>
      arrange(keep(`chapter/${name}`, null, () => h("section.chapter")), [
        heading(categoryOf(name), "h2"),
        ...body(categoryOf(name), grouped.get(name), "h3"),
      ]);
    const isNew = !grouped.size && !state.entries.length;
    return [keep("title", null, () => h("h1", t("book"))), writer(), isNew && keep("welcome", null, welcome), ...[...names].map(chapter)];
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
