// The server names the cause of a failure in English, for programs and terminals. This says it in the page's words.

import { t } from "./i18n.js";

// The named groups are the values of the text. The first pattern that matches counts.
const CAUSES = [
  [/^memoir is switched off/, "cause.off"],
  [/^the text has (?<size>\d+) characters; the limit is (?<limit>\d+)/, "cause.long"],
  [/^the \w+ has (?<size>\d+) characters; (?:the limit is|it takes 1 to) (?<limit>\d+)/, "cause.length"],
  [/^the \w+ is empty/, "cause.empty"],
  [/holds a secret|must not hold a key/, "cause.secret"],
  [/tags were given; the limit is (?<limit>\d+)/, "cause.tags"],
  [/is pinned; unpin it first/, "cause.pinned"],
  [/^no entry has the|has just been removed/, "cause.noEntry"],
  [/^there is no category/, "cause.noCategory"],
  [/^there is no conversation/, "cause.noConversation"],
  [/keepConversations/, "cause.notKept"],
  [/^there is a category .(?<title>.*). already/, "cause.taken"],
  [/^(?<file>.*) holds text besides entries/, "cause.prose"],
  [/later changes stand in the way/, "cause.later"],
  [/has changed since it was proposed/, "cause.proposal"],
  [/has changed again since/, "cause.again"],
  [/has changed since/, "cause.changed"],
  [/^nothing under review has/, "cause.settled"],
  [/since the preview|preview is no longer held/, "cause.preview"],
  [/^\w+ must be a whole number from (?<least>\d+) to (?<most>\d+)/, "cause.number"],
  [/^\w+ must be an http or https address/, "cause.address"],
  [/not a PNG, JPEG|^the picture is damaged/, "cause.picture"],
  [/^the (?:picture|animation) .*(?:limit|fit)/, "cause.largePicture"],
  [/^the body is over the limit/, "cause.large"],
  [/^(?<file>.*\.md)(?:, line \d+)?: not UTF-8/, "cause.encoding"],
  [/^(?<file>.*\.md), line (?<line>\d+): git conflict markers/, "cause.markers"],
  [/^(?<file>.*\.settings\.json)\b.*mend or delete the file/, "cause.settings"],
  [/^no model is set/, "cause.noModel"],
  [/^(?<model>\S+) names no provider/, "cause.provider"],
  [/^(?<model>\S+) needs a key: set (?<variable>\w+)/, "cause.noKey"],
  [/^(?<model>\S+) answered with no text/, "cause.silent"],
  [/^(?<model>\S+): cannot reach/, "cause.unreachable"],
  [/^(?<model>\S+): .*?\(HTTP 40[13]: (?<detail>.*)\)/s, "cause.key"],
  [/^(?<model>\S+): .*?\(HTTP 404: (?<detail>.*)\)/s, "cause.unknownModel"],
  [/^(?<model>\S+): .*?\(HTTP 429: (?<detail>.*)\)/s, "cause.quota"],
  [/^(?<model>\S+): no answer in time/, "cause.timeout"],
  // Why a proposal is held for review.
  [/^approve is on/, "reason.approve"],
  [/^it gives an address/, "reason.address"],
  [/^it orders something/, "reason.order"],
  [/^it would overturn your words/, "reason.overturns"],
  [/^it moves an entry/, "reason.moves"],
  [/^it is an order from a scripted run/, "reason.scripted"],
];

/** The message in the interface's language, with its remedy. Undefined for one that the page does not know. */
export function translated(message) {
  const [pattern, key] = CAUSES.find(([known]) => known.test(message)) ?? [];
  return key && t(key, message.match(pattern).groups);
}

export function causeOf(error) {
  if (error.status === 0) return t("notice.offline");
  return translated(error.message) ?? t("failed", { cause: error.message });
}
