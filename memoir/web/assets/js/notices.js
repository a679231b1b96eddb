// What the owner should know wherever they are: the switch, unreadable files, the last error, waiting text.

import { send } from "./api.js";
import { causeOf, translated } from "./causes.js";
import { button } from "./controls.js";
import { h, keeper } from "./dom.js";
import { moment, t } from "./i18n.js";
import { isOn, refresh, state } from "./state.js";

export const waitingMessages = () => (state.status?.waiting ?? []).reduce((sum, one) => sum + one.messages + one.setAside, 0);

async function switchOn() {
  await send("PATCH", "/settings", { enabled: true });
  await refresh();
}

export function notices() {
  const keep = keeper();
  const notice = (tone, text, action) => keep(text, Boolean(action), () => h(`p.notice.${tone}`, h("span", text), action?.()));

  function draw(view) {
    const { outage, settings, status, review } = state;
    const error = status?.lastError;
    const link = (href, label) => (href === `#/${view}` ? null : () => h("a", { href }, label));
    const toRewrite = link("#/agent", t("rewrite.now"));
    const isForced = settings?.enabled.origin === "MEMOIR_OFF";
    const remedy = isForced ? () => h("code", "MEMOIR_OFF=1") : () => button("button", {}, switchOn, t("notice.switchOn"));
    return [
      outage && notice("bad", causeOf(outage)),
      settings && !isOn() && notice("warn", t("notice.off"), remedy),
      ...(status?.problems ?? []).map((problem) => notice("warn", translated(problem) ?? problem)),
      error && notice("bad", t("notice.error", { time: moment(error.time), cause: translated(error.message) ?? error.message })),
      view === "book" && review.length > 0 && notice("calm", t("notice.review", { count: review.length }), link("#/review", t("review"))),
      toRewrite && waitingMessages() > 0 && notice("calm", t("waiting", { count: waitingMessages() }), toRewrite),
    ];
  }

  return { draw };
}
