// Why an entry is there: the words that it rests on, the talk around them, its earlier versions and its links.

import { get, path, send } from "./api.js";
import { button, dialog, toast, writing } from "./controls.js";
import { byline, entryChanges } from "./diff.js";
import { h, spansOf } from "./dom.js";
import { t } from "./i18n.js";
import { marks } from "./marks.js";
import { remark, turnToMessage } from "./remarks.js";
import { entryWith, placeOf, refresh } from "./state.js";

const PREVIEW_CHARACTERS = 400;

const read = (id) => get(path`/entries/${id}/why`);
const quotesOf = (entry) => (text) => spansOf((entry.found || entry.said).split("…"), text);

export const openWhy = async (id) => showWhy(await read(id));

/** Open the conversation where the entry's quote was said. If that is not kept, show what else is known. */
export async function goToSource(id) {
  const why = await read(id);
  if (why.exchange) turnToMessage(why.exchange.id, why.exchange.focus, quotesOf(why.entry));
  else showWhy(why);
}

function showWhy({ entry, exists, session, changes, links, exchange }) {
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
    h("p.text.subject", { tabindex: "-1", autofocus: true }, entry.text),
    h("div.marks", h("span", exists ? placeOf(entry) : t("why.gone")), marks(entry), h("code", entry.id)),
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

/** Whether the entry was something else before this change than it is in the book now. */
export function isRestorable({ id, before }) {
  const now = entryWith(id);
  const fields = ["text", "tags", "imp", "pin", "until", "category", "section"];
  return Boolean(before) && !before.archived && (!now || fields.some((name) => String(now[name]) !== String(before[name])));
}

/** A button that brings one entry back whole, as it was before `change`. */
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
