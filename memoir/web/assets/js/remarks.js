// The messages of a conversation, and the way to one of them.

import { path } from "./api.js";
import { h, marked } from "./dom.js";
import { clock, t } from "./i18n.js";

let sought = null;

export const messageAddress = (conversation, number) => path`#/conversation/${conversation}/${number}`;

/** Have the reader mark the spans that `spansIn(text)` gives. They stay out of the address, which the browser's history keeps. */
export const seek = (conversation, number, spansIn) => void (sought = { address: messageAddress(conversation, number), spansIn });

export const soughtIn = (conversation, number) => (sought?.address === messageAddress(conversation, number) ? sought.spansIn : () => []);

export function turnToMessage(conversation, number, spansIn) {
  seek(conversation, number, spansIn);
  location.hash = messageAddress(conversation, number);
}

/** One message, marked where `spansIn(text)` says. Of a text longer than `limit`, the part around the first mark is shown. */
export function remark({ role, time, text }, spansIn, limit = Infinity) {
  const letters = [...text];
  const firstMark = spansIn(text)[0]?.[0] ?? 0;
  const start = letters.length > limit ? Math.max(0, firstMark - limit / 4) : 0;
  const shown = [start > 0 ? "… " : "", ...letters.slice(start, start + limit), start + limit < letters.length ? " …" : ""].join("");
  return h(
    "li.remark",
    { "data-role": role },
    h("div.marks", h("strong", t(`role.${role}`)), h("time", { datetime: time }, clock(time))),
    h("p", { dir: "auto" }, marked(shown, spansIn(shown))),
  );
}
