// The inbox: what a model did to the owner's words, and what waits for the owner's yes.

import { get, path, send } from "../api.js";
import { button, toast, writing } from "../controls.js";
import { entryChange } from "../diff.js";
import { arrange, h, item, keeper } from "../dom.js";
import { causeOf, moment, named, t } from "../i18n.js";
import { quoted, turnToMessage } from "../remarks.js";
import { isOn, refresh, setting, state } from "../state.js";

const rejections = []; // the ids of each that has not been undone, the latest last

export function review() {
  const keep = keeper();
  const top = [h("h1", t("review")), h("p.about", t("review.about"))];
  const none = h("p.none");
  const groups = ["held", "done"].map((name) => ({
    name,
    heading: h("div.part", h("h2", t(`review.${name}`)), h("p.hint", t(`review.${name}.hint`))),
    list: h("ul.inbox"),
  }));

  function draw() {
    if (!state.status) return top;
    none.textContent = state.reviewFailure ? causeOf(state.reviewFailure) : t("review.empty");
    if (!state.review.length) return [...top, none];
    const ids = state.review.map(({ id }) => id);
    const group = ({ name, heading, list }) => {
      const own = state.review.filter((one) => one.state === name);
      return own.length ? [heading, arrange(list, own.map((one) => keep(one.id, [one, isOn(), setting("keepConversations")], () => card(one))))] : [];
    };
    return [...top, keep("all", [ids, isOn()], () => forAll(ids)), ...groups.flatMap(group)];
  }

  return { draw };
}

/** Offer to undo the latest rejection, and after that the one before it. */
function offerReopening(message) {
  const ids = rejections.at(-1);
  async function undo() {
    rejections.pop(); // also if it fails, or it would bar the way to the earlier ones
    await send("POST", "/review", { reopen: ids });
    if (rejections.length) offerReopening("review.rejected.earlier");
  }
  toast(t(message, { count: ids.length }), { undo, focus: `item ${ids[0]}` });
}

/** A button that accepts or rejects these items. It names its key, which `keys.js` then presses it by. */
function verdict(verb, ids, label, shortcut) {
  async function decide() {
    try {
      await send("POST", "/review", { [verb]: ids });
      if (verb === "reject") {
        rejections.push(ids);
        offerReopening("review.rejected");
      } else toast(t("review.accepted", { count: ids.length }));
    } finally {
      await refresh();
    }
  }
  const attributes = { ...writing(`${verb} ${ids}`), "aria-keyshortcuts": shortcut };
  return button("button.small", attributes, decide, label, h("kbd", { "aria-hidden": "true" }, shortcut.replace("Shift+", "⇧")));
}

function forAll(ids) {
  return h(
    "div.row.all",
    h("p.hint", t("review.keys")),
    verdict("accept", ids, t("review.acceptAll"), "Shift+A"),
    verdict("reject", ids, t("review.rejectAll"), "Shift+R"),
  );
}

function card({ id, kind, before, after, merged, evidence, reason, reasonCode, time, session }) {
  const isAgents = Boolean(after?.found) || reasonCode === "overturns";
  // The evidence has its own place here, so the change is drawn without it.
  const change = entryChange({ kind, before, after: after && { ...after, found: before?.found } });
  const goToSource = async () => {
    const exchange = await get(path`/review/${id}/exchange`);
    if (exchange) turnToMessage(exchange.id, exchange.focus ?? 0, quoted(evidence));
    else toast(t("cause.no-conversation"));
  };
  const source = Boolean(session) && setting("keepConversations") && button("button.link", { "data-focus": `source ${id}` }, goToSource, t("review.source"));
  return h(
    "li",
    item(id),
    h("ul.changes", change, merged.map((other) => entryChange({ kind, before: other, after: null }))),
    evidence && h("div.evidence", h("p.hint", isAgents ? t("why.found") : t("why.words")), h("blockquote", { dir: "auto" }, evidence)),
    h(
      "div.row",
      h("div.hint", reason && h("p", named("reason", reasonCode, reason)), h("div.marks", h("time", { datetime: time }, moment(time)), source)),
      verdict("accept", [id], t("review.accept"), "A"),
      verdict("reject", [id], t("review.reject"), "R"),
    ),
  );
}
