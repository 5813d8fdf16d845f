// Shows a schedule's next times as it is typed.
const times = document.querySelector("[data-times]");
const section = times.closest("section");
let asking;

section.addEventListener("input", async () => {
  asking?.abort();
  asking = new AbortController();
  const typed = new URLSearchParams([...section.querySelectorAll("[name]")].map(({ name, value }) => [name, value]));
  try {
    const reply = await fetch(`${times.dataset.times}?${typed}`, { signal: asking.signal, redirect: "error" });
    times.innerHTML = reply.ok ? await reply.text() : "";
  } catch (error) {
    if (error.name !== "AbortError") times.replaceChildren();
  }
});
