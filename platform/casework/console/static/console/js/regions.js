import { arrive, parse, patchChildren } from "./patching.js";
import { Rows } from "./rows.js";

class Block {
  constructor(element) {
    this.element = element;
  }

  get mark() {
    return this.element.dataset.mark;
  }

  update({ mark, html }) {
    this.take(parse(html));
    this.element.dataset.mark = mark;
  }

  take(content) {
    patchChildren(this.element, content.childNodes);
  }
}

class Log extends Block {
  take(content) {
    const entries = [...content.children];
    this.element.append(...entries);
    arrive(entries);
  }
}

const KINDS = { block: Block, log: Log, rows: Rows };

/** The page's regions by name. Each kind has its other half in live/regions.py. */
export function findRegions(onHold) {
  const elements = [...document.querySelectorAll("[data-region]")];
  return new Map(elements.map((element) => [element.dataset.region, new KINDS[element.dataset.kind](element, onHold)]));
}

/** Browsers anchor the top of the window. This anchors what is selected or pointed at, which may be further down. */
export function keepingPlace(change) {
  const selection = getSelection();
  const pointedAt = [...document.querySelectorAll("[data-region] :hover")].at(-1);
  const anchor = selection.isCollapsed ? pointedAt : selection.anchorNode.parentElement;
  const before = anchor?.getBoundingClientRect().top;
  change();
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - before);
}
