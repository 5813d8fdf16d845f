import "./dialogs.js";
import "./forms.js";
import "./keys.js";
import "./source.js";
import { goLive } from "./live.js";
import { localise } from "./times.js";

localise(document);
goLive();
