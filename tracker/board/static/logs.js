// A task's logs. One that is open starts at its end, grows in place, and pages back to its start.

import { h, lazy } from "./dom.js";
import { bytes } from "./format.js";
import { button } from "./forms.js";
import { ask, kept } from "./server.js";
import { LIVE, redraw } from "./state.js";

// How a line of a conversation begins, and what that makes it.
const VOICES = {
  "> ": "tool",
  "    ": "output",
  "Denied: ": "fault",
  "Outage: ": "fault",
  "Failed: ": "fault",
};
// In bytes: the most that stays on the page of a reader who follows the end.
const MOST_FOLLOWED = 500_000;
const readers = new Map();

export function logsOf(target, isGrowing) {
  return kept("logs", { target }, isGrowing ? 0.5 : Infinity).value ?? [];
}

// The latest opens by itself. Those that were open stay so, since someone may be reading them.
export function logViewer(target, log, isLatest) {
  const own = log.task.split("/.")[1] ?? "";
  const query = { target, log: `${own}${log.attempt}-${log.stage}` };
  const name = JSON.stringify(query);
  if (!readers.has(name)) readers.set(name, { query, pages: [], isOpen: isLatest, isAtEnd: true });
  const reader = readers.get(name);
  if (reader.isOpen && reader.version !== log.version) catchUp(reader, log);
  const ontoggle = ({ target: element }) => {
    reader.isOpen = element.open;
    redraw();
  };
  const label = own ? `${own} ${log.attempt}: ${log.stage}` : log.stage;
  return h(
    "details.log",
    { key: name, open: reader.isOpen, ontoggle },
    h("summary", {}, `${label} log`, h("small", {}, bytes(log.size))),
    reader.isOpen && logText(reader, log.is_conversation),
  );
}

function logText(reader, isConversation) {
  const start = reader.pages[0]?.start;
  const onscroll = ({ target: { scrollHeight, scrollTop, clientHeight } }) => {
    reader.isAtEnd = scrollHeight - scrollTop - clientHeight < 8;
  };
  const drawn = (element) => {
    const selection = getSelection();
    const isSelecting = !selection.isCollapsed && element.contains(selection.anchorNode);
    if (reader.fromEnd && start < element.start)
      element.scrollTop = element.scrollHeight - reader.fromEnd;
    else if (reader.isAtEnd && !isSelecting) element.scrollTop = element.scrollHeight;
    element.start = start;
  };
  const earlier = ({ target }) => {
    const { scrollHeight, scrollTop } = target.closest("details").querySelector(".text");
    reader.fromEnd = scrollHeight - scrollTop;
    load(reader, { end: start }, (found) => reader.pages.unshift(found));
  };
  const pages = reader.pages.map((page) =>
    lazy("div", { key: page.start }, [page], () =>
      isConversation ? conversation(page.text) : page.text,
    ),
  );
  return [
    start > 0 &&
      h(
        "p.folded",
        {},
        LIVE ? button(`Show earlier (${bytes(start)})`, earlier) : "This file holds only the end.",
      ),
    h("div.text", { tabindex: 0, onscroll, drawn }, pages, h("div.rest", {}, reader.rest)),
    reader.error && h("p.quiet", {}, reader.error.message),
  ];
}

// A log that was cut to size or begun again is read afresh. So is one that has run far ahead.
function catchUp(reader, { size, version }) {
  const last = reader.pages.at(-1);
  const follows = last && !(reader.isAtEnd && size - last.end > MOST_FOLLOWED);
  load(reader, follows ? { start: last.end } : {}, (found) => {
    const fits = follows && found.start === last.end && found.seams[0] === last.seams[1];
    if (!fits) Object.assign(reader, { pages: [], isAtEnd: true, fromEnd: 0 });
    if (follows && !fits) return;
    const isKept = ({ end }) => !reader.isAtEnd || found.end - end < MOST_FOLLOWED;
    if (found.end > found.start || (!fits && found.start > 0))
      reader.pages = [...reader.pages.filter(isKept), found];
    reader.rest = found.rest;
    const hasMore = !found.rest && found.start < found.end && found.end < found.size;
    reader.version = hasMore ? null : version;
  });
}

async function load(reader, range, take) {
  if (reader.isLoading || reader.failedAt > Date.now() - 2000) return;
  reader.isLoading = true;
  const { value, error } = await ask("output", { ...reader.query, ...range });
  if (value) take(value);
  Object.assign(reader, { isLoading: false, error, failedAt: error && Date.now() });
  redraw();
}

function conversation(text) {
  const turns = [];
  for (const line of text.split("\n").slice(0, text.endsWith("\n") ? -1 : undefined)) {
    const lead = Object.keys(VOICES).find((it) => line.startsWith(it));
    const voice = VOICES[lead] ?? "said";
    if (voice !== turns.at(-1)?.voice || voice === "tool") turns.push({ voice, lines: [] });
    turns.at(-1).lines.push(voice === "fault" ? line : line.slice(lead?.length));
  }
  return turns.map(({ voice, lines }) => h(`p.${voice}`, {}, lines.join("\n")));
}
