// The messages of a conversation, and the way to one of them.

import { path } from "./api.js";
import { h, marked, spansOf } from "./dom.js";
import { clock, named } from "./i18n.js";

const OUTPUT_FORMS = [
  /```[^]*?(?:^```|(?![^]))/, // a fenced block
  /goroutine \d+ .*\]:(?:\n.+\n(?:\t| {2}).*)*(?:\nexit status \d+)?/, // Go's trace: each call, and under it its place
  /(?:error|warning)(?:\[\w+\])?: .*\n *--> .*(?:\n(?: |\d+ |\.\.\.|help: |note: ).*)*/, // what Rust's compiler reports
  /thread '.*panicked at (?:.*:\n)?.*(?:\n(?:note: |stack backtrace:).*)*/, // Rust's panic
  /(?:Traceback \(|[\w.]*(?:Error|Exception)\b|panic: |fatal error: |\[signal |\$ ).*/, // a line that begins a trace or a command
  /(?: *\d+ +| +)\|.*/, // a numbered line of source, or the marks under one
  /(?: {2}|\t)(?!\s*(?:[-*+]|\d+[.)]) ).*/, // an indented line that is no item of a list
];
const OUTPUT = new RegExp(`^(${OUTPUT_FORMS.map((form) => form.source).join("|")})`, "m");

let sought = null;

export const messageAddress = (conversation, number) => path`#/conversation/${conversation}/${number}`;

/** Have the reader mark the spans that `spansIn(text)` gives. They stay out of the address, which the browser's history keeps. */
export const seek = (conversation, number, spansIn) => void (sought = { address: messageAddress(conversation, number), spansIn });

export const soughtIn = (conversation, number) => (sought?.address === messageAddress(conversation, number) ? sought.spansIn : () => []);

export function turnToMessage(conversation, number, spansIn) {
  seek(conversation, number, spansIn);
  location.hash = messageAddress(conversation, number);
}

/** A `spansIn` for a quote, which may leave parts out. */
export const quoted = (quote) => (text) => spansOf(quote.split("…"), text);

/** One message, marked where `spansIn(text)` says. Of a text longer than `limit`, the part around the first mark is shown. */
export function remark({ role, time, text }, spansIn, limit = Infinity) {
  const letters = [...text];
  const firstMark = spansIn(text)[0]?.[0] ?? 0;
  const start = letters.length > limit ? Math.max(0, firstMark - limit / 4) : 0;
  const shown = [start > 0 ? "… " : "", ...letters.slice(start, start + limit), start + limit < letters.length ? " …" : ""].join("");
  return h(
    "li.remark",
    { "data-role": role },
    h("div.marks", h("strong", named("role", role)), h("time", { datetime: time }, clock(time))),
    h("p", { dir: "auto" }, withOutput(shown, spansIn(shown))),
  );
}

/** The marked text, with code and what a program printed in a face in which their columns line up. */
function withOutput(text, spans) {
  let end = 0;
  return text.split(OUTPUT).map((part, at) => {
    const start = end;
    end += [...part].length;
    const own = spans.filter(([from, to]) => from < end && to > start).map(([from, to]) => [Math.max(0, from - start), to - start]);
    return at % 2 ? h("samp", marked(part, own)) : marked(part, own);
  });
}
