// A card for each shell: its face, its name and its style.

import { get, send, signed } from "../api.js";
import { button, field, form, toast } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { settingControl } from "../setting.js";
import { isOn, refresh, state } from "../state.js";

export function companion(redraw) {
  const top = [h("h1", t("companion")), h("p.about", t("companion.about"))];
  let voices, cards, shelf;

  async function change(method, route, body) {
    state.shells = await send(method, route, body);
    redraw();
    await refresh();
  }

  function draw() {
    if (!state.settings || !state.shells.length) return top;
    if (!cards) {
      voices = settingControl("pet", { hint: t("setting.pet.hint") });
      cards = state.shells.map(({ id }) => card(id, change));
      const shared = h("section.part.shared", h("h2", t("avatar.shared")), h("p.hint", t("avatar.shared.hint")), pictureButtons("shared", change));
      shelf = h("fieldset", h("div.shells", cards.map(({ element }) => element)), shared);
    }
    voices.draw();
    shelf.disabled = !isOn();
    cards.forEach((one, at) => one.draw(state.shells[at]));
    return [...top, voices.element, shelf];
  }

  return { draw, load: async () => (state.shells = await get("/shells")) };
}

function card(id, change) {
  const [face, origin] = [h("img.face", { alt: "" }), h("p.hint")];
  const inputs = { name: h("input", { required: true }), ...(id === "child" && { style: h("textarea", { rows: 3, required: true }) }) };
  let shown = {};

  async function store(values) {
    await change("PATCH", `/shells/${id}`, values);
    for (const [key, input] of Object.entries(inputs)) input.value = shown[key];
    toast(t("saved"));
  }

  // Only what was changed, so that the rest keeps following the interface language.
  const save = () => store(Object.fromEntries(Object.entries(inputs).flatMap(([key, { value }]) => (value === shown[key] ? [] : [[key, value]]))));

  async function reset() {
    const before = shown;
    await store({ name: null, style: null });
    const lost = Object.keys(inputs).filter((key) => before[key] !== shown[key]);
    const undo = () => store(Object.fromEntries(lost.map((key) => [key, before[key]])));
    if (lost.length) toast(t("default.done"), { undo, subject: () => [shown.name, shown.style] });
  }

  const element = h(
    "section.card.shell.stack",
    { "aria-labelledby": `shell-${id}` },
    h("div.portrait", face, h("div", h("h2", { id: `shell-${id}` }, t(`shell.${id}`), " ", h("code", `/${id}`)), origin)),
    pictureButtons(id, change),
    form(
      "form.stack",
      save,
      field(t("shell.name"), inputs.name),
      inputs.style ? field(t("shell.style"), inputs.style) : h("p.hint", t("shell.plain")),
      h("div.row.last", h("button.primary", t("save")), button("button", {}, reset, t("default"))),
    ),
  );

  function draw(shell) {
    for (const [key, input] of Object.entries(inputs)) {
      if (input.value === (shown[key] ?? "") && input.value !== shell[key]) input.value = shell[key];
    }
    if (shown.avatar?.url !== shell.avatar.url) face.src = signed(shell.avatar.url);
    origin.textContent = t(`avatar.from.${shell.avatar.origin}`);
    shown = shell;
  }

  return { element, draw };
}

function pictureButtons(slot, change) {
  const file = h("input", { type: "file", accept: "image/png,image/jpeg,image/webp,image/gif", hidden: true });
  const route = `/avatars/${slot}`;

  /** With no picture it removes the one that is there. The book keeps no copy of that, so the page does, for an undo. */
  async function replaceWith(picture) {
    const origin = slot === "shared" ? "shared" : "own";
    const wearer = state.shells.find(({ id, avatar }) => avatar.origin === origin && [id, "shared"].includes(slot));
    const before = wearer && (await (await fetch(signed(wearer.avatar.url))).blob());
    await change(picture ? "PUT" : "DELETE", route, picture);
    const subject = () => state.shells.map(({ avatar }) => avatar);
    if (before) toast(picture ? t("saved") : t("avatar.removed"), { undo: () => change("PUT", route, before), subject });
  }

  const upload = () => replaceWith(file.files[0]).finally(() => (file.value = ""));
  const choose = button("button.small", {}, () => file.click(), t("avatar.upload"));
  const reset = button("button.small", {}, () => replaceWith(), t("avatar.reset"));
  const element = form("form.picture", upload, h("div.row", choose, reset, file));
  file.addEventListener("change", () => file.files.length && element.requestSubmit());
  return element;
}
