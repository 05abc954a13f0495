// The controls above the views.

import { mark, openPanel } from "./card.js";
import { h } from "./dom.js";
import { startNewTicket } from "./editing.js";
import { clock, duration } from "./format.js";
import { button } from "./forms.js";
import { CAN_ACT } from "./server.js";
import { board, choose, chosen, LIVE, prefer, preferences, session } from "./state.js";
import { chosenStates, inChosenSpec, isFinished, STATES, stateOf } from "./tickets.js";

export function header(views) {
  const specs = board.data.specs.map(({ spec }) => spec);
  const tabs = views.map((view, at) => {
    const name = view[0].toUpperCase() + view.slice(1);
    const props = { title: `${name} (${at + 1})`, "aria-pressed": String(view === chosen.view) };
    return h("button", { ...props, onclick: () => choose({ view, review: "" }) }, name);
  });
  const theme = {
    id: "theme",
    "aria-label": "Switch between light and dark",
    onclick: switchTheme,
  };
  return h(
    "header",
    {},
    h("h1", {}, board.data.name),
    specs.length === 1 && !chosen.spec
      ? h("p.spec", {}, specs[0])
      : select("spec", "All specs", specs),
    h("nav", { id: "views", "aria-label": "View" }, tabs),
    h("input", {
      id: "search",
      type: "search",
      placeholder: "Search  /",
      "aria-label": "Search tickets",
      autocomplete: "off",
      value: chosen.search,
      oninput: ({ target }) => choose({ search: target.value, review: "" }),
    }),
    h("span", { id: "connection", "data-connection": session.connection }, connectionInWords()),
    h("button.icon", theme, "◐"),
  );
}

export function summary(tickets) {
  const [groups, states] = [Map.groupBy(tickets, stateOf), chosenStates()];
  const chips = Object.keys(STATES).map((state) => {
    const isOn = states.includes(state);
    const status = (isOn ? states.filter((it) => it !== state) : [...states, state]).join(",");
    const props = { key: state, "aria-pressed": String(isOn), onclick: () => choose({ status }) };
    const count = h("b", {}, String(groups.get(state)?.length ?? 0));
    return (
      (isOn || groups.has(state)) && h("button.chip", props, mark(state), STATES[state], count)
    );
  });
  const labels = board.data.tickets.filter(inChosenSpec).flatMap((ticket) => ticket.labels);
  const done = tickets.filter(isFinished).length;
  const meter = h("progress", { max: tickets.length || 1, value: done, "aria-hidden": "true" });
  const specs = board.data.specs.filter(inChosenSpec);
  return h(
    "div",
    { key: "summary", id: "summary" },
    h("div", { id: "filters", role: "group", "aria-label": "Filter by status" }, chips),
    (labels.length > 0 || chosen.label) && select("label", "Any label", labels.sort()),
    h("p", { id: "progress" }, `${done} of ${tickets.length} finished`, meter),
    specs.length === 1 &&
      button("Spec", () => openPanel(specs[0].spec), { title: "Its changes, usage and run" }),
    CAN_ACT && button("New", startNewTicket, { title: "Create a ticket" }),
  );
}

// What is chosen stays on offer after it has gone, or there would be no way to undo it.
function select(id, all, values) {
  const options = [...new Set(["", ...values, chosen[id]])].map((value) =>
    h("option", { key: value, value }, value || all),
  );
  const onchange = ({ target }) => choose({ [id]: target.value });
  return h("select", { id, "aria-label": id, value: chosen[id], onchange }, options);
}

function connectionInWords() {
  if (!LIVE) return `As of ${clock(board.data.now)}`;
  const age = duration(Math.round((Date.now() - session.lostAt) / 1000) * 1000);
  return { live: "Live", lost: `Disconnected ${age} ago` }[session.connection];
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (preferences.theme || system) === "dark" ? "light" : "dark";
  prefer("theme", next === system ? "" : next);
}
