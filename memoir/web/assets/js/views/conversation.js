// The reader: one conversation, opened at a message, a part at a time.

import { get, path, send } from "../api.js";
import { ask, button, writing } from "../controls.js";
import { arrange, h, keeper } from "../dom.js";
import { causeOf, moment, t, weekday } from "../i18n.js";
import { remark, soughtIn } from "../remarks.js";
import { isOn, nameOf, projectWith } from "../state.js";

const PART = 40;

/** `address` is the conversation's id, and after a slash perhaps the number of the message to open at. */
export function conversation(redraw, address, cameFrom) {
  const [, id, number] = address.match(/^(.*?)(?:\/(\d{1,9}))?$/s);
  const target = number ? Number(number) : null;
  const keep = keeper();
  const returnToList = (event) => {
    event.preventDefault();
    history.back();
  };
  const back = h("p.back", h("a", { href: "#/conversations", onclick: cameFrom === "conversations" && returnToList }, "← ", t("conversations")));
  const list = h("ol.remarks");
  let start = Math.max(0, (target ?? 0) - PART / 4);
  let end = start + PART;
  let [transcript, failure, hasArrived] = [null, null, target === null];

  async function load() {
    try {
      [transcript, failure] = [await get(path`/conversations/${id}?skip=${start}&limit=${end - start}`), null];
    } catch (error) {
      if (error.status === 0) throw error;
      [transcript, failure] = [null, error];
    }
  }

  const extend = (change) => async () => {
    change();
    await load();
    // The message that was the first stays where it is on the screen.
    const first = list.querySelector(".remark");
    const { top } = first.getBoundingClientRect();
    redraw();
    scrollBy(0, first.getBoundingClientRect().top - top);
  };
  const earlier = button("button.more", {}, extend(() => (start = Math.max(0, start - PART))), t("conversation.earlier"));
  const later = button("button.more", {}, extend(() => (end += PART)), t("more"));

  function message(one) {
    const element = remark(one, soughtIn(id, one.number));
    if (one.number === target) Object.assign(element, { ariaCurrent: "true", tabIndex: -1 });
    return element;
  }

  function draw() {
    if (!transcript) return [back, keep("title", null, () => h("h1", t("conversation"))), failure && h("p.none", causeOf(failure))];
    const { messages, ...facts } = transcript;
    const days = messages.map(({ time }) => weekday(time));
    const isNewDay = (at) => days[at] !== (days[at - 1] ?? weekday(facts.start));
    const dayLine = (one, at) => isNewDay(at) && keep(`day/${one.number}`, days[at], () => h("li.day", h("h2.section", days[at])));
    arrange(list, messages.flatMap((one, at) => [dayLine(one, at), keep(one.number, one, () => message(one))]));
    return [back, keep("heading", [facts, isOn()], () => heading(facts)), start > 0 && earlier, list, end < facts.total && later];
  }

  function drawn() {
    const opened = list.querySelector("[aria-current]");
    if (hasArrived || !opened?.isConnected) return;
    hasArrived = true;
    opened.focus({ preventScroll: true });
    const mark = opened.querySelector("mark");
    (mark ?? opened).scrollIntoView({ block: mark ? "center" : "start" });
  }

  return { draw, drawn, load };
}

function heading({ id, project, projectName, start, total, handover }) {
  const remove = async () => {
    await send("DELETE", path`/conversations/${id}`);
    location.hash = "#/conversations";
  };
  const confirm = () => ask(t("conversation.delete"), t("delete"), remove, h("p", t("conversation.delete.warning", { count: total })));
  const place = projectWith(project) ? h("a", { href: path`#/project/${project}` }, nameOf(projectWith(project))) : projectName || t("project.none");
  return h(
    "div",
    h(
      "div.heading",
      h("div", h("h1", moment(start)), h("p.about", place, " · ", t("messages", { count: total }))),
      button("button.small", writing("delete"), confirm, t("delete")),
    ),
    handover && h("section.card.summary", h("div.marks", h("strong", t("handover"))), h("p.handover", { dir: "auto" }, handover)),
  );
}
