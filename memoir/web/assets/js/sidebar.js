// The table of contents, the search box and the companion's bubble.

import { path } from "./api.js";
import { createCategory } from "./category.js";
import { button, iconButton, isComposing, writing } from "./controls.js";
import { arrange, h, keeper, show } from "./dom.js";
import { number, t } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, state } from "./state.js";

export function sidebar(onSearch, onSameView) {
  const root = document.getElementById("sidebar");
  const keep = keeper();
  const box = h("input", { type: "search", "aria-label": t("search"), placeholder: t("search"), oninput: onSearch });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !isComposing(event)) document.querySelector(".entry button:enabled")?.focus();
    if (event.key === "Enter") event.preventDefault();
  });
  const unfold = (isOpen) => {
    root.classList.toggle("open", isOpen);
    menu.ariaExpanded = String(isOpen);
  };
  const menu = iconButton("menu", t("menu"), () => unfold(menu.ariaExpanded !== "true"));
  menu.classList.add("menu");
  unfold(false);
  const gear = h("a.tool", { href: "#/settings", "aria-label": t("settings"), title: t("settings") }, icon("gear"));
  const [contents, others, corner] = [h("ul"), h("ul.others"), h("div.corner")];
  show(
    root,
    button("button.skip", {}, () => document.getElementById("sheet").focus(), t("skip")),
    h("div.masthead", menu, h("a.wordmark", { href: "#/book" }, "memoir"), gear),
    h("div.search", { role: "search" }, icon("search"), box),
    h("nav", { "aria-label": t("menu") }, contents, others),
    corner,
  );
  // A link to the view that is open changes no address, but it still ends a search and folds the menu.
  root.onclick = (event) => {
    if (event.target.closest("a")?.hash === location.hash) onSameView();
  };

  function draw([view, category]) {
    const link = (href, label, isCurrent, count, symbol) =>
      keep(href, [label, isCurrent, count], () => {
        const attributes = { href, "aria-current": isCurrent && "page", "data-focus": href };
        const tally = count != null && h("span.count", typeof count === "number" ? number(count) : count);
        return h("li", h("a", attributes, symbol ? icon(symbol) : null, h("span.label", label), tally));
      });
    const add = () => h("li", button("button.add", writing("category"), createCategory, icon("plus"), t("category.new")));
    arrange(contents, [
      link("#/book", t("book"), view === "book" && !category, state.entries.length),
      ...state.categories.map(({ name, title, entries, problem }) =>
        link(path`#/book/${name}`, title, view === "book" && category === name, problem ? "!" : entries),
      ),
      keep("add", isOn(), add),
    ]);
    arrange(others, [
      link("#/archive", t("archive"), view === "archive", state.status?.archived, "archive"),
      link("#/history", t("history"), view === "history", null, "history"),
      link("#/agent", t("agent"), view === "agent", null, "agent"),
      link("#/companion", t("companion"), view === "companion", null, "companion"),
    ]);
    gear.ariaCurrent = view === "settings" ? "page" : null;
    const face = state.presence?.on && state.shells.find((shell) => shell.id === state.presence.shell)?.avatar.url;
    arrange(corner, [face && keep("bubble", [state.presence, face], () => bubble(state.presence, face))]);
  }

  function reset() {
    box.value = "";
    unfold(false);
  }

  return { draw, reset, query: () => box.value };
}

function bubble(presence, face) {
  return h(
    "a.bubble",
    { href: "#/companion", "data-state": presence.state, "data-focus": "bubble" },
    h("img", { src: face, alt: "" }),
    h("span", h("strong", presence.name), h("small", t(`presence.${presence.state}`))),
  );
}
