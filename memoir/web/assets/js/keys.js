// Shortcuts. Each leads to something that Tab reaches too.

function step(by) {
  const entries = [...document.querySelectorAll(".entry")];
  const at = entries.indexOf(document.activeElement.closest(".entry"));
  entries[at < 0 ? 0 : at + by]?.querySelector("button:enabled, textarea")?.focus();
}

const KEYS = {
  "/": () => document.querySelector("input[type=search]")?.focus(),
  n: () => document.querySelector(".composer textarea")?.focus(),
  j: () => step(1),
  k: () => step(-1),
};

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.target.matches("input, textarea, select") || document.querySelector("dialog") || event.altKey) return;
    const isCommand = event.ctrlKey || event.metaKey;
    if (isCommand && event.key === "z") document.querySelector(".toast .undo")?.click();
    if (isCommand || !KEYS[event.key]) return;
    event.preventDefault();
    KEYS[event.key]();
  });
}
