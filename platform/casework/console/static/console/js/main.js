import "./dialogs.js";
import "./editor.js";
import "./forms.js";
import "./keys.js";
import "./source.js";
import "./work.js";
import "./zones.js";
import { goLive } from "./live.js";
import { localise } from "./times.js";

localise(document);
goLive();

// On a phone, the current tab may be off the edge.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo({ left: tab.offsetLeft - innerWidth / 3 });
