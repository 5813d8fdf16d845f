const format = (options) => new Intl.DateTimeFormat(undefined, options);
const minute = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
const thisYear = { minute: format(minute), second: format({ ...minute, second: "2-digit" }) };
const otherYear = format({ ...minute, year: "numeric" });
const inFull = format({ dateStyle: "full", timeStyle: "long" });

/** Rewrite times in the viewer's zone. */
export function localise(root) {
  const year = new Date().getFullYear();
  for (const element of root.querySelectorAll("time[data-precision]")) {
    const time = new Date(element.dateTime);
    element.textContent = (time.getFullYear() === year ? thisYear[element.dataset.precision] : otherYear).format(time);
    element.title = inFull.format(time);
  }
}
