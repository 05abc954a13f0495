// A ticket's attempts, newest first, each with its handoffs and logs.

import { mark } from "./card.js";
import { h } from "./dom.js";
import { clock, duration, tokens } from "./format.js";
import { logsOf, logViewer } from "./logs.js";
import { board } from "./state.js";
import { isRunning } from "./tickets.js";

// By verdict, or else by result: the state that an attempt is marked as, and what became of it.
const OUTCOMES = {
  accepted: ["complete", "landed"],
  reclaimed: ["failed", "sent back"],
  failed: ["failed", "failed"],
  interrupted: ["skipped", "interrupted"],
  superseded: ["skipped", "superseded"],
  complete: ["in-progress", "waiting to land"],
  blocked: ["blocked", "blocked"],
  "needs-input": ["blocked", "needs input"],
};

export function definitions(rows) {
  const shown = rows.filter(([, value]) => value);
  return h(
    "dl",
    {},
    shown.map(([key, value]) => [h("dt", { key }, key), h("dd", { key, dir: "auto" }, value)]),
  );
}

// A ticket that is opened while it runs has its log at the top. That stays once the work has ended,
// since somebody may be reading it.
const followed = new Set();

export function liveLog(ticket) {
  if (isRunning(ticket)) followed.add(ticket.id);
  if (!followed.has(ticket.id)) return null;
  const log = followedLog(ticket);
  const waiting = h("p.quiet", {}, "Its worker has not started yet.");
  return h("section", { key: "live", id: "live" }, log ? logViewer(ticket.id, log, true) : waiting);
}

function followedLog(ticket) {
  const logs = followed.has(ticket.id) ? logsOf(ticket.id, isRunning(ticket)) : [];
  return logs.findLast((log) => !["gate", "proof", "judge"].includes(log.stage)) ?? logs.at(-1);
}

export function attemptList(ticket) {
  if (!ticket.attempts.length) return null;
  const logs = logsOf(ticket.id, isRunning(ticket));
  const latest = logs.findLast((log) => log.size);
  const viewers = ({ number }) =>
    logs
      .filter((log) => log.attempt === number && log !== followedLog(ticket))
      .map((log) => logViewer(ticket.id, log, log === latest));
  const list = ticket.attempts.toReversed().map((it) => attemptInFull(ticket, it, viewers(it)));
  // A page that is a file may have no more than this.
  const tail = !logs.length && ticket.output && h("pre", {}, ticket.output);
  return h("section", { key: "attempts" }, h("h3", {}, "Attempts"), list, tail);
}

function attemptInFull(ticket, attempt, viewers) {
  const [state, outcome] = outcomeOf(ticket, attempt);
  const took = attempt.ended && duration(Date.parse(attempt.ended) - Date.parse(attempt.started));
  const when = [clock(attempt.started), took].filter(Boolean).join(" · ");
  const handoffs = Object.entries(attempt.handoffs).map(([step, text]) => {
    const name = attempt.steps.includes(step) ? `${step} ✓` : "handoff";
    const gist = h("small", {}, text.match(/^Summary: (.*)/m)?.[1]);
    return h("details", { key: step }, h("summary", {}, name, gist), h("pre", {}, text));
  });
  return h(
    "div.attempt",
    { key: attempt.number },
    h("h4", {}, mark(state), `Attempt ${attempt.number}: ${outcome}`, h("small", {}, when)),
    definitions([
      ["doing", outcome === "running" && board.data.doing[ticket.id]],
      ["tier", attempt.tier],
      ["usage", tokens(attempt.usage)],
      ["note", attempt.note],
      ["last message", attempt.return_text],
      ["denied", attempt.denied.join("\n")],
      ["reason", attempt.reason],
      ["response", attempt.response],
    ]),
    handoffs,
    viewers,
  );
}

function outcomeOf(ticket, { number, verdict, result }) {
  if (verdict === "reclaimed" && OUTCOMES[result]?.[0] === "blocked")
    return ["blocked", "answered"];
  if (!verdict && number === ticket.attempt) {
    if (ticket.held) return ["in-progress", "held"];
    if (board.data.abandoned.includes(ticket.id)) return ["failed", "its run died"];
    if (board.data.expired.includes(ticket.id)) return ["failed", "lease expired"];
  }
  return OUTCOMES[verdict ?? result] ?? ["in-progress", "running"];
}
