// Which view the address names, and when things are drawn.

import { hasUnsent } from "./composer.js";
import { dropStaleToast } from "./controls.js";
import { arrange, focusOn, h, heirsOf, keepingFocus, show } from "./dom.js";
import { hasUnsaved } from "./editor.js";
import { notices, sidebar } from "./frame.js";
import { LANGUAGES, t, useLanguage } from "./i18n.js";
import { listenForKeys } from "./keys.js";
import { follow, isLockedOut, setting } from "./state.js";
import { agent } from "./views/agent.js";
import { archive } from "./views/archive.js";
import { book } from "./views/book.js";
import { companion } from "./views/companion.js";
import { conversation } from "./views/conversation.js";
import { conversations } from "./views/conversations.js";
import { history as past } from "./views/history.js";
import { project, projects } from "./views/projects.js";
import { review } from "./views/review.js";
import { search } from "./views/search.js";
import { settings } from "./views/settings.js";

// A view is made with `redraw`, its part of the address, and the name of the view before it. It gives `draw()`, which returns its
// elements, and may give `load()`, which fetches what only it shows, and `drawn()`, which runs once they are on the page.
const VIEWS = { book, projects, project, review, conversations, conversation, archive, history: past, agent, companion, settings };
const KEPT_VISITS = 10;

const sheet = document.getElementById("sheet");
const frame = [...document.body.children];
const visits = new Map(); // by their mark in the browser's history: the `view`, and the `scroll` and `focus` that it was left with
let side, banners, current, found;

function route() {
  const [, name, ...rest] = location.hash.split("/");
  return Object.hasOwn(VIEWS, name) ? [name, decoded(rest.join("/"))] : ["book", ""];
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const shown = () => (side.query().trim() ? found : current.view);

function draw() {
  if (isLockedOut()) return;
  keepingFocus(() => {
    side.draw(shown() === found ? [] : route());
    arrange(document.getElementById("notices"), banners.draw(route()[0]));
    arrange(document.getElementById("view"), shown().draw());
  });
  shown().drawn?.();
  dropStaleToast();
  document.title = `${sheet.querySelector("h1").textContent} · memoir`;
}

// A view that cannot load keeps what it has; the notices say why.
const load = () => shown().load?.().then(draw, (error) => error.status === undefined && console.error(error));

function update() {
  draw();
  load();
}

/** Show the view that the address names. One that Back or Forward leads to is as it was left. */
function open() {
  const [name, argument] = route();
  const cameFrom = history.state ? undefined : current?.name;
  if (!history.state) history.replaceState(Math.random(), "");
  const visit = visits.get(history.state) ?? { name, view: VIEWS[name](draw, argument, cameFrom), scroll: 0 };
  visits.set(history.state, (current = visit));
  if (visits.size > KEPT_VISITS) visits.delete(visits.keys().next().value);
  update();
}

function turnTo() {
  if (shown() !== found) Object.assign(current, { scroll: scrollY, focus: heirsOf(document.activeElement) });
  const left = current;
  side.reset();
  open();
  const { scroll, focus = [] } = current === left ? { scroll: 0 } : current;
  focusOn(...focus);
  scrollTo(0, scroll);
}

/** The token was revoked, or this browser lacks the key. What was being typed is kept off the screen, and comes back if another tab gets the new token. */
function lockOut() {
  document.title = "memoir";
  show(document.body, h("main.locked", h("h1", t("locked")), h("p", t("locked.how")), h("code", "memoir serve")));
}

follow(async (isComplete) => {
  const browsers = navigator.language.slice(0, 2);
  const language = setting("locale") ?? (browsers in LANGUAGES ? browsers : "en");
  if (isLockedOut()) return side ? lockOut() : useLanguage(language).then(lockOut);
  if (!sheet.isConnected) show(document.body, frame);
  if ((await useLanguage(language)) || !side) {
    keepingFocus(() => {
      side = sidebar(update, turnTo);
      banners = notices();
      found = search(draw, side.query);
      visits.clear();
      open();
    });
  } else if (isComplete) draw();
  else update();
});

history.scrollRestoration = "manual";
addEventListener("hashchange", () => side && !isLockedOut() && turnTo());
addEventListener("beforeunload", (event) => (hasUnsaved() || hasUnsent()) && event.preventDefault());
listenForKeys();
