// The server's tickets, and which of them the reader's choices leave.

import { board, chosen } from "./state.js";

// `ready` and `broken` are not statuses, but people look for them as such.
export const STATES = {
  broken: "Unreadable",
  "not-started": "Not started",
  ready: "Ready",
  "in-progress": "In progress",
  blocked: "Blocked",
  failed: "Failed",
  complete: "Complete",
  deferred: "Deferred",
  skipped: "Skipped",
};
const searchable = new WeakMap();

export const stateOf = (ticket) => (ticket.ready ? "ready" : ticket.status);
export const isReadable = (ticket) => Boolean(ticket) && ticket.status !== "broken";
export const isFinished = (ticket) => ["complete", "deferred", "skipped"].includes(ticket.status);
export const isSpec = (name) => Object.hasOwn(board.data.about, name);
export const specOf = (target) => target.split("/")[0];
export const inChosenSpec = ({ spec }) => !chosen.spec || spec === chosen.spec;
export const chosenStates = () =>
  chosen.status.split(",").filter((it) => Object.hasOwn(STATES, it));
export const keyOf = (ticket) => ticket.id.slice(ticket.spec.length + 1);
const fold = (text) => text.normalize("NFKC").toUpperCase().toLowerCase();

export function takeIn(data) {
  const unread = data.problems.filter((it) => it.severity === "error" && it.spec && !it.ticket);
  const files = Map.groupBy(unread.filter(isOfTicketFile), (problem) => problem.path);
  data.tickets.push(...[...files.values()].map(([problem]) => standIn(problem)));
  Object.assign(board, {
    data,
    tickets: new Map([...data.outside, ...data.tickets].map((ticket) => [ticket.id, ticket])),
    critical: new Set(Object.values(data.critical).flatMap((ids) => (ids.length > 1 ? ids : []))),
    needs: Map.groupBy(data.needs, (need) => need.target),
  });
}

function isOfTicketFile({ path }) {
  return /\.(md|markdown)$/i.test(path);
}

// A file that cannot be read keeps a card, so that it is not taken for work that is gone.
function standIn({ spec, path, file, message }) {
  const name = path.split("/").at(-1);
  const none = { blocked_by: [], blockers: [], waiting_on: [], labels: [], attempts: [] };
  const texts = { header: "", body: "", html: "", fields: {}, priority: null, why: message };
  return {
    id: `${spec}/${name}`,
    spec,
    path,
    file,
    title: name,
    status: "broken",
    ...none,
    ...texts,
  };
}

export function isRunning(ticket) {
  const { expired, abandoned } = board.data;
  const isLeft = ticket.held || expired.includes(ticket.id) || abandoned.includes(ticket.id);
  return ticket.status === "in-progress" && ticket.attempt && !isLeft;
}

// The spec is named only where it could be another.
export function nameOf(ticket) {
  const only = chosen.spec || (board.data.specs.length === 1 && board.data.specs[0].spec);
  return ticket.spec === only ? keyOf(ticket) : ticket.id;
}

// By every choice but the status, so that the status buttons can count what each would show.
export function matchingTickets() {
  const words = fold(chosen.search).split(/\s+/).filter(Boolean);
  return board.data.tickets.filter(
    (ticket) =>
      inChosenSpec(ticket) &&
      (!chosen.label || ticket.labels.includes(chosen.label)) &&
      (words.every((word) => textOf(ticket).includes(word)) || isNamedBySearch(ticket)),
  );
}

// As a command would take it: the id, the key, or the number with or without the spec.
export function isNamedBySearch(ticket) {
  const [name, spec = ticket.spec] = fold(chosen.search.trim()).split("/").reverse();
  const number = keyOf(ticket).match(/\d+(\.\d+)*/)?.[0];
  const isNumber = number && number.replace(/^0+/, "") === name.replace(/^#?0*/, "");
  return fold(spec) === fold(ticket.spec) && (name === fold(keyOf(ticket)) || isNumber);
}

function textOf(ticket) {
  if (!searchable.has(ticket)) {
    searchable.set(ticket, fold([ticket.id, ticket.title, ticket.header + ticket.body].join("\n")));
  }
  return searchable.get(ticket);
}
