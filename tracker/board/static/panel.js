// One ticket in full.

const EDITORS = {
  "VS Code": (path) => `vscode://file${path}`,
  Cursor: (path) => `cursor://file${path}`,
  Zed: (path) => `zed://file${path}`,
  JetBrains: (path) => `idea://open?file=${path}`,
  TextMate: (path) => `txmt://open?url=file://${path}`,
};
const panel = { ticket: null, recycle: recycler() };

function drawPanel() {
  const ticket = board.tickets.get(chosen.ticket);
  const element = byId("panel");
  element.hidden = !ticket;
  if (ticket) {
    // Only a part that has changed is replaced, which keeps what is selected or unfolded.
    const parts = [heading, facts, relations, description, attempts, logTail].map((draw) => {
      const part = draw(ticket);
      return part && panel.recycle(draw, [ticket.id, part.outerHTML], () => part);
    });
    setChildren(element, parts.filter(Boolean));
  }
  if (panel.ticket !== chosen.ticket) element.scrollTop = 0;
  panel.ticket = chosen.ticket;
  const log = byId("log");
  if (log && !log.dataset.seen) [log.scrollTop, log.dataset.seen] = [log.scrollHeight, true];
}

function heading(ticket) {
  const state = stateOf(ticket);
  const close = html("button.icon", { id: "close", "aria-label": "Close", title: "Close (Esc)" }, "×");
  close.onclick = closePanel;
  return html(
    "div.heading",
    {},
    html("p.id", {}, html("span", {}, ticket.id), close),
    html("h2", { dir: "auto" }, ticket.title),
    html(
      "p.tags",
      {},
      html("span.tag", { "data-state": state }, mark(state), STATES[state]),
      board.critical.has(ticket.id) && html("span.tag", {}, html("i.key.critical"), "critical path"),
      ticket.priority !== null && html("span.tag", {}, `P${ticket.priority}`),
      ticket.labels.map((label) => html("span.tag", {}, label)),
    ),
    ticket.remedy && html("p.why", {}, ticket.why, html("code", {}, ticket.remedy)),
  );
}

function facts(ticket) {
  const { labels, ...fields } = ticket.fields;
  const rows = [
    ["path", [html("span.path", {}, ticket.path), editorLink(ticket)]],
    ...Object.entries(fields).map(([name, values]) => [name, values.join(", ")]),
    ["landed", ticket.landed && html("code", {}, ticket.landed.slice(0, 12))],
  ];
  return definitions(rows);
}

function definitions(rows) {
  const shown = rows.filter(([, value]) => value);
  return html("dl", {}, shown.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function editorLink(ticket) {
  const names = Object.keys(EDITORS);
  const editor = names.find((name) => name === recall("editor")) ?? names[0];
  const path = ticket.file.split("/").map(encodeURIComponent).join("/");
  const options = names.map((name) => html("option", { selected: name === editor }, name));
  const choice = html("select", { id: "editor", "aria-label": "Editor" }, options);
  choice.onchange = () => {
    remember("editor", choice.value);
    choice.previousElementSibling.href = EDITORS[choice.value](path);
  };
  return html("span.open", {}, html("a", { href: EDITORS[editor](path) }, "Open"), " in ", choice);
}

function relations(ticket) {
  const waiting = new Set(ticket.waiting_on);
  const groups = {
    "Waits on": ticket.waiting_on,
    "Comes after": ticket.blocked_by.filter((id) => !waiting.has(id)),
    Blocks: board.data.tickets.filter((t) => t.blocked_by.includes(ticket.id)).map((t) => t.id),
  };
  const lists = Object.entries(groups).filter(([, ids]) => ids.length);
  return lists.length && html("section", {}, lists.map(([name, ids]) => [html("h3", {}, name), ...ids.map(relative)]));
}

function relative(id) {
  const ticket = board.tickets.get(id);
  if (!ticket) return html("p.relative", {}, id);
  const attributes = { "data-ticket": id, title: `${id} · ${STATES[stateOf(ticket)]}` };
  return html("button.relative", attributes, mark(stateOf(ticket)), html("span", {}, ticket.title));
}

function description(ticket) {
  const body = html("section.markdown", { dir: "auto" });
  // The server rendered this, and escaped all of the ticket's own markup.
  body.innerHTML = ticket.html;
  const first = body.firstElementChild;
  if (first?.tagName === "H1" && first.textContent.includes(ticket.title)) first.remove();
  for (const link of body.querySelectorAll("a[data-target]")) {
    const other = ticketAt(link.dataset.target, ticket);
    if (other) fill(link, { "data-ticket": other.id, href: `#ticket=${encodeURIComponent(other.id)}` }, []);
  }
  return body.children.length && body;
}

function ticketAt(target, from) {
  const address = (path) => `file:///${path.split("/").map(encodeURIComponent).join("/")}`;
  try {
    const path = decodeURIComponent(new URL(target, address(from.path)).pathname).slice(1);
    return board.data.tickets.find((ticket) => ticket !== from && ticket.path === path);
  } catch {
    return null;
  }
}

function attempts(ticket) {
  const newestFirst = [...ticket.attempts].reverse();
  return newestFirst.length && html("section", {}, html("h3", {}, "Attempts"), newestFirst.map(attemptInFull));
}

function attemptInFull(attempt) {
  const [state, outcome] = outcomeOf(attempt);
  const took = attempt.ended && duration(Date.parse(attempt.ended) - Date.parse(attempt.started));
  const handoffs = Object.entries(attempt.handoffs).map(([step, text]) => {
    const name = attempt.steps.includes(step) ? `${step} ✓` : "handoff";
    const summary = text.match(/^Summary: (.*)/m)?.[1] ?? "";
    return html("details", {}, html("summary", {}, name, html("small", {}, summary)), html("pre", {}, text));
  });
  const when = [clock(attempt.started), took].filter(Boolean).join(" · ");
  return html(
    "div.attempt",
    {},
    html("h4", {}, mark(state), `Attempt ${attempt.number}: ${outcome}`, html("small", {}, when)),
    definitions([
      ["tier", attempt.tier],
      ["lease ends", state === "in-progress" && clock(attempt.expires)],
      ["note", attempt.note],
      ["last message", attempt.return_text],
      ["reason", attempt.reason],
      ["response", attempt.response],
    ]),
    handoffs,
  );
}

function logTail(ticket) {
  // Terminal colours and other controls mean nothing here.
  const text = ticket.output.replace(/\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f]/g, "");
  return text && html("section", {}, html("h3", {}, "Log"), html("pre", { id: "log", tabindex: 0 }, text));
}

async function followLog() {
  const ticket = board.tickets.get(chosen.ticket);
  if (ticket?.status !== "in-progress" || !ticket.attempt) return;
  const reply = await fetch(`log?ticket=${encodeURIComponent(ticket.id)}`).catch(() => null);
  const output = reply?.ok ? await reply.text() : ticket.output;
  if (output === ticket.output) return;
  ticket.output = output;
  drawPanel();
}

function openPanel(id) {
  choose({ ticket: id });
  revealInGraph(id);
  byId("panel").focus();
}

function closePanel() {
  const element = elementOf(chosen.ticket);
  choose({ ticket: "" });
  element?.focus();
}
