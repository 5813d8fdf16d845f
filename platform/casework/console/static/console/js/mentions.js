// @mentions in a procedure: completing them, and warning of those that the agent may not use.
const OFFERED = 8;

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

/** What can be mentioned is what can be ticked: agents under "Hands over to", and queues under "Adds to". */
function mentionable(form) {
  const boxes = (name) => [...form.querySelectorAll(`[name="agent.${name}"]`)];
  const entries = (name, noun, verb) => boxes(name).map((box) => ({ box, noun, verb, slug: box.value, name: box.parentElement.textContent }));
  return {
    all: [...entries("hands_over_to", "Agent", "hand over to"), ...entries("adds_to", "Queue", "add to")],
    allowed: () => [
      ...form.dataset.allowed.split(" "),
      ...["hands_over_to", "adds_to", "consumes"].flatMap(boxes).filter((box) => box.checked).map((box) => box.value),
    ],
  };
}

function warn(form, text, { all, allowed }) {
  const warnings = make("div", { className: "edit-warnings", role: "status" });
  text.parentElement.append(warnings);
  const warning = (slug) => {
    const entry = all.find((each) => each.slug === slug);
    if (!entry) return make("p", {}, `@${slug} is not a queue or a published agent.`);
    const tick = make("input", { type: "checkbox" });
    tick.addEventListener("change", () => {
      entry.box.click();
      text.focus();
    });
    const label = make("label", { className: "edit-tick" }, tick, `Let it ${entry.verb} ${entry.name}`);
    return make("p", {}, `The procedure mentions @${slug}, which this agent may not ${entry.verb}.`, label);
  };
  let shown;
  const refresh = () => {
    const usable = allowed();
    const mentions = [...text.value.matchAll(new RegExp(form.dataset.mention, "g"))];
    const beingTyped = ({ 0: words, 1: slug, index }) =>
      document.activeElement === text && index + words.length === text.selectionStart && !all.some((each) => each.slug === slug);
    const slugs = [...new Set(mentions.filter((each) => !beingTyped(each)).map((each) => each[1]))].filter((slug) => !usable.includes(slug));
    // Redrawn only when it differs, or a click on a warning's box would lose its target.
    if (shown !== (shown = slugs.join())) warnings.replaceChildren(...slugs.map(warning));
  };
  text.addEventListener("input", refresh);
  form.addEventListener("change", refresh);
  refresh();
}

export function completeMentions(text, all, ariaLabel) {
  const list = make("ul", { id: "mentions", className: "edit-mentions", role: "listbox", ariaLabel, hidden: true });
  text.after(make("div", { className: "edit-mentions-place" }, list));
  text.ariaAutoComplete = "list";
  text.setAttribute("aria-controls", list.id);
  let found = [];
  let start, active;

  const show = (entries, place = 0) => {
    [found, active] = [entries, place];
    list.hidden = !found.length;
    list.replaceChildren(...found.map(option));
    text.setAttribute("aria-activedescendant", found.length ? `mention-${active}` : "");
  };
  const option = (entry, place) => {
    const about = make("span", { className: "help" }, `${entry.noun} · @${entry.slug}`);
    const item = make("li", { id: `mention-${place}`, role: "option", ariaSelected: String(place === active) }, make("bdi", { className: "clip" }, entry.name), about);
    item.addEventListener("mousedown", (event) => {
      event.preventDefault();
      insert(entry);
    });
    return item;
  };
  const insert = ({ slug }) => {
    text.setRangeText(`${slug} `, start, text.selectionStart, "end");
    text.dispatchEvent(new Event("input", { bubbles: true }));
  };

  text.addEventListener("input", () => {
    const typed = text.value.slice(0, text.selectionStart).match(/(?<![\w@.])@((?:[\w-][\w.-]*)?)$/)?.[1].toLowerCase();
    if (typed === undefined) return show([]);
    start = text.selectionStart - typed.length;
    show(all.filter(({ slug, name }) => `${slug} ${name.toLowerCase()}`.includes(typed)).slice(0, OFFERED));
  });
  text.addEventListener("keydown", (event) => {
    if (!found.length || event.isComposing || event.ctrlKey || event.metaKey) return;
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (step !== undefined) show(found, (active + step) % found.length);
    else if (event.key === "Enter" || event.key === "Tab") insert(found[active]);
    else return /^(Escape|Arrow|Home|End|Page)/.test(event.key) && show([]);
    event.preventDefault();
  });
  for (const leaving of ["blur", "click"]) text.addEventListener(leaving, () => show([]));
}

export function offerMentions(form) {
  const text = form.elements["agent.procedure"];
  const known = mentionable(form);
  completeMentions(text, known.all, "Agents and queues");
  warn(form, text, known);
}
