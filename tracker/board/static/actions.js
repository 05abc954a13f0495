// What can be done to a ticket or a spec. Each button is named as its command is.

import { commentsOn, dropComments, withComments } from "./comments.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { button, field, form, isBusy, openForm } from "./forms.js";
import { act, CAN_ACT } from "./server.js";
import { board, session, setDraft } from "./state.js";
import { isRunning, isSpec } from "./tickets.js";

// A verdict names the attempt that was on show, so a later one is never judged unseen.
const attemptOf = (target) => board.tickets.get(target)?.attempt ?? 0;
const sendingBack = (target) => ({
  attempt: board.tickets.get(target)?.status === "complete" ? 0 : attemptOf(target),
  reason: "",
  response: "",
});
// One that `asks` opens a form first: the field that it fills, and that field's label.
const VERBS = {
  Accept: { action: "accept", values: (target) => ({ attempt: attemptOf(target) }) },
  "Accept all": {
    action: "accept-all",
    values: (spec) => ({
      shown: Object.fromEntries(acceptable(spec).map((id) => [id, attemptOf(id)])),
    }),
  },
  Merge: { action: "merge", values: () => ({}) },
  Answer: { action: "reclaim", values: sendingBack, asks: ["response", "Your answer"] },
  Reclaim: {
    action: "reclaim",
    values: sendingBack,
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
// A ticket with comments that have not been sent is meant for Reclaim.
const acceptable = (spec) =>
  board.data.standing[spec].acceptable.filter((id) => !commentsOn(id).length);

// A target has one form, which shows `where` it was opened, and only for the attempt that it was
// opened on. Anywhere else, what was typed waits beside the buttons.
export function actions(where, target, ...more) {
  const [place, verbs] = [`verb ${target}`, verbsOf(target)];
  const draft = session.drafts.get(place);
  const isCurrent = draft?.attempt === attemptOf(target) && verbs.includes(draft.name);
  if (isCurrent && draft.where === where) return verbForm(place, target, draft);
  const buttons = verbs.map((name) => {
    const { action, values, asks } = VERBS[name];
    const open = () => {
      const text = draft?.text ?? "";
      openForm(place, { name, where, text, attempt: attemptOf(target), values: values(target) });
    };
    const onclick = asks ? open : () => act(action, { target, ...values(target) });
    const isFirst = ["Accept", "Accept all", "Merge"].includes(name);
    return button(labelOf(name, target), onclick, {
      key: name,
      disabled: isBusy() && action !== "stop",
      "data-first": isFirst,
    });
  });
  return [
    [...buttons, ...more].some(Boolean) && h("p.buttons", {}, buttons, more),
    draft?.text.trim() && !isCurrent && unsent(place, draft.text),
  ];
}

export function verbsOf(target) {
  if (!CAN_ACT) return [];
  if (isSpec(target)) {
    const { stage } = board.data.standing[target];
    const isUp = board.data.about[target].is_running;
    return [
      acceptable(target).length > 1 && "Accept all",
      stage === "ready-to-merge" && "Merge",
      isUp && stage !== "stopping" && "Stop",
      isUp && "Stop now",
    ].filter(Boolean);
  }
  const ticket = board.tickets.get(target);
  const verbs = (board.needs.get(target) ?? []).flatMap(({ kind }) => VERBS_OF_NEED[kind] ?? []);
  const isLeased = ticket && (isRunning(ticket) || board.data.abandoned.includes(target));
  const others = [(isLeased || ticket?.landed) && "Reclaim", ticket?.landed && "Revert"];
  return [...new Set([...verbs, ...others])].filter(Boolean);
}

function labelOf(name, target) {
  if (name === "Accept all") return `Accept all ${acceptable(target).length}`;
  const count = name === "Reclaim" && commentsOn(target).length;
  return count ? `Reclaim with ${plural(count, "comment")}` : name;
}

function verbForm(place, target, draft) {
  const { name, values } = draft;
  const { action, asks } = VERBS[name];
  const isReclaim = name === "Reclaim";
  const text = () => (isReclaim ? withComments(target, draft.text) : draft.text);
  return form(
    place,
    {
      name: labelOf(name, target),
      action,
      values: () => ({ target, ...values, [asks[0]]: text() }),
      done: () => isReclaim && dropComments(target),
    },
    field(asks[1], "textarea", draft, "text", { rows: 3, required: !isReclaim }),
    name === "Revert" &&
      field("Also undo the tickets that were built on it", "input", values, "with_dependents", {
        type: "checkbox",
      }),
  );
}

function unsent(place, text) {
  return h(
    "div.unsent",
    {},
    h("small", {}, "This ticket moved on before you sent:"),
    h("p", { dir: "auto" }, text),
    button("Discard", () => setDraft(place, null)),
  );
}
