// What was typed for a ticket that has gone, or has another id.

import { h } from "./dom.js";
import { button } from "./forms.js";
import { board, session, setDraft } from "./state.js";
import { isReadable } from "./tickets.js";

// By the kind of draft.
const TYPED = {
  edit: ({ now, was, added }) => [
    ...Object.keys(now.fields)
      .filter((name) => now.fields[name] !== was.fields[name])
      .map((name) => `${name}: ${now.fields[name]}`),
    added.value && `${added.name}: ${added.value}`,
    now.body !== was.body && now.body,
  ],
  verb: ({ text }) => [text],
  comments: (all) => all.map(({ path, line, text }) => text && `${path}:${line}: ${text}`),
};

export function orphans() {
  return [...session.drafts].map(([place, draft]) => {
    const [, kind, target] = place.match(/^(\w+) (.*)/) ?? [];
    const isGone = !(isReadable(board.tickets.get(target)) || board.needs.has(target));
    const text = isGone && TYPED[kind]?.(draft).filter(Boolean).join("\n");
    return (
      text &&
      h(
        "div.unsent.orphan",
        { key: place },
        h("small", {}, `${target} is not on this board now. You had typed:`),
        h("p", { dir: "auto" }, text),
        button("Discard", () => setDraft(place, null)),
      )
    );
  });
}
