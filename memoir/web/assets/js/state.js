// What the page knows of the book, and keeping that current.

import { get } from "./api.js";

const POLL_MS = 15_000; // for what no file announces: waiting text, and falling asleep

export const state = { entries: [], categories: [], settings: null, status: null, presence: null, shells: [], outage: null };

let render = async () => {};
let latest = Promise.resolve();
let isQueued = false;

export const setting = (key) => state.settings?.[key].value;
export const isOn = () => Boolean(setting("enabled"));
export const titleOf = (name) => state.categories.find((category) => category.name === name)?.title ?? name;
export const placeOf = (entry) => [titleOf(entry.category), entry.section].filter(Boolean).join(" › ");

/** Resolves once the page shows the book as it was at this call, or later. Calls in a burst share one reading. */
export function refresh() {
  if (!isQueued) {
    isQueued = true;
    latest = latest.then(() => {
      isQueued = false;
      return load().catch(console.error);
    });
  }
  return latest;
}

async function load() {
  try {
    // With a broken settings file these two fail. The status then names the cause, and the book still shows.
    const optional = (route) => get(route).catch(() => null);
    const [entries, categories, settings, presence] = await Promise.all([
      get("/entries"),
      get("/categories"),
      optional("/settings"),
      optional("/presence"),
    ]);
    Object.assign(state, { entries, categories, settings, presence, outage: null });
    // The book is shown first: the status reads the history, which takes longer.
    await render();
    const [status, shells] = await Promise.all([get("/status"), presence?.on && get("/shells")]);
    Object.assign(state, { status }, shells && { shells });
  } catch (error) {
    state.outage = error;
  }
  await render(true);
}

/** `show(isComplete)` is called twice for each reading: with the book, and with everything. */
export function follow(show) {
  render = show;
  let events;
  const connect = () => {
    // A browser allows six connections to a server, so hidden tabs give theirs up.
    events?.close();
    if (document.hidden) return;
    events = new EventSource("/api/events");
    for (const name of ["open", "change", "error"]) events.addEventListener(name, refresh);
  };
  document.addEventListener("visibilitychange", connect);
  setInterval(() => document.hidden || refresh(), POLL_MS);
  connect();
  if (document.hidden) refresh();
}
