// What waits for a person, each with its cause, its evidence and its next step.

import { actions } from "./actions.js";
import { flag, NEEDS, openPanel } from "./card.js";
import { h } from "./dom.js";
import { button } from "./forms.js";
import { board, chosen } from "./state.js";
import { inChosenSpec, isSpec, nameOf } from "./tickets.js";

// In lines: how much of the evidence shows before a need is opened.
const GLIMPSE = 3;

export function needsYou() {
  const kinds = Object.keys(NEEDS);
  const needs = board.data.needs.filter(inChosenSpec);
  needs.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  return (
    needs.length > 0 &&
    h(
      "details",
      { id: "needs", open: true },
      h("summary", {}, "Needs you", h("b", {}, needs.length)),
      h("div.list", {}, needs.map(needInBrief)),
    )
  );
}

function needInBrief(need) {
  const { kind, target } = need;
  const ticket = board.tickets.get(target);
  const name = ticket ? [ticket.title, h("small", {}, nameOf(ticket))] : target;
  const open = () => openPanel(target);
  const lines = need.evidence.split("\n").filter((line) => line.trim());
  const marks = { "data-need": kind, "data-state": NEEDS[kind][1] };
  return h(
    "article.need",
    { key: `${kind} ${target}`, ...marks, "aria-current": target === chosen.ticket },
    h("h3", {}, flag(kind), h("button", { onclick: open, dir: "auto" }, name)),
    explanation(need, lines.slice(-GLIMPSE).join("\n")),
    actions("needs", target, button(isSpec(target) ? "Details" : "Review", open)),
  );
}

export function needsInFull(target) {
  return (board.needs.get(target) ?? []).map((need) =>
    h(
      "div.need",
      { "data-state": NEEDS[need.kind][1] },
      flag(need.kind),
      explanation(need, need.evidence),
    ),
  );
}

function explanation({ cause, concerns, command }, evidence) {
  return [
    h("p.cause", { dir: "auto" }, cause),
    concerns.map((concern) => concernLine(concern, true)),
    evidence && h("pre", {}, evidence),
    command && h("code.command", {}, command),
  ];
}

export function concernLine({ code, path, message }, withPath) {
  return h(
    "p.concern",
    {},
    h("b", {}, code),
    " ",
    withPath && path && [h("code", {}, path), " "],
    message,
  );
}
