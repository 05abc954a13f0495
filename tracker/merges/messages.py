"""What commit messages say about tickets: the ones that we write, and reading anyone's."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from tracker import logs
from tracker.ledger.summaries import shortened
from tracker.workflow.task import Task, task_id

CLOSES = "Closes-Ticket"
REOPENS = "Reopens-Ticket"
FIXES_REVIEW = "Fixes-Review"
# The same in every copy of a landing, and the fingerprint of the text that it was built from.
LANDING_ID = "Landing-Id"
TICKET_TEXT = "Ticket-Text"
REOPENS_LANDING = "Reopens-Landing"

_WORK = "Work on "
_LEAD = r"^[ \t*>-]*"
_MARKS = "`'\".:;!()[]*"
_SAID = (
    r"(?i)(?<![\w-])(?<!\bnot )(?<!never )(?<!partly )(?<!partially )(?<!almost )(?<!longer )"
    r"closes:?[ \t]+"
)
_LANDING = re.compile(
    rf"(?m){_LEAD}{LANDING_ID}: (?P<id>\w+)"
    rf"(?:\s*?{_LEAD}{TICKET_TEXT}: (?P<text>[0-9a-f]{{8}}(?:-[0-9a-f]+)*))?"
    rf"(?:\s*?{_LEAD}{CLOSES}: (?P<ticket>.*\S))?"
)
_CLOSING = re.compile(rf"(?m)^({CLOSES}|{FIXES_REVIEW}): (.*)")
_MAY_MATTER = re.compile(
    rf"(?i)closes|revert|squashed commit|{REOPENS}|{LANDING_ID}|{FIXES_REVIEW}"
)
# What we, git, a forge or its CI would obey in a message.
_ORDERS = re.compile(
    rf"""(?ix) \b(?: {CLOSES} | {REOPENS} | {FIXES_REVIEW} | {LANDING_ID} | {TICKET_TEXT}
        | {REOPENS_LANDING} | [a-z]+(?:-[a-z]+)*-by | skip-checks )(?=:)
    | \bcloses(?=:?[ \t].*(?:[/\#]|\d-\w|\w-\d))
    | \b(?:clos|fix|resolv|implement)(?:e[sd]?|s|ed|ing)?
        (?=:?[ \t]+(?:issues?[ ])?(?:\S*\#\d|https?:))
    | \breverts(?=[ ]commit) | \bcommit(?=[ ][0-9a-f]{{40}})
    | (?<=\[)(?:skip|no|ci|actions)(?=[ -](?:ci|skip|actions)\])"""
)
_SUMMARY_CHARACTERS = 2000


class Landing(NamedTuple):
    """The trailers of a landing. An update and a fix close no `ticket`."""

    id: str
    text: str = ""
    ticket: str = ""


def landing(task: Task, summary: str, id_: str, text: str | None) -> str:
    """The title stays on the subject line, where git never looks for a trailer."""
    values = {LANDING_ID: id_, TICKET_TEXT: text}
    if not task.brings:
        values |= {CLOSES: task.id} if task.ticket else {FIXES_REVIEW: task.spec}
    trailers = "\n".join(f"{key}: {value}" for key, value in values.items() if value)
    subject = task.title if task.brings else _subject(task)
    return "\n\n".join(filter(None, (subject, _as_body(summary), trailers)))


def revert(id_: str, reason: str, landing_id: str) -> str:
    said = _as_text(reason[:1000])
    return f'Revert {id_}\n\nReason: "{said}"\n\n{_reopens(id_, landing_id)}'


def reopening(id_: str, landing_id: str) -> str:
    return f"Reopen {id_}\n\n{_reopens(id_, landing_id)}"


def _reopens(id_: str, landing_id: str) -> str:
    """The ticket may have had another name when it landed, so the landing is named too."""
    return f"{REOPENS_LANDING}: {landing_id}\n{REOPENS}: {id_}"


def work(task: Task) -> str:
    """The message of the commit that saves what a worker left."""
    return _WORK + _subject(task)


def _subject(task: Task) -> str:
    title = re.sub(rf"(?i)({CLOSES}|{REOPENS}):", r"\1", _one_line(task.title))
    return f"{task.id}: {title[:100]}"


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _as_text(line: str) -> str:
    """One line that nothing obeys: each word that would be an order is put in quotes."""
    return _ORDERS.sub(r'"\g<0>"', _one_line(line))


def _as_body(summary: str) -> str:
    plain = shortened(logs.plain(summary), _SUMMARY_CHARACTERS)
    lines = "\n".join(_as_text(line).rstrip() for line in plain.strip().splitlines())
    # Git drops a line that starts like a comment, and ends a message at one that starts a patch.
    return re.sub(r"(?m)^(?=#|---|diff -|Index: )", " ", lines)


def landings(message: str) -> list[Landing]:
    """The one that a landing's own message has, or all that a squash quotes."""
    return [Landing(*found.groups("")) for found in _LANDING.finditer(message)]


def taken_back(message: str) -> Iterator[str]:
    """The ids of the landings that a squash quotes together with git's reverts of them."""
    reverts = Counter[str]()
    for words, ticket in re.findall(rf'(?m){_LEAD}((?:Revert "|Reapply ")+)(.*?): ', message):
        reverts[ticket] += 1 if words.count("Revert") % 2 else -1
    # Git lists the newest first, and forges the oldest.
    for it in landings(message)[:: -1 if squashed(message) else 1]:
        if reverts[it.ticket] > 0:
            reverts[it.ticket] -= 1
            yield it.id


def landed_by(message: str) -> str | None:
    """The ticket whose landing this is, if it is one."""
    found = _CLOSING.findall(message) if "\n" in message else []
    if len(found) != 1:
        return None
    key, value = found[0]
    ticket = value if key == CLOSES else task_id(value, "fix")
    return ticket if message.startswith(f"{ticket}: ") else None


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
    """A squash indents the messages that it quotes."""
    return re.findall(r"(?m)^ *This reverts commit ([0-9a-f]{7,64})", message)


def names_a_branch(subject: str) -> bool:
    """Whether a merge's subject is git's or a forge's own, and so says which branch it took."""
    return bool(re.match(r"Merge ((remote-tracking )?branch|tag|pull request)", subject))


def merged_branches(subject: str) -> list[str]:
    """The ticket branches that a merge's subject, or a line of a reflog, says were brought in."""
    if not re.match(r"(?i)merged? |pull |rebase ", subject):
        return []
    sources = subject.split(" into ")[0]
    return re.findall(r"(?<![\w-])ticket/(?:[^\s/'\":]+/)?[^\s/'\":]*[^\s/'\":.,)]", sources)


def merges_one_of(subject: str, branches: Container[str]) -> bool:
    """Whether a merge's subject says that it took one of these branches, from here or a remote."""
    found = re.match(r"Merge (?:branch '|(remote-tracking) branch ')?([^\s']+)", subject)
    if not found:
        return False
    return found[2] in branches or bool(found[1] and found[2].partition("/")[2] in branches)


def squashed(message: str) -> list[str]:
    """The commits that git's own message for a squash lists."""
    is_squash = "Squashed commit of the following:" in message
    return re.findall(r"(?m)^commit ([0-9a-f]{40,64})", message) if is_squash else []


def reverted_subject(subject: str) -> str | None:
    found = re.match(r'Revert "(.*)"', subject)
    return found[1] if found else None


def may_land_or_undo(message: str) -> bool:
    """False for nearly all of people's commits, which need no closer reading."""
    return bool(_MAY_MATTER.search(message))


def may_undo(message: str) -> bool:
    return bool(re.search(rf"(?i)revert|{REOPENS}", message))
