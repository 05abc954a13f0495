// What can be done to a ticket or a run. Each button is named as its command is.

import { h } from "./dom.js";
import { button, field, form, isBusy, openForm } from "./forms.js";
import { act, CAN_ACT } from "./server.js";
import { board, session } from "./state.js";
import { isRunning, isSpec } from "./tickets.js";

// One that `asks` opens a form first: the field that it fills, and that field's label.
const VERBS = {
  Accept: { action: "accept", values: (attempt) => ({ attempt }) },
  Answer: {
    action: "reclaim",
    values: (attempt) => ({ attempt, reason: "", response: "" }),
    asks: ["response", "Your answer"],
  },
  Reclaim: {
    action: "reclaim",
    values: (attempt) => ({ attempt, reason: "", response: "" }),
    asks: ["reason", "What the next attempt should do differently"],
  },
  Revert: {
    action: "revert",
    values: () => ({ reason: "", with_dependents: false }),
    asks: ["reason", "Why it is undone. The next attempt is told this"],
  },
  Stop: { action: "stop", values: () => ({ now: false }) },
  "Stop now": { action: "stop", values: () => ({ now: true }) },
};
const VERBS_OF_NEED = {
  question: ["Answer"],
  held: ["Accept", "Reclaim"],
  verdict: ["Accept", "Reclaim"],
  concerns: ["Accept"],
  failed: ["Reclaim"],
  expired: ["Reclaim"],
};

// `where` keeps two places that show one target from sharing a form.
export function actions(where, target, ...more) {
  const [place, verbs] = [`${where} ${target}`, CAN_ACT ? verbsOf(target) : []];
  if (session.drafts.has(place)) return verbForm(place, session.drafts.get(place));
  const buttons = verbs.map((name) => {
    const { action, values, asks } = VERBS[name];
    // It names the attempt that was on show, so a later one is never judged unseen.
    const request = { target, ...values(board.tickets.get(target)?.attempt ?? 0) };
    const onclick = () => (asks ? openForm(place, { name, request }) : act(action, request));
    return button(name, onclick, { key: name, disabled: isBusy() });
  });
  return [...buttons, ...more].some(Boolean) && h("p.buttons", {}, buttons, more);
}

function verbsOf(target) {
  if (isSpec(target)) return board.data.about[target].is_running ? ["Stop", "Stop now"] : [];
  const ticket = board.tickets.get(target);
  const verbs = (board.needs.get(target) ?? []).flatMap(({ kind }) => VERBS_OF_NEED[kind] ?? []);
  const isLeased = ticket && (isRunning(ticket) || board.data.abandoned.includes(target));
  return [...new Set([...verbs, isLeased && "Reclaim", ticket?.landed && "Revert"])].filter(
    Boolean,
  );
}

function verbForm(place, { name, request }) {
  const {
    action,
    asks: [key, label],
  } = VERBS[name];
  const dependents = "Also undo the tickets that were built on it";
  return form(
    place,
    { name, action, values: () => request },
    field(label, "textarea", request, key, { rows: 3, required: name !== "Reclaim" }),
    name === "Revert" &&
      field(dependents, "input", request, "with_dependents", { type: "checkbox" }),
  );
}
