// One setting as a control. It is saved when it changes, and follows the file unless it is being changed.

import { send } from "./api.js";
import { ask, button, field, options, report, reportFailure, toast } from "./controls.js";
import { h, show } from "./dom.js";
import { t } from "./i18n.js";
import { isOn, refresh, setting, state } from "./state.js";

let saving = Promise.resolve();

/** Resolves when every change made so far has been saved or refused. */
export const saved = () => saving;

/** `labelOf` names the choices of a setting that has them. `warningFor(value)` resolves to a text if that value must be confirmed. */
export function settingControl(key, { hint, labelOf, placeholder, warningFor } = {}) {
  const { value, choices, range } = state.settings[key];
  const isSwitch = typeof value === "boolean";
  // A number is typed as text: a number field would hand over what it cannot read as empty.
  const type = isSwitch ? { type: "checkbox", role: "switch" } : range ? { inputmode: "numeric" } : { placeholder };
  const control = choices ? h("select", options(choices.map((choice) => [choice, labelOf(choice)]))) : h("input", { spellcheck: "false", ...type });
  const [outcome, origin] = [h("p.outcome", { role: "status" }), h("p.hint")];
  const element = field(t(`setting.${key}`), control, hint);
  const property = isSwitch ? "checked" : "value";
  let isTouched = false;
  control.dataset.focus = key;
  element.classList.add("setting");
  const reset = button("button.link", {}, backToDefault, t("default"));
  element.append(origin, h("div.after", reset, outcome));

  async function store(wanted) {
    await send("PATCH", "/settings", { [key]: wanted });
    await refresh();
  }

  async function save(wanted) {
    try {
      // An emptied text means the default. An emptied number is a slip, and the server refuses it.
      await store(wanted === "" && !range ? null : wanted);
      isTouched = control[property] !== wanted;
      report(outcome, !isSwitch && t("saved"));
    } catch (error) {
      isTouched = !isSwitch && !choices; // typed text stays, to be mended
      reportFailure(outcome, error);
    }
    draw();
  }

  async function backToDefault() {
    await saved();
    const before = setting(key);
    isTouched = false;
    report(outcome);
    control.focus();
    await store(null);
    toast(t("default.done"), { undo: () => store(before), subject: () => setting(key), focus: key });
  }

  control.addEventListener("input", () => {
    isTouched = true;
    report(outcome);
  });
  control.addEventListener("change", async () => {
    if (range) control.value = control.value.normalize("NFKC"); // an input method types ３０ for 30
    const wanted = control[property];
    const proceed = () => (saving = saving.then(() => save(wanted)));
    let warning;
    isTouched = true;
    try {
      warning = warningFor && (await warningFor(wanted));
    } catch (error) {
      return reportFailure(outcome, error);
    }
    if (!warning) return proceed();
    ask(t(`setting.${key}`), t("save"), proceed, h("p", warning)).addEventListener("close", () => {
      isTouched = false;
      draw();
    });
  });

  function draw() {
    const now = state.settings?.[key];
    if (!now) return;
    const isForced = now.origin.startsWith("MEMOIR_");
    if (!isTouched && String(control[property]) !== String(now.value)) control[property] = now.value;
    control.disabled = isForced || (key !== "enabled" && !isOn());
    reset.hidden = !range || now.origin !== "file" || control.disabled;
    show(origin, isForced && t("setting.forced", { variable: now.origin }));
  }

  return { element, control, draw };
}
