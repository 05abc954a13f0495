// Tickets in columns by status. On a board that can act, a card can be dragged to another.

import { card, mark } from "./card.js";
import { h } from "./dom.js";
import { moveTo } from "./editing.js";
import { CAN_ACT } from "./server.js";
import { board } from "./state.js";
import { chosenStates, nameOf, STATES, stateOf } from "./tickets.js";

const USUAL_COLUMNS = ["not-started", "ready", "in-progress", "complete"];
const CARD_TYPE = "application/x-ticket";

export function columnsView(tickets) {
  const groups = Map.groupBy(tickets, stateOf);
  const rank = new Map(board.data.frontier.map((id, at) => [id, at]));
  groups.get("ready")?.sort((a, b) => rank.get(a.id) - rank.get(b.id));
  groups.get("complete")?.sort((a, b) => (b.completed ?? "").localeCompare(a.completed ?? ""));
  const usual = chosenStates().length ? chosenStates() : [...USUAL_COLUMNS, CAN_ACT && "deferred"];
  const states = Object.keys(STATES).filter((state) => groups.has(state) || usual.includes(state));
  const columns = states.map((state) => statusColumn(state, groups.get(state) ?? []));
  return h(
    "section",
    { key: "columns", id: "columns", "aria-label": "Tickets by status" },
    columns,
  );
}

function statusColumn(state, tickets) {
  const target = {
    ondragover: (event) => {
      if (event.dataTransfer.types.includes(CARD_TYPE)) event.preventDefault();
    },
    ondrop: (event) => {
      event.preventDefault();
      const ticket = board.tickets.get(event.dataTransfer.getData(CARD_TYPE));
      if (ticket && stateOf(ticket) !== state) moveTo(ticket, state);
    },
  };
  const cards = tickets.map((ticket) => {
    const ondragstart = (event) => event.dataTransfer.setData(CARD_TYPE, ticket.id);
    return card(ticket, nameOf(ticket), CAN_ACT && { draggable: "true", ondragstart });
  });
  return h(
    "div.column",
    { key: state, role: "group", "aria-label": STATES[state], ...(state !== "broken" && target) },
    h("h2", {}, mark(state), STATES[state], h("small", {}, String(tickets.length))),
    h("div.cards", {}, cards),
  );
}
