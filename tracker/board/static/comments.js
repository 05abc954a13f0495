// Comments on the lines of a diff. They are drafts until one `reclaim` takes them all.

import { h } from "./dom.js";
import { button, field } from "./forms.js";
import { session, setDraft } from "./state.js";

const placeOf = (target) => `comments ${target}`;
// With those that are still empty.
export const boxesOn = (target) => session.drafts.get(placeOf(target)) ?? [];
export const commentsOn = (target) => boxesOn(target).filter(({ text }) => text.trim());
export const dropComments = (target) => setDraft(placeOf(target), null);

// `spot` has the path, the line, whether that is of the old version, and its code.
export function addComment(target, spot) {
  const id = `${spot.path} ${spot.isOld} ${spot.line}`;
  if (!boxesOn(target).some((it) => it.id === id))
    setDraft(placeOf(target), [...boxesOn(target), { ...spot, id, text: "" }]);
  document.querySelector(`.comment-box[data-id="${CSS.escape(id)}"] textarea`)?.focus();
}

// A comment on code that has changed since is at no row.
export function isAt(row, { line, isOld, code }) {
  const isThere = line === (isOld ? row.sign === "-" && row.old : row.new);
  return isThere && row.tokens.map(([, text]) => text).join("") === code;
}

export function commentBox(target, comment) {
  const remove = () => {
    const rest = boxesOn(target).filter((it) => it !== comment);
    setDraft(placeOf(target), rest.length ? rest : null);
  };
  return h(
    "div.comment-box",
    { key: comment.id, "data-id": comment.id },
    field(`Comment on ${spotOf(comment)}`, "textarea", comment, "text", { rows: 2 }),
    button("Delete", remove),
  );
}

export function withComments(target, reason) {
  const each = commentsOn(target).map((it) => `${spotOf(it)}:\n> ${it.code}\n${it.text.trim()}`);
  return [reason.trim(), ...each].filter(Boolean).join("\n\n");
}

function spotOf({ path, line, isOld }) {
  return `${path}, ${isOld ? "removed " : ""}line ${line}`;
}
