// All that the page is drawn from. Whatever changes it calls `redraw`.

export const LIVE = document.documentElement.dataset.live === "true";
const ADDRESS = {
  view: "graph",
  spec: "",
  ticket: "",
  review: "",
  label: "",
  search: "",
  status: "",
};

// What the server has sent. `tickets` is by id.
export const board = { data: null, tickets: new Map(), critical: new Set(), needs: new Map() };
// What the reader has chosen to see. It is the address, and nothing else keeps a copy.
export const chosen = { ...ADDRESS };
// What is of this page alone. A draft is a form that is open, by the place that shows it.
export const session = { connection: "", lostAt: 0, notice: null, drafts: new Map() };

export const now = () => (LIVE ? session.lostAt || Date.now() : Date.parse(board.data.now));

export function redraw() {
  storeDrafts();
  dispatchEvent(new Event("redraw"));
}

export function choose(changes) {
  // Typing a search is one step for Back, not one for each letter.
  const isTyping = "search" in changes && chosen.search && changes.search;
  Object.assign(chosen, changes);
  const pairs = Object.entries(chosen).filter(([name, value]) => value !== ADDRESS[name]);
  const address = `#${new URLSearchParams(pairs)}`;
  if (address !== (location.hash || "#")) {
    history[isTyping ? "replaceState" : "pushState"](null, "", address);
  }
  redraw();
}

export function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name in ADDRESS) chosen[name] = address.get(name) ?? ADDRESS[name];
}

// Null closes the form.
export function setDraft(place, draft) {
  if (draft) session.drafts.set(place, draft);
  else session.drafts.delete(place);
  redraw();
}

// Drafts outlast the page. Every tab has the same ones, so that none undoes another's.
const stored = new Map();
const draftPrefix = () => `tracker.draft ${board.data.home} `;

export function recallDrafts() {
  const take = (name, text) => {
    if (!name?.startsWith(draftPrefix())) return;
    const place = name.slice(draftPrefix().length);
    stored.set(place, text ?? undefined);
    if (text) session.drafts.set(place, JSON.parse(text));
    else session.drafts.delete(place);
  };
  addEventListener("storage", ({ key, newValue }) => {
    take(key, newValue);
    redraw();
  });
  try {
    for (const [name, text] of Object.entries(localStorage)) take(name, text);
  } catch {
    // Without storage they last as long as the page.
  }
}

function storeDrafts() {
  for (const place of new Set([...stored.keys(), ...session.drafts.keys()])) {
    const text = JSON.stringify(session.drafts.get(place));
    if (text === stored.get(place)) continue;
    stored.set(place, text);
    try {
      if (text) localStorage.setItem(draftPrefix() + place, text);
      else localStorage.removeItem(draftPrefix() + place);
    } catch {
      // As above.
    }
  }
}

// A browser may refuse storage to a page that was opened from a file.
export const preferences = { theme: "", editor: "", sides: "" };
try {
  for (const name in preferences) preferences[name] = localStorage[`tracker.${name}`] ?? "";
} catch {
  // They then last as long as the page.
}

export function prefer(name, value) {
  preferences[name] = value;
  try {
    localStorage[`tracker.${name}`] = value;
  } catch {
    // As above.
  }
  redraw();
}
