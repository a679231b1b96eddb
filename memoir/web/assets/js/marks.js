// How an entry is set: its text, and the small print that says whose words it is, how it stands, its dates and its tags.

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

/** From an entry's `standing`: when an agent gets it. */
export const givenMark = (standing) =>
  Boolean(standing) && !standing.outdated && h("span.given", { "data-given": standing.given }, t(`given.${standing.given}`));

export function outdatedMark(standing) {
  const reason = standing?.outdated;
  return Boolean(reason) && h("p.outdated", h("strong", t("outdated")), " ", withCode(t(`outdated.${reason.code}`, reason)));
}

/** The text with what stands in backticks set as code, and each step on a line that hangs from its bullet. Every character stays. */
export function typeset(text) {
  const parts = text.split(/(```[^]*?```|(?<=\n) *(?:[-*+]|\d+[.)]) .*\n?)/);
  return parts.map((part, at) => (at % 2 && !part.startsWith("`") ? step(part) : withCode(part)));
}

const withCode = (text) => text.split(/(```[^]*?```|`[^`\n]+`)/).map((part, at) => (at % 2 ? h("code", part) : part));

function step(line) {
  const [, bullet, text] = line.match(/^( *\S+ )([^]*)/);
  return h("span.step", h("span.bullet", bullet), h("span", withCode(text)));
}

const plain = (attributes, label) => h("span.conf", attributes, label);

function importance(imp) {
  const label = t("entry.importance.of", { imp });
  const bars = [1, 2, 3, 4, 5].map((level) => h(level <= imp ? "i.on" : "i"));
  return h("span.importance", { role: "img", "aria-label": label, title: label }, bars);
}
