// Draws an import's preview again whenever a choice changes.
async function redraw(form) {
  const choices = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  choices.delete("csrfmiddlewaretoken");
  choices.delete("action");
  const address = `${location.pathname}?${choices}`;
  const [focused, open] = [document.activeElement.id, form.querySelector("details")?.open];
  // Until the new preview is there, nothing can be imported unseen.
  form.inert = true;
  const html = await fetch(address).then((reply) => reply.text(), () => "");
  const drawn = new DOMParser().parseFromString(html, "text/html").getElementById("preview");
  if (!drawn) return location.assign(address);
  history.replaceState(null, "", address);
  drawn.querySelector("details")?.toggleAttribute("open", Boolean(open));
  form.replaceWith(drawn);
  document.getElementById(focused)?.focus();
}

document.addEventListener("change", ({ target }) => target.form?.id === "preview" && redraw(target.form));

// Enter in the header line's box asks for a preview, not for the import.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#preview input")) return;
  event.preventDefault();
  event.target.blur();
});
