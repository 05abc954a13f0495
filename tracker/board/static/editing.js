// Creating a ticket, and changing its text, fields, blockers and status.

import { openPanel } from "./card.js";
import { h } from "./dom.js";
import { button, field, form, isBusy, openForm } from "./forms.js";
import { act } from "./server.js";
import { board, choose, chosen, redraw, session } from "./state.js";
import { inChosenSpec, isReadable, STATES, stateOf } from "./tickets.js";

// What the address names while a ticket is being created. No id begins with a slash.
export const NEW_TICKET = "/new";
const MOVES = ["not-started", "in-progress", "blocked", "complete", "deferred", "skipped"];

export function moveTo(ticket, state) {
  return act("move", { target: ticket.id, status: state === "ready" ? "not-started" : state });
}

export function moveChoice(ticket) {
  const others = MOVES.filter((state) => state !== ticket.status && state !== stateOf(ticket));
  const options = others.map((value) => h("option", { key: value, value }, STATES[value]));
  const onchange = ({ target }) => moveTo(ticket, target.value);
  const props = { "aria-label": "Move to", value: "", disabled: isBusy(), onchange };
  return h("select.action", props, h("option", { value: "", disabled: true }, "Move to…"), options);
}

export function startNewTicket() {
  const spec = board.data.specs.find(inChosenSpec)?.spec ?? "";
  choose({ ticket: NEW_TICKET, review: "" });
  openForm(
    NEW_TICKET,
    session.drafts.get(NEW_TICKET) ?? { title: "", spec, body: "", blockers: "" },
  );
}

export function newTicketForm() {
  const draft = session.drafts.get(NEW_TICKET);
  const values = () => {
    const { blockers, ...rest } = draft;
    return {
      ...rest,
      blocked_by: blockers
        .split(",")
        .map((id) => id.trim())
        .filter(Boolean),
    };
  };
  return form(
    NEW_TICKET,
    { name: "Create", action: "new", values, done: ({ id }) => openPanel(id) },
    field("Title", "input", draft, "title", { required: true }),
    field("Spec", "input", draft, "spec", { required: true, list: "specs" }),
    field("Blocked by", "input", draft, "blockers", {
      list: "ids",
      placeholder: "Numbers or ids, with commas between",
    }),
    field("Text", "textarea", draft, "body", { rows: 12 }),
    suggestions(
      "specs",
      board.data.specs.map(({ spec }) => [spec]),
    ),
    ticketSuggestions(),
  );
}

export function startEditing(ticket) {
  const [place, was] = [`edit ${ticket.id}`, editable(ticket)];
  const fresh = {
    began: [ticket.header, ticket.body],
    was,
    now: structuredClone(was),
    added: { name: "", value: "" },
    clashing: [],
  };
  openForm(place, session.drafts.get(place) ?? fresh);
}

// A plan's task has only its text, or in JSON its priority. A textarea has one kind of line end.
function editable({ title, priority, labels, fields, body, line, path }) {
  const others = Object.entries(fields).map(([name, values]) => [name, values.join(", ")]);
  const own = { title, priority: String(priority ?? ""), labels: labels.join(", ") };
  if (line && /\.json$/i.test(path)) return { fields: { priority: own.priority }, body: null };
  const header = line ? {} : { ...own, ...Object.fromEntries(others), ...own };
  return { fields: header, body: body.replace(/\r\n?/g, "\n") };
}

// Only what was changed is sent, with the text that it was changed from.
export function editForm(ticket) {
  const place = `edit ${ticket.id}`;
  const draft = session.drafts.get(place);
  if (!draft) return null;
  const { was, now: edited, added } = draft;
  const values = () => {
    const changed = Object.entries(edited.fields).filter(
      ([name, text]) => text !== was.fields[name],
    );
    const fields = Object.fromEntries([
      ...changed,
      ...(added.name ? [[added.name, added.value]] : []),
    ]);
    const body = edited.body === was.body ? [] : [edited.body];
    return { target: ticket.id, began: draft.began, body, fields };
  };
  const clashed = ({ body, fields, began }) => {
    Object.assign(draft, { began, clashing: fields });
    was.body &&= began[1].replace(/\r\n?/g, "\n");
    edited.body = body ?? was.body;
    redraw();
  };
  return form(
    place,
    { name: "Save", action: "edit", values, clashed },
    h(
      "div.fields",
      {},
      Object.keys(edited.fields).map((name) =>
        field(name, was.fields[name].includes("\n") ? "textarea" : "input", edited.fields, name),
      ),
    ),
    !ticket.line &&
      h(
        "div.fields",
        {},
        field("Another field", "input", added, "name", { required: Boolean(added.value) }),
        field("Its value", "input", added, "value"),
      ),
    was.body !== null && field("Text", "textarea", edited, "body", { rows: 16 }),
    draft.clashing.length > 0 && otherVersion(draft),
  );
}

function otherVersion({ clashing, began }) {
  return h(
    "div.need",
    { "data-state": "failed" },
    h("p", {}, `Saving again replaces ${clashing.join(" and ")}, where the file now says:`),
    h("pre", {}, began[0] || began[1]),
  );
}

export function blockForm(ticket) {
  const place = `block ${ticket.id}`;
  const draft = session.drafts.get(place);
  if (!draft)
    return h(
      "p.buttons",
      {},
      button("Block", () => openForm(place, { by: "" }), {
        title: "Make it wait on another ticket",
      }),
    );
  return form(
    place,
    { name: "Block", action: "block", values: () => ({ target: ticket.id, by: draft.by.trim() }) },
    field("The ticket that must finish first", "input", draft, "by", {
      required: true,
      list: "ids",
    }),
    ticketSuggestions(),
  );
}

export function unblockButton(ticket, by) {
  const props = { "aria-label": `Unblock from ${by}`, disabled: isBusy() };
  return button("Unblock", () => act("unblock", { target: ticket.id, by }), props);
}

function ticketSuggestions() {
  const others = board.data.tickets.filter((it) => isReadable(it) && it.id !== chosen.ticket);
  return suggestions(
    "ids",
    others.map(({ id, title }) => [id, title]),
  );
}

function suggestions(id, pairs) {
  return h(
    "datalist",
    { key: id, id },
    pairs.map(([value, text]) => h("option", { value }, text)),
  );
}
