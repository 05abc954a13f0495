// Draws the whole page from the state, whenever that has changed.

import { columnsView } from "./columns.js";
import { h, render } from "./dom.js";
import { graphView } from "./graph.js";
import { header, summary } from "./header.js";
import { elementOf, onKey } from "./keys.js";
import { needsYou } from "./needs.js";
import { orphans } from "./orphans.js";
import { panel } from "./panel.js";
import { problemBar } from "./problems.js";
import { isReviewing, review } from "./review.js";
import { connect } from "./server.js";
import { standingBar } from "./standing.js";
import { board, chosen, preferences, readAddress, redraw, session } from "./state.js";
import { chosenStates, isRunning, matchingTickets, stateOf } from "./tickets.js";
import { timelineView } from "./timeline.js";

const VIEWS = { graph: graphView, columns: columnsView, timeline: timelineView };
// In milliseconds: how long a success is on show. A refusal or a warning stays until it is closed.
const NOTICE = 4000;

function draw() {
  if (!Object.hasOwn(VIEWS, chosen.view)) chosen.view = "graph";
  const [matching, states] = [matchingTickets(), chosenStates()];
  const tickets = matching.filter((ticket) => !states.length || states.includes(stateOf(ticket)));
  const empty = h(
    "p.nothing",
    { id: "empty" },
    board.tickets.size ? "No ticket matches." : "No tickets yet.",
  );
  const work = () => {
    const view = h("main", {}, tickets.length ? VIEWS[chosen.view](tickets) : empty);
    return h(
      "div",
      { key: "stage", id: "stage" },
      h("div", { id: "work" }, needsYou(), view),
      panel(),
    );
  };
  const focused = document.activeElement?.closest("main [data-ticket]")?.dataset.ticket;
  const count = board.data.needs.length;
  document.title = `${count ? `(${count}) ` : ""}${chosen.spec || board.data.name} · tracker`;
  document.documentElement.dataset.theme = preferences.theme;
  render(
    document.getElementById("board"),
    header(Object.keys(VIEWS)),
    standingBar(),
    orphans(),
    isReviewing() ? review() : [summary(matching), problemBar(), work()],
    notice(),
  );
  // A card that moves to another column is a new element.
  if (focused && document.activeElement === document.body)
    elementOf(focused)?.focus({ preventScroll: true });
}

function notice() {
  const { kind, title, text, at } = session.notice ?? {};
  const onclick = () => {
    session.notice = null;
    redraw();
  };
  if (!kind || Date.now() - at > NOTICE) return null;
  const close = h("button.icon", { "aria-label": "Dismiss", onclick }, "×");
  return h(
    "div",
    { key: "notice", id: "notice", role: "alert", "data-kind": kind },
    h("div", {}, h("p", {}, title), text && h("pre", {}, text)),
    close,
  );
}

function tick() {
  const isMoving =
    board.data.tickets.some(isRunning) ||
    Object.values(board.data.about).some((it) => it.is_running);
  if (!document.hidden && (isMoving || session.lostAt || document.getElementById("notice")))
    redraw();
}

addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("keydown", onKey);
addEventListener("popstate", () => {
  readAddress();
  draw();
});
readAddress();
connect();
draw();
setInterval(tick, 1000);
