// One setting as a control. It is saved when it changes, and follows the file unless it is being changed.

import { send } from "./api.js";
import { causeOf, field, options } from "./controls.js";
import { h, show } from "./dom.js";
import { t } from "./i18n.js";
import { isOn, refresh, state } from "./state.js";

let saving = Promise.resolve();

/** Resolves when every change made so far has been saved or refused. */
export const saved = () => saving;

/** `labelOf` names the choices of a setting that has them. */
export function settingControl(key, { hint, labelOf, placeholder } = {}) {
  const { value, choices, range } = state.settings[key];
  const isSwitch = typeof value === "boolean";
  const type = isSwitch ? { type: "checkbox", role: "switch" } : range ? { type: "number", min: range[0], max: range[1] } : { placeholder };
  const control = choices ? h("select", options(choices.map((choice) => [choice, labelOf(choice)]))) : h("input", { spellcheck: "false", ...type });
  const [outcome, origin] = [h("p.outcome", { role: "status" }), h("p.hint")];
  const element = field(t(`setting.${key}`), control, hint);
  const property = isSwitch ? "checked" : "value";
  let isTouched = false;
  control.dataset.focus = key;
  element.classList.add("setting");
  element.append(origin, outcome);

  async function save(wanted) {
    try {
      await send("PATCH", "/settings", { [key]: wanted === "" ? null : wanted });
      await refresh();
      isTouched = control[property] !== wanted;
      outcome.classList.remove("error");
      show(outcome, !isSwitch && t("saved"));
    } catch (error) {
      isTouched = !isSwitch && !choices; // typed text stays, to be mended
      outcome.classList.add("error");
      show(outcome, causeOf(error));
    }
    draw();
  }

  control.addEventListener("input", () => {
    isTouched = true;
    show(outcome);
  });
  control.addEventListener("change", () => {
    const wanted = control[property];
    isTouched = true;
    saving = saving.then(() => save(wanted));
  });

  function draw() {
    const now = state.settings?.[key];
    if (!now) return;
    const isForced = now.origin.startsWith("MEMOIR_");
    if (!isTouched && String(control[property]) !== String(now.value)) control[property] = now.value;
    control.disabled = isForced || (key !== "enabled" && !isOn());
    show(origin, isForced && t("setting.forced", { variable: now.origin }));
  }

  return { element, control, draw };
}
