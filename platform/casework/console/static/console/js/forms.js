// A double click must not add a case twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  // The viewer may stop the request, or come back to this page.
  setTimeout(() => (form.ariaBusy = null), 10_000);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-repeats]");
  if (!button) return;
  const rows = document.getElementById(button.dataset.repeats);
  const row = rows.appendChild(rows.lastElementChild.cloneNode(true));
  for (const input of row.querySelectorAll("input")) input.value = "";
  row.querySelector("input").focus();
});
