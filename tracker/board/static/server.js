// Following the server, asking it for more, and having it act.

import { board, LIVE, redraw, session } from "./state.js";
import { takeIn } from "./tickets.js";

const page = JSON.parse(document.getElementById("data").textContent);
const answers = new Map();
const KEY = new URLSearchParams(location.search).get("key");
// A page can outlive its server, and find another on the same port.
const READ_ONLY = {
  message: "this server only reads",
  hint: "Run `tracker board --edit`, and open the address that it prints.",
};
export const CAN_ACT = page.can_act;

export function connect() {
  takeIn(page);
  if (!LIVE) return;
  let events = null;
  // A browser allows a server only six connections, so a hidden tab gives up its own.
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource(`events?${new URLSearchParams({ key: KEY })}`);
    events.onopen = () => setConnection("live", 0);
    events.onerror = () => setConnection("lost", session.lostAt || Date.now());
    events.onmessage = ({ data }) => {
      takeIn(JSON.parse(data));
      redraw();
    };
  };
  document.addEventListener("visibilitychange", listen);
  listen();
}

function setConnection(connection, lostAt) {
  Object.assign(session, { connection, lostAt });
  redraw();
}

// Gives `{ value }` or `{ error }`. A page that is a file has only what was saved in it.
export async function ask(route, query) {
  if (LIVE) return await request(`${route}?${new URLSearchParams({ ...query, key: KEY })}`);
  const value = page.replies[[route, ...Object.values(query)].join(" ")];
  return value ? { value } : { error: { message: "This file does not hold that." } };
}

// The latest answer, which is empty at first. It is asked for again once the board has changed,
// and every so many `seconds`. An answer that is as before stays the same object.
export function kept(route, query, seconds = Infinity) {
  const name = JSON.stringify([route, query]);
  if (!answers.has(name)) answers.set(name, { answer: {} });
  const entry = answers.get(name);
  const isStale = entry.data !== board.data || Date.now() - entry.at > seconds * 1000;
  if (isStale && !entry.isAsking && !session.lostAt) {
    Object.assign(entry, { data: board.data, isAsking: true });
    ask(route, query).then((answer) => {
      if (JSON.stringify(answer) !== JSON.stringify(entry.answer)) entry.answer = answer;
      Object.assign(entry, { isAsking: false, at: Date.now() });
      redraw();
    });
  }
  return entry.answer;
}

// Shows what is being done, and then the result or the refusal. Gives the same as `ask`.
export async function act(action, values) {
  const doing = [action, values.target].filter(Boolean).join(" ");
  session.notice = { kind: "busy", title: `${doing} …` };
  redraw();
  const answer = await request("act", {
    method: "POST",
    headers: { "X-Tracker-Key": KEY },
    // With no referrer at all, a browser would withhold the Origin too.
    referrerPolicy: "same-origin",
    body: JSON.stringify({ action, ...values }),
  });
  session.notice = noticeOf(doing, answer);
  redraw();
  return answer;
}

// Only a plain success has a time, after which it goes.
function noticeOf(doing, { value, error }) {
  if (error) return { kind: "refused", title: `${doing}: ${error.message}`, text: error.hint };
  const title = `${doing}: ${value.result ?? "done"}`;
  const text = value.problems?.map(({ message }) => message).join("\n");
  return text ? { kind: "warned", title, text } : { kind: "done", title, at: Date.now() };
}

async function request(address, options) {
  try {
    const reply = await fetch(address, options);
    if (reply.status === 501) return { error: READ_ONLY };
    const value = await reply.json();
    return reply.ok ? { value } : value;
  } catch {
    return { error: { message: "The board's server gave no answer." } };
  }
}
