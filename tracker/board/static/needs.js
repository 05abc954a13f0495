// What waits for a person, each with its cause, its evidence and its next step.

import { actions } from "./actions.js";
import { flag, NEEDS, openPanel, openReview } from "./card.js";
import { h } from "./dom.js";
import { button } from "./forms.js";
import { board, chosen } from "./state.js";
import { inChosenSpec, isSpec, nameOf } from "./tickets.js";

// How many concerns a need shows where its diff has them all.
export const BRIEF = 2;
// These are judged by their changes, and the rest by their evidence.
const FOR_REVIEW = ["held", "concerns", "verdict"];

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
  const glimpse = board.data.glimpses[board.data.needs.indexOf(need)];
  const more = FOR_REVIEW.includes(kind)
    ? button("Review", () => openReview(target))
    : button("Details", open);
  const marks = { "data-need": kind, "data-state": NEEDS[kind][1] };
  return h(
    "article.need",
    { key: `${kind} ${target}`, ...marks, "aria-current": target === chosen.ticket },
    h("h3", {}, flag(kind), h("button", { onclick: open, dir: "auto" }, name)),
    explanation(need, glimpse, BRIEF),
    isSpec(target) ? h("p.buttons", {}, more) : actions("needs", target, more),
  );
}

export function needsInFull(target, most = Infinity) {
  return (board.needs.get(target) ?? []).map((need) =>
    h(
      "div.need",
      { "data-state": NEEDS[need.kind][1] },
      flag(need.kind),
      explanation(need, need.evidence, most),
    ),
  );
}

function explanation({ cause, concerns, command }, evidence, most) {
  return [
    h("p.cause", { dir: "auto" }, cause),
    concerns.slice(0, most).map((concern) => concernLine(concern, true)),
    concerns.length > most && h("small", {}, `and ${concerns.length - most} more`),
    evidence && h("pre", {}, evidence),
    command && h("code.command", {}, command),
  ];
}

export function concernLine({ code, path, message }, withPath) {
  return h(
    "p.concern",
    { tabindex: -1 },
    h("b", {}, code),
    " ",
    withPath && path && [h("code", {}, path), " "],
    message.split(/`([^`]+)`/).map((text, at) => (at % 2 ? h("code", {}, text) : text)),
  );
}
