// The kept conversations: a timeline of their handovers by day, or the passages that a search finds.

import { get, oneAtATime, path, send } from "../api.js";
import { button, field, options, paging, writing } from "../controls.js";
import { arrange, h, item, keeper, marked, show } from "../dom.js";
import { causeOf, clock, moment, named, t, weekday } from "../i18n.js";
import { messageAddress, seek } from "../remarks.js";
import { isOn, refresh, setting, toldApart } from "../state.js";

const PART = 30;
let lastQuery = ""; // so that the way back from the reader leads to the same results

export const searchConversationsFor = (query) => void (lastQuery = query);

export function conversations(redraw, key) {
  const keep = keeper();
  const top = [h("h1", t("conversations")), h("p.about", t("conversations.about"))];
  const words = h("input", { type: "search", value: lastQuery, placeholder: t("conversations.placeholder") });
  const projectChoice = h("select");
  const filters = h("div.row.filters", field(t("conversations.search"), words), field(t("project"), projectChoice));
  const [results, none] = [h("div.timeline"), h("p.none", { role: "status" })];
  let overview = null;
  let shown = null; // `query`, and the `rows` or the `error` that it gave

  const find = oneAtATime(async () => {
    const query = words.value.trim().slice(0, 500);
    const selection = path`project=${key}&limit=${parts.wanted + 1}`;
    const route = query ? `/search?${selection}${path`&query=${query}`}` : `/conversations?${selection}`;
    shown = await get(route).then((rows) => ({ query, rows }), (error) => ({ query, rows: [], error }));
    redraw();
  });
  const parts = paging(PART, find, redraw);

  words.addEventListener("input", () => {
    lastQuery = words.value;
    parts.wanted = PART;
    results.ariaBusy = "true";
    find();
  });
  projectChoice.addEventListener("change", () => {
    key = projectChoice.value;
    history.replaceState(history.state, "", key ? path`#/conversations/${key}` : "#/conversations");
    find();
  });

  async function load() {
    const [now] = await Promise.all([get("/conversations/overview"), setting("keepConversations") && find()]);
    if (JSON.stringify(now.projects) !== JSON.stringify(overview?.projects)) {
      const known = now.projects.filter((one) => one.key).map((one) => [one.key, toldApart(one, now.projects)]).sort((a, b) => a[1].localeCompare(b[1]));
      const chosen = key && !known.some(([other]) => other === key) ? [[key, key]] : [];
      show(projectChoice, options([["", t("projects.all")], ...known, ...chosen]));
      projectChoice.value = key;
    }
    overview = now;
    // What was kept before keeping was switched off can still be read and deleted.
    if (!now.keeping && now.conversations) await find();
  }

  const placeOf = ({ project, projectName }) =>
    projectName ? toldApart({ name: projectName, key: project }, overview?.projects ?? []) : t("project.none");

  function days(rows) {
    return [...Map.groupBy(rows, (one) => weekday(one.end))].flatMap(([day, own]) => [
      keep(`day/${day}`, null, () => h("h2.section", day)),
      ...own.map((one) => keep(one.id, [one, placeOf(one)], () => handoverRow(one, placeOf(one)))),
    ]);
  }

  function draw() {
    const offer = setting("keepConversations") === false && keep("off", isOn(), offerToKeep);
    if (!shown || (offer && !overview?.conversations)) return [...top, offer];
    const rows = shown.rows.slice(0, parts.wanted);
    const passage = (one) => keep(`${one.conversation}/${one.position}`, [one, placeOf(one)], () => passageRow(one, placeOf(one)));
    arrange(results, shown.query ? rows.map(passage) : days(rows));
    results.ariaBusy = String(shown.query !== words.value.trim().slice(0, 500));
    none.textContent = shown.error ? causeOf(shown.error) : shown.query ? t("conversations.none") : t("conversations.empty");
    const problems = (overview?.problems ?? []).map((problem) => keep(problem, null, () => h("p.notice.warn", problem)));
    return [...top, offer, filters, ...problems, results, !rows.length && none, shown.rows.length > parts.wanted && parts.more];
  }

  return { draw, load };
}

function handoverRow({ id, end, handover, opening, messages }, place) {
  return h(
    "a.line",
    { ...item(id), tabindex: null, href: path`#/conversation/${id}` },
    h("div.marks", h("strong", place), h("time", { datetime: end }, clock(end)), h("span", t("messages", { count: messages }))),
    h(handover ? "p.handover" : "p.handover.opening", { dir: "auto" }, handover || opening),
  );
}

function passageRow({ conversation, time, role, text, message, position, marks }, place) {
  // The marks count from the start of the passage, which may be a late part of its message.
  function spansIn(whole) {
    const at = whole.indexOf(text);
    const offset = [...whole.slice(0, at)].length;
    return at < 0 ? [] : marks.map(([start, end]) => [offset + start, offset + end]);
  }
  const onclick = () => seek(conversation, message, spansIn);
  return h(
    "a.line",
    { ...item(`${conversation}/${position}`), tabindex: null, href: messageAddress(conversation, message), onclick },
    h("div.marks", h("strong", place), h("time", { datetime: time }, moment(time)), h("span", named("role", role))),
    h("p.excerpt", { dir: "auto" }, marked(text, marks)),
  );
}

function offerToKeep() {
  const switchOn = () => send("PATCH", "/settings", { keepConversations: true }).then(refresh);
  const control = button("button.primary", writing("keep"), switchOn, t("setting.keepConversations"));
  return h("div.card.stack", h("p", t("conversations.off")), h("p.hint", t("setting.keepConversations.hint")), h("div.row", control));
}
