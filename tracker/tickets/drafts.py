"""The place, name and first text of a new ticket, in the dialect of its neighbours."""

import posixpath
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tracker.errors import Refused
from tracker.tickets import edits
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import DIALECTS, ROOTS
from tracker.tickets.document import Document
from tracker.tickets.layout import ENDINGS, stem
from tracker.tickets.methods.places import method_at
from tracker.tickets.slugs import slug
from tracker.tickets.store import Store


class Form(NamedTuple):
    """How a dialect names a file and fills its header."""

    key: str
    file: str
    header: tuple[str, ...]
    # The prefix of a key where no neighbour shows one.
    prefix: str = ""


_FORMS = {
    "tracker": Form("{number}-{slug}", "{key}", ("title", "status")),
    "markdown": Form("{number}-{slug}", "{key}", ()),
    "tk": Form("{prefix}{random}", "{key}", ("id", "status", "deps", "links", "created"), "t-"),
    "tkt": Form("{number}", "{key}-{slug}", ("id", "title", "status", "blocked_by")),
    "backlog": Form(
        "{prefix}{count}",
        "{lower} - {slug}",
        ("id", "title", "status", "assignee", "created_date", "labels", "dependencies"),
        "TASK-",
    ),
    "sam": Form("{prefix}{count}", "{key}-{slug}", ("task", "title", "status", "dependencies")),
    "beans": Form("{prefix}{random}", "{key}--{slug}", ("title", "status", "created_at"), "bean-"),
}


def root_for(store: Store, catalog: Catalog, name: str | None) -> str:
    """Where a new spec goes: beside the others, unless another program owns their folder."""
    roots = [root for root in store.roots if not (root.endswith(ENDINGS) or method_at(root))] or [
        *ROOTS
    ]
    ours = [root for root in roots if ROOTS.get(root, "tracker") == "tracker"]
    ours.sort(key=lambda root: any(plan.startswith(f"{root}/") for plan in catalog.plans))
    used = [
        r
        for r in ours
        if any(f"{s.folder}/".startswith(f"{r}/") for s in catalog.specs.values() if not s.plan)
    ]
    # A folder named `plan` is as likely to hold anything else.
    fitting = [r for r in roots if r in ours or (r != "plan" and name in (None, r.lstrip(".")))]
    unused = [r for r in fitting if not catalog.specs and (store.top / r).is_dir()]
    return (used or unused or ours or roots)[0]


def name(dialect: str, title: str, neighbour: str | None, used: Iterable[str]) -> tuple[str, str]:
    """The key and the file name for a title. `used` holds every key and path ever given out."""
    if dialect not in _FORMS:
        message = f"tracker cannot add a task to {dialect}'s files"
        raise Refused("not-in-format", message, "Add it with that tool, or choose another spec.")
    form = _FORMS[dialect]
    lead = re.match(r"(.*-)\w+$" if "random" in form.key else r"(\D*)\d", neighbour or "")
    prefix = lead[1] if lead and re.fullmatch(r"[\w-]*", lead[1]) else form.prefix
    names = [stem(text) if text.endswith(".md") else posixpath.basename(text) for text in used]
    pattern = re.compile(r"(?:[a-z]+-?)?(\d{1,9})(?!\d|-\d\d-\d\d)", re.IGNORECASE)
    numbers = [match[1] for match in map(pattern.match, names) if match]
    count = max(map(int, numbers), default=0) + 1
    width = max((len(number) for number in numbers if number < "1" or not number[1:]), default=2)
    padded = max((len(number) for number in numbers if number < "1"), default=0)
    parts = {
        "prefix": prefix,
        "count": f"{count:0{padded}}",
        "number": f"{count:0{width}}",
        "slug": slug(title),
    }
    key = form.key.format(**parts, random=secrets.token_hex(2))
    while any(text.startswith(key) for text in names if "random" in form.key):
        key = form.key.format(**parts, random=secrets.token_hex(3))
    return key, form.file.format(**parts, key=key, lower=key.lower()) + ".md"


def opening(
    dialect: str, key: str, title: str, status: str, blockers: Sequence[str], bold: bool
) -> Document:
    """What every ticket has: its title, status and blockers, in a header or as labels."""
    form = _FORMS[dialect]
    label = DIALECTS[dialect].blockers
    title = edits.one_line(title)
    if not form.header:
        mark = "**" if bold else ""
        return Document(
            f"# {edits.as_heading(title)}\n\n{mark}Status:{mark} {status}\n\n"
            f"{mark}{label}:{mark} {', '.join(blockers) or 'None'}\n"
        )
    now = datetime.now(UTC)
    values = {
        **dict.fromkeys(("id", "task"), edits.scalar(key, '"' if key.isdigit() else "")),
        **dict.fromkeys(("created", "created_at"), f"{now:%Y-%m-%dT%H:%M:%SZ}"),
        "created_date": f"'{now:%Y-%m-%d %H:%M}'",
        "title": edits.scalar(title),
        "status": edits.scalar(status),
    }
    lines = "".join(f"{field}: {values.get(field, '[]')}\n" for field in form.header)
    heading = "" if "title" in form.header else f"# {edits.as_heading(title)}\n"
    document = Document(f"---\n{lines}---\n{heading}")
    if blockers or not DIALECTS[dialect].foreign:
        document = edits.set_field(document, dialect, label, blockers)
    return document


def filled(
    document: Document, dialect: str, fields: Mapping[str, edits.Value], body: str
) -> Document:
    for field, value in fields.items():
        document = edits.set_field(document, dialect, field, value)
    heading = "\n## Description\n" if dialect == "backlog" else ""
    body = body.strip("\r\n")
    body = body and f"{heading}\n{body}\n".replace("\r\n", "\n")
    return Document.decode((document.text + body).encode())
