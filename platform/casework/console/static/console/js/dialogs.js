document.addEventListener("click", ({ target }) => {
  // A row's button hands the row's values to a form that stands outside the live region.
  const filler = target.closest("[data-fills]");
  for (const input of filler ? document.getElementById(filler.dataset.fills).querySelectorAll("[name]") : []) {
    input.value = filler.closest("li").getAttribute(`data-fill-${input.name}`) ?? input.value;
  }
  for (const menu of document.querySelectorAll(".more[open]")) if (!menu.firstElementChild.contains(target)) menu.open = false;
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
  target.closest("[data-dismisses]")?.parentElement.remove();
});

// A form that was refused comes back open.
for (const dialog of document.querySelectorAll("dialog[open]")) {
  dialog.close();
  dialog.showModal();
  dialog.querySelector("[aria-invalid]")?.focus();
}
