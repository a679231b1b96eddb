import { svg } from "./dom.js";

const PATHS = {
  edit: "M4 20l1-4.5L16.5 4a2.1 2.1 0 0 1 3.5 3.5L8.5 19zM14.5 6l3.5 3.5",
  pin: "M8 3h8M9.5 3v6L6 13v2h12v-2l-3.5-4V3M12 15v6",
  move: "M4 5v5a4 4 0 0 0 4 4h12M15 9l5 5-5 5",
  why: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.8v.1",
  archive: "M3 5h18v4H3zM5 9v10h14V9M10 13h4",
  restore: "M4 5v5h5M4.5 10A8 8 0 1 1 5 15.5",
  forget: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  history: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3.5 2",
  agent: "M2 12c2.5-4.5 6-6.5 10-6.5s7.5 2 10 6.5c-2.5 4.5-6 6.5-10 6.5S4.5 16.5 2 12M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
  companion: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9 10v.5M15 10v.5M8.5 14.5c2 2.3 5 2.3 7 0",
  gear:
    "M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6M10.3 3h3.4l.5 2.5 2.3 1.3 2.4-.8 1.8 3-1.9 1.7v2.6l1.9 1.7" +
    "-1.8 3-2.4-.8-2.3 1.3-.5 2.5h-3.4l-.5-2.5-2.3-1.3-2.4.8-1.8-3 1.9-1.7v-2.6L3.3 9l1.8-3 2.4.8 2.3-1.3z",
  review: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  conversations: "M4 5h16v11H10l-4.5 4v-4H4zM8 9h8M8 12.5h5",
  plus: "M12 5v14M5 12h14",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
