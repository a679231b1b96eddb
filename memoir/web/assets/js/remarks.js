// The messages of a conversation, and the way to one of them.

import { path } from "./api.js";
import { h, marked, spansOf } from "./dom.js";
import { clock, t } from "./i18n.js";

let sought = { conversation: "", phrases: [] };

export const messageAddress = (conversation, number) => path`#/conversation/${conversation}/${number}`;

/** Have the reader mark these phrases. They stay out of the address, which the browser's history keeps. */
export const seek = (conversation, phrases) => void (sought = { conversation, phrases });

export const soughtIn = (conversation) => (sought.conversation === conversation ? sought.phrases : []);

export function turnToMessage(conversation, number, phrases) {
  seek(conversation, phrases);
  location.hash = messageAddress(conversation, number);
}

/** One message with `phrases` marked. Of a text longer than `limit`, the part around the first of them is shown. */
export function remark({ role, time, text }, phrases, limit = Infinity) {
  const letters = [...text];
  const firstMark = spansOf(phrases, text)[0]?.[0] ?? 0;
  const start = letters.length > limit ? Math.max(0, firstMark - limit / 4) : 0;
  const shown = [start > 0 ? "… " : "", ...letters.slice(start, start + limit), start + limit < letters.length ? " …" : ""].join("");
  return h(
    "li.remark",
    { "data-role": role },
    h("div.marks", h("strong", t(`role.${role}`)), h("time", { datetime: time }, clock(time))),
    h("p", { dir: "auto" }, marked(shown, spansOf(phrases, shown))),
  );
}
