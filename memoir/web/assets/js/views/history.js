// Every change to the book, newest first.

import { get } from "../api.js";
import { growthChart } from "../chart.js";
import { button, paging, toast, writing } from "../controls.js";
import { byline, categoryChanges, entryChanges, overruled } from "../diff.js";
import { h, item, keeper } from "../dom.js";
import { t } from "../i18n.js";
import { isOn, refresh, state } from "../state.js";
import { isRestorable, openWhy, restoreButton, undoChange } from "../why.js";

const PART = 20;
// Commit subjects are English. These are the ones that memoir writes; any other stands as it is.
const SUBJECTS = [
  [/^(?:Start|Open) the book/, "subject.start"],
  [/^Note\b/, "subject.note"],
  [/^Edit by hand/, "subject.hand"],
  [/^(?:Edit|Pin|Unpin|Move|Link|Archive|Restore|Forget)(?::|$)/, "subject.edit"],
  [/^Accept\b/, "subject.accept"],
  [/^Reject\b/, "subject.reject"],
  [/^Reopen\b/, "subject.reopen"],
  [/^Move a project to its page/, "subject.page"],
  [/^Archive what has ended/, "subject.ended"],
  [/^Follow a branch/, "subject.branch"],
  [/^Sync with (.*)/, "subject.sync"],
  [/^Rewrite\b/, "subject.rewrite"],
  [/^Capture\b/, "subject.capture"],
  [/^Translate\b/, "subject.translate"],
  [/^Undo (\w+)/, "subject.undo"],
  [/^Create the category (.*)/, "subject.create"],
  [/^Retitle (.*)/, "subject.retitle"],
  [/^Reorder the categories/, "subject.reorder"],
  [/^Delete the category (.*?)(?:: \d+ \w+)?$/, "subject.delete"],
];

export function history(redraw) {
  const keep = keeper();
  const top = [h("h1", t("history")), h("p.about", t("history.about"))];
  const parts = paging(PART, load, redraw);
  let [changes, pending, growth] = [null, [], []];

  async function load() {
    [changes, pending, growth] = await Promise.all([`/history?limit=${parts.wanted + 1}`, "/history/pending", "/history/growth"].map(get));
  }

  function draw() {
    if (state.status?.history === false) return [...top, keep("off", null, () => h("p.none", t("history.off")))];
    if (!changes) return top;
    return [
      ...top,
      growth.at(-1)?.consumed > 0 && keep("chart", growth, () => growthChart(growth)),
      pending.length > 0 && keep("pending", pending, () => uncommitted(pending)),
      ...changes.slice(0, parts.wanted).map((change) => keep(change.id, [isOn(), change.entries.map(isRestorable)], () => commit(change))),
      !changes.length && !pending.length && keep("none", null, () => h("p.none", t("history.empty"))),
      changes.length > parts.wanted && parts.more,
    ];
  }

  return { draw, load };
}

function commit(change) {
  const [pattern, key] = SUBJECTS.find(([known]) => known.test(change.subject)) ?? [];
  const subject = key ? t(key, { name: change.subject.match(pattern)[1] }) : change.subject;
  const undo = async () => {
    if (await undoChange(change.id)) toast(t("history.undone"));
    await refresh();
  };
  const controls = (one) => [
    button("button.link", { "data-focus": `why ${change.id} ${one.id}` }, () => openWhy(one.id), t("why.short")),
    restoreButton(change, one),
  ];
  const attributes = { ...writing(`undo ${change.id}`), "aria-describedby": `change-${change.id}` };
  return h(
    "article.change",
    item(change.id),
    h(
      "div.heading",
      h("div", h("h2", { id: `change-${change.id}` }, subject, " ", h("code", change.id)), byline(change)),
      key !== "subject.start" && button("button.small", attributes, undo, t("undo")),
    ),
    categoryChanges(change.categories),
    entryChanges(change.entries, controls),
    overruled(change.overruled),
    !change.entries.length && key === "subject.hand" && h("p.hint", change.files.join(", ")),
  );
}

function uncommitted(changes) {
  return h("article.change", h("h2", t("subject.hand")), h("p.hint", t("history.pending")), entryChanges(changes));
}
