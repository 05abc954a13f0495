// What `tracker check` finds, errors first.

import { openPanel } from "./card.js";
import { h } from "./dom.js";
import { editorAddress } from "./editor.js";
import { plural } from "./format.js";
import { board } from "./state.js";
import { inChosenSpec } from "./tickets.js";

export function problemBar() {
  const problems = board.data.problems.filter((problem) => !problem.spec || inChosenSpec(problem));
  const groups = [...Map.groupBy(problems, (problem) => problem.severity)].sort();
  return (
    groups.length > 0 &&
    h(
      "details",
      { id: "problems", "data-severity": groups[0][0] },
      h("summary", {}, groups.map(([severity, some]) => plural(some.length, severity)).join(", ")),
      h(
        "ul",
        {},
        groups.flatMap(([, some]) => some.map(problemLine)),
      ),
    )
  );
}

export function problemLine({ path, line, severity, message, ticket, file }) {
  const place = h("code", {}, `${path}:${line}`);
  const link = board.tickets.has(ticket)
    ? h("button.link", { onclick: () => openPanel(ticket) }, place)
    : h("a", { href: editorAddress(file) }, place);
  return h("li", { "data-severity": severity }, h("b", {}, severity), " ", link, " ", message);
}
