// A ticket as the graph and the columns show it.

import { h } from "./dom.js";
import { board, choose, chosen } from "./state.js";
import { isRunning, STATES, stateOf } from "./tickets.js";

// Each kind of need: its name, and the state whose colour it takes.
export const NEEDS = {
  question: ["Question", "blocked"],
  held: ["Held", "in-progress"],
  concerns: ["Concerns", "in-progress"],
  failed: ["Failed", "failed"],
  review: ["Review", "failed"],
  outage: ["Outage", "in-progress"],
  "gate-red": ["Red gate", "failed"],
  dead: ["Run died", "failed"],
  stopped: ["Stopped", "in-progress"],
  verdict: ["Awaits a verdict", "in-progress"],
  expired: ["Lease expired", "failed"],
  "for-human": ["For a person", "blocked"],
};

export function mark(state) {
  return h(
    "span.mark",
    { "data-state": state, "aria-hidden": "true" },
    board.data.marks[state] ?? "!",
  );
}

export function flag(kind) {
  const [name, state] = NEEDS[kind];
  return h("span.flag", { "data-state": state }, name);
}

// The kind of need that a ticket is flagged for.
export function needOf({ id }) {
  return board.data.abandoned.includes(id) ? "dead" : board.needs.get(id)?.[0].kind;
}

export function openPanel(target) {
  choose({ ticket: target, review: "" });
  document.getElementById("panel")?.focus();
}

export function openReview(target) {
  choose({ review: target });
  document.getElementById("changes")?.focus();
}

// The props of whatever opens a ticket.
export function opening(id) {
  const onclick = () => openPanel(id);
  return { key: id, "data-ticket": id, "aria-current": id === chosen.ticket, onclick };
}

export function card(ticket, name, props = {}) {
  const [state, need, remark] = [stateOf(ticket), needOf(ticket), remarkOn(ticket)];
  const isCritical = board.critical.has(ticket.id);
  const about = [
    ticket.title,
    ticket.id,
    STATES[state],
    remark,
    isCritical && "on the critical path",
  ];
  const marks = { "data-state": state, "data-critical": isCritical, "data-need": need };
  const priority = ticket.priority !== null && h("b", {}, `P${ticket.priority}`);
  return h(
    "button.card",
    { ...opening(ticket.id), ...marks, title: about.filter(Boolean).join(" · "), ...props },
    h("span.name", {}, h("span", {}, name), priority),
    h("span.title", { dir: "auto" }, ticket.title),
    h(
      "span.state",
      {},
      mark(state),
      need ? flag(need) : h("span", {}, STATES[state]),
      remark && h("small", {}, remark),
    ),
  );
}

function remarkOn(ticket) {
  const step = ticket.attempts.at(-1)?.steps.at(-1);
  const doing = board.data.doing[ticket.id] ?? (step && `after ${step}`);
  if (isRunning(ticket) && doing) return doing;
  if (ticket.waiting_on.length) return `waits on ${ticket.waiting_on.length}`;
  return ticket.attempt > 1 ? `attempt ${ticket.attempt}` : "";
}
