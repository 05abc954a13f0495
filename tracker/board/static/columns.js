// Tickets in columns by status.

const USUAL_COLUMNS = ["not-started", "ready", "in-progress", "complete"];
const columns = { recycle: recycler(), frames: recycler() };

function drawColumns(tickets) {
  const groups = groupBy(tickets, stateOf);
  const rank = new Map(board.data.ready.map((id, at) => [id, at]));
  groups.get("ready")?.sort((a, b) => rank.get(a.id) - rank.get(b.id));
  groups.get("complete")?.sort((a, b) => (b.completed ?? "").localeCompare(a.completed ?? ""));
  const usual = chosen.states.size ? [...chosen.states] : USUAL_COLUMNS;
  const states = Object.keys(STATES).filter((state) => groups.has(state) || usual.includes(state));
  setChildren(byId("columns"), states.map((state) => column(state, groups.get(state) ?? [])));
}

function column(state, tickets) {
  const frame = columns.frames(state, state, () =>
    html(
      "div.column",
      { role: "group", "aria-label": STATES[state] },
      html("h2", {}, mark(state), STATES[state], html("small")),
      html("div.cards"),
    ),
  );
  frame.querySelector("small").textContent = tickets.length;
  const cards = tickets.map((ticket) => card(columns.recycle, ticket, nameOf(ticket)));
  setChildren(frame.lastChild, cards);
  return frame;
}

// The spec is named only where it could be another.
function nameOf(ticket) {
  return chosen.spec || board.data.specs.length < 2 ? keyOf(ticket) : ticket.id;
}
