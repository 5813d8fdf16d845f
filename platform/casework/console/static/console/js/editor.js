// The agent editor's form. Its other half is editor/drawing.py.
import { offerMentions } from "./mentions.js";

const form = document.querySelector("[data-editor]");

/** Show the fields that apply to what is chosen, and say what each choice means. */
function follow() {
  const choices = new Map([...form.querySelectorAll("select")].map((select) => [select.name, select]));
  for (const field of form.querySelectorAll("[data-chooser]")) {
    const { value } = choices.get(field.dataset.chooser);
    const applies = field.dataset.applies.split(" ");
    field.hidden = !applies.includes(value) && !(value && applies.includes("*"));
  }
  for (const select of choices.values()) select.nextElementSibling.textContent = select.selectedOptions[0]?.dataset.help ?? "";
}

function addRow(button) {
  // Stored rows go by their number, so a new one's key starts with a letter.
  const key = `n${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  const { adds, listName } = button.dataset;
  const rows = button.previousElementSibling;
  rows.insertAdjacentHTML("beforeend", document.getElementById(`blank-${adds}`).innerHTML.replaceAll("__row__", `${listName}.${key}`));
  Object.assign(rows.lastElementChild.querySelector("input"), { name: listName, value: key });
  rows.lastElementChild.querySelector("select, input:not([type=hidden])").focus();
}

function moveRow(button) {
  const row = button.closest("li");
  // The neighbour is what moves, so that the button keeps the focus.
  if (button.dataset.row === "up" && row.previousElementSibling) row.after(row.previousElementSibling);
  if (button.dataset.row === "down" && row.nextElementSibling) row.before(row.nextElementSibling);
  if (button.dataset.row !== "remove") return button.scrollIntoView({ block: "nearest" });
  row.parentElement.nextElementSibling.focus();
  row.remove();
}

if (form) {
  let unsaved = "unsaved" in form.dataset;
  form.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-adds], [data-row]");
    if (!button) return;
    (button.dataset.adds ? addRow : moveRow)(button);
    unsaved = true;
    follow();
  });
  form.addEventListener("change", follow);
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  follow();
  if (form.elements["agent.procedure"]) offerMentions(form);
  const fault = form.querySelector(".edit-section .errors");
  fault?.closest("details")?.setAttribute("open", "");
  fault?.parentElement.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
  fault?.scrollIntoView({ block: "center" });
}
