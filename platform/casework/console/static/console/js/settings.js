const secret = document.querySelector("[data-secret]");
if (secret) {
  // The page is the reply to a POST. Reloading it must not make a second secret.
  history.replaceState(null, "", location.href);
  secret.addEventListener("focus", () => secret.select());
  secret.focus();
  const button = document.querySelector("[data-copies]");
  // Browsers offer the clipboard only over HTTPS and on localhost.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(secret.value);
    button.lastChild.textContent = "Copied";
  });
  // Going back to the page must not show it again.
  addEventListener("pagehide", () => secret.closest(".revealed").remove());
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-narrows]")) return;
  const typed = target.value.trim().toLowerCase();
  for (const tick of target.closest("fieldset").querySelectorAll(".tick")) {
    tick.hidden = !tick.textContent.toLowerCase().includes(typed) && !tick.control.checked;
  }
});
