// The controls above the views, and the tickets that they leave to be shown.

const header = { recycle: recycler(), texts: new WeakMap() };

// A browser may refuse storage to a page that was opened from a file.
function recall(name) {
  try {
    return localStorage.getItem(`tracker.${name}`);
  } catch {
    return null;
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(`tracker.${name}`, value);
  } catch {
    // The choice then lasts as long as the page.
  }
}

function searchText(ticket) {
  if (!header.texts.has(ticket)) {
    const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&#x27;": "'" };
    const body = ticket.html.replace(/<[^>]*>|&#?\w+;/g, (found) => entities[found] ?? "");
    const parts = [ticket.id, ticket.title, ...Object.values(ticket.fields).flat(), body];
    header.texts.set(ticket, parts.join("\n").normalize("NFKC").toLowerCase());
  }
  return header.texts.get(ticket);
}

// Every choice but the status, so that the status buttons can count what each would show.
function matchingTickets() {
  const words = chosen.search.normalize("NFKC").toLowerCase().split(/\s+/).filter(Boolean);
  return board.data.tickets.filter(
    (ticket) =>
      (!chosen.spec || ticket.spec === chosen.spec) &&
      (!chosen.label || ticket.labels.includes(chosen.label)) &&
      words.every((word) => searchText(ticket).includes(word)),
  );
}

function drawHeader(tickets) {
  const { name, specs } = board.data;
  document.title = `${chosen.spec || name} · tracker`;
  byId("name").textContent = name;
  const labels = [...new Set(board.data.tickets.flatMap((ticket) => ticket.labels))].sort();
  drawSelect("spec", specs.length === 1 ? specs[0].spec : "All specs", specs.length > 1 ? specs.map((s) => s.spec) : []);
  drawSelect("label", "Any label", labels);
  byId("label").hidden = byId("label").disabled;
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", button.dataset.view === chosen.view);
  }
  drawFilters(groupBy(tickets, stateOf));
  drawProgress(tickets);
  drawProblems(board.data.problems);
}

function drawSelect(id, all, values) {
  // What is chosen stays on offer after it has gone, or there would be no way to undo it.
  const offered = [...new Set(["", ...values, chosen[id]])];
  const option = (value) => header.recycle(`${id} ${value}`, all, () => new Option(value || all, value));
  setChildren(byId(id), offered.map(option));
  Object.assign(byId(id), { value: chosen[id], disabled: offered.length === 1 });
}

function drawFilters(groups) {
  const states = Object.keys(STATES).filter((state) => groups.has(state) || chosen.states.has(state));
  const chips = states.map((state) => {
    const chip = header.recycle(state, state, () => html("button.chip", {}, mark(state), STATES[state], html("b")));
    chip.lastChild.textContent = groups.get(state)?.length ?? 0;
    chip.setAttribute("aria-pressed", chosen.states.has(state));
    chip.onclick = () => {
      if (!chosen.states.delete(state)) chosen.states.add(state);
      narrow({});
    };
    return chip;
  });
  setChildren(byId("filters"), chips);
}

function drawProgress(tickets) {
  const done = tickets.filter(isFinished).length;
  const meter = html("progress", { value: done, max: tickets.length || 1, "aria-hidden": "true" });
  byId("progress").replaceChildren(`${done} of ${tickets.length} finished`, meter);
}

function drawProblems(problems) {
  const [summary, list] = byId("problems").children;
  const text = ({ path, line, severity, message }) => [html("code", {}, `${path}:${line}`), ` ${severity}: ${message}`];
  byId("problems").hidden = !problems.length;
  summary.textContent = plural(problems.length, "problem");
  list.replaceChildren(...problems.map((problem) => html("li", {}, text(problem))));
}

function listenToHeader() {
  const root = document.documentElement;
  root.dataset.theme = recall("theme") ?? "";
  byId("theme").onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    remember("theme", (root.dataset.theme = next === system ? "" : next));
  };
  for (const id of ["spec", "label", "search"]) {
    byId(id).oninput = () => narrow({ [id]: byId(id).value });
  }
  for (const button of byId("views").children) {
    button.onclick = () => choose({ view: button.dataset.view });
  }
}
