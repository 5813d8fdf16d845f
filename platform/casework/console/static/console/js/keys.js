const STEPS = { j: 1, k: -1 };

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const commanded = event.ctrlKey || event.metaKey;
  if (key === "Enter" && commanded) return target.form?.requestSubmit();
  if (commanded || event.altKey || target.closest("input:not(.row-select), textarea, select, dialog")) return;

  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === key);
  if (control) {
    event.preventDefault();
    control.focus();
    control.click();
  } else if (key === "x") {
    target.closest("li")?.querySelector(".row-select")?.click();
  } else if (key in STEPS) {
    const links = [...document.querySelectorAll("main [data-row-link]")];
    links[Math.max(0, links.indexOf(target.matches(".row-select") ? target.nextElementSibling : target) + STEPS[key])]?.focus();
  }
});
