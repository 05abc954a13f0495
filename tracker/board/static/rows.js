// One file's hunks, unified or side by side, with what belongs under each line.

import { h } from "./dom.js";
import { plural } from "./format.js";

// In rows. The browser lays out only the blocks that are in sight.
const BLOCK = 200;

// `under(row)` gives what follows a row. `context` has the file's `lines` once they have come, the
// gaps that are `open`, and what to `expand` one with, unless that cannot be done.
export function hunkRows(hunks, { isSplit, under, context }) {
  const parts = [];
  let [old, next] = [1, 1];
  const gap = (until, heading) => {
    const [from, shift] = [next, old - next];
    if (until <= from) return;
    const lines = context.open.has(from) && context.lines?.slice(from - 1, until - 1);
    if (!lines) return parts.push(gapRow(until - from, heading, context.expand?.bind(null, from)));
    const row = (tokens, at) => ({ sign: " ", old: from + at + shift, new: from + at, tokens });
    parts.push(blocksOf(lines.map(row), isSplit, under));
  };
  for (const { heading, rows } of hunks) {
    gap(rows.find((row) => row.new)?.new ?? next, heading);
    parts.push(blocksOf(rows, isSplit, under));
    old = (rows.findLast((row) => row.old)?.old ?? old - 1) + 1;
    next = (rows.findLast((row) => row.new)?.new ?? next - 1) + 1;
  }
  // Git gives three lines of context, so a file that ends in fewer has no more.
  const last = hunks.at(-1)?.rows.slice(-3) ?? [];
  if (context.expand && last.length === 3 && last.every(({ sign }) => sign === " "))
    gap((context.lines?.length ?? Infinity) + 1, "");
  return parts.flat();
}

function gapRow(count, heading, onclick) {
  const what = count < Infinity ? plural(count, "line") : "the rest";
  return onclick
    ? h("button.hunk", { onclick }, h("b", {}, `Show ${what}`), heading)
    : h("p.hunk", {}, heading || "⋯");
}

function blocksOf(rows, isSplit, under) {
  const lines = isSplit
    ? pairsOf(rows).map(([left, right]) => [
        h("div.pair", {}, codeRow(left, "old"), codeRow(right, "new")),
        [...new Set([left, right])].flatMap((row) => (row ? under(row) : [])),
      ])
    : rows.map((row) => [codeRow(row), under(row)]);
  return [...Map.groupBy(lines, (_, at) => Math.floor(at / BLOCK)).values()].map((some) =>
    h("div.block", { style: { containIntrinsicHeight: `auto ${some.length * 18}px` } }, some),
  );
}

// Each added line goes beside the first removed one before it that has none.
function pairsOf(rows) {
  const pairs = [];
  let free = 0;
  for (const row of rows) {
    if (row.sign === "+" && pairs[free]) pairs[free++][1] = row;
    else if (row.sign === "-") pairs.push([row, null]);
    else free = pairs.push([row.sign === " " ? row : null, row]);
  }
  return pairs;
}

function codeRow(row, side) {
  if (!row) return h("div.row.absent");
  const numbers = { "data-old": side !== "new" && row.old, "data-new": side !== "old" && row.new };
  const code = row.tokens.map(([style, text]) => (style ? h(`span.${style}`, {}, text) : text));
  const sign = { "data-sign": row.sign };
  return h("div.row", { ...sign, ...numbers }, h("code", sign, code));
}
