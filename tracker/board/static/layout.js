// Where everything in the graph goes: each connected part is arranged, then the parts are packed.

import { arrange, COLUMN, NODE } from "./layers.js";
import { least, most, sum } from "./lists.js";
import { isFinished, STATES, stateOf } from "./tickets.js";

const HEADING = 44;

// Gives each ticket's box, each edge's path, and the band that each spec takes.
export function layOut(tickets) {
  const parts = connectedParts(tickets).map(arrange);
  for (const part of parts) {
    part.open = part.nodes.some((node) => !isFinished(node.ticket));
    part.spec = [...new Set(part.nodes.map((node) => node.ticket.spec))].sort().join(" + ");
  }
  const stage = (part) => Object.keys(STATES).indexOf(stateOf(part.nodes[0].ticket));
  const alone = (a, b) => (a.nodes.length > 1 ? 0 : stage(a) - stage(b));
  parts.sort((a, b) => b.open - a.open || b.nodes.length - a.nodes.length || alone(a, b));
  // Specs with work left come first, and otherwise they go by name.
  const groups = [...Map.groupBy(parts, (part) => part.spec)];
  groups.sort(([a, [first]], [b, [other]]) => other.open - first.open || a.localeCompare(b));
  const bands = [];
  let height = 0;
  for (const [spec, group] of groups) {
    const y = height;
    if (groups.length > 1) height += HEADING;
    for (const alike of Map.groupBy(group, (part) => part.open).values()) {
      height = pack(alike, columnsFor(alike), height) + NODE.gap;
    }
    bands.push({ spec, y, height: height - y - 2 * NODE.gap });
  }
  const nodes = parts.flatMap((part) => part.nodes);
  return {
    boxes: new Map(nodes.map((n) => [n.ticket.id, { x: n.x, y: n.y - NODE.height / 2 }])),
    edges: parts.flatMap((part) => part.edges).map(route),
    groups: bands,
    width: most([0, ...nodes.map((node) => node.x)]) + NODE.width,
    height: height - 2 * NODE.gap,
  };
}

function connectedParts(tickets) {
  const nodes = new Map(tickets.map((ticket) => [ticket.id, { ticket, dependents: [] }]));
  for (const node of nodes.values()) {
    node.blockers = [...new Set(node.ticket.blockers)].flatMap((id) => nodes.get(id) ?? []);
    for (const blocker of node.blockers) blocker.dependents.push(node);
  }
  for (const first of nodes.values()) {
    const reached = new Set(first.part ? [] : [first]);
    for (const node of reached) {
      node.part = first;
      for (const other of [...node.blockers, ...node.dependents]) reached.add(other);
    }
  }
  return [...Map.groupBy(nodes.values(), (node) => node.part).values()];
}

// Enough for the widest part, and for the whole to have about the shape of a screen.
function columnsFor(parts) {
  const area = sum(parts.map((part) => part.columns * COLUMN * (part.height + NODE.gap)));
  return most([
    4,
    Math.round(Math.sqrt(area * 1.6) / COLUMN),
    ...parts.map((part) => part.columns),
  ]);
}

// Drops each part into the highest place that is wide enough. Gives the bottom of the pile.
function pack(parts, columns, top) {
  const skyline = new Array(columns).fill(top);
  for (const part of parts) {
    const floors = skyline
      .slice(0, columns - part.columns + 1)
      .map((_, at) => most(skyline.slice(at, at + part.columns)));
    const y = least(floors);
    const column = floors.indexOf(y);
    for (const cell of part.cells) {
      cell.x = (column + cell.layer) * COLUMN;
      cell.y = Math.round(cell.y + y);
    }
    skyline.fill(y + part.height + NODE.gap, column, column + part.columns);
  }
  return most(skyline);
}

// Edges bend only in the space between columns, so they never pass behind a ticket.
function route({ from, to, through }) {
  const tip = to.x - 2;
  let [x, y] = [from.x + NODE.width, from.y];
  let path = `M${x} ${y}`;
  for (const cell of through) {
    const middle = (x + cell.x) / 2;
    path += `C${middle} ${y} ${middle} ${cell.y} ${cell.x} ${cell.y}h${NODE.width}`;
    [x, y] = [cell.x + NODE.width, cell.y];
  }
  const backwards = to.layer <= from.layer;
  const [middle, below] = [(x + tip - 6) / 2, Math.max(y, to.y) + NODE.height / 2 + NODE.gap / 2];
  path += backwards
    ? `C${x + 28} ${y} ${x + 28} ${below} ${x} ${below}H${tip}C${tip - 32} ${below} ${tip - 32} ${to.y}`
    : `C${middle} ${y} ${middle} ${to.y}`;
  path += ` ${tip - 6} ${to.y}H${tip}m-5 -4l5 4l-5 4`;
  return { from: from.ticket.id, to: to.ticket.id, path, backwards };
}
