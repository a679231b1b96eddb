// What an agent would be given with a message, and the rewrite of what waits.

import { get, send } from "../api.js";
import { button, causeOf, field, toast, writing } from "../controls.js";
import { entryChanges, overruled } from "../diff.js";
import { arrange, h, keeper, show } from "../dom.js";
import { moment, t } from "../i18n.js";
import { waitingMessages } from "../notices.js";
import { isOn, refresh, state } from "../state.js";

const PAUSE_MS = 150;
let preview = null; // it was paid for, so it is still there after a look at the book

export function agent(redraw) {
  const [given, rewriting] = [injected(), rewrite(redraw)];
  const top = [h("h1", t("agent")), h("p.about", t("agent.about"))];
  return { draw: () => [...top, given.element, rewriting.draw()], load: () => Promise.all([given.load(), rewriting.load()]) };
}

function injected() {
  const message = h("textarea", { rows: 2, placeholder: t("agent.placeholder") });
  const text = h("pre", { tabindex: "0", role: "region", "aria-label": t("agent.text") });
  const tokens = h("span.tokens", { role: "status" });
  let timer;
  let asked = 0;

  async function load() {
    const turn = ++asked;
    const given = await send("POST", "/peek", { message: message.value }).catch((error) => ({ error }));
    if (turn !== asked) return;
    const [shown, count] = given.error ? [causeOf(given.error), ""] : [given.text || t("agent.nothing"), t("tokens", { count: given.tokens })];
    if (text.textContent === shown) return;
    text.textContent = shown;
    tokens.textContent = count;
    text.scrollTop = text.scrollHeight; // the constant instructions come first, and the memories last
  }

  message.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(load, PAUSE_MS);
  });
  const element = h("section.stack.injected", field(t("agent.message"), message), h("div.row.spread", h("h2", t("agent.text")), tokens), text);
  return { element, load };
}

function rewrite(redraw) {
  const keep = keeper();
  const [element, title, outcome] = [h("section.stack.part.rewrite"), h("h2", t("rewrite")), h("p.outcome", { role: "status" })];
  let waiting = [];

  async function propose() {
    outcome.classList.remove("error");
    show(outcome, t("rewrite.working"));
    try {
      const report = await send("POST", "/rewrite", { dryRun: true });
      preview = report.messages || report.calls ? report : null;
      show(outcome, !preview && t("rewrite.nothing"));
    } catch (error) {
      outcome.classList.add("error");
      show(outcome, causeOf(error));
    }
    redraw();
    element.querySelector(".preview h3")?.focus();
  }

  function discard() {
    preview = null;
    redraw();
  }

  async function accept() {
    await send("POST", "/rewrite", { accept: preview.preview });
    toast(t("rewrite.done"));
    await refresh();
    discard();
  }

  const proposal = (report) =>
    h(
      "div.card.preview",
      h("h3", { tabindex: "-1" }, t("rewrite.preview")),
      h("p.hint", t("rewrite.unwritten"), " ", report.calls > 0 && spend(report)),
      report.changes.length ? entryChanges(report.changes) : h("p", t("rewrite.same")),
      overruled(report.overruled),
      h("div.row", button("button.primary", writing("rewrite"), accept, t("accept")), button("button", { "data-focus": "rewrite" }, discard, t("discard"))),
    );

  function draw() {
    const { model, lastRewrite, retryAt } = state.status ?? {};
    const facts = () =>
      h(
        "div",
        h("p", waitingMessages() ? t("waiting", { count: waitingMessages() }) : t("waiting.none")),
        model === "" && h("p.hint", t("rewrite.rules"), " ", h("a", { href: "#/settings" }, t("empty.model"))),
        lastRewrite && h("p.hint", t("rewrite.last", { time: moment(lastRewrite.time), model: lastRewrite.model }), " ", spend(lastRewrite)),
        retryAt && h("p.hint", t("rewrite.retry", { time: moment(retryAt) })),
      );
    return arrange(element, [
      title,
      keep("facts", [waitingMessages(), model, lastRewrite, retryAt], facts),
      waiting.length > 0 && keep("waiting", waiting, () => transcript(waiting)),
      preview
        ? keep("preview", [preview.preview, isOn()], () => proposal(preview))
        : keep("start", isOn(), () => h("div.row", button("button.primary", writing("rewrite"), propose, t("rewrite.now")))),
      outcome,
    ]);
  }

  return { draw, load: async () => (waiting = await get("/waiting")) };
}

function transcript(messages) {
  const lines = messages.map(({ role, content }) => h("p", h("strong", t(`role.${role}`)), h("span", content)));
  return h("div.transcript", { tabindex: "0", role: "region", "aria-label": t("waiting.text") }, lines);
}

function spend({ tokensIn, tokensOut, cost }) {
  return t("spend", { tokensIn, tokensOut }) + (cost ? ` $${cost.toFixed(4)}` : "");
}
