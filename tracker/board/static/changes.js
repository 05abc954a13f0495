// A diff by file, with each concern at its place.

import { h, lazy } from "./dom.js";
import { plural } from "./format.js";
import { button } from "./forms.js";
import { sum } from "./lists.js";
import { concernLine } from "./needs.js";
import { kept } from "./server.js";
import { redraw } from "./state.js";

// In rows. The browser lays out only the blocks that are in sight.
const BLOCK = 200;
const unfolded = new Set();

export function changes(target, concerns, isChanging) {
  const seconds = isChanging ? 3 : Infinity;
  const { value: files = [], error } = kept("diff", { target }, seconds);
  const placed = Map.groupBy(concerns, ({ path }) =>
    files.some((it) => it.path === path) ? path : null,
  );
  const count = (name) => sum(files.map((file) => file[name]));
  const total =
    files.length > 0 &&
    h("small", {}, plural(files.length, "file"), " ", counts(count("added"), count("removed")));
  return (
    (error || files.length > 0) &&
    h(
      "section",
      { key: "changes", id: "changes" },
      h("h3", {}, "Changes", total),
      error && h("p.quiet", {}, error.message),
      placed.get(null)?.map((concern) => concernLine(concern, true)),
      files.map((file, at) => changedFile(target, file, at, placed.get(file.path) ?? [], seconds)),
    )
  );
}

function counts(added, removed) {
  return h("span.counts", {}, h("ins", {}, `+${added}`), " ", h("del", {}, `−${removed}`));
}

function changedFile(target, file, at, concerns, seconds) {
  const name = `${target} ${file.path}`;
  const asked =
    !file.hunks && unfolded.has(name) ? kept("diff", { target, file: at }, seconds) : {};
  const hunks = file.hunks ?? asked.value?.find(({ path }) => path === file.path)?.hunks;
  const rows = hunks?.flatMap((hunk) => hunk.rows) ?? [];
  const byRow = Map.groupBy(concerns, (concern) => rowOf(concern, rows));
  const unfold = () => {
    unfolded.add(name);
    redraw();
  };
  const isBinary = file.added === null;
  const show = button(`Show ${plural(file.added + file.removed, "changed line")}`, unfold);
  return h(
    "details.file",
    { key: file.path, open: !isBinary || concerns.length > 0 },
    h(
      "summary",
      {},
      h("code", {}, file.path),
      h("small", {}, file.remark),
      isBinary ? h("small", {}, "binary") : counts(file.added, file.removed),
    ),
    byRow.get(undefined)?.map((concern) => concernLine(concern, false)),
    hunks &&
      lazy("div.hunks", {}, [hunks, JSON.stringify(concerns)], () =>
        hunks.map((hunk) => hunkRows(hunk, byRow)),
      ),
    !(hunks || isBinary) && h("p.folded", {}, asked.error?.message ?? show),
  );
}

function rowOf({ message }, rows) {
  const line = Number(message.match(/\bline (\d+)/)?.[1]);
  return line ? rows.find((row) => row.new === line) : undefined;
}

function hunkRows({ heading, rows }, concerns) {
  const blocks = Map.groupBy(rows, (_, at) => Math.floor(at / BLOCK)).values();
  const line = (row) => [
    h(
      "div.row",
      { "data-sign": row.sign, "data-old": row.old, "data-new": row.new },
      h(
        "code",
        { "data-sign": row.sign },
        row.tokens.map(([style, text]) => (style ? h(`span.${style}`, {}, text) : text)),
      ),
    ),
    concerns.get(row)?.map((concern) => concernLine(concern, false)),
  ];
  const isApart = (rows[0].old ?? rows[0].new) > 1;
  const block = (some) =>
    h(
      "div.block",
      { style: { containIntrinsicHeight: `auto ${some.length * 18}px` } },
      some.map(line),
    );
  return [isApart && h("p.hunk", {}, heading || "⋯"), [...blocks].map(block)];
}
