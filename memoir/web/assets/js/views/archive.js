// The archive, a part at a time.

import { get } from "../api.js";
import { paging } from "../controls.js";
import { arrange, h, keeper } from "../dom.js";
import { withEdited } from "../editor.js";
import { entryLines } from "../entry.js";
import { t } from "../i18n.js";

const PART = 50;

export function archive(redraw) {
  const lines = keeper();
  const list = { name: "archive", redraw };
  const top = [h("h1", t("archive")), h("p.about", t("archive.about"))];
  const [results, none] = [h("ul.entries"), h("p.none", t("archive.empty"))];
  const parts = paging(PART, load, redraw);
  let entries = null;

  async function load() {
    entries = await get(`/entries?archive=true&limit=${parts.wanted + 1}`);
  }

  function draw() {
    if (!entries) return top;
    arrange(results, entryLines(lines, withEdited(entries.slice(0, parts.wanted), list), list));
    return [...top, results, !entries.length && none, entries.length > parts.wanted && parts.more];
  }

  return { draw, load };
}
