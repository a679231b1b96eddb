// What an agent would be given, the rewrite of what waits, and what memoir has lately done.

import { get, oneAtATime, path, request, send } from "../api.js";
import { usageChart } from "../chart.js";
import { button, dialog, field, options, report, reportFailure, writing } from "../controls.js";
import { categoryChanges, entryChanges, overruled } from "../diff.js";
import { arrange, focusOn, h, keeper, show } from "../dom.js";
import { waitingMessages } from "../frame.js";
import { givenText } from "../given.js";
import { moment, named, t } from "../i18n.js";
import { isOn, keyOf, nameOf, refresh, state } from "../state.js";

export function agent(redraw) {
  const keep = keeper();
  const project = h("select", { onchange: () => given.load() });
  const [given, rewriting] = [givenText(() => project.value || null), rewrite(redraw)];
  const top = [h("h1", t("agent")), h("p.about", t("agent.about"))];
  const where = h("div.where", field(t("project"), project));
  let offered;

  function draw() {
    const known = state.projects.map((one) => [keyOf(one), nameOf(one)]).sort((a, b) => a[1].localeCompare(b[1]));
    if (String(known) !== offered) {
      const chosen = known.some(([key]) => key === project.value) ? project.value : "";
      show(project, options([["", t("project.none")], ...known]));
      [project.value, offered] = [chosen, String(known)];
    }
    const days = state.status?.usage?.days;
    return [...top, known.length > 0 && where, given.element, rewriting.draw(), days && keep("usage", days, () => usageChart(days))];
  }

  return { draw, load: () => Promise.all([given.load(), rewriting.load()]) };
}

function rewrite(redraw) {
  const keep = keeper();
  const [element, title, outcome] = [h("section.stack.part.rewrite"), h("h2", t("rewrite")), h("p.outcome", { role: "status" })];
  let waiting = [];
  let preview = null; // the server keeps it, so it is still there after a reload: it was paid for
  let result = null; // the preview that was accepted, and the report of writing it

  const load = oneAtATime(async () => ([waiting, preview] = await Promise.all([get("/waiting"), get("/rewrite/preview")])));

  async function propose() {
    result = null;
    report(outcome, t("rewrite.working"));
    redraw();
    try {
      const proposed = await request("POST", "/rewrite", { dryRun: true, hold: true });
      await load();
      report(outcome, !(proposed.messages || proposed.calls) && t("rewrite.nothing"));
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
    await load();
    await refresh();
    focusOn("result", "rewrite");
  }

  const accept = () => settle(async () => (result = { shown: preview, done: await send("POST", "/rewrite", { accept: preview.preview }) }));

  function discard() {
    const { preview: key, messages } = preview;
    const choose = (keepWaiting) => () => {
      question?.close();
      return settle(async () => {
        await send("POST", path`/rewrite/${key}/discard`, { keepWaiting });
        report(outcome, messages > 0 && (keepWaiting ? t("discard.kept") : t("discard.dropped")));
      });
    };
    const choices = [button("button.primary", {}, choose(true), t("discard.keep")), button("button", {}, choose(false), t("discard.drop"))];
    const question = messages ? dialog(t("discard.title"), h("div.stack", h("p", t("discard.about")), h("div.row", choices))) : null;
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

  return { draw, load };
}

function changesOf({ changes, categories, handovers, held, overruled: refusals }, ifNone) {
  return [
    categoryChanges(categories),
    changes.length ? entryChanges(changes) : !categories.length && h("p", ifNone),
    handovers.map(({ projectName, text }) => [h("h4", t("handover"), projectName && ` · ${projectName}`), h("p.handover", { dir: "auto" }, text)]),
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
  const lines = messages.map(({ role, content }) => h("p", h("strong", named("role", role)), h("span", content)));
  return h("div.transcript", { tabindex: "0", role: "region", "aria-label": t("waiting.text") }, lines);
}

function spend({ tokensIn, tokensOut, cost }) {
  return t("spend", { tokensIn, tokensOut }) + (cost ? ` $${cost.toFixed(4)}` : "");
}
