// A diff as it arrives: the list of files and the first of them, and then the rest in parts.

import { ask, kept } from "./server.js";
import { LIVE, redraw } from "./state.js";

// In lines.
const PART = 2000;
const diffs = new Map();

// Only the list, unless it is `isRead`. `show` unfolds a file, or with none all of them.
export function diffOf(target, isChanging, isRead) {
  const { value, error } = kept("diff", { target }, isChanging ? 3 : Infinity);
  if (!diffs.has(target)) diffs.set(target, { wanted: new Set() });
  const diff = diffs.get(target);
  const version = value?.version;
  if (diff.version !== version || !diff.parts)
    Object.assign(diff, { version, parts: new Map(), fault: null });
  const files = (value?.files ?? []).map((file, at) => {
    const isFolded = file.is_folded && !diff.wanted.has(file.path) && !diff.wanted.has(undefined);
    return { ...file, at, version, isFolded, hunks: file.hunks ?? diff.parts.get(at) };
  });
  if (isRead && LIVE) askForMore(target, diff, files);
  const show = (path) => {
    diff.wanted.add(path);
    redraw();
  };
  return { files, error: error ?? diff.fault, isKnown: Boolean(value), show };
}

async function askForMore(target, diff, files) {
  let room = PART;
  const due = files.filter((file) => {
    const isDue = !(file.hunks || file.isFolded) && room > 0;
    if (isDue) room -= file.size + 10;
    return isDue;
  });
  if (!due.length || diff.isAsking || diff.fault) return;
  const { version, parts } = diff;
  diff.isAsking = true;
  const { value, error } = await ask("diff", { target, files: due.map(({ at }) => at) });
  diff.isAsking = false;
  if (value?.version === version) for (const { at } of due) parts.set(at, value.files[at].hunks);
  else if (diff.version === version)
    diff.fault = error ?? { message: "These changes are no longer current." };
  redraw();
}
