// Markdown that the server has rendered, with all of its author's own markup escaped.

import { h } from "./dom.js";
import { editorAddress, encodePath } from "./editor.js";
import { board, chosen } from "./state.js";

export function description({ html, title, file }) {
  const drawn = (element) => {
    const first = element.firstElementChild;
    if (first?.tagName === "H1") first.hidden = first.textContent.includes(title);
    element.hidden = [...element.children].every((child) => child.hidden);
    for (const link of element.querySelectorAll("a[data-target]")) {
      const address = file && addressOf(link.dataset.target, file);
      if (address) link.href = address;
    }
  };
  return html && h("section.markdown", { dir: "auto", innerHTML: html, drawn });
}

// A relative link leads to another ticket, or else opens the file in the editor.
function addressOf(target, from) {
  try {
    const { protocol, host, pathname } = new URL(target, `file://${encodePath(from)}`);
    const file = decodeURIComponent(pathname);
    if (protocol !== "file:" || host || /^(\/|#|file:)/i.test(target)) return null;
    const ticket = board.data.tickets.find((other) => other.file === file && file !== from);
    return ticket
      ? `#${new URLSearchParams({ ...chosen, ticket: ticket.id })}`
      : editorAddress(file);
  } catch {
    return null;
  }
}
