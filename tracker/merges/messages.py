"""What commit messages say about tickets: the ones that we write, and reading anyone's."""

import re
from collections.abc import Container, Iterator, Sequence

from tracker.workflow.task import Task, task_id

CLOSES = "Closes-Ticket"
REOPENS = "Reopens-Ticket"
FIXES_REVIEW = "Fixes-Review"

_WORK = "Work on "
_LEAD = r"^[ \t*>-]*"
_MARKS = "`'\".:;!()[]*"
_SAID = (
    r"(?i)(?<![\w-])(?<!\bnot )(?<!never )(?<!partly )(?<!partially )(?<!almost )(?<!longer )"
    r"closes:?[ \t]+"
)


def landing(task: Task) -> str:
    """The title stays on the subject line, where git never looks for a trailer."""
    if task.brings:
        return task.title
    trailer = f"{CLOSES}: {task.id}" if task.ticket else f"{FIXES_REVIEW}: {task.spec}"
    return f"{_subject(task)}\n\n{trailer}"


def revert(id_: str, reason: str) -> str:
    """The message of a revert.

    The reason is quoted on one line, with the words that close a ticket made harmless.
    """
    text = "".join(char if char.isprintable() else " " for char in reason)
    text = re.sub(r"(?i)(close|reopen)(s)", r"\1(\2)", text)
    return f'Revert {id_}\n\nReason: "{text[:1000]}"\n\n{REOPENS}: {id_}'


def reopening(id_: str) -> str:
    return f"Reopen {id_}\n\n{REOPENS}: {id_}"


def work(task: Task) -> str:
    """The message of the commit that saves what a worker left."""
    return _WORK + _subject(task)


def _subject(task: Task) -> str:
    title = "".join(char if char.isprintable() else " " for char in task.title)
    title = re.sub(rf"(?i)({CLOSES}|{REOPENS}):", r"\1", title)
    return f"{task.id}: {title[:100]}"


def landed_by(message: str) -> str | None:
    """The ticket whose landing this is, if it is one."""
    key, _, value = message.rstrip().rpartition("\n")[2].partition(": ")
    ticket = {CLOSES: value, FIXES_REVIEW: task_id(value, "fix")}.get(key)
    return ticket if ticket and message.startswith(f"{ticket}: ") else None


def follow_up(ids: Sequence[str]) -> str:
    """The message of the commit that closes tickets whose work a person merged."""
    subject = f"Close {ids[0]}" if len(ids) == 1 else f"Close {len(ids)} tickets"
    return subject + "\n" + "".join(f"\n{CLOSES}: {id_}" for id_ in ids)


def is_follow_up(message: str) -> bool:
    ids = trailers(message, CLOSES) if message.startswith("Close ") else []
    return bool(ids) and message == follow_up(ids)


def trailers(message: str, key: str) -> list[str]:
    """A squash indents the messages that it quotes, so a trailer counts on any line."""
    return re.findall(rf"(?im){_LEAD}{key}:[ \t]*(.*\S)", message)


def closed_names(message: str, ids: Container[str]) -> Iterator[str]:
    """What a message says that it closes. Not every name need be a ticket's."""
    named = trailers(message, CLOSES)
    for value in named:
        names = (name.strip(_MARKS) for name in re.split(r"[,\s]+", value))
        yield from [value] if value in ids else names
    # A squash quotes the subjects of landings, and a ticket's title closes nothing.
    titles = tuple(f"{name}: " for name in named)
    for line in message.split("\n"):
        line = line.lstrip(" \t*>-")
        is_saved = line.startswith(_WORK) and line[len(_WORK) :].partition(": ")[0] in ids
        if not (is_saved or line.startswith((*titles, 'Revert "'))):
            for said in re.finditer(_SAID, line):
                yield from _listed(line[said.end() :], ids)


def _listed(text: str, ids: Container[str]) -> Iterator[str]:
    """The names that a text begins with, as in `a/01, a/02 and a/03 at last`."""
    for item in re.split(r",? and |, ?", text):
        item = item.strip()
        ends = [gap.start() for gap in re.finditer(r"[\s;(。，；（]|$", item)]
        names = [item[:end].strip(_MARKS) for end in ends]
        # An id may hold spaces. A bare number is far more often a forge's issue than a ticket.
        name = next((name for name in reversed(names) if name in ids), names[0])
        if name in ids or re.fullmatch(r"(?=.*(/|\d-\w|\w-\d))[^#]*", name):
            yield name
        if name != names[-1]:
            return


def reverted(message: str) -> list[str]:
    return re.findall(r"(?m)^This reverts commit ([0-9a-f]{7,64})", message)


def names_a_branch(subject: str) -> bool:
    """Whether a merge's subject is git's or a forge's own, and so says which branch it took."""
    return bool(re.match(r"Merge ((remote-tracking )?branch|tag|pull request)", subject))


def merged_branches(subject: str) -> list[str]:
    """The ticket branches that a merge's subject, or a line of a reflog, says were brought in."""
    if not re.match(r"(?i)merged? |pull |rebase ", subject):
        return []
    sources = subject.split(" into ")[0]
    return re.findall(r"(?<![\w-])ticket/[^\s/'\":]+/[^\s/'\":]*[^\s/'\":.,)]", sources)
