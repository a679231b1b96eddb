// A category's heading, and what can be done to it.

import { path, send } from "./api.js";
import { ask, field, iconButton, writing } from "./controls.js";
import { h, revealFocus } from "./dom.js";
import { t } from "./i18n.js";
import { personalCategories, refresh, titleOf } from "./state.js";

export function categoryHeading(category, level) {
  const { name, title, description, project } = category;
  const names = personalCategories().filter((one) => !one.problem).map((one) => one.name);
  const at = names.indexOf(name);
  const tool = (symbol, label, action, isPossible = true) =>
    iconButton(symbol, label, action, { ...writing(`${symbol} ${name}`), ...(isPossible || { "aria-disabled": "true" }) });
  const shift = (by) => async () => {
    if (!names[at + by]) return;
    await send("PATCH", "/categories", { order: names.with(at, names[at + by]).with(at + by, name) });
    await refresh();
    revealFocus();
  };
  // What follows the last dot is a hint for whoever opens the file.
  const about = description.replace(/ · [^·]*$/, "") || project;
  return h(
    "div.heading",
    h("div", h(level, project ? titleOf(name) : title), h("p.about", about && `${about} · `, h("span.file", `${name}.md`))),
    (at >= 0 || Boolean(project)) &&
      h(
        "div.tools",
        { role: "group", "aria-label": title },
        tool("edit", t("category.rename"), () => rename(category)),
        !project && tool("up", t("category.up"), shift(-1), at > 0),
        !project && tool("down", t("category.down"), shift(1), at < names.length - 1),
        tool("forget", t("category.delete"), () => remove(category)),
      ),
  );
}

export function createCategory() {
  const [title, description] = [h("input", { required: true }), h("input")];
  const create = async () => {
    const made = await send("POST", "/categories", { title: title.value, description: description.value });
    await refresh();
    location.hash = path`#/book/${made.name}`;
  };
  const fields = [field(t("category.title"), title), field(t("category.about"), description, t("category.about.hint"))];
  ask(t("category.new"), t("create"), create, fields);
}

function rename({ name, title }) {
  const input = h("input", { required: true, value: title });
  const save = () => send("PATCH", path`/categories/${name}`, { title: input.value });
  ask(t("category.rename"), t("save"), save, field(t("category.title"), input));
  input.select();
}

function remove({ name, title, entries }) {
  const confirm = async () => {
    await send("DELETE", path`/categories/${name}`);
    location.hash = "#/book";
  };
  const warning = entries ? t("category.delete.full", { title, count: entries }) : t("category.delete.empty", { title });
  ask(t("category.delete"), t("delete"), confirm, h("p", warning));
}
