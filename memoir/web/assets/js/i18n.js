// The interface's words. In a locale file `{name}` is a value, and `one|other` are the forms for `{count}`.

export const LANGUAGES = { en: "English", fr: "Français", de: "Deutsch", ja: "日本語", zh: "中文" };

let language = "";
let words = {};
let formats = {};

/** Returns whether the language is another than before. */
export async function useLanguage(code) {
  if (code === language) return false;
  words = await (await fetch(`/assets/locales/${code}.json`)).json();
  language = code;
  document.documentElement.lang = code === "zh" ? "zh-Hans" : code;
  formats = {
    plural: new Intl.PluralRules(code),
    number: new Intl.NumberFormat(code),
    day: new Intl.DateTimeFormat(code, { dateStyle: "medium", timeZone: "UTC" }),
    weekday: new Intl.DateTimeFormat(code, { dateStyle: "full" }),
    clock: new Intl.DateTimeFormat(code, { timeStyle: "short" }),
    moment: new Intl.DateTimeFormat(code, { dateStyle: "medium", timeStyle: "short" }),
  };
  return true;
}

export function t(key, values = {}) {
  if (!(key in words)) console.error(`no text for ${key} in ${language}`);
  const forms = (words[key] ?? key).split("|");
  const form = formats.plural.select(values.count) === "one" ? forms[0] : forms.at(-1);
  return form.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]));
}

/** For open sets, such as who made a change: a name without a translation stands as it is, or as `otherwise`. */
export function named(family, name, otherwise = name) {
  return `${family}.${name}` in words ? t(`${family}.${name}`) : otherwise;
}

/** A failure with its remedy, by its `code` and `details`. Undefined for one that the page has no words for. */
export function translated({ code, details }) {
  if (!(`cause.${code}` in words)) return undefined;
  // Numbers stay ungrouped, as they have to be typed.
  const cause = t(`cause.${code}`, Object.fromEntries(Object.entries(details ?? {}).map(([name, value]) => [name, String(value)])));
  const isQuoted = details?.detail && code !== "not-a-model"; // there it is some web page, and no provider's word
  return isQuoted ? t("failed.provider", { cause, detail: details.detail }) : cause;
}

export const causeOf = (error) => translated(error) ?? t("failed", { cause: error.message });

export const number = (value) => formats.number.format(value);
export const day = (text) => dated(formats.day, text.slice(0, 10));
export const moment = (text) => dated(formats.moment, text);
export const weekday = (text) => dated(formats.weekday, text);
export const clock = (text) => dated(formats.clock, text);

// A date that the owner typed can be anything.
const dated = (format, text) => (Number.isNaN(Date.parse(text)) ? text : format.format(new Date(text)));
