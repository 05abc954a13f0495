// A diff by file, with each concern and comment at its place.

import { openReview } from "./card.js";
import { addComment, boxesOn, commentBox, isAt } from "./comments.js";
import { diffOf } from "./diffs.js";
import { h, lazy } from "./dom.js";
import { plural } from "./format.js";
import { button } from "./forms.js";
import { sum } from "./lists.js";
import { concernLine } from "./needs.js";
import { hunkRows } from "./rows.js";
import { ask } from "./server.js";
import { LIVE, redraw } from "./state.js";

// How many files the panel names.
const NAMED = 8;
const NOT_SAVED =
  "This file does not hold these lines. It has the first 20,000 lines of a diff, 10 MB in all, and no file with a secret.";
const contexts = new Map();

export function changesInBrief(target, isChanging) {
  const { files, error } = diffOf(target, isChanging, false);
  const line = (file) => h("p.brief", {}, h("code", {}, file.path), countsOf([file]));
  const more = files.length - NAMED;
  return (
    (files.length > 0 || (LIVE && error)) &&
    h(
      "section",
      { key: "changes", id: "brief" },
      h("h3", {}, "Changes", totalOf(files)),
      error && h("p.quiet", {}, error.message),
      h("div", {}, files.slice(0, NAMED).map(line), more > 0 && h("small", {}, `and ${more} more`)),
      h(
        "p.buttons",
        {},
        button("Review", () => openReview(target)),
      ),
    )
  );
}

export const totalOf = (files) =>
  h("small", {}, plural(files.length, "file"), " ", countsOf(files));

export function countsOf(files) {
  if (files.length === 1 && files[0].added === null) return h("small", {}, "binary");
  const count = (name) => sum(files.map((file) => file[name])).toLocaleString();
  const [added, removed] = [`+${count("added")}`, `−${count("removed")}`];
  return h("span.counts", {}, h("ins", {}, added), " ", h("del", {}, removed));
}

export function changedFile(target, file, { concerns, isSplit, canComment, show }) {
  const hunks = !file.isFolded && file.hunks;
  const rows = hunks ? hunks.flatMap((hunk) => hunk.rows) : [];
  const byRow = Map.groupBy(concerns, (concern) => rowOf(concern, rows));
  const boxes = boxesOn(target).filter(({ path }) => path === file.path);
  const context = contextOf(target, file);
  const under = (row) => [
    ...(byRow.get(row) ?? []).map((concern) => concernLine(concern, false)),
    ...boxes.filter((box) => isAt(row, box)).map((box) => commentBox(target, box)),
  ];
  // A row's own area is its numbers, since its code is another element.
  const onclick = ({ target: row }) => {
    if (!(canComment && row.matches(".row[data-sign]"))) return;
    const { sign, old, new: now } = row.dataset;
    const line = Number(sign === "-" ? old : (now ?? row.nextSibling.dataset.new));
    addComment(target, { path: file.path, line, isOld: sign === "-", code: row.textContent });
  };
  const state = JSON.stringify([concerns, boxes, isSplit, [...context.open]]);
  const isBinary = file.added === null;
  return h(
    "details.file",
    { key: file.path, "data-at": file.at, open: !isBinary || concerns.length > 0 },
    h("summary", {}, h("code", {}, file.path), h("small", {}, file.remark), countsOf([file])),
    byRow.get(undefined)?.map((concern) => concernLine(concern, false)),
    hunks &&
      lazy(
        "div.hunks",
        { onclick, "data-comments": canComment },
        [hunks, state, context.lines],
        () => hunkRows(hunks, { isSplit, under, context }),
      ),
    context.error && h("p.folded", {}, context.error.message),
    !(hunks || isBinary) && inPlaceOfRows(file, show),
  );
}

function inPlaceOfRows(file, show) {
  if (!(LIVE || file.hunks)) return h("p.folded", {}, NOT_SAVED);
  if (!file.isFolded) return h("p.folded", { style: { height: `${file.size * 18}px` } }, "…");
  const name = `Show ${plural(file.added + file.removed, "changed line")}`;
  return h(
    "p.folded",
    {},
    button(name, () => show(file.path)),
  );
}

function contextOf(target, { at, version }) {
  const name = `${target} ${version} ${at}`;
  if (contexts.has(name)) return contexts.get(name);
  const expand = async (from) => {
    context.open.add(from);
    if (!context.lines) {
      const { value, error } = await ask("lines", { target, file: at, version });
      Object.assign(context, { lines: value, error });
    }
    redraw();
  };
  const context = { open: new Set(), expand: LIVE ? expand : undefined };
  contexts.set(name, context);
  return context;
}

function rowOf({ message }, rows) {
  const [isOld, line] = [/^removes /.test(message), message.match(/\bline (\d+)/)?.[1]];
  return line && rows.find((row) => (isOld ? row.old : row.new) === Number(line));
}
