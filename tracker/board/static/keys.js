// The keyboard. Tab and Enter work by themselves, since every ticket is a button.

import { openPanel } from "./card.js";
import { fitGraph } from "./graph.js";
import { least } from "./lists.js";
import { closePanel } from "./panel.js";
import { isReviewing, REVIEW_KEYS } from "./review.js";
import { board, choose } from "./state.js";
import { isNamedBySearch, matchingTickets } from "./tickets.js";
import { zoom } from "./viewport.js";

const KEYS = {
  "/": () => document.getElementById("search").select(),
  1: () => choose({ view: "graph" }),
  2: () => choose({ view: "columns" }),
  3: () => choose({ view: "timeline" }),
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: fitGraph,
  Escape: closePanel,
};
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const ticketElements = () => [...document.querySelectorAll("main [data-ticket]")];
export const elementOf = (id) => ticketElements().find((element) => element.dataset.ticket === id);

export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.id === "search" && key === "Enter") openBestMatch();
  else if (target.id === "search" && key === "ArrowDown") ticketElements()[0]?.focus();
  else if (target.matches("input, select, textarea")) return;
  else if (isReviewing() && key in REVIEW_KEYS) REVIEW_KEYS[key]();
  else if (isReviewing()) return;
  else if (key in KEYS) KEYS[key]();
  else if (key in DIRECTIONS && !target.closest("#panel, #needs"))
    moveFocus(target, DIRECTIONS[key]);
  else return;
  event.preventDefault();
}

function openBestMatch() {
  const id = matchingTickets().find(isNamedBySearch)?.id ?? ticketElements()[0]?.dataset.ticket;
  if (id) openPanel(id);
}

// To the nearest ticket in a direction. One that is off to the side counts as further away.
function moveFocus(from, [dx, dy]) {
  const elements = ticketElements();
  if (!elements.includes(from)) return (elementOf(board.data.ready[0]) ?? elements[0])?.focus();
  const origin = from.getBoundingClientRect();
  const distances = elements.map((element) => {
    const { x, y } = element.getBoundingClientRect();
    const ahead = (x - origin.x) * dx + (y - origin.y) * dy;
    const aside = Math.abs((x - origin.x) * dy + (y - origin.y) * dx);
    return ahead > 1 ? ahead + aside * (dx ? 1.5 : 6) : Infinity;
  });
  const nearest = least(distances);
  if (nearest < Infinity) elements[distances.indexOf(nearest)].focus();
}
