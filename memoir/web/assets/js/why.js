// Why an entry is there: the words that it rests on, the talk around them, its earlier versions and its links.

import { get, path, send } from "./api.js";
import { button, dialog, toast, writing } from "./controls.js";
import { cueMarks, CUE_KINDS } from "./cues.js";
import { byline, entryChanges } from "./diff.js";
import { h } from "./dom.js";
import { moment, t } from "./i18n.js";
import { givenMark, marks, outdatedMark, typeset } from "./marks.js";
import { quoted, remark, turnToMessage } from "./remarks.js";
import { entryWith, placeOf, refresh } from "./state.js";

const PREVIEW_CHARACTERS = 400;

const read = (id) => get(path`/entries/${id}/why`);
const quotesOf = (entry) => quoted(entry.found || entry.said);

export const openWhy = async (id) => showWhy(await read(id));

/** Open the conversation where the entry's quote was said. If that is not kept, show what else is known. */
export async function goToSource(id) {
  const why = await read(id);
  if (why.exchange) turnToMessage(why.exchange.id, why.exchange.focus, quotesOf(why.entry));
  else await showWhy(why);
}

async function showWhy({ entry, exists, session, changes, links, exchange, lastGiven }) {
  const standings = exists && !entry.archived ? await get(path`/standing?project=${entry.project}`).catch(() => ({})) : {};
  const standing = standings[entry.id];
  const leave = (action) => () => {
    element.close();
    return action();
  };
  const link = ({ kind, entry: target }) => h("li", kind && `${kind}: `, button("button.link", {}, leave(() => openWhy(target.id)), target.text));
  const past = (change) => h("div.past", byline(change), entryChanges(change.entries, (one) => restoreButton(change, one, () => element.close())));
  const isOwn = ["hand", "user", ""].includes(entry.src) && entry.conf === "high";
  const quote = entry.found || entry.said;
  const element = dialog(
    t("why"),
    h("p.text.subject", { tabindex: "-1", autofocus: true }, typeset(entry.text)),
    outdatedMark(standing),
    cueMarks(entry),
    h("div.marks", h("span", exists ? placeOf(entry) : t("why.gone")), marks(entry), givenMark(standing), h("code", entry.id)),
    lastGiven ? h("p.hint", t("why.given", { time: moment(lastGiven) })) : null,
    h("h3", entry.found ? t("why.found") : t("why.words")),
    quote ? h("blockquote", quote) : h("p.hint", isOwn ? t("why.typed") : t("why.unquoted")),
    session && h("p.hint", t("session", { session })),
    exchange && [
      h("h3", t("why.exchange")),
      h("ol.remarks", exchange.messages.map((message) => remark(message, quotesOf(entry), PREVIEW_CHARACTERS))),
      button("button.link", {}, leave(() => turnToMessage(exchange.id, exchange.focus, quotesOf(entry))), t("conversation.open")),
    ],
    links.length > 0 && [h("h3", t("why.links")), h("ul.links", links.map(link))],
    changes.length > 0 && [h("h3", t("history")), changes.map(past)],
  );
}

/** Take a change back. Resolves to whether all of it went; if not, the owner has been told what stays. */
export async function undoChange(id) {
  const { overruled } = await send("POST", path`/history/${id}/undo`);
  const left = overruled.map(({ text }) => text).filter(Boolean);
  if (overruled.length) toast([t("history.undone.partly", { count: overruled.length }), left.map((text) => [" ", h("q", text)])], { sticky: true });
  return !overruled.length;
}

/** Whether restoring would do anything: it brings back the earlier wording, and what else this change did that still stands. */
export function isRestorable({ id, before, after }) {
  const now = entryWith(id);
  const fields = ["tags", "imp", "pin", "until", "category", "section", "stop", ...CUE_KINDS];
  const stands = (name) => String(before[name]) !== String(now[name]) && (!after || String(after[name]) === String(now[name]));
  return Boolean(before) && !before.archived && (!now || now.text !== before.text || fields.some(stands));
}

/** A button that takes back what `change` did to one entry. */
export function restoreButton(change, one, done = () => {}) {
  async function restore() {
    await send("POST", path`/entries/${one.id}/restore`, { before: change.id });
    done();
    await refresh();
    toast(t("entry.restored"));
  }
  const attributes = { ...writing(`restore ${change.id} ${one.id}`), title: t("restore.version") };
  return isRestorable(one) && button("button.link", attributes, restore, t("restore"));
}
