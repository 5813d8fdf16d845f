// Selecting a queue's rows for a bulk action, and that action's form.
const form = document.getElementById("bulk-form");

function count() {
  const selected = new Set(new FormData(form).getAll("case")).size;
  for (const place of document.querySelectorAll("[data-selected]")) place.textContent = selected ? `${selected} selected` : "all that match";
  form.elements.selecting.value = selected ? "true" : "";
}

function showFields() {
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(form.elements.verb.value);
}

if (form) {
  let last;
  for (const { value } of form.querySelectorAll("[data-kept]")) {
    for (const box of document.querySelectorAll(".row-select")) box.checked ||= box.value === value;
  }
  document.addEventListener("click", ({ target, shiftKey }) => {
    if (!target.matches(".row-select")) return;
    // What a refused form brought back gives way to a new selection.
    for (const kept of form.querySelectorAll("[data-kept]")) kept.remove();
    const boxes = [...document.querySelectorAll(".row-select")];
    const [from, to] = [boxes.indexOf(last), boxes.indexOf(target)].sort((one, other) => one - other);
    if (shiftKey && from >= 0) for (const box of boxes.slice(from, to + 1)) box.checked = target.checked;
    last = target;
    count();
  });
  form.elements.verb.addEventListener("change", showFields);
  addEventListener("pageshow", count);
  showFields();
  if (location.hash === "#bulk") form.closest("dialog").showModal();
}
