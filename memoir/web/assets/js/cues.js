// When an entry is given: its cues as small print, and the fields in which they are edited.

import { button, iconButton, options } from "./controls.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";

export const CUE_KINDS = ["run", "error", "path"];
const STOPS = [false, true, "unasked"];

const cuesOf = (entry) => CUE_KINDS.flatMap((kind) => (entry[kind] ?? []).map((cue) => [kind, cue]));

/** Its cues and whether it stops a call, as plain text. */
export const cuePhrases = (entry) => [...cuesOf(entry).map(([kind, cue]) => `${t(`cue.${kind}`)} ${cue}`), ...(entry.stop ? [t(`stop.${entry.stop}`)] : [])];

/** Its cues, whether it stops a call, and the branch on which alone it holds. */
export function cueMarks(entry) {
  const marks = [
    ...cuesOf(entry).map(([kind, cue]) => h("li", t(`cue.${kind}`), " ", h("code", cue))),
    entry.stop && h("li.stops", icon("stop"), t(`stop.${entry.stop}`)),
    entry.branch && h("li", icon("branch"), t("entry.branch"), " ", h("code", entry.branch.replace(/@[^@]*$/, ""))),
  ].filter(Boolean);
  return marks.length > 0 && h("ul.cues", marks);
}

/** A row for each cue of the entry, and a way to add more. `values()` gives the fields as the API takes them. */
export function cueFields(entry = {}) {
  const rows = h("div.cue-rows");
  const stop = h("select", { "aria-label": t("stop"), value: String(entry.stop ?? false) }, options(STOPS.map((one) => [String(one), t(`stop.${one}`)])));
  const add = button("button.link", {}, () => addRow("run", "").focus(), icon("plus"), t("cue.add"));
  const element = h("div.cue-fields", { role: "group", "aria-label": t("cues"), oninput: update }, rows, h("div.row.spread", add, stop));

  function addRow(kind, cue) {
    const choice = h("select", { "aria-label": t("cue.kind"), value: kind }, options(CUE_KINDS.map((one) => [one, t(`cue.${one}`)])));
    const input = h("input.code", { "aria-label": t("cue"), spellcheck: "false", autocapitalize: "off", value: cue });
    const remove = () => {
      row.remove();
      update();
      add.focus();
    };
    const row = h("div.cue-row", choice, input, iconButton("close", t("cue.remove"), remove));
    rows.append(row);
    update();
    return input;
  }

  const controls = () => [...rows.children].map((row) => [...row.children]);

  function update() {
    for (const [choice, input] of controls()) input.placeholder = t(`cue.${choice.value}.example`);
    // An error comes when the call has run, so there is nothing left to stop.
    stop.hidden = controls().every(([choice]) => choice.value === "error");
  }

  function values() {
    const typed = (kind) => controls().flatMap(([choice, input]) => (choice.value === kind && input.value.trim() ? [input.value.trim()] : []));
    const cues = Object.fromEntries(CUE_KINDS.map((kind) => [kind, typed(kind)]));
    return { ...cues, stop: cues.run.length + cues.path.length > 0 && STOPS[stop.selectedIndex] };
  }

  function clear() {
    rows.replaceChildren();
    stop.selectedIndex = 0;
    update();
  }

  for (const [kind, cue] of cuesOf(entry)) addRow(kind, cue);
  update();
  return { element, values, clear };
}
