// The dependency graph. Blockers are to the left of what they block.

const graph = { shape: null, layout: null, tickets: [], recycle: recycler() };

function drawGraph(tickets) {
  // The layout depends on the edges alone, so nothing moves while a run changes statuses.
  const shape = JSON.stringify(tickets.map((ticket) => [ticket.id, ticket.blocked_by]));
  if (shape !== graph.shape) {
    Object.assign(graph, { shape, layout: layOut(tickets) });
    for (const edge of graph.layout.edges) edge.element = svg("path", { d: edge.path });
    for (const heading of graph.layout.headings) {
      heading.element = html("h2", { style: { top: `${heading.y}px` } }, heading.spec);
    }
  }
  graph.tickets = tickets;
  const nodes = tickets.map((ticket) => {
    const node = card(graph.recycle, ticket, keyOf(ticket));
    const { x, y } = graph.layout.boxes.get(ticket.id);
    Object.assign(node.style, { left: `${x}px`, top: `${y}px` });
    return node;
  });
  setChildren(byId("nodes"), [...graph.layout.headings.map((h) => h.element), ...nodes]);
  drawEdges();
  frameGraph();
  moveCamera({});
}

function drawEdges() {
  const steps = Object.values(board.data.critical).flatMap((path) => path.map((id, at) => [id, path[at + 1]]));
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
  const drawn = groupBy(graph.layout.edges, (edge) => names.findLast((name) => kinds[name](edge)));
  for (const [name, edges] of drawn) for (const edge of edges) edge.element.setAttribute("class", name);
  setChildren(byId("edges"), names.flatMap((name) => drawn.get(name) ?? []).map((e) => e.element));
}

// Until the reader moves it, the camera shows everything, or else the work that is under way.
function frameGraph() {
  if (camera.moved || !graph.layout || byId("graph").hidden) return;
  const whole = fitting(graph.layout);
  const open = graph.tickets.filter((ticket) => !isFinished(ticket));
  const running = graph.tickets.find((ticket) => ticket.status === "in-progress" && ticket.attempt);
  const best = [chosen.ticket, running?.id, ...board.data.ready, open[0]?.id];
  const box = best.map((id) => graph.layout.boxes.get(id)).find(Boolean) ?? { x: 0, y: 0 };
  const width = most([box, ...open.map(({ id }) => graph.layout.boxes.get(id))].map(({ x }) => x)) + NODE.width;
  if (whole.scale >= 0.6) moveCamera(whole);
  else moveCamera({ ...centred(box, { ...graph.layout, width }, 0.85), moved: true });
}

function showWholeGraph() {
  if (graph.layout) moveCamera({ ...fitting(graph.layout), moved: true });
}

function revealInGraph(id) {
  const box = !byId("graph").hidden && graph.layout.boxes.get(id);
  if (!box || (isInSight(box) && camera.scale >= LEGIBLE)) return;
  moveCamera({ ...centred(box, graph.layout, Math.max(camera.scale, 0.85)), moved: true });
}

function listenToGraph() {
  listenToPointers(byId("canvas"));
  new ResizeObserver(frameGraph).observe(byId("canvas"));
  byId("zoom-in").onclick = () => zoom(1.3);
  byId("zoom-out").onclick = () => zoom(1 / 1.3);
  byId("zoom-fit").onclick = showWholeGraph;
  byId("nodes").addEventListener("focusin", ({ target }) => {
    if (target.matches(":focus-visible")) revealInGraph(target.dataset.ticket);
  });
}
