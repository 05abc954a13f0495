// What an action is doing and what came of it, in sentences.

// By action: what goes on meanwhile, what could not be done, and what each result means.
// `@` stands for the ticket or the spec.
const SENTENCES = {
  accept: ["Accepting @", "accept @"],
  "accept-all": ["Accepting the work of @", "accept the work of @"],
  merge: ["Merging @", "merge @"],
  reclaim: ["Sending @ back", "send @ back"],
  revert: ["Reverting @", "revert @"],
  stop: ["Asking the run of @ to stop", "stop the run of @"],
  new: ["Creating the ticket", "create the ticket"],
  edit: ["Saving @", "save @"],
  block: ["Blocking @", "block @"],
  unblock: ["Unblocking @", "unblock @"],
  move: ["Moving @", "move @"],
};
const SUCCESSES = {
  accepted: "@ is accepted.",
  merged: "@ is merged.",
  reclaimed: "@ goes back to a worker.",
  reverted: "@ is reverted, and open again.",
  stopping: "The run of @ has been asked to stop.",
  created: "@ is created.",
  set: "@ is saved.",
  blocked: "@ is blocked.",
  unblocked: "@ is unblocked.",
  closed: "@ is complete.",
  reopened: "@ is open again.",
};
const WARNINGS = {
  "sent-back": "@ is accepted, but it conflicts. It lands once a run has resolved that.",
  "reopened-with-its-code": "@ is open again. Its code stays on the branch, and would be merged.",
  "back-with-its-work": "@ is back where it was, with its work.",
  interrupted: "@ is moved, which ends its worker. Its work is kept.",
  failed: "@ is stopped, and has no attempts left.",
  "already-reclaimed": "@ was back already. Its next worker gets what you wrote.",
  "already-stopped": "No run of @ is up.",
  clash: "@ is not saved: somebody has changed the same part. Look it over, then save again.",
};

const about = (sentence, target) => sentence.replace("@", () => target);

export const noticeOfStart = (action, target) => ({
  kind: "busy",
  title: `${about(SENTENCES[action][0], target)}…`,
});

// Only a plain success has a time, after which it goes.
export function noticeOf(action, target, { value, error }) {
  if (error) {
    const title = `Could not ${about(SENTENCES[action][1], target)}: ${error.message}`;
    return { kind: "refused", title, text: error.hint };
  }
  const each = value.tickets ?? [value];
  const said = each.map(({ result = "created", ticket, id }) =>
    about(
      SUCCESSES[result] ?? WARNINGS[result] ?? "Nothing has changed for @.",
      ticket ?? id ?? target,
    ),
  );
  const faults = [
    ...(value.refused ?? []).map((it) => `${it.error.message}\n${it.error.hint}`),
    ...each.flatMap((it) => it.problems ?? []).map(({ message }) => message),
    ...each.flatMap((it) => it.concerns ?? []).map(({ message }) => `A new concern: ${message}`),
  ];
  const title = [...said, value.refused?.length && `${value.refused.length} could not be accepted.`]
    .filter(Boolean)
    .join("\n");
  const isPlain = !faults.length && each.every(({ result = "created" }) => result in SUCCESSES);
  return isPlain
    ? { kind: "done", title, at: Date.now() }
    : { kind: "warned", title, text: faults.join("\n") };
}
