// Where each spec stands, and what is next. It is on every view.

import { actions } from "./actions.js";
import { openReview } from "./card.js";
import { h } from "./dom.js";
import { button } from "./forms.js";
import { board, chosen } from "./state.js";
import { inChosenSpec } from "./tickets.js";

// Each stage: its name, the state whose colour it takes, and what it means.
const STAGES = {
  running: ["Running", "in-progress", ""],
  waiting: ["Waiting", "blocked", "The run is up, and carries on as you act."],
  stopping: ["Stopping", "in-progress", "What is under way is finishing, and no more starts."],
  "needs-you": ["Needs you", "blocked", "No run is up."],
  unfinished: ["Unfinished", "ready", "No run is up."],
  "ready-to-merge": ["Ready to merge", "complete", ""],
  new: ["Not started", "not-started", ""],
  merged: ["Merged", "complete", "Its base has all of its work."],
};

export function standingBar() {
  const order = Object.keys(STAGES);
  const all = Object.entries(board.data.standing)
    .filter(([spec]) => inChosenSpec({ spec }) || board.data.about[spec].is_running)
    .sort(([, a], [, b]) => order.indexOf(a.stage) - order.indexOf(b.stage));
  const going = all.filter(([, { stage }]) => stage !== "new" && stage !== "merged");
  const shown = going.length ? going : all.slice(0, 2);
  return shown.length > 0 && h("div", { key: "standing", id: "standing" }, shown.map(standingRow));
}

function standingRow([spec, { stage, next }]) {
  const [name, state, meaning] = STAGES[stage];
  const hasWork = board.data.about[spec].base && chosen.review !== spec;
  return h(
    "div",
    { key: spec, "data-stage": stage },
    h("span.flag", { "data-state": state }, name),
    h("b", {}, spec),
    meaning && h("span.quiet", {}, meaning),
    stage !== "merged" && h("code.command", { title: next }, next),
    actions("standing", spec, hasWork && button("Changes", () => openReview(spec))),
  );
}
