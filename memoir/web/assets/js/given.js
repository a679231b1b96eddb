// The exact text that an agent would be given, for a message, a command, an error or a file that the owner tries out.

import { oneAtATime, request } from "./api.js";
import { field } from "./controls.js";
import { h } from "./dom.js";
import { causeOf, t } from "./i18n.js";

const PAUSE_MS = 150;
// What each moment sends of the text that was typed.
const MOMENTS = {
  message: (message) => ({ message }),
  run: (command) => ({ command }),
  error: (output) => ({ output }),
  path: (files) => ({ paths: files.split("\n").map((file) => file.trim()).filter(Boolean) }),
};

/** For a new session in the project whose key `project()` gives, or with none outside any. */
export function givenText(project) {
  const typed = Object.fromEntries(Object.keys(MOMENTS).map((name) => [name, trial(name)]));
  const choice = (name) => h("label", h("input", { type: "radio", name: "moment", value: name, checked: name === "message" }), t(`try.${name}`));
  const moments = h("div.moments", { role: "radiogroup", "aria-label": t("try"), onchange: choose }, Object.keys(MOMENTS).map(choice));
  const text = h("pre", { tabindex: "0", role: "region", "aria-label": t("agent.text") });
  const title = h("h2", t("agent.text"));
  const tokens = h("span.tokens", { role: "status" });
  let moment = "message";
  let timer;

  function trial(name) {
    const isProse = name === "message";
    const placeholder = isProse ? t("agent.placeholder") : t(`cue.${name}.example`);
    const area = h(isProse ? "textarea" : "textarea.code", { rows: 2, placeholder, spellcheck: String(isProse), oninput: loadSoon });
    return { area, element: Object.assign(field(t(`try.${name}.label`), area), { hidden: !isProse }) };
  }

  function choose({ target }) {
    moment = target.value;
    for (const [name, { element }] of Object.entries(typed)) element.hidden = name !== moment;
    load();
  }

  function loadSoon() {
    clearTimeout(timer);
    timer = setTimeout(load, PAUSE_MS);
  }

  const load = oneAtATime(async () => {
    const tried = typed[moment].area.value;
    // With nothing typed, the server would answer with the start of a session.
    const isBlank = moment !== "message" && !tried.trim();
    const ask = () => request("POST", "/peek", { ...MOMENTS[moment](tried), project: project() }).catch((error) => ({ error }));
    const given = isBlank ? { text: "", tokens: 0 } : await ask();
    const shown = given.error ? causeOf(given.error) : given.stop || given.text || t("agent.nothing");
    title.textContent = given.stop ? t("agent.stopped") : t("agent.text");
    tokens.textContent = given.error || given.stop ? "" : t("tokens", { count: given.tokens });
    if (text.textContent === shown) return;
    text.textContent = shown;
    text.scrollTop = text.scrollHeight; // the constant instructions come first, and the memories last
  });

  const heading = h("div.row.spread", title, tokens);
  return { element: h("section.stack.injected", moments, Object.values(typed).map(({ element }) => element), heading, text), load };
}
