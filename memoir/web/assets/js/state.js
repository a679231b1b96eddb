// What the page knows of the book, and keeping that current.

import { get, path, signed } from "./api.js";

const POLL_MS = 15_000; // for what no file announces: waiting text, and falling asleep

const EMPTY = { entries: [], categories: [], archivedCategories: [], projects: [], review: [], settings: null, status: null, causes: [], presence: null, shells: [] };

export const state = { ...EMPTY, outage: null, reviewFailure: null };

let render = async () => {};
let latest = Promise.resolve();
let isQueued = false;

export const setting = (key) => state.settings?.[key].value;
export const isOn = () => Boolean(setting("enabled"));
export const placeOf = (entry) => [titleOf(entry.category), entry.section].filter(Boolean).join(" › ");
export const isLockedOut = () => state.outage?.status === 401;
export const entryWith = (id) => state.entries.find((entry) => entry.id === id);
export const projectWith = (key) => state.projects.find((project) => project.keys.includes(key));
export const keyOf = (project) => project.keys.at(-1);
export const personalCategories = () => state.categories.filter((category) => !category.project);

/** The name of a project among `all`, each `{name, key}`. Two of one name get the part of their keys that differs. */
export function toldApart({ name, key }, all) {
  const others = all.filter((other) => other.key !== key && other.name.toLowerCase() === name.toLowerCase());
  if (!others.length) return name;
  const partsOf = (one) => one.split(/[/\\]/).reverse();
  const own = partsOf(key).find((part, at) => others.every((other) => partsOf(other.key)[at] !== part)) ?? key;
  return `${name} (${/^[\da-f]{40,}$/.test(own) ? own.slice(0, 7) : own})`; // a key may be a commit
}

export function nameOf(project) {
  const pair = (one) => ({ name: one.name, key: keyOf(one) });
  return toldApart(pair(project), state.projects.map(pair));
}

export function titleOf(name) {
  const category = [...state.categories, ...state.archivedCategories].find((one) => one.name === name);
  const project = projectWith(category?.project);
  return project && project.name === category.title ? nameOf(project) : (category?.title ?? name);
}

/** The address of the view that shows this entry's category or project. */
export const homeOf = (entry) => (projectWith(entry.project) ? path`#/project/${entry.project}` : path`#/book/${entry.category}`);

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
    // With a broken settings file these fail. The status then names the cause, and the book still shows.
    const optional = (route) => get(route).catch(() => null);
    const [entries, categories, archivedCategories, projects, settings, presence] = await Promise.all([
      get("/entries"),
      get("/categories"),
      get("/categories/archived"),
      get("/projects"),
      optional("/settings"),
      optional("/presence"),
    ]);
    Object.assign(state, { entries, categories, archivedCategories, projects, settings, presence, outage: null });
    // The book is shown first: the status reads the history, which takes longer.
    await render();
    const inbox = get("/review").then((review) => ({ review, reviewFailure: null }), (error) => ({ review: [], reviewFailure: error }));
    const [status, shells] = await Promise.all([get("/status"), presence?.on && get("/shells")]);
    const causes = status.problems.length ? await get("/problems") : [];
    Object.assign(state, await inbox, { status, causes }, shells && { shells });
  } catch (error) {
    state.outage = error;
    if (isLockedOut()) Object.assign(state, EMPTY);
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
    events = new EventSource(signed("/api/events"));
    for (const name of ["open", "change", "error"]) events.addEventListener(name, refresh);
  };
  document.addEventListener("visibilitychange", connect);
  setInterval(() => document.hidden || refresh(), POLL_MS);
  connect();
  if (document.hidden) refresh();
}
