// One ticket or one spec in full, beside the view.

import { actions } from "./actions.js";
import { attemptList, definitions, liveLog } from "./attempts.js";
import { mark, opening, openPanel } from "./card.js";
import { changesInBrief } from "./changes.js";
import { description } from "./description.js";
import { h } from "./dom.js";
import {
  blockForm,
  editForm,
  moveChoice,
  NEW_TICKET,
  newTicketForm,
  startEditing,
  unblockButton,
} from "./editing.js";
import { openInEditor } from "./editor.js";
import { button } from "./forms.js";
import { logsOf, logViewer } from "./logs.js";
import { needsInFull } from "./needs.js";
import { problemLine } from "./problems.js";
import { CAN_ACT } from "./server.js";
import { board, choose, chosen, session } from "./state.js";
import { isReadable, isRunning, isSpec, STATES, specOf, stateOf } from "./tickets.js";

export function panel() {
  const parts = panelParts(chosen.ticket);
  return (
    parts &&
    h("aside", { key: chosen.ticket, id: "panel", "aria-label": "Details", tabindex: -1 }, parts)
  );
}

export function closePanel() {
  const opener = document.querySelector("main [data-ticket][aria-current]");
  choose({ ticket: "" });
  opener?.focus();
}

function panelParts(target) {
  if (board.tickets.has(target)) return ticketParts(board.tickets.get(target));
  if (isSpec(target)) return specParts(target);
  if (board.needs.has(target)) return ownTaskParts(target);
  return (
    target === NEW_TICKET &&
    session.drafts.has(target) && [heading("", "New ticket"), newTicketForm()]
  );
}

function heading(id, title, ...tags) {
  const close = h(
    "button.icon",
    { "aria-label": "Close", title: "Close (Esc)", onclick: closePanel },
    "×",
  );
  return h(
    "div.heading",
    {},
    h("p.id", {}, h("span", {}, id), close),
    h("h2", { dir: "auto" }, title),
    h("p.tags", {}, tags),
  );
}

const tag = (...children) => h("span.tag", {}, children);

function ticketParts(ticket) {
  const { id, spec, priority, attempts } = ticket;
  const [state, canEdit] = [stateOf(ticket), CAN_ACT && isReadable(ticket)];
  const problems = board.data.problems.filter(
    (it) => it.ticket === id || (!isReadable(ticket) && it.path === ticket.path),
  );
  const work = (attempts.length > 0 || ticket.landed) && changesInBrief(id, isRunning(ticket));
  return [
    heading(
      [
        isSpec(spec) ? h("button.link", { onclick: () => openPanel(spec) }, spec) : spec,
        id.slice(spec.length),
      ],
      ticket.title,
      h("span.tag", { "data-state": state }, mark(state), STATES[state]),
      board.critical.has(id) && tag(h("i.key.critical"), "critical path"),
      priority !== null && tag(`P${priority}`),
      ticket.labels.map((label) => tag(label)),
    ),
    needsInFull(id),
    !board.needs.has(id) &&
      ticket.remedy &&
      h("p.why", {}, ticket.why, h("code.command", {}, ticket.remedy)),
    problems.length > 0 && h("ul.problems", {}, problems.map(problemLine)),
    actions(
      "panel",
      id,
      canEdit && [button("Edit", () => startEditing(ticket)), moveChoice(ticket)],
    ),
    liveLog(ticket),
    editForm(ticket) ?? [facts(ticket), description(ticket), aroundIt(ticket)],
    work,
    relations(ticket, canEdit),
    attemptList(ticket),
  ];
}

function facts({ path, line, file, fields: { labels: _, ...fields }, usage, landed }) {
  return definitions([
    ["path", [h("span.path", {}, line ? `${path}:${line}` : path), openInEditor(file)]],
    ...Object.entries(fields).map(([name, values]) => [name, values.join(", ")]),
    ["usage", usage],
    ["landed", landed && h("code", {}, landed.slice(0, 12))],
  ]);
}

function aroundIt({ spec }) {
  const { is_a_plan, html } = board.data.about[spec] ?? {};
  const onclick = () => openPanel(spec);
  return is_a_plan && html && h("button.link.around", { onclick }, "Read the whole plan");
}

function relations(ticket, canEdit) {
  const { id, waiting_on, blocked_by, blockers } = ticket;
  const groups = {
    "In a cycle": board.data.cycles.find((ids) => ids.includes(id)) ?? [],
    "Waits on": waiting_on,
    "Comes after": blockers.filter((other) => !waiting_on.includes(other)),
    Blocks: board.data.tickets.filter((it) => it.blockers.includes(id)).map((it) => it.id),
  };
  const lists = Object.entries(groups).flatMap(([name, ids]) => {
    const isEditable = (other) =>
      canEdit && /^(Waits|Comes)/.test(name) && blocked_by.includes(other);
    const rows = ids.map((other) =>
      h("div.relation", {}, relative(other), isEditable(other) && unblockButton(ticket, other)),
    );
    return ids.length ? [h("div", { key: name }, h("h3", {}, name), rows)] : [];
  });
  return (
    (lists.length > 0 || canEdit) &&
    h("section", { key: "relations" }, lists, canEdit && blockForm(ticket))
  );
}

function relative(id) {
  const ticket = board.tickets.get(id);
  if (!ticket) return h("p.relative", {}, id);
  const props = { ...opening(id), title: STATES[stateOf(ticket)] };
  return h(
    "button.relative",
    props,
    mark(stateOf(ticket)),
    h("span", {}, ticket.title),
    h("small", {}, id),
  );
}

function specParts(spec) {
  const { html, base, usage, is_running } = board.data.about[spec];
  const { branch, path, total, counts } = board.data.specs.find((it) => it.spec === spec);
  const running =
    is_running && h("span.tag", { "data-state": "in-progress" }, mark("in-progress"), "Running");
  return [
    heading("spec", spec, running, tag(`${counts.complete ?? 0} of ${total} complete`)),
    needsInFull(spec),
    definitions(Object.entries({ path, branch, base, usage })),
    changesInBrief(spec, false),
    description({ html, title: spec }),
    ownLogs(spec),
  ];
}

// A spec's fix, or its update from the base.
function ownTaskParts(task) {
  const title = `The ${task.split("/.")[1]} of ${specOf(task)}`;
  return [
    heading(task, title),
    needsInFull(task),
    actions("panel", task),
    changesInBrief(task, false),
    ownLogs(task),
  ];
}

function ownLogs(target) {
  const logs = logsOf(target, board.data.about[specOf(target)]?.is_running);
  const viewers = logs.map((log) => logViewer(target, log, false));
  return logs.length > 0 && h("section", { key: "logs" }, h("h3", {}, "Logs"), viewers);
}
