// The dependency graph. Blockers are to the left of what they block.

import { card, openPanel } from "./card.js";
import { h, lazy } from "./dom.js";
import { NODE } from "./layers.js";
import { layOut } from "./layout.js";
import { least, most } from "./lists.js";
import { board, chosen, redraw } from "./state.js";
import { isFinished, isRunning, isSpec, keyOf } from "./tickets.js";
import {
  camera,
  centred,
  fitting,
  isInSight,
  LEGIBLE,
  middleOfView,
  moveCamera,
  pointerHandlers,
  zoom,
} from "./viewport.js";

const graph = { shape: null, layout: null, tickets: [], filters: null, revealed: null };

export function graphView(shown) {
  const specs = new Set(shown.map(({ spec }) => spec));
  const outside = shown.flatMap((ticket) =>
    ticket.blockers
      .flatMap((id) => board.tickets.get(id) ?? [])
      .filter(({ spec }) => !specs.has(spec))
      .map((it) => [it.id, { ...it, spec: ticket.spec, isOutside: true }]),
  );
  graph.tickets = [...shown, ...new Map(outside).values()];
  updateLayout();
  const nodes = graph.tickets.map((ticket) => {
    const { x, y } = graph.layout.boxes.get(ticket.id);
    const props = { style: { left: `${x}px`, top: `${y}px` }, "data-outside": ticket.isOutside };
    return card(ticket, ticket.isOutside ? ticket.id : keyOf(ticket), props);
  });
  const groups = graph.layout.groups.length > 1 ? graph.layout.groups : [];
  const headings = groups.map(({ spec, y }) =>
    h(
      "h2",
      { key: spec, style: { top: `${y}px` } },
      isSpec(spec) ? h("button", { onclick: () => openPanel(spec) }, spec) : spec,
    ),
  );
  const lines = lazy(
    "svg",
    { id: "edges", "aria-hidden": "true" },
    [graph.layout, board.data, chosen.ticket],
    edgeLines,
  );
  const scene = h(
    "div",
    { id: "scene" },
    lines,
    h("div", { id: "nodes", onfocusin: revealFocused }, headings, nodes),
  );
  return h(
    "section",
    { key: "graph", id: "graph", "aria-label": "Dependency graph", drawn: aim },
    h("div", { id: "canvas", ...pointerHandlers }, scene),
    legend(outside.length > 0),
    zoomButtons(),
  );
}

// It depends on the edges alone, so nothing moves while a run changes statuses.
function updateLayout() {
  const shape = JSON.stringify(graph.tickets.map(({ id, blockers }) => [id, blockers]));
  const filters = JSON.stringify([chosen.spec, chosen.label, chosen.search, chosen.status]);
  if (filters !== graph.filters) camera.isFollowing = true;
  graph.filters = filters;
  if (shape === graph.shape) return;
  const [before, layout] = [graph.layout, layOut(graph.tickets)];
  Object.assign(graph, { shape, layout });
  // The ticket nearest to the middle stays where it is on the screen.
  const staying = [...(before?.boxes ?? [])].filter(([id]) => layout.boxes.has(id));
  const middle = middleOfView();
  const distances = staying.map(([, { x, y }]) => Math.hypot(x - middle.x, y - middle.y));
  const [id, old] = staying[distances.indexOf(least(distances))] ?? [];
  if (!old) return;
  camera.x += (old.x - layout.boxes.get(id).x) * camera.scale;
  camera.y += (old.y - layout.boxes.get(id).y) * camera.scale;
}

function edgeLines() {
  const steps = Object.values(board.data.critical).flatMap((path) =>
    path.map((id, at) => [id, path[at + 1]]),
  );
  const next = new Map(steps);
  // Later kinds are drawn over earlier ones.
  const kinds = {
    met: () => true,
    unmet: ({ from }) => !isFinished(board.tickets.get(from)),
    near: ({ from, to }) => chosen.ticket === from || chosen.ticket === to,
    critical: ({ from, to }) => next.get(from) === to,
    cycle: ({ backwards }) => backwards,
  };
  const names = Object.keys(kinds);
  const groups = Map.groupBy(graph.layout.edges, (edge) =>
    names.findLast((name) => kinds[name](edge)),
  );
  return names.map((name) => groups.get(name)?.map(({ path }) => h(`path.${name}`, { d: path })));
}

// Until the reader moves it, the camera shows everything, or else keeps some of the work in sight.
function aim() {
  const { layout, tickets } = graph;
  const whole = fitting(layout);
  const open = tickets.filter((ticket) => !isFinished(ticket)).map(({ id }) => id);
  const best = [
    [chosen.ticket],
    tickets.filter(isRunning).map(({ id }) => id),
    [...board.needs.keys()],
    board.data.ready,
    open,
  ];
  const boxes = best
    .map((ids) => ids.flatMap((id) => layout.boxes.get(id) ?? []))
    .find((some) => some.length);
  if (!camera.isFollowing) moveCamera({});
  else if (whole.scale >= 0.6) moveCamera(whole);
  else if (camera.scale === 0.85 && boxes?.some(isInSight)) moveCamera({});
  else moveCamera(centred(boxes?.[0] ?? { x: 0, y: 0 }, layout, 0.85));
  if (graph.revealed !== chosen.ticket) reveal(chosen.ticket);
  graph.revealed = chosen.ticket;
}

function revealFocused({ target }) {
  if (target.matches(":focus-visible")) reveal(target.dataset.ticket);
}

function reveal(id) {
  const box = graph.layout.boxes.get(id);
  if (!box || (isInSight(box) && camera.scale >= LEGIBLE)) return;
  moveCamera({ ...centred(box, graph.layout, Math.max(camera.scale, 0.85)), isFollowing: false });
}

// Where all the specs together would be too small to read, the one in sight comes first.
export function fitGraph() {
  if (!document.getElementById("canvas")) return;
  const { groups, boxes } = graph.layout;
  const { y, height } = groups.findLast((it) => it.y <= middleOfView().y) ?? groups[0];
  const own = [...boxes.values()].filter((box) => box.y >= y && box.y < y + height);
  const one = fitting({ y, height, width: most(own.map(({ x }) => x)) + NODE.width });
  const whole = fitting(graph.layout);
  const isWhole = whole.scale >= LEGIBLE || (camera.scale === one.scale && camera.y === one.y);
  moveCamera({ ...(isWhole ? whole : one), isFollowing: false });
}

function followWork() {
  camera.isFollowing = true;
  redraw();
}

function legend(hasOutside) {
  const entry = (kind, text) => h("span", {}, h(`i.key.${kind}`), text);
  return h(
    "div",
    { id: "legend" },
    entry("frontier", "frontier"),
    entry("critical", "critical path"),
    hasOutside && entry("outside", "in another spec"),
    graph.layout.edges.some(({ backwards }) => backwards) && entry("cycle", "cycle"),
  );
}

function zoomButtons() {
  return h(
    "div",
    { id: "zoom" },
    h(
      "button.icon",
      { "aria-label": "Zoom out", title: "Zoom out (-)", onclick: () => zoom(1 / 1.3) },
      "−",
    ),
    h(
      "button.icon",
      { "aria-label": "Zoom in", title: "Zoom in (+)", onclick: () => zoom(1.3) },
      "+",
    ),
    h("button.word", { title: "Show this spec, then everything (0)", onclick: fitGraph }, "Fit"),
    h("button.word", { title: "Keep the work under way in sight", onclick: followWork }, "Follow"),
  );
}
