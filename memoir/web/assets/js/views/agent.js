// What an agent would be given with a message, and the rewrite of what waits.

import { get, path, request, send } from "../api.js";
import { button, dialog, report, reportFailure, writing } from "../controls.js";
import { categoryChanges, entryChanges, overruled } from "../diff.js";
import { arrange, focusOn, h, keeper } from "../dom.js";
import { givenText } from "../given.js";
import { moment, t } from "../i18n.js";
import { waitingMessages } from "../notices.js";
import { isOn, refresh, state } from "../state.js";

let preview = null; // it was paid for, so it is still there after a look at the book

export function agent(redraw) {
  const [given, rewriting] = [givenText(), rewrite(redraw)];
  const top = [h("h1", t("agent")), h("p.about", t("agent.about"))];
  return { draw: () => [...top, given.element, rewriting.draw()], load: () => Promise.all([given.load(), rewriting.load()]) };
}

function rewrite(redraw) {
  const keep = keeper();
  const [element, title, outcome] = [h("section.stack.part.rewrite"), h("h2", t("rewrite")), h("p.outcome", { role: "status" })];
  let waiting = [];
  let result = null; // the preview that was accepted, and the report of writing it

  async function propose() {
    result = null;
    report(outcome, t("rewrite.working"));
    redraw();
    try {
      const proposed = await request("POST", "/rewrite", { dryRun: true, hold: true });
      preview = proposed.messages || proposed.calls ? proposed : null;
      report(outcome, !preview && t("rewrite.nothing"));
    } catch (error) {
      reportFailure(outcome, error);
    }
    redraw();
    element.querySelector(".preview h3")?.focus();
  }

  /** Run what ends the preview. One that the server no longer has, or whose talk was rewritten meanwhile, ends too. */
  async function settle(action) {
    try {
      await action();
    } catch (error) {
      if (error.status !== 409) throw error;
      reportFailure(outcome, error);
    }
    preview = null;
    await refresh();
    focusOn("result", "rewrite");
  }

  const accept = () => settle(async () => (result = { shown: preview, done: await send("POST", "/rewrite", { accept: preview.preview }) }));

  function discard() {
    const choose = (keepWaiting) => () => {
      question?.close();
      return settle(async () => {
        await send("POST", path`/rewrite/${preview.preview}/discard`, { keepWaiting });
        report(outcome, preview.messages > 0 && (keepWaiting ? t("discard.kept") : t("discard.dropped")));
      });
    };
    const choices = [button("button.primary", {}, choose(true), t("discard.keep")), button("button", {}, choose(false), t("discard.drop"))];
    const question = preview.messages ? dialog(t("discard.title"), h("div.stack", h("p", t("discard.about")), h("div.row", choices))) : null;
    if (!question) return choose(true)();
  }

  const proposal = () =>
    h(
      "div.card.preview",
      h("h3", { tabindex: "-1" }, t("rewrite.preview")),
      h("p.hint", t("rewrite.unwritten"), " ", preview.calls > 0 && spend(preview)),
      changesOf(preview, t("rewrite.same")),
      h("div.row", button("button.primary", writing("rewrite"), accept, t("accept")), button("button", writing("discard"), discard, t("discard"))),
    );

  function draw() {
    const { model, lastRewrite, retryAt } = state.status ?? {};
    const keptBack = preview ? 0 : (state.status?.waiting ?? []).reduce((sum, one) => sum + one.keptBack, 0);
    const facts = () =>
      h(
        "div",
        h("p", waitingMessages() ? t("waiting", { count: waitingMessages() }) : t("waiting.none")),
        keptBack > 0 && h("p.hint", t("waiting.keptBack", { count: keptBack })),
        model === "" && h("p.hint", t("rewrite.rules"), " ", h("a", { href: "#/settings" }, t("empty.model"))),
        lastRewrite && h("p.hint", t("rewrite.last", { time: moment(lastRewrite.time), model: lastRewrite.model }), " ", spend(lastRewrite)),
        retryAt && h("p.hint", t("rewrite.retry", { time: moment(retryAt) })),
      );
    return arrange(element, [
      title,
      keep("facts", [waitingMessages(), keptBack, model, lastRewrite, retryAt], facts),
      waiting.length > 0 && keep("waiting", waiting, () => transcript(waiting)),
      result && keep("result", [result.shown.preview, state.categories], () => written(result)),
      preview
        ? keep("preview", [preview.preview, isOn()], proposal)
        : keep("start", isOn(), () => h("div.row", button("button.primary", writing("rewrite"), propose, t("rewrite.now")))),
      outcome,
    ]);
  }

  return { draw, load: async () => (waiting = await get("/waiting")) };
}

function changesOf({ changes, categories, held, overruled: refusals }, ifNone) {
  return [
    categoryChanges(categories),
    changes.length ? entryChanges(changes) : !categories.length && h("p", ifNone),
    held.length > 0 && [h("h4", t("rewrite.held")), entryChanges(held)],
    overruled(refusals),
  ];
}

/** What accepting a preview really did. If the book changed in between, that can be less than the preview showed. */
function written({ shown, done }) {
  // A new entry gets its id when it is written, so it is known by its text.
  const signature = ({ before, after }) => JSON.stringify([before?.id, after?.text, after?.archived]);
  const made = new Set(done.changes.map(signature));
  const dropped = shown.changes.filter((change) => !made.has(signature(change)));
  return h(
    "div.card.result",
    h("h3", { tabindex: "-1", "data-focus": "result" }, t("rewrite.written")),
    h("div.made", changesOf(done, t("rewrite.written.none"))),
    dropped.length > 0 && h("div.dropped", h("h4", t("rewrite.dropped")), entryChanges(dropped)),
  );
}

function transcript(messages) {
  const lines = messages.map(({ role, content }) => h("p", h("strong", t(`role.${role}`)), h("span", content)));
  return h("div.transcript", { tabindex: "0", role: "region", "aria-label": t("waiting.text") }, lines);
}

function spend({ tokensIn, tokensOut, cost }) {
  return t("spend", { tokensIn, tokensOut }) + (cost ? ` $${cost.toFixed(4)}` : "");
}
