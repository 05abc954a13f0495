// Every attempt against time, under a chart of how many workers were busy at once.

// Seconds between the marks of the axis.
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];
const timeline = { recycle: recycler() };

function drawTimeline(tickets) {
  const rows = tickets
    .filter((ticket) => ticket.attempts.length)
    .map((ticket) => ({ ticket, spans: ticket.attempts.map((a) => spanOf(ticket, a)) }))
    .sort((a, b) => a.spans[0].start - b.spans[0].start);
  if (!rows.length) {
    const note = html("p.nothing", {}, "No attempts yet. ", html("code", {}, "tracker run"), " starts some.");
    return setChildren(byId("timeline"), [note]);
  }
  const spans = rows.flatMap((row) => row.spans);
  const load = loadOf(spans);
  const scale = scaleOf(load, most(spans.map((span) => span.end)));
  const lanes = rows.map((row) => lane(row, scale));
  setChildren(byId("timeline"), [figures(spans, load, scale), chart(load, scale), ...lanes]);
}

// A worker works from `start` to `worked`. From then to `end` its result waits for a verdict.
function spanOf(ticket, attempt) {
  const start = Date.parse(attempt.started);
  const open = Math.min(now(), Date.parse(attempt.expires));
  const worked = Math.max(start, Date.parse(attempt.finished ?? attempt.ended) || open);
  const end = Date.parse(attempt.ended) || (attempt.result === "complete" ? open : worked);
  const steps = Object.entries(ticket.step_times[attempt.number] ?? {});
  return { attempt, start, worked, end: Math.max(worked, end), steps };
}

// Each time at which the number of busy workers changed, and the number from then on.
function loadOf(spans) {
  const changes = spans.flatMap(({ start, worked }) => [[start, 1], [worked, -1]]);
  changes.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let busy = 0;
  return changes.map(([time, change]) => ({ time, busy: (busy += change) }));
}

// Runs can be days apart, so long idle times are cut out. `at` gives a time's place, from 0 to 1.
function scaleOf(load, end) {
  const pauses = load.map(({ time, busy }, at) => ({ from: time, to: load[at + 1]?.time ?? end, busy }));
  const length = ({ from, to }) => to - from;
  const active = Math.max(1, sum(pauses.filter((pause) => pause.busy).map(length)));
  const cuts = pauses.filter((pause) => !pause.busy && length(pause) > Math.max(60000, active));
  const elapsed = Math.max(1, end - load[0].time - sum(cuts.map(length)));
  const stub = (elapsed * 0.2) / Math.max(5, cuts.length);
  const removed = (time, cut) =>
    Math.max(0, Math.min(time, cut.to) - cut.from) * (1 - stub / length(cut));
  const whole = elapsed + stub * cuts.length;
  const at = (time) => (time - load[0].time - sum(cuts.map((cut) => removed(time, cut)))) / whole;
  const starts = [load[0].time, ...cuts.map((cut) => cut.to)];
  const stretches = starts.map((from, index) => ({ from, to: cuts[index]?.from ?? end }));
  return { at, elapsed, stretches, cuts };
}

const percent = (share) => `${(share * 100).toFixed(3)}%`;
const between = (scale, from, to) => ({
  left: percent(scale.at(from)),
  width: percent(scale.at(to) - scale.at(from)),
});

function figures(spans, load, scale) {
  const work = sum(spans.map((span) => span.worked - span.start));
  const shown = {
    elapsed: duration(scale.elapsed),
    "of work": duration(work),
    "at once, on average": (work / scale.elapsed).toFixed(1),
    "at most": String(most(load.map(({ busy }) => busy))),
    [spans.length === 1 ? "attempt" : "attempts"]: String(spans.length),
  };
  const items = Object.entries(shown).map(([name, value]) => html("p", {}, html("b", {}, value), " ", name));
  const key = (kind, text) => html("span", {}, html(`i.key.${kind}`), text);
  const stepped = spans.some((span) => span.steps.length) && key("step", "step done");
  const legend = html("div", {}, key("working", "working"), key("queued", "waiting to land"), stepped);
  return html("div.figures", {}, items, legend);
}

function chart(load, scale) {
  const peak = most([1, ...load.map(({ busy }) => busy)]);
  const steps = load.map(({ time, busy }) => `H${scale.at(time) * 1000}V${peak - busy}`).join("");
  const area = svg(
    "svg",
    { viewBox: `0 0 1000 ${peak}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: `M0 ${peak}${steps}` }),
  );
  const cuts = scale.cuts.map(({ from, to }) =>
    html("i.cut", { style: between(scale, from, to), title: `Idle for ${duration(to - from)}` }),
  );
  const track = html("span.track", {}, area, cuts, axis(scale));
  return html("div.lane.load", {}, html("span.label", {}, "Workers at once"), track);
}

// Each stretch starts with the time of day, and then counts from it.
function axis(scale) {
  const step = 1000 * (TICKS.find((seconds) => seconds * 8000 >= scale.elapsed) ?? scale.elapsed / 8000);
  const ticks = [];
  // A character's share of the track, which takes about two thirds of the view.
  const character = 11 / byId("timeline").clientWidth;
  let free = 0;
  for (const { from, to } of scale.stretches) {
    for (let time = from; time < to; time += step) {
      const [place, text] = [scale.at(time), time === from ? clock(time) : `+${duration(time - from)}`];
      if (place < free || place > 0.96) continue;
      ticks.push(html("small.tick", { style: { left: percent(place) } }, text));
      free = place + (text.length + 1) * character;
    }
  }
  return ticks;
}

function lane({ ticket, spans }, scale) {
  const state = stateOf(ticket);
  const row = timeline.recycle(ticket.id, [state, ticket.title, nameOf(ticket)], () =>
    html(
      "button.lane",
      { "data-ticket": ticket.id },
      html("span.label", { title: `${ticket.title} · ${STATES[state]}` }, mark(state), html("span", {}, nameOf(ticket))),
      html("span.track"),
    ),
  );
  row.lastChild.replaceChildren(...spans.flatMap((span) => bars(span, scale)));
  return row;
}

function bars({ attempt, start, worked, end, steps }, scale) {
  const [state, outcome] = outcomeOf(attempt);
  const title = `Attempt ${attempt.number}: ${outcome}, ${duration(worked - start)} from ${clock(start)}`;
  const ends = steps.map(([, time]) => Date.parse(time)).filter((time) => time > start && time < worked);
  const style = between(scale, start, worked);
  return [
    html("span.queue", { "data-state": state, style: between(scale, worked, end) }),
    html("span.bar", { "data-state": state, title, style }, html("span", {}, `${board.data.marks[state]} ${duration(worked - start)}`)),
    ...ends.map((time) => html("i.step", { style: { left: percent(scale.at(time)) } })),
  ];
}

// The state that an attempt is coloured and marked as, and the word for what became of it.
function outcomeOf({ verdict, result }) {
  const outcomes = {
    accepted: ["complete", "landed"],
    reclaimed: ["failed", "sent back"],
    failed: ["failed", "failed"],
    interrupted: ["skipped", "interrupted"],
    superseded: ["skipped", "superseded"],
    complete: ["in-progress", "waiting to land"],
    blocked: ["blocked", "blocked"],
    "needs-input": ["blocked", "needs input"],
  };
  return outcomes[verdict ?? result] ?? ["in-progress", "running"];
}
