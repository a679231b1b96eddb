// Which view the address names, and when things are drawn.

import { hasUnsent } from "./composer.js";
import { arrange, keepingFocus } from "./dom.js";
import { hasUnsaved } from "./editor.js";
import { LANGUAGES, useLanguage } from "./i18n.js";
import { listenForKeys } from "./keys.js";
import { notices } from "./notices.js";
import { sidebar } from "./sidebar.js";
import { follow, setting } from "./state.js";
import { agent } from "./views/agent.js";
import { archive } from "./views/archive.js";
import { book } from "./views/book.js";
import { companion } from "./views/companion.js";
import { history } from "./views/history.js";
import { search } from "./views/search.js";
import { settings } from "./views/settings.js";

// A view is made with `redraw` and its part of the address. It gives `draw()`, which returns its elements,
// and may give `load()`, which fetches what only it shows.
const VIEWS = { book, archive, history, agent, companion, settings };

const sheet = document.getElementById("sheet");
let side, banners, view, found;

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

const shown = () => (side.query().trim() ? found : view);

function draw() {
  keepingFocus(() => {
    side.draw(shown() === view ? route() : []);
    arrange(document.getElementById("notices"), banners.draw(route()[0]));
    arrange(document.getElementById("view"), shown().draw());
  });
  document.title = `${sheet.querySelector("h1").textContent} · memoir`;
}

// A view that cannot load keeps what it has; the notices say why.
const load = () => shown().load?.().then(draw, (error) => error.status === undefined && console.error(error));

function show() {
  draw();
  load();
}

function open() {
  const [name, argument] = route();
  view = VIEWS[name](draw, argument);
  show();
}

function turnTo() {
  side.reset();
  open();
  sheet.focus({ preventScroll: true });
  scrollTo(0, 0);
}

follow(async (isComplete) => {
  const browsers = navigator.language.slice(0, 2);
  if (await useLanguage(setting("locale") ?? (browsers in LANGUAGES ? browsers : "en"))) {
    keepingFocus(() => {
      side = sidebar(show, turnTo);
      banners = notices();
      found = search(draw, side.query);
      open();
    });
  } else if (isComplete) draw();
  else show();
});

addEventListener("hashchange", () => side && turnTo());
addEventListener("beforeunload", (event) => (hasUnsaved() || hasUnsent()) && event.preventDefault());
listenForKeys();
