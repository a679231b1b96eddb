// The book's size against the conversation consumed.

import { h, svg } from "./dom.js";
import { number, t } from "./i18n.js";

const [WIDTH, HEIGHT] = [600, 100];

export function growthChart(growth) {
  // Edits between two rewrites consume nothing, so only the size after the last of them is drawn.
  const points = growth.filter((point, at) => point.consumed !== growth[at + 1]?.consumed);
  const { consumed, entries } = points.at(-1);
  const most = points.reduce((highest, point) => Math.max(highest, point.entries), 1);
  const line = points.map((point) => `${(WIDTH * point.consumed) / consumed},${HEIGHT * (1 - point.entries / most)}`).join(" ");
  const caption = t("chart.caption", { count: entries, consumed });
  return h(
    "figure.chart",
    h("figcaption", caption),
    h("div.scale", h("span", number(most)), h("span", "0")),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": caption },
      svg("polygon", { points: `0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}` }),
      svg("polyline", { points: line }),
    ),
    h("div.axis", h("span", "0"), h("span", t("chart.axis")), h("span", number(consumed))),
  );
}
