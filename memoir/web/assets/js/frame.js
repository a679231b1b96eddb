// What stands around every view: the table of contents, the search box, the companion's bubble and the notices.

import { path, send, signed } from "./api.js";
import { createCategory } from "./category.js";
import { button, iconButton, isComposing, writing } from "./controls.js";
import { arrange, h, keeper, show } from "./dom.js";
import { causeOf, moment, number, t, translated } from "./i18n.js";
import { icon } from "./icons.js";
import { isOn, keyOf, nameOf, personalCategories, refresh, setting, state } from "./state.js";

const LISTED_PROJECTS = 6;

export function sidebar(onSearch, onSameView) {
  const root = document.getElementById("sidebar");
  const keep = keeper();
  const box = h("input", { type: "search", "aria-label": t("search"), placeholder: t("search"), oninput: onSearch });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    document.querySelector(".entry .tools button:enabled")?.focus();
  });
  const unfold = (isOpen) => {
    root.classList.toggle("open", isOpen);
    menu.ariaExpanded = String(isOpen);
  };
  const menu = iconButton("menu", t("menu"), () => unfold(menu.ariaExpanded !== "true"));
  menu.classList.add("menu");
  unfold(false);
  const gear = h("a.tool", { href: "#/settings", "aria-label": t("settings"), title: t("settings") }, icon("gear"));
  const [contents, projects, others, corner] = [h("ul"), h("ul.projects", { "aria-label": t("projects") }), h("ul.others"), h("div.corner")];
  show(
    root,
    button("button.skip", {}, () => document.getElementById("sheet").focus(), t("skip")),
    h("div.masthead", menu, h("a.wordmark", { href: "#/book" }, "memoir"), gear),
    h("div.search", { role: "search" }, icon("search"), box),
    h("nav", { "aria-label": t("menu") }, contents, projects, others),
    corner,
  );
  // A link to the view that is open changes no address, but it still ends a search and folds the menu.
  root.onclick = (event) => {
    if (event.target.closest("a")?.hash === location.hash) onSameView();
  };

  function draw([view, argument]) {
    const link = (href, label, isCurrent, count, symbol) =>
      keep(href, [label, isCurrent, count], () => {
        const attributes = { href, "aria-current": isCurrent && "page", "data-focus": href };
        const tally = count != null && h("span.count", typeof count === "number" ? number(count) : count);
        return h("li", h("a", attributes, symbol ? icon(symbol) : null, h("span.label", label), tally));
      });
    const add = () => h("li", button("button.add", writing("category"), createCategory, icon("plus"), t("category.new")));
    const personal = personalCategories();
    arrange(contents, [
      link("#/book", t("book"), view === "book" && !argument, personal.reduce((sum, { entries }) => sum + entries, 0)),
      ...personal.map(({ name, title, entries, problem }) =>
        link(path`#/book/${name}`, title, view === "book" && argument === name, problem ? "!" : entries),
      ),
      keep("add", isOn(), add),
    ]);
    const room = ({ entries }) => (state.settings ? `${number(entries)} / ${number(setting("projectEntryLimit"))}` : entries);
    projects.hidden = !state.projects.length;
    arrange(projects, [
      link("#/projects", t("projects"), view === "projects", state.projects.length),
      ...latestProjects(view === "project" && argument).map((project) =>
        link(path`#/project/${keyOf(project)}`, nameOf(project), view === "project" && project.keys.includes(argument), room(project)),
      ),
    ]);
    arrange(others, [
      link("#/review", t("review"), view === "review", state.review.length || null, "review"),
      link("#/conversations", t("conversations"), ["conversations", "conversation"].includes(view), null, "conversations"),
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

/** The projects with the newest entries, and the one that is open, by name. */
function latestProjects(open) {
  const newest = new Map();
  for (const { project, at } of state.entries) if (at > (newest.get(project) ?? "")) newest.set(project, at);
  const dayOf = (project) => newest.get(keyOf(project)) ?? "";
  const byDay = state.projects.toSorted((a, b) => dayOf(b).localeCompare(dayOf(a)));
  const listed = byDay.filter((project, rank) => rank < LISTED_PROJECTS || project.keys.includes(open));
  return listed.sort((a, b) => a.name.localeCompare(b.name));
}

function bubble(presence, face) {
  return h(
    "a.bubble",
    { href: "#/companion", "data-state": presence.state, "data-focus": "bubble" },
    h("img", { src: signed(face), alt: "" }),
    h("span", h("strong", presence.name), h("small", t(`presence.${presence.state}`))),
  );
}

export const waitingMessages = () => (state.status?.waiting ?? []).reduce((sum, one) => sum + one.messages + one.setAside, 0);

async function switchOn() {
  await send("PATCH", "/settings", { enabled: true });
  await refresh();
}

/** What the owner should know wherever they are: the switch, unreadable files, errors, waiting text. */
export function notices() {
  const keep = keeper();
  const notice = (tone, text, action) => keep(text, Boolean(action), () => h(`p.notice.${tone}`, h("span", text), action?.()));

  function draw(view) {
    const { outage, settings, status, causes, review } = state;
    const link = (href, label) => (href === `#/${view}` ? null : () => h("a", { href }, label));
    const toRewrite = link("#/agent", t("rewrite.now"));
    const isForced = settings?.enabled.origin === "MEMOIR_OFF";
    const remedy = isForced ? () => h("code", "MEMOIR_OFF=1") : () => button("button", {}, switchOn, t("notice.switchOn"));
    const explained = (problem) => translated(causes.find((cause) => cause.error === problem) ?? {}) ?? problem;
    return [
      outage && notice("bad", causeOf(outage)),
      settings && !isOn() && notice("warn", t("notice.off"), remedy),
      ...(status?.problems ?? []).map((problem) => notice("warn", explained(problem))),
      ...(status?.errors ?? []).map((error) => notice("bad", t("notice.error", { time: moment(error.time), cause: translated(error) ?? error.message }))),
      view === "book" && review.length > 0 && notice("calm", t("notice.review", { count: review.length }), link("#/review", t("review"))),
      toRewrite && waitingMessages() > 0 && notice("calm", t("waiting", { count: waitingMessages() }), toRewrite),
    ];
  }

  return { draw };
}
