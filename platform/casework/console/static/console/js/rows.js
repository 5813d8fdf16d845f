import { arrive, parse, patch, patchChildren } from "./patching.js";

/** A list that follows the server's order only while nobody is reading it. Otherwise a pill offers the new rows. */
export class Rows {
  constructor(list, onHold) {
    this.list = list;
    this.frame = list.closest("[data-list]");
    this.pill = this.frame.querySelector("[data-pill]");
    this.onHold = onHold;
    this.held = [];
    this.order = this.shown();
    this.latest = new Map([...list.children].map((row) => [row.dataset.key, row.cloneNode(true)]));

    // After the event, when :hover and the focus have moved.
    const review = () => requestAnimationFrame(() => this.review());
    for (const type of ["pointerenter", "pointerleave", "focusin", "focusout"]) this.frame.addEventListener(type, review);
    for (const type of ["scroll", "selectionchange"]) document.addEventListener(type, review);
    this.pill.addEventListener("click", (event) => {
      this.reorder();
      scrollTo({ top: 0 });
      if (event.detail === 0) list.querySelector("a")?.focus();
      this.review();
    });
  }

  shown() {
    return [...this.list.children].map((row) => row.dataset.key);
  }

  update({ order, changed, gone }) {
    this.order = order;
    for (const key of gone) this.latest.delete(key);
    for (const [key, html] of Object.entries(changed)) this.latest.set(key, parse(html).firstElementChild);
    for (const row of this.list.children) {
      if (row.dataset.key in changed) patch(row, this.latest.get(row.dataset.key));
    }
    this.review();
  }

  isBeingRead() {
    const selection = getSelection();
    const selected = !selection.isCollapsed && selection.containsNode(this.list, true);
    return this.list.children.length > 0 && (scrollY > 0 || selected || this.frame.matches(":hover, :focus-within, :has(:checked)"));
  }

  reorder() {
    if (String(this.order) === String(this.shown())) return;
    arrive(patchChildren(this.list, this.order.map((key) => this.latest.get(key))));
  }

  review() {
    if (!this.isBeingRead()) this.reorder();
    const shown = this.shown();
    // Rows that only move up from the next page are not news.
    const lastShown = this.order.findLastIndex((key) => shown.includes(key));
    const news = this.order.filter((key, place) => !shown.includes(key) && (lastShown < 0 || place < lastShown)).length;
    this.pill.hidden = news === 0;
    this.pill.lastElementChild.textContent = `${news}${news >= this.frame.dataset.list ? "+" : ""} new`;

    const held = this.isBeingRead() ? shown : [];
    if (String(held) !== String(this.held)) {
      this.held = held;
      this.onHold();
    }
  }
}
