// The list of projects, and the page of one.

import { get, path, send } from "../api.js";
import { categoryHeading } from "../category.js";
import { composer } from "../composer.js";
import { button, writing } from "../controls.js";
import { arrange, h, keeper } from "../dom.js";
import { withEdited } from "../editor.js";
import { entrySections, offerUndo } from "../entry.js";
import { givenText } from "../given.js";
import { moment, t } from "../i18n.js";
import { isOn, keyOf, nameOf, projectWith, setting, state } from "../state.js";

export function projects() {
  const keep = keeper();
  const top = [h("h1", t("projects")), h("p.about", t("projects.about"))];
  const [rows, none] = [h("ul.rows"), h("p.none", t("projects.empty"))];
  let handovers = [];

  function row(project) {
    const last = handovers.find((handover) => project.keys.includes(handover.project));
    const link = () => h("a", { href: path`#/project/${keyOf(project)}`, "data-focus": `project ${keyOf(project)}` }, nameOf(project));
    return keep(keyOf(project), [project, nameOf(project), last, setting("projectEntryLimit")], () =>
      h(
        "li",
        h("div.heading", h("h2", link()), room(project)),
        h("div.marks", h("span.file", keyOf(project)), last && h("time", { datetime: last.time }, moment(last.time))),
        last && h("p.handover", { dir: "auto" }, last.text),
      ),
    );
  }

  const draw = () => [...top, arrange(rows, state.projects.toSorted((a, b) => a.name.localeCompare(b.name)).map(row)), !state.projects.length && none];
  return { draw, load: async () => (handovers = await get("/handovers")) };
}

export function project(redraw, key) {
  const keep = keeper();
  const list = { name: `project/${key}`, redraw, standing: {} };
  const writer = composer({ project: key });
  const given = givenText(() => key);
  const forAgents = h("details.part.given", { ontoggle: () => forAgents.open && given.load() }, h("summary", t("project.given")), given.element);
  let handovers = [];

  function draw() {
    const known = projectWith(key);
    const entries = withEdited(state.entries.filter((entry) => known?.keys.includes(entry.project)), list);
    const body = entrySections(keep, key, entries, "h2", list);
    if (!known) return [keep("unknown", null, () => h("h1", key)), keep("gone", null, () => h("p.none", t("project.unknown"))), ...body];
    // A project from before it had a page is a section of a personal category, which is not this view's to rename or delete.
    const page = state.categories.find((category) => known.keys.includes(category.project));
    const heading = () => (page ? categoryHeading(page, "h1") : h("div", h("h1", nameOf(known)), h("p.about", keyOf(known))));
    const standings = entries.flatMap(({ id }) => list.standing[id] ?? []);
    const clearable = entries.filter(({ id, pin }) => list.standing[id]?.outdated && !pin);
    return [
      keep("heading", [nameOf(known), page, isOn()], heading),
      keep("summary", [known, handovers, setting("projectEntryLimit")], () => summary(known, handovers[0])),
      keep("standing", [standings, clearable, isOn()], () => tally(standings, clearable)),
      forAgents,
      writer(),
      ...body,
      !entries.length && keep("none", null, () => h("p.none", t("category.empty"))),
    ];
  }

  async function load() {
    if (!projectWith(key)) return;
    const routes = [path`/handovers?project=${key}`, path`/standing?project=${key}`];
    [handovers, list.standing] = await Promise.all([...routes.map(get), forAgents.open && given.load()]);
  }

  return { draw, load };
}

function summary(project, last) {
  const earlier = h("a", { href: path`#/conversations/${keyOf(project)}` }, t("conversations"));
  const time = last && h("time", { datetime: last.time }, moment(last.time));
  return h(
    "section.card.summary",
    h(
      "div.marks",
      h("strong", t("handover.last")),
      last?.conversation ? h("a", { href: path`#/conversation/${last.conversation}` }, time) : time,
      earlier,
      room(project),
    ),
    last ? h("p.handover", { dir: "auto" }, last.text) : h("p.hint", t("handover.none")),
  );
}

/** How many entries stand in each way, and the action that clears those that are outdated. */
function tally(standings, clearable) {
  const counts = Map.groupBy(standings, ({ given, outdated }) => (outdated ? "outdated" : given));
  const count = (kind) => counts.has(kind) && h("span.given", { "data-given": kind }, t(`tally.${kind}`, { count: counts.get(kind).length }));
  async function clear() {
    const ids = clearable.map(({ id }) => id);
    await send("POST", "/entries/archive", { ids });
    const bringBack = () => Promise.all(ids.map((id) => send("POST", path`/entries/${id}/restore`)));
    await offerUndo(clearable[0], t("outdated.cleared", { count: ids.length }), bringBack);
  }
  const action = clearable.length > 0 && button("button.small", writing("clear"), clear, t("outdated.clear"));
  return h("div.marks.tally", ["start", "cue", "topic", "outdated"].map(count), action);
}

/** How full the project's page is. */
function room({ entries }) {
  const limit = setting("projectEntryLimit");
  if (!limit) return null;
  const filled = h("i");
  filled.style.width = `${Math.min(100, (100 * entries) / limit)}%`;
  return h("span.room", { title: t("project.room.hint", { limit }) }, h("span.bar", filled), t("project.room", { entries, limit }));
}
