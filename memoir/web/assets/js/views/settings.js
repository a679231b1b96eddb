// The settings that an owner is likely to want. `memoir config` has them all.

import { get, request } from "../api.js";
import { button, field, options, report, reportFailure } from "../controls.js";
import { h, show } from "../dom.js";
import { causeOf, LANGUAGES, t } from "../i18n.js";
import { saved, settingControl } from "../setting.js";
import { isOn, setting, state } from "../state.js";

const BOOK_LIMITS = ["bookEntryLimit", "pageEntryLimit", "projectEntryLimit", "distillMaxItems", "autoExtractMax"];
const PROMPT_LIMITS = ["injectIndex", "snapshot", "maxInjectEntries", "maxMemories", "budgetTokens"];
const REWRITE_LIMITS = ["autoDistill", "autoExtract", "distillMinChars", "distillDebounceMs", "distillMaxTokens", "maxRewritesPerDay"];

export function settings() {
  const top = [h("h1", t("settings")), h("p.about", t("settings.about"))];
  let page;
  return {
    draw() {
      page ??= state.settings && build();
      page?.parts.forEach((part) => part.draw());
      return [...top, ...(page?.elements ?? [])];
    },
  };
}

function build() {
  const parts = [];
  const add = (part) => {
    parts.push(part);
    return part.element;
  };
  const control = (key, details) => add(settingControl(key, details));
  const explained = (key, details) => control(key, { hint: t(`setting.${key}.hint`), ...details });
  const group = (title, ...children) => h("section.part", h("h2", title), children);
  const model = settingControl("model", { hint: t("setting.model.hint"), placeholder: "provider/model" });
  const elements = [
    h("section.card", explained("enabled")),
    group(
      t("settings.model"),
      add(modelPicker(model.control)),
      add(model),
      explained("apiBase", { placeholder: "https://…/v1" }),
      explained("distillReasoningEffort", { labelOf: (effort) => t(`effort.${effort}`) }),
      control("distillTimeoutMs"),
      add(modelTest()),
    ),
    group(
      t("settings.language"),
      control("locale", { labelOf: (code) => LANGUAGES[code] }),
      explained("memoryLanguage", { placeholder: t("setting.memoryLanguage.empty") }),
    ),
    group(
      t("conversations"),
      explained("keepConversations"),
      explained("conversationDays", { warningFor: expiryWarning }),
    ),
    group(t("settings.book"), BOOK_LIMITS.map((key) => control(key))),
    group(t("settings.prompt"), explained("reminders"), PROMPT_LIMITS.map((key) => control(key))),
    group(t("settings.rewrite"), explained("learnFromWork"), explained("approve"), REWRITE_LIMITS.map((key) => control(key))),
  ];
  return { parts, elements };
}

/** The server reads the number, so no spelling can be stored that the page did not warn of. */
async function expiryWarning(days) {
  const { values, expiring } = await request("POST", "/settings/check", { conversationDays: days });
  const rule = t("setting.conversationDays.warning", { count: values.conversationDays });
  return values.conversationDays > 0 && `${rule} ${expiring ? t("setting.conversationDays.now", { count: expiring }) : t("setting.conversationDays.none")}`;
}

/** A dropdown of what is reachable, which fills in the free entry. */
function modelPicker(input) {
  const select = h("select", options([["", t("models.looking")]]));
  const outcome = h("p.outcome.error", { role: "status" });
  const element = field(t("models"), select);
  let askedOf;
  element.classList.add("setting");
  element.append(outcome);
  select.addEventListener("change", () => {
    input.value = select.value;
    input.dispatchEvent(new Event("change"));
  });

  async function list(apiBase) {
    askedOf = apiBase;
    const { models = [], error } = await get("/models").then((models) => ({ models }), (error) => ({ error }));
    if (askedOf !== apiBase) return;
    const group = ([label, own]) => h("optgroup", { label }, options(own.map(({ model }) => [model, model])));
    show(select, options([["", t("models.none")]]), [...Map.groupBy(models, ({ via }) => via)].map(group), own);
    show(outcome, error && causeOf(error));
    draw();
  }

  const own = h("option");

  function draw() {
    if (!state.settings) return;
    if (askedOf !== setting("apiBase")) list(setting("apiBase"));
    select.disabled = input.disabled;
    // A model that was typed in is shown too, or the dropdown would claim that there is none.
    own.hidden = [...select.options].some((option) => option !== own && option.value === input.value);
    own.value = own.text = input.value;
    select.value = input.value;
  }

  return { element, draw };
}

function modelTest() {
  const outcome = h("p.outcome", { role: "status" });
  const choice = () => JSON.stringify(["model", "apiBase", "distillReasoningEffort"].map(setting));
  let tested;

  async function test() {
    await saved();
    const own = (tested = choice());
    report(outcome, t("models.testing"));
    const answer = await request("POST", "/models/test").catch((error) => error);
    if (own !== tested) return;
    if (answer instanceof Error) reportFailure(outcome, answer);
    else report(outcome, t("models.works", answer));
  }

  function draw() {
    control.disabled = !isOn();
    // A result is about the model that was tested, and says nothing of another.
    if (tested === choice()) return;
    tested = null;
    report(outcome);
  }

  const control = button("button", {}, test, t("models.test"));
  return { element: h("div.row.test", control, outcome), draw };
}
