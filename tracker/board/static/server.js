// Following the server, asking it for more, and having it act.

import { noticeOf, noticeOfStart } from "./notices.js";
import { board, LIVE, recallDrafts, redraw, session } from "./state.js";
import { takeIn } from "./tickets.js";

const page = JSON.parse(document.getElementById("data").textContent);
const answers = new Map();
const KEY = new URLSearchParams(location.search).get("key");
// A page can outlive its server, and find another on the same port.
const READ_ONLY = {
  message: "this server only reads",
  hint: "Run `tracker board --edit`, and open the address that it prints.",
};
// In milliseconds: the server says something every two seconds.
const SILENCE = 7000;
export const CAN_ACT = page.can_act;

export function connect() {
  takeIn(page);
  if (!LIVE) return;
  if (CAN_ACT) recallDrafts();
  let [events, heardAt] = [null, 0];
  const lose = (since) => setConnection("lost", session.lostAt || since);
  // A browser allows a server only six connections, so a hidden tab gives up its own.
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    heardAt = Date.now();
    events = new EventSource(`events?${new URLSearchParams({ key: KEY })}`);
    events.onerror = () => lose(Date.now());
    events.onmessage = ({ data }) => {
      const news = JSON.parse(data);
      heardAt = Date.now();
      if (news) takeIn(news);
      if (news || session.connection !== "live") setConnection("live", 0);
    };
  };
  setInterval(() => !document.hidden && Date.now() - heardAt > SILENCE && lose(heardAt), 1000);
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
  session.notice = noticeOfStart(action, values.target);
  redraw();
  const answer = await request("act", {
    method: "POST",
    headers: { "X-Tracker-Key": KEY },
    // With no referrer at all, a browser would withhold the Origin too.
    referrerPolicy: "same-origin",
    body: JSON.stringify({ action, ...values }),
  });
  session.notice = noticeOf(action, values.target, answer);
  redraw();
  return answer;
}

async function request(address, options) {
  try {
    const reply = await fetch(address, options);
    if (reply.status === 501) return { error: READ_ONLY };
    const value = await reply.json();
    return reply.ok ? { value } : value;
  } catch {
    return { error: { message: "the board's server gave no answer", hint: "Is it still up?" } };
  }
}
