// What every view is made of. Text is always added as a text node, never parsed as markup.

const LIVE = document.documentElement.dataset.live === "true";
// `ready` is not a status, but it is what people look for, so it is shown as one.
const STATES = {
  "not-started": "Not started",
  ready: "Ready",
  "in-progress": "In progress",
  blocked: "Blocked",
  failed: "Failed",
  complete: "Complete",
  deferred: "Deferred",
  skipped: "Skipped",
};

// The server's data, and what the reader has chosen to see of it.
const board = { data: null, tickets: new Map(), critical: new Set(), expired: new Set() };
const chosen = { view: "graph", spec: "", ticket: "", label: "", search: "", states: new Set() };

const byId = (id) => document.getElementById(id);
const stateOf = (ticket) => (ticket.ready ? "ready" : ticket.status);
const keyOf = (ticket) => ticket.id.slice(ticket.spec.length + 1);
const isFinished = (ticket) => ["complete", "deferred", "skipped"].includes(ticket.status);
const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const least = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const now = () => (LIVE ? Date.now() : Date.parse(board.data.now));

function fill(element, { style, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, value);
  }
  Object.assign(element.style, style);
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

// html("p.note", { title: "..." }, "text", child). A child that is false or empty is left out.
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" "), ...attributes }, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Moves only what must move, so that focus, scrolling and a click under way survive an update.
function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

// Gives a function that builds an element again only when what it shows has changed.
function recycler() {
  const made = new Map();
  return (key, shown, build) => {
    const signature = JSON.stringify(shown);
    if (made.get(key)?.signature !== signature) made.set(key, { signature, element: build() });
    return made.get(key).element;
  };
}

function groupBy(items, keyFor) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyFor(item))) groups.set(keyFor(item), []);
    groups.get(keyFor(item)).push(item);
  }
  return groups;
}

function mark(state) {
  return html("span.mark", { "data-state": state, "aria-hidden": "true" }, board.data.marks[state]);
}

function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 10) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const units = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
  const at = units.findIndex(([size]) => seconds >= size);
  const [[size, unit], [smaller, subunit] = []] = units.slice(at);
  const rest = Math.floor((seconds % size) / smaller);
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${subunit}` : ""}`;
}

function clock(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  return date.toLocaleString([], { ...day, timeStyle: "medium", hourCycle: "h23" });
}

function remarkOn(ticket) {
  const step = ticket.attempts.at(-1)?.steps.at(-1);
  if (board.expired.has(ticket.id)) return "lease expired";
  if (ticket.status === "in-progress" && step) return `after ${step}`;
  if (ticket.waiting_on.length) return `waits on ${ticket.waiting_on.length}`;
  return ticket.attempt > 1 ? `attempt ${ticket.attempt}` : "";
}

// A ticket as the graph and the columns show it.
function card(recycle, ticket, name) {
  const { id, title, priority } = ticket;
  const [state, critical, remark] = [stateOf(ticket), board.critical.has(id), remarkOn(ticket)];
  const about = [title, id, STATES[state], remark, critical && "on the critical path"];
  const attributes = {
    "data-ticket": id,
    "data-state": state,
    "data-critical": critical,
    title: about.filter(Boolean).join(" · "),
  };
  return recycle(id, [about, priority, name], () =>
    html(
      "button.card",
      attributes,
      html("span.name", {}, html("span", {}, name), priority !== null && html("b", {}, `P${priority}`)),
      html("span.title", { dir: "auto" }, title),
      html("span.state", {}, mark(state), html("span", {}, STATES[state]), html("small", {}, remark)),
    ),
  );
}
