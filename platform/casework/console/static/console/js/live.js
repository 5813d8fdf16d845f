import { findRegions, keepingPlace } from "./regions.js";

const REFUSED = 4403;
// The server speaks at least every 20 seconds, so a longer silence is a dead connection.
const SILENCE_MS = 45_000;
const LONGEST_WAIT_MS = 5_000;
const LABELS = { live: "Live", reconnecting: "Reconnecting", refused: "No access. Reload the page." };

class Connection {
  socket = null;
  failures = 0;

  constructor(indicator) {
    this.indicator = indicator;
    this.regions = findRegions(() => this.sendHeld());
  }

  show(state) {
    if (this.indicator.dataset.live === state) return;
    this.indicator.dataset.live = state;
    this.indicator.textContent = LABELS[state];
  }

  /** The address carries what the page has now, so the server sends exactly what was missed. */
  open() {
    this.close();
    if (document.hidden) return;
    const url = new URL(location.pathname + location.search, location.origin.replace("http", "ws"));
    for (const [name, { mark }] of this.regions) if (mark) url.searchParams.set(`seen.${name}`, mark);
    this.socket = new WebSocket(url);
    this.heard = false;
    this.socket.onopen = () => this.sendHeld();
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => this.lost(code);
    this.after(SILENCE_MS, () => this.lost());
  }

  close() {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }

  after(milliseconds, action) {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, milliseconds);
  }

  receive({ live, regions }) {
    this.heard = true;
    this.failures = 0;
    this.after(SILENCE_MS, () => this.lost());
    keepingPlace(() => {
      for (const [name, update] of Object.entries(regions)) this.regions.get(name)?.update(update);
    });
    this.show(live ? "live" : "reconnecting");
  }

  lost(code) {
    this.close();
    // A refusal after a good start gets one more try: another tab may have signed in again.
    if (code === REFUSED && !this.heard) return this.show("refused");
    this.show("reconnecting");
    const wait = Math.min(LONGEST_WAIT_MS, 250 * 2 ** this.failures++);
    this.after(wait * (0.5 + Math.random() / 2), () => this.open());
  }

  sendHeld() {
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    const lists = [...this.regions].filter(([, region]) => region.held);
    this.socket.send(JSON.stringify({ held: Object.fromEntries(lists.map(([name, { held }]) => [name, held])) }));
  }
}

export function goLive() {
  if (!document.querySelector("[data-region]")) return;
  const connection = new Connection(document.querySelector("[data-live]"));
  // A tab that nobody can see costs the server nothing, and catches up when it is shown.
  document.addEventListener("visibilitychange", () => connection.open());
  addEventListener("online", () => connection.open());
  connection.open();
}
