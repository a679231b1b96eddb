// Why an entry is there: the user's words, the session, its earlier wordings and its links.

import { get, path } from "./api.js";
import { button, dialog } from "./controls.js";
import { byline, entryChanges } from "./diff.js";
import { h } from "./dom.js";
import { marks } from "./entry.js";
import { t } from "./i18n.js";
import { placeOf } from "./state.js";

export async function openWhy(id) {
  const { entry, exists, session, changes, links } = await get(path`/entries/${id}/why`);
  const follow = (target) => () => {
    element.close();
    return openWhy(target.id);
  };
  const link = ({ kind, entry: target }) => h("li", kind && `${kind}: `, button("button.link", {}, follow(target), target.text));
  const isOwn = ["hand", "user", ""].includes(entry.src) && entry.conf === "high";
  const element = dialog(
    t("why"),
    h("p.text.subject", { tabindex: "-1", autofocus: true }, entry.text),
    h("div.marks", h("span", exists ? placeOf(entry) : t("why.gone")), marks(entry), h("code", entry.id)),
    h("h3", t("why.words")),
    entry.said ? h("blockquote", entry.said) : h("p.hint", isOwn ? t("why.typed") : t("why.unquoted")),
    session && h("p.hint", t("session", { session })),
    links.length > 0 && [h("h3", t("why.links")), h("ul.links", links.map(link))],
    changes.length > 0 && [h("h3", t("history")), changes.map((change) => h("div.past", byline(change), entryChanges(change.entries)))],
  );
}
