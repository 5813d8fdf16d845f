import "./dialogs.js";
import "./editor.js";
import "./forms.js";
import "./keys.js";
import "./selecting.js";
import "./source.js";
import "./work.js";
import "./zones.js";
import { goLive } from "./live.js";
import { completeMentions } from "./mentions.js";
import { localise } from "./times.js";

localise(document);
goLive();

for (const text of document.querySelectorAll("[data-mentions]")) {
  const all = [...document.getElementById(text.dataset.mentions).options].map(({ value, label, dataset }) => ({ slug: value, name: label, noun: dataset.noun }));
  completeMentions(text, all, "People and teams");
}

// On a phone, the current tab may be off the edge.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo({ left: tab.offsetLeft - innerWidth / 3 });
