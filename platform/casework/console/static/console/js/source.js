// Line numbers beside a text box, and links that select a line in it.
const frame = document.querySelector("[data-source]");

if (frame) {
  const box = frame.querySelector("textarea");
  const gutter = frame.querySelector("pre");
  const number = () => {
    gutter.textContent = box.value.split("\n").map((_, place) => place + 1).join("\n");
    gutter.scrollTop = box.scrollTop;
  };
  box.addEventListener("input", number);
  box.addEventListener("scroll", () => (gutter.scrollTop = box.scrollTop));
  number();

  document.addEventListener("click", ({ target }) => {
    const line = Number(target.closest("[data-line]")?.dataset.line);
    if (!line) return;
    const lines = box.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    box.focus();
    box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    box.scrollTop = (line - 5) * parseFloat(getComputedStyle(box).lineHeight);
  });
}
