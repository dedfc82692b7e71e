// Keyboard shortcuts. Every page works without them.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === event.key);
  const step = { j: 1, k: -1 }[event.key];
  if (target) {
    event.preventDefault();
    if (target.matches("a, button")) target.click();
    else target.focus();
  } else if (step) {
    const rows = [...document.querySelectorAll("a.row")];
    rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
  }
});
