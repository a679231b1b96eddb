// The small print under an entry: whose words it is, its importance, its dates and its tags.

import { h } from "./dom.js";
import { day, t } from "./i18n.js";
import { icon } from "./icons.js";

/** `source` can make the first mark something else than plain text, such as a button. */
export function marks(entry, source = plain) {
  const kind = entry.found ? "found" : entry.conf;
  return [
    entry.pin && h("span.pinned", icon("pin"), t("entry.pinned")),
    source({ "data-conf": kind, title: t(`conf.${kind}.hint`) }, t(`conf.${kind}`)),
    importance(entry.imp),
    entry.at ? h("span", day(entry.at)) : null,
    entry.until ? h("span.until", t("entry.until.day", { day: day(entry.until) })) : null,
    entry.tags.map((tag) => h("span.tag", tag)),
  ];
}

const plain = (attributes, label) => h("span.conf", attributes, label);

function importance(imp) {
  const label = t("entry.importance.of", { imp });
  const bars = [1, 2, 3, 4, 5].map((level) => h(level <= imp ? "i.on" : "i"));
  return h("span.importance", { role: "img", "aria-label": label, title: label }, bars);
}
