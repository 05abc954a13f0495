// Sugiyama's method for one connected graph: layers, an order with few crossings, then heights.

import { least, most, sum } from "./lists.js";

export const NODE = { width: 196, height: 92, gap: 20 };
export const COLUMN = NODE.width + 52;
const LANE_GAP = 12;
// A longer edge is drawn straight across. Giving each one a lane can take quadratic time.
const LONGEST_LANE = 40;

// Each node has `blockers` and `dependents`. Gives it a `layer` and a `y`, and gives the edges.
export function arrange(nodes) {
  assignLayers(nodes);
  const { layers, edges } = threadEdges(nodes);
  untangle(layers);
  straighten(layers);
  const top = least(layers.map((layer) => layer[0].y - layer[0].height / 2));
  for (const cell of layers.flat()) cell.y -= top;
  const height = most(layers.map((layer) => layer.at(-1).y + layer.at(-1).height / 2));
  return { nodes, edges, cells: layers.flat(), columns: layers.length, height };
}

function assignLayers(nodes) {
  const waits = new Map(nodes.map((node) => [node, node.blockers.length]));
  const order = [];
  const place = (node) => {
    node.layer = most([0, ...node.blockers.map((b) => (waits.has(b) ? 0 : b.layer + 1))]);
    waits.delete(node);
    order.push(node);
  };
  nodes.filter((node) => !node.blockers.length).forEach(place);
  for (let at = 0; at < nodes.length; at++) {
    // Only a cycle leaves nothing to go on with. One of its edges will point backwards.
    if (at === order.length) place(onCycle(waits));
    for (const next of order[at].dependents.filter((node) => waits.has(node))) {
      waits.set(next, waits.get(next) - 1);
      if (!waits.get(next)) place(next);
    }
  }
  tighten(nodes);
  // Moving a node up to its dependents shortens more edges than it stretches.
  for (const node of order.reverse()) {
    if (node.dependents.length > node.blockers.length) {
      node.layer = Math.max(node.layer, least(node.dependents.map((d) => d.layer)) - 1);
    }
  }
}

function onCycle(unplaced) {
  const seen = new Set();
  let [node] = unplaced.keys();
  for (; !seen.has(node); node = node.blockers.find((b) => unplaced.has(b))) seen.add(node);
  return node;
}

// Slides whole side branches up to where they are needed, until edges that skip no layer connect
// every node. It grows one such tree, and moves it to meet its nearest neighbour.
function tighten(nodes) {
  const tree = new Set();
  let loose = [];
  for (let reached = [nodes[0]]; reached.length; ) {
    for (const node of new Set(reached)) {
      tree.add(node);
      for (const to of node.dependents) if (to.layer > node.layer) loose.push([node, to]);
      for (const from of node.blockers) if (from.layer < node.layer) loose.push([from, node]);
    }
    loose = loose.filter(([from, to]) => tree.has(from) !== tree.has(to));
    const slack = ([from, to]) => to.layer - from.layer - 1;
    const shortest = least(loose.map(slack));
    const nearest = loose.find((edge) => slack(edge) === shortest);
    const shift = nearest && (tree.has(nearest[0]) ? shortest : -shortest);
    if (shift) for (const node of tree) node.layer += shift;
    reached = loose.filter((edge) => !slack(edge)).map((edge) => edge.find((n) => !tree.has(n)));
  }
  const first = least(nodes.map((node) => node.layer));
  for (const node of nodes) node.layer -= first;
}

// An edge that skips layers runs in a lane through them. A node's edges share one lane.
function threadEdges(nodes) {
  const layers = [];
  const edges = [];
  const add = (cell, height) => {
    layers[cell.layer] ??= [];
    layers[cell.layer].push(Object.assign(cell, { height, before: [], after: [] }));
    return cell;
  };
  const join = (left, right) => {
    left.after.push(right);
    right.before.push(left);
  };
  for (const node of nodes) add(node, NODE.height);
  for (const from of nodes) {
    const lane = [from];
    for (const to of from.dependents) {
      const span = to.layer - from.layer;
      const threaded = span > 0 && span <= LONGEST_LANE;
      while (threaded && lane.length < span) {
        lane.push(add({ layer: from.layer + lane.length }, 0));
        join(lane.at(-2), lane.at(-1));
      }
      if (threaded) join(lane[span - 1], to);
      edges.push({ from, to, through: threaded ? lane.slice(1, span) : [] });
    }
  }
  const used = layers.filter(Boolean);
  for (const [at, layer] of used.entries()) for (const cell of layer) cell.layer = at;
  return { layers: used, edges };
}

function untangle(layers) {
  const number = (layer) => {
    for (const [at, cell] of layer.entries()) cell.rank = at;
  };
  layers.forEach(number);
  let best = { count: crossings(layers), layers: layers.map((layer) => [...layer]) };
  for (let sweep = 0; sweep < 16 && best.count; sweep++) {
    const [side, inTurn] = sweep % 2 ? ["after", [...layers].reverse()] : ["before", layers];
    for (const layer of inTurn) {
      // A cell with no neighbour on that side has no reason to move.
      const linked = layer.filter((cell) => cell[side].length);
      for (const cell of linked) cell.pull = sum(cell[side].map((c) => c.rank)) / cell[side].length;
      linked.sort((a, b) => b.pull - a.pull || b.rank - a.rank);
      for (const [at, cell] of layer.entries()) layer[at] = cell[side].length ? linked.pop() : cell;
      number(layer);
    }
    layers.forEach(swapNeighbours);
    const count = crossings(layers);
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
  }
  Object.assign(layers, best.layers);
}

function swapNeighbours(layer) {
  for (let at = 1; at < layer.length; at++) {
    const [upper, lower] = [layer[at - 1], layer[at]];
    let saved = 0;
    for (const side of ["before", "after"]) {
      for (const a of upper[side]) for (const b of lower[side]) saved += Math.sign(a.rank - b.rank);
    }
    if (saved > 0) [layer[at - 1], layer[at], lower.rank, upper.rank] = [lower, upper, at - 1, at];
  }
}

// Two edges cross when their ends are in opposite orders. A Fenwick tree counts such pairs.
function crossings(layers) {
  let count = 0;
  for (let at = 1; at < layers.length; at++) {
    const tree = new Uint32Array(layers[at].length + 1);
    const ends = layers[at - 1].flatMap((c) => c.after.map((e) => e.rank).sort((a, b) => a - b));
    ends.forEach((rank, seen) => {
      count += seen;
      for (let i = rank + 1; i > 0; i -= i & -i) count -= tree[i];
      for (let i = rank + 1; i < tree.length; i += i & -i) tree[i]++;
    });
  }
  return count;
}

// Draws each cell towards its neighbours, and lanes hardest, so that long edges run level.
function straighten(layers) {
  for (const layer of layers) settle(layer, () => 0);
  for (let sweep = 0; sweep < 30; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      settle(layer, (cell) => {
        const near = [...cell.before, ...cell.after];
        const weight = (other) => (cell.height || other.height ? 1 : 6);
        return near.length ? sum(near.map((c) => c.y * weight(c))) / sum(near.map(weight)) : cell.y;
      });
    }
  }
}

// The heights nearest to those wanted that keep a layer's order and gaps: cells that would
// collide are pooled, and move as a block.
function settle(layer, wanted) {
  const blocks = [];
  let offset = 0;
  layer.forEach((cell, at) => {
    const above = layer[at - 1];
    const gap = above?.height || cell.height ? NODE.gap : LANE_GAP;
    cell.offset = offset += above ? (above.height + cell.height) / 2 + gap : 0;
    const block = { from: at, to: at + 1, y: wanted(cell) - offset };
    while (blocks.at(-1)?.y > block.y) {
      const last = blocks.pop();
      block.y += ((last.y - block.y) * (last.to - last.from)) / (block.to - last.from);
      block.from = last.from;
    }
    blocks.push(block);
  });
  for (const { from, to, y } of blocks) {
    for (const cell of layer.slice(from, to)) cell.y = y + cell.offset;
  }
}
