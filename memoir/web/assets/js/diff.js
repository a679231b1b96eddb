// Changes to entries, for reading: in the history, in an entry's past and in a preview.

import { h } from "./dom.js";
import { day, moment, named, t } from "./i18n.js";
import { placeOf } from "./state.js";

const SHOWN = 30;

/** `extra` may give each change a control of its own. */
export function entryChanges(changes, extra) {
  const item = (change) => entryChange(change, extra);
  // What was lost or changed is always shown. Of a long run of the rest, only the beginning.
  const folded = new Set(changes.filter(({ before, after }) => !before || before.text === after?.text).slice(SHOWN));
  const list = h("ul.changes", changes.filter((change) => !folded.has(change)).map(item));
  const ontoggle = ({ target }) => target.childElementCount === 1 && target.append(h("ul.changes", [...folded].map(item)));
  return [changes.length > 0 && list, folded.size > 0 && h("details", { ontoggle }, h("summary", t("more.count", { count: folded.size })))];
}

export function entryChange(change, extra) {
  const { kind, before, after, said } = change;
  const entry = after ?? before;
  const found = after?.found !== before?.found && after?.found;
  const isReworded = before && after && before.text !== after.text;
  const texts = isReworded ? reworded(before.text, after.text) : h(!after ? "p.text.was" : "p.text", entry.text);
  const isMoved = before && after && placeOf(before) !== placeOf(after);
  return h(
    "li",
    { "data-tone": toneOf(before, after) },
    h("span.kind", named("kind", kind)),
    h(
      "div",
      texts,
      found ? h("p.said", t("found", { found })) : Boolean(said) && said !== entry.text && h("p.said", t("said", { said })),
      h("div.marks", h("span", isMoved && `${placeOf(before)} → `, placeOf(entry)), details(before, after), extra?.(change)),
    ),
  );
}

/** Categories that were added, renamed or removed. */
export function categoryChanges(changes) {
  const item = ({ kind, before, after }) =>
    h(
      "li",
      { "data-tone": toneOf(before, after) },
      h("span.kind", t(`category.${kind}`)),
      h(after ? "p.text" : "p.text.was", [before, after].filter(Boolean).join(" → ")),
    );
  return changes.length > 0 && h("ul.changes.categories", changes.map(item));
}

const toneOf = (before, after) => (!after ? "gone" : !before ? "new" : "changed");

function details(before, after) {
  if (!before || !after) return null;
  const spellings = [
    [t("entry.importance"), (entry) => t(`imp.${entry.imp}`)],
    [t("entry.confidence"), (entry) => t(`conf.${entry.conf}`)],
    [t("entry.tags"), (entry) => entry.tags.join(", ") || "–"],
    [t("entry.until"), (entry) => (entry.until ? day(entry.until) : "–")],
  ];
  return spellings.map(([label, of]) => of(before) !== of(after) && h("span", `${label}: ${of(before)} → ${of(after)}`));
}

/** Both wordings, with the words that the other lacks marked. */
function reworded(before, after) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const [old, fresh] = [before, after].map((text) => Array.from(segmenter.segment(text), (part) => part.segment));
  const marked = (words, others, tag) => words.map((word) => (others.includes(word) ? word : h(tag, word)));
  return [h("p.text.before", marked(old, fresh, "del")), h("p.text", marked(fresh, old, "ins"))];
}

export function overruled(list) {
  const item = ({ guard, text, reason }) => h("li", h("strong", t("overruled", { guard })), " ", reason, text && h("q", text));
  return list.length > 0 && h("ul.overruled", list.map(item));
}

export function byline({ time, who, session }) {
  return h("div.marks", h("time", { datetime: time }, moment(time)), h("span", named("who", who)), session && h("span", t("session", { session })));
}
