// Takes in the data, keeps the reader's choices in the address, and draws.

const VIEWS = { graph: drawGraph, columns: drawColumns, timeline: drawTimeline };
const IN_ADDRESS = ["view", "spec", "ticket"];
let received = null;

function receive(text) {
  if (text === received) return;
  const data = JSON.parse((received = text));
  Object.assign(board, {
    data,
    tickets: new Map(data.tickets.map((ticket) => [ticket.id, ticket])),
    critical: new Set(Object.values(data.critical).filter((path) => path.length > 1).flat()),
    expired: new Set(data.expired),
  });
  draw();
}

function draw() {
  const focused = document.activeElement.closest("main [data-ticket]")?.dataset.ticket;
  const matching = matchingTickets();
  const tickets = matching.filter((t) => !chosen.states.size || chosen.states.has(stateOf(t)));
  drawHeader(matching);
  drawPanel();
  for (const view in VIEWS) byId(view).hidden = view !== chosen.view || !tickets.length;
  byId("empty").hidden = tickets.length > 0;
  byId("empty").textContent = board.tickets.size ? "No ticket matches." : "No tickets yet.";
  if (tickets.length) VIEWS[chosen.view](tickets);
  for (const element of ticketElements()) {
    if (element.dataset.ticket === chosen.ticket) element.setAttribute("aria-current", true);
    else element.removeAttribute("aria-current");
  }
  if (focused && document.activeElement === document.body) elementOf(focused)?.focus({ preventScroll: true });
}

function choose(changes) {
  Object.assign(chosen, changes);
  const pairs = IN_ADDRESS.filter((name) => chosen[name]).map((name) => [name, chosen[name]]);
  const address = `#${new URLSearchParams(pairs)}`;
  if (address !== location.hash) history.replaceState(null, "", address);
  draw();
}

// A choice that changes which tickets are shown, so that the graph is framed anew.
function narrow(changes) {
  camera.moved = false;
  choose(changes);
}

function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name of IN_ADDRESS) chosen[name] = address.get(name) ?? "";
  if (!Object.hasOwn(VIEWS, chosen.view)) chosen.view = "graph";
}

function say(connection, text) {
  byId("connection").className = connection;
  byId("connection").textContent = text;
}

// A browser allows a server only six connections, so a hidden tab gives up its own.
function follow() {
  let events = null;
  const connect = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("events");
    events.onopen = () => say("live", "Live");
    events.onerror = () => say("lost", "Disconnected");
    events.onmessage = ({ data }) => receive(data);
  };
  document.addEventListener("visibilitychange", connect);
  connect();
  setInterval(() => {
    if (events?.readyState !== EventSource.OPEN) return;
    followLog();
    const running = board.data.tickets.some((t) => t.status === "in-progress" && t.attempt);
    if (running && chosen.view === "timeline") draw();
  }, 1000);
}

function start() {
  listenToHeader();
  listenToGraph();
  document.addEventListener("keydown", onKey);
  byId("stage").addEventListener("click", (event) => {
    const element = event.target.closest("[data-ticket]");
    if (!element) return;
    event.preventDefault();
    openPanel(element.dataset.ticket);
  });
  addEventListener("hashchange", () => {
    readAddress();
    narrow({});
  });
  readAddress();
  receive(byId("data").textContent);
  if (LIVE) follow();
  else say("", `As of ${clock(board.data.now)}`);
}

start();
