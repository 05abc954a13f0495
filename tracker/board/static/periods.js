// Where a run's time went. Times are in milliseconds.

import { sum } from "./lists.js";

// Where several go on at once, the time counts for the first of them.
export const KINDS = {
  work: "work",
  gate: "gate",
  proof: "proof",
  setup: "setup",
  outage: "outage",
  queue: "queue",
  person: "waiting for a person",
  other: "tracker itself",
};

// Cuts time wherever a run or a span begins or ends. A period with no `kind` lies between runs.
export function periodsOf(runs, spans) {
  const all = [...runs.map((run) => ({ ...run, kind: "other" })), ...spans];
  const events = all.flatMap(({ kind, from, to }) => [
    [from, kind, 1],
    [to, kind, -1],
  ]);
  events.sort(([a], [b]) => a - b);
  const going = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, 0]));
  return events.flatMap(([from, kind, change], at) => {
    going[kind] += change;
    const to = events[at + 1]?.[0];
    const first = Object.keys(going).find((it) => going[it] > 0);
    return to > from ? [{ from, to, kind: first, workers: going.work }] : [];
  });
}

export const lengthOf = (periods) => sum(periods.map(({ from, to }) => to - from));

// Runs can be days apart, so the time between them shrinks to a stub. `at` gives a place from 0 to 1.
export function scaleOf(periods) {
  const [start, end] = [periods[0].from, periods.at(-1).to];
  const cuts = periods.filter(({ kind }) => !kind);
  const elapsed = end - start - lengthOf(cuts);
  const stub = (elapsed * 0.1) / Math.max(5, cuts.length);
  const removed = (time, { from, to }) =>
    Math.max(0, Math.min(time, to) - from) * (1 - stub / (to - from));
  const at = (time) =>
    (time - start - sum(cuts.map((cut) => removed(time, cut)))) / (elapsed + stub * cuts.length);
  const starts = [start, ...cuts.map(({ to }) => to)];
  return {
    at,
    elapsed,
    cuts,
    stretches: starts.map((from, index) => ({ from, to: cuts[index]?.from ?? end })),
  };
}
