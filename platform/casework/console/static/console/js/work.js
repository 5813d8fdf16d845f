const LONGEST_GAP_MS = 60_000;
const form = document.querySelector("form[data-run]");

/** Only what a person does renews the claim, so a tab left open lets its case go. */
function keepClaim() {
  const gap = Math.min(LONGEST_GAP_MS, (form.dataset.lease * 1000) / 4);
  let last = -Infinity;
  const beat = () => {
    if (Date.now() - last < gap) return;
    last = Date.now();
    const body = new URLSearchParams({ action: "heartbeat", csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value });
    fetch(location.href, { method: "POST", body }).catch(() => {});
  };
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(type, beat, { passive: true });
}

/** Ticks are the person's own aid: they outlast a save or a reload, and are not sent. */
function keepTicks() {
  for (const box of form.querySelectorAll("[data-step]")) {
    const key = `${form.dataset.run}/${box.dataset.step}`;
    box.checked = sessionStorage.getItem(key) === "true";
    box.addEventListener("change", () => sessionStorage.setItem(key, box.checked));
  }
}

if (form) {
  keepClaim();
  keepTicks();
}
