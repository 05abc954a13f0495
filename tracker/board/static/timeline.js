// What each task was doing against time, under a sum of where the runs' time went.

import { mark, opening, openPanel } from "./card.js";
import { h } from "./dom.js";
import { clock, duration } from "./format.js";
import { most } from "./lists.js";
import { KINDS, lengthOf, periodsOf, scaleOf } from "./periods.js";
import { board, now } from "./state.js";
import { nameOf, specOf, stateOf } from "./tickets.js";

// Seconds between the marks of the axis.
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];

export function timelineView(tickets) {
  const specs = [...new Set(tickets.map(({ spec }) => spec))]
    .map((spec) => board.data.about[spec])
    .filter(Boolean);
  const timed = (start, end) => ({
    from: Date.parse(start),
    to: Math.max(Date.parse(start), Date.parse(end) || now()),
  });
  const runs = specs.flatMap(({ timeline }) => timeline.runs.map((run) => timed(...run)));
  const spans = specs.flatMap(({ timeline }) =>
    timeline.spans.map((it) => ({ ...it, ...timed(it.start, it.end) })),
  );
  const periods = periodsOf(runs, spans);
  const frame = { key: "timeline", id: "timeline", "aria-label": "Timeline" };
  if (!periods.some(({ kind }) => kind)) {
    return h(
      "section",
      frame,
      h(
        "p.nothing",
        {},
        "Nothing has run yet. ",
        h("code", {}, "tracker run"),
        " starts the work.",
      ),
    );
  }
  const [scale, shown] = [scaleOf(periods), new Set(tickets.map(({ id }) => id))];
  const tasks = [
    ...Map.groupBy(
      spans.sort((a, b) => a.from - b.from),
      ({ task }) => task,
    ),
  ];
  const lanes = tasks
    .filter(([task]) => shown.has(task) || task.includes("/."))
    .map(([task, own]) => lane(task, own, scale));
  const usage = specs.length === 1 && specs[0].usage;
  return h(
    "section",
    frame,
    figures(periods, scale, usage),
    shares(periods, scale),
    chart(periods, scale),
    lanes,
  );
}

const percent = (share) => `${(share * 100).toFixed(3)}%`;
const between = (scale, { from, to }) => ({
  left: percent(scale.at(from)),
  width: percent(scale.at(to) - scale.at(from)),
});

function figures(periods, { elapsed }, usage) {
  const work = lengthOf(
    periods.map(({ from, to, workers }) => ({ from: 0, to: (to - from) * workers })),
  );
  const shown = {
    elapsed: duration(elapsed),
    "of work": duration(work),
    "at once, on average": (work / elapsed).toFixed(1),
    "at most": String(most(periods.map(({ workers }) => workers))),
  };
  const items = Object.entries(shown).map(([name, value]) =>
    h("p", {}, h("b", {}, value), " ", name),
  );
  return h("div.figures", {}, items, usage && h("p.usage", {}, usage));
}

function shares(periods, { elapsed }) {
  const groups = Map.groupBy(periods, ({ kind }) => kind);
  const parts = Object.keys(KINDS)
    .filter((kind) => groups.has(kind))
    .map((kind) => [kind, lengthOf(groups.get(kind))]);
  const bar = parts.map(([kind, time]) =>
    h("i", { "data-kind": kind, style: { width: percent(time / elapsed) } }),
  );
  const names = parts.map(([kind, time]) =>
    h(
      "span",
      { "data-kind": kind, "data-milliseconds": time },
      h("i.key"),
      KINDS[kind],
      " ",
      h("b", {}, duration(time)),
    ),
  );
  return h("div.shares", {}, h("div.whole", {}, bar), h("p", {}, names));
}

function chart(periods, scale) {
  const peak = most([1, ...periods.map(({ workers }) => workers)]);
  const steps = periods
    .map(({ from, workers }) => `H${scale.at(from) * 1000}V${peak - workers}`)
    .join("");
  const box = { viewBox: `0 0 1000 ${peak}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const area = h("svg", box, h("path", { d: `M0 ${peak}${steps}H1000V${peak}` }));
  const cuts = scale.cuts.map((cut) =>
    h("i.cut", { style: between(scale, cut), title: `No run for ${duration(cut.to - cut.from)}` }),
  );
  return h(
    "div.lane.load",
    {},
    h("span.label", {}, "Workers at once"),
    h("span.track", {}, area, cuts, axis(scale)),
  );
}

// Each stretch starts with the time of day, and then counts from it.
function axis(scale) {
  const step =
    1000 * (TICKS.find((seconds) => seconds * 8000 >= scale.elapsed) ?? scale.elapsed / 8000);
  // A character's share of the track, which takes about two thirds of the view.
  const character = 11 / (document.querySelector("main")?.clientWidth || innerWidth);
  const ticks = [];
  let free = 0;
  for (const { from, to } of scale.stretches) {
    for (let time = from; time < to; time += step) {
      const [place, text] = [
        scale.at(time),
        time === from ? clock(time) : `+${duration(time - from)}`,
      ];
      if (place < free || place + text.length * character > 1) continue;
      ticks.push(h("small.tick", { style: { left: percent(place) } }, text));
      free = place + (text.length + 1) * character;
    }
  }
  return ticks;
}

function lane(task, spans, scale) {
  const ticket = board.tickets.get(task);
  const name = ticket
    ? [mark(stateOf(ticket)), h("span", {}, nameOf(ticket))]
    : h("span", {}, task.replace("/.", ": "));
  const props = ticket ? opening(task) : { key: task, onclick: () => openPanel(specOf(task)) };
  const title = [ticket?.title, ticket?.usage].filter(Boolean).join(" · ");
  return h(
    "button.lane",
    props,
    h("span.label", { title }, name),
    h(
      "span.track",
      {},
      spans.map((span) => bar(span, scale)),
    ),
  );
}

function bar(span, scale) {
  const { kind, name, from, to, outcome } = span;
  const label = [name.startsWith(kind) ? "" : KINDS[kind], name].filter(Boolean).join(": ");
  const title = [`${label}, ${duration(to - from)} from ${clock(from)}`, outcome]
    .filter(Boolean)
    .join(", then ");
  const props = { "data-kind": kind, "data-outcome": outcome, title, style: between(scale, span) };
  return h("span.bar", props, h("span", {}, `${label} ${duration(to - from)}`));
}
