// A ticket's or a spec's changes at full width, with what a verdict needs beside them.

import { actions, verbsOf } from "./actions.js";
import { changedFile, countsOf, totalOf } from "./changes.js";
import { boxesOn, commentBox, isAt } from "./comments.js";
import { description } from "./description.js";
import { diffOf } from "./diffs.js";
import { h } from "./dom.js";
import { button } from "./forms.js";
import { BRIEF, concernLine, needsInFull } from "./needs.js";
import { kept } from "./server.js";
import { board, choose, chosen, prefer, preferences, redraw } from "./state.js";
import { isRunning, isSpec, specOf } from "./tickets.js";

// In pixels: a narrower page has no room for both sides and both panes.
const WIDE = 1700;
const PHONE = 760;
// The panes that the reader has shown or hidden, and the file that is being read.
const panes = {};
let reading = 0;

export const REVIEW_KEYS = {
  j: () => goToNext(".file > summary", 1),
  k: () => goToNext(".file > summary", -1),
  n: () => goToNext(".concern", 1),
  p: () => goToNext(".concern", -1),
  s: () => prefer("sides", preferences.sides ? "" : "both"),
  Escape: () => choose({ review: "" }),
};

export function isReviewing() {
  const target = chosen.review;
  return board.tickets.has(target) || isSpec(target) || board.needs.has(target);
}

export function review() {
  const [target, ticket] = [chosen.review, board.tickets.get(chosen.review)];
  const { files, error, isKnown, show } = diffOf(target, ticket && isRunning(ticket), true);
  const concerns = Map.groupBy(concernsOf(target), ({ path }) =>
    files.some((it) => it.path === path) ? path : null,
  );
  const isSplit = Boolean(preferences.sides) && innerWidth > PHONE;
  const hasStrays = boxesOn(target).some((box) => isKnown && !isOnShow(box, files));
  const hasRoom = innerWidth > (isSplit ? WIDE : PHONE);
  const shown = { Files: innerWidth > PHONE, Details: hasRoom || hasStrays, ...panes };
  const options = { isSplit, show, canComment: verbsOf(target).includes("Reclaim") };
  const each = files.map((file) =>
    changedFile(target, file, { ...options, concerns: concerns.get(file.path) ?? [] }),
  );
  return h(
    "div",
    { key: target, id: "review" },
    reviewBar(target, files, shown, show),
    h(
      "div.panes",
      {},
      shown.Files && fileList(files, concerns),
      h(
        "section",
        { id: "changes", "aria-label": "Changes", tabindex: -1, onscroll: followReading },
        error && h("p.folded", {}, error.message),
        isKnown && !files.length && h("p.folded", {}, "Nothing has changed."),
        concerns.get(null)?.map((concern) => concernLine(concern, true)),
        each,
      ),
      shown.Details &&
        h("aside", { id: "panel", "aria-label": "Details" }, besideIt(target, files)),
    ),
  );
}

function concernsOf(target) {
  const needs = board.data.needs.filter((it) => it.target === target || it.spec === target);
  const open = needs.flatMap((need) => need.concerns);
  return open.length ? open : (board.tickets.get(target)?.attempts.at(-1)?.concerns ?? []);
}

function reviewBar(target, files, shown, show) {
  const toggle = (name, isOn, onclick, title) =>
    button(name, onclick, { key: name, "aria-pressed": String(Boolean(isOn)), title });
  const pane = (name) =>
    toggle(name, shown[name], () => {
      panes[name] = !shown[name];
      redraw();
    });
  const back = { "aria-label": "Close", title: "Back (Esc)", onclick: REVIEW_KEYS.Escape };
  return h(
    "div.bar-of-review",
    {},
    h("button.icon", back, "←"),
    h("h2", { dir: "auto" }, board.tickets.get(target)?.title ?? target, totalOf(files)),
    h(
      "p.buttons.choices",
      {},
      files.some((it) => it.isFolded) && button("Show all", () => show()),
      innerWidth > PHONE && toggle("Side by side", preferences.sides, REVIEW_KEYS.s, "(s)"),
      Object.keys(shown).map(pane),
    ),
    !isSpec(target) && actions("review", target),
  );
}

function fileList(files, concerns) {
  const folders = Map.groupBy(files, ({ path }) => path.slice(0, path.lastIndexOf("/") + 1));
  const entry = (folder, file) => {
    const { at, path } = file;
    const onclick = () => goTo(document.querySelector(`.file[data-at="${at}"] > summary`));
    return h(
      "button",
      { key: path, title: path, onclick, "aria-current": at === reading },
      h("span", {}, path.slice(folder.length)),
      concerns.has(path) && h("b", { title: "It has a concern" }, "!"),
      countsOf([file]),
    );
  };
  return h(
    "nav",
    { id: "files", "aria-label": "Files" },
    [...folders].map(([folder, some]) => [
      folder && h("p", { key: folder, title: folder }, folder),
      some.map((file) => entry(folder, file)),
    ]),
    h("small", {}, "j, k: next and last file. n, p: next and last concern."),
  );
}

function besideIt(target, files) {
  const ticket = board.tickets.get(target);
  const { added = [], lost = [] } = (files.length && kept("tests", { target }).value) || {};
  const remarks = ticket?.attempts.at(-1)?.remarks ?? [];
  const [views, others] = [true, false].map((is) =>
    remarks.filter(({ code }) => (code === "judge") === is),
  );
  const part = (name, content) =>
    content?.length > 0 && h("section", { key: name }, h("h3", {}, name), content);
  const listOf = (names) =>
    names.length > 0 && [
      h(
        "div.tests",
        {},
        names.map((name) => h("code", { title: name }, name)),
      ),
    ];
  const words = (text) => h("p.words", { dir: "auto" }, text);
  const strays = boxesOn(target).filter((box) => !isOnShow(box, files));
  const text = ticket ?? { html: board.data.about[specOf(target)]?.html, title: target };
  return [
    needsInFull(target, BRIEF),
    part("Its worker says", ticket?.summary && [words(ticket.summary)]),
    part(
      "The judge says",
      views.map(({ message }) => words(message)),
    ),
    part(
      "Remarks",
      others.map((it) => concernLine(it, true)),
    ),
    part("Tests lost", listOf(lost)),
    part("Tests added", listOf(added)),
    part(
      "Comments on lines that are not in these changes",
      strays.map((box) => commentBox(target, box)),
    ),
    part("What was asked", text.html && [description(text)]),
  ];
}

function isOnShow(box, files) {
  const file = files.find((it) => it.path === box.path && !it.isFolded);
  return file?.hunks?.some(({ rows }) => rows.some((row) => isAt(row, box)));
}

function followReading({ target: pane }) {
  const top = pane.getBoundingClientRect().top + 20;
  const files = [...pane.querySelectorAll(".file")];
  const at = files.findIndex((it) => it.getBoundingClientRect().bottom > top);
  if (at === reading) return;
  reading = at;
  redraw();
  document.querySelector("#files [aria-current]")?.scrollIntoView({ block: "nearest" });
}

// From the one that has the focus while it is in sight, and otherwise from the top of the pane.
function goToNext(selector, step) {
  const pane = document.getElementById("changes");
  const { top, bottom } = pane.getBoundingClientRect();
  const all = [...pane.querySelectorAll(selector)];
  const own = all.indexOf(document.activeElement);
  const y = all[own]?.getBoundingClientRect().y;
  const above = all.findLastIndex((it) => it.getBoundingClientRect().y < top + 16);
  goTo(all[y >= top - 1 && y < bottom ? own + step : above + Math.max(step, 0)]);
}

function goTo(element) {
  if (!element) return;
  const file = element.closest(".file");
  if (file) file.open = true;
  if (element.matches("summary")) file.scrollIntoView();
  else element.scrollIntoView({ block: "center" });
  element.focus({ preventScroll: true });
}
