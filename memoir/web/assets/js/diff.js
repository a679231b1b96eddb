// Changes to entries, for reading: in the history, in an entry's past and in a preview.

import { cueMarks } from "./cues.js";
import { h } from "./dom.js";
import { day, moment, named, t } from "./i18n.js";
import { typeset } from "./marks.js";
import { placeOf } from "./state.js";

const SHOWN = 30;
const MAX_COMPARISONS = 4_000_000; // of words in two wordings; a line that was typed by hand has no limit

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
  const texts = isReworded ? reworded(before.text, after.text) : h(!after ? "p.text.was" : "p.text", typeset(entry.text));
  const isMoved = before && after && placeOf(before) !== placeOf(after);
  return h(
    "li",
    { "data-tone": toneOf(before, after) },
    h("span.kind", named("kind", kind)),
    h(
      "div",
      texts,
      cueChange(before, after),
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

/** The cues that the entry has afterwards, below the old ones if those were others. */
function cueChange(before, after) {
  const [old, fresh] = [before, after].map((entry) => entry && cueMarks(entry));
  return [old && after && old.textContent !== fresh.textContent && h("div.was", old), fresh];
}

/** Both wordings, with the words marked that do not stand in the other in the same order. */
function reworded(before, after) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const [old, fresh] = [before, after].map((text) => Array.from(segmenter.segment(text), (part) => part.segment));
  const [keptOld, keptFresh] = shared(old, fresh);
  const marked = (words, kept, tag) => words.map((word, at) => (kept.has(at) ? word : h(tag, word)));
  return [h("p.text.before", marked(old, keptOld, "del")), h("p.text", marked(fresh, keptFresh, "ins"))];
}

/** For each of two lists of words, the positions of their longest common subsequence. */
function shared(old, fresh) {
  const kept = [new Set(), new Set()];
  const keep = (i, j) => [i, j].forEach((at, side) => kept[side].add(at));
  let [start, oldEnd, freshEnd] = [0, old.length, fresh.length];
  for (; start < oldEnd && old[start] === fresh[start]; start++) keep(start, start);
  while (Math.min(oldEnd, freshEnd) > start && old[oldEnd - 1] === fresh[freshEnd - 1]) keep(--oldEnd, --freshEnd);
  const [a, b] = [old.slice(start, oldEnd), fresh.slice(start, freshEnd)];
  if (a.length * b.length > MAX_COMPARISONS) return kept;
  // common[i][j] is how much `a` from i on shares with `b` from j on. A space counts less, or spaces would outweigh words.
  const weights = a.map((word) => (word.trim() ? 3 : 1));
  const common = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + weights[i] : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) keep(start + i++, start + j++);
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return kept;
}

export function overruled(list) {
  const item = ({ guard, text, reason }) => h("li", h("strong", t("overruled", { guard })), " ", reason, text && h("q", text));
  return list.length > 0 && h("ul.overruled", list.map(item));
}

export function byline({ time, who, session }) {
  return h("div.marks", h("time", { datetime: time }, moment(time)), h("span", named("who", who)), session && h("span", t("session", { session })));
}
