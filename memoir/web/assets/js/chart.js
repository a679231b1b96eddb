// The charts: the book's size against the conversation consumed, and what memoir has done day by day.

import { h, svg } from "./dom.js";
import { day, number, t } from "./i18n.js";

const [WIDTH, HEIGHT] = [600, 100];
const FIGURES = ["answered", "stopped", "tokensSpent", "tokensInjected"];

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

/** A row of bars for each figure. `days` are oldest first, with none left out. */
export function usageChart(days) {
  function row(figure) {
    const total = days.reduce((sum, one) => sum + one[figure], 0);
    const most = Math.max(1, ...days.map((one) => one[figure]));
    const bar = (one, at) => {
      const height = one[figure] && Math.max(HEIGHT / 20, (HEIGHT * one[figure]) / most);
      return svg("rect", { x: at + 0.15, width: 0.7, y: HEIGHT - height, height }, svg("title", `${day(one.day)}: ${number(one[figure])}`));
    };
    const label = t(`usage.${figure}`, { count: total });
    const frame = { viewBox: `0 0 ${days.length} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${number(total)} ${label}` };
    return [h("p", { "data-figure": figure }, h("strong", number(total)), " ", label), svg("svg", frame, days.map(bar))];
  }
  const axis = h("div.axis", h("span", day(days[0].day)), h("span", day(days.at(-1).day)));
  return h("section.part", h("h2", t("usage", { count: days.length })), h("div.usage", FIGURES.map(row), axis));
}
