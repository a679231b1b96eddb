// The exact text that an agent would be given, for a message that the owner tries out.

import { oneAtATime, request } from "./api.js";
import { causeOf } from "./causes.js";
import { field } from "./controls.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";

const PAUSE_MS = 150;

/** For a new session in `project`, or with none outside any. */
export function givenText(project) {
  const message = h("textarea", { rows: 2, placeholder: t("agent.placeholder") });
  const text = h("pre", { tabindex: "0", role: "region", "aria-label": t("agent.text") });
  const tokens = h("span.tokens", { role: "status" });
  let timer;

  const load = oneAtATime(async () => {
    const given = await request("POST", "/peek", { message: message.value, project }).catch((error) => ({ error }));
    const [shown, count] = given.error ? [causeOf(given.error), ""] : [given.text || t("agent.nothing"), t("tokens", { count: given.tokens })];
    if (text.textContent === shown) return;
    text.textContent = shown;
    tokens.textContent = count;
    text.scrollTop = text.scrollHeight; // the constant instructions come first, and the memories last
  });

  message.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(load, PAUSE_MS);
  });
  const element = h("section.stack.injected", field(t("agent.message"), message), h("div.row.spread", h("h2", t("agent.text")), tokens), text);
  return { element, load };
}
