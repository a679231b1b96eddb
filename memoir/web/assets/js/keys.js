// Shortcuts. Each leads to something that Tab reaches too.

const currentItem = () => document.activeElement.closest("[data-item]");

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  const at = items.indexOf(currentItem());
  const target = items[at < 0 ? 0 : at + by];
  if (target) (target.matches(".entry") ? target.querySelector(".tools button:enabled, textarea") : target)?.focus();
}

/** Press the button that names this shortcut: the current item's if it has one, else the first on the page. */
function press(shortcut) {
  const selector = `[aria-keyshortcuts="${shortcut}"]`;
  (currentItem()?.querySelector(selector) ?? document.querySelector(selector))?.click();
}

const KEYS = {
  "/": () => document.querySelector("#sidebar input")?.focus(),
  n: () => document.querySelector(".composer textarea")?.focus(),
  j: () => step(1),
  k: () => step(-1),
};

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.target.matches("input, textarea, select") || document.querySelector("dialog") || event.altKey) return;
    const isCommand = event.ctrlKey || event.metaKey;
    if (!isCommand && KEYS[event.key]) {
      event.preventDefault();
      KEYS[event.key]();
    } else if (/^[a-z]$/i.test(event.key) && !event.repeat) {
      press(`${isCommand ? "Control+" : ""}${event.shiftKey ? "Shift+" : ""}${event.key.toUpperCase()}`);
    }
  });
}
