import pytest

from tracker.tickets import reader
from tracker.tickets.layout import Place
from tracker.tickets.links import link

NEIGHBOURS = {
    "app/issues/01-parse-entries": "01 — Parse entries",
    "app/issues/02-assign": "02 — Assign, then notify",
    "app/issues/03-reader": "T3: Read version 2 files",
    "app/issues/04-ingest": "Reproducible ingest",
    "app/issues/05-move": "[KB-S5] Move items",
    "app/issues/05a-tidy": "Tidy up",
    "app/issues/07-left": "Left",
    "app/issues/07-right": "Right",
    "app/issues/12-export": "Export",
    "app/issues/13-sizes": "Support 10, 12 and S3",
    "app/issues/14-pity": "M7-03: Pity",
    "app/issues/15-1-scan": "Scan",
    "other/issues/01-schema": "Schema",
}


def linked(text):
    files = {path: f"# {title}\n\nStatus: open\n" for path, title in NEIGHBOURS.items()}
    files["app/issues/20-subject"] = f"# Subject\n\nStatus: open\n\n{text}\n"
    tickets, problems = link(
        reader.read(data.encode(), f".scratch/{p}.md", Place(".scratch", p.split("/")[0]), {})
        for p, data in files.items()
    )
    subject = next(ticket for ticket in tickets if ticket.key == "20-subject")
    numbers = [id_.removeprefix("app/").split("-")[0] for id_ in subject.blocked_by]
    return subject, " ".join(numbers), problems


VALUES = {
    "": [
        "None",
        "None — can start immediately",
        "None (can run beside 01)",
        "none, but see 02",
        "无",
        "—",
        "_(nothing)_",
        "N/A",
        "[]",
        "~~01~~",
        "(none)",
        "No blockers.",
        "(none) — can run beside 01/02",
        "~~01 (the parser)~~ — merged on 2026-01-02, so free",
        "— · **Blocks:** 02",
        "Can start immediately",
        "Nada — pode começar",
        "nessuno.",
    ],
    "01": [
        "01",
        "1",
        "01.",
        "#01",
        "Issue 1",
        "issue #1",
        "TICKET-01 (the parser must land first).",
        "Ticket [1](01-parse-entries.md) (merged; 02 does not gate this)",
        "`./01-parse-entries.md`",
        "#01-parse-entries",
        "[[01-parse-entries]]",
        "[01]",
        "[Parser](01-parse-entries.md#top)",
        "[Parser](09-parse-entries.md)",
        ".scratch/app/issues/01-parse-entries.md",
        "01 (schema). Independent of 05",
        "01 (needs 02's schema)",
        "01 (the parser), which edits the same list",
        "01 — needs the schema, which\nwraps to 2 lines",
        "01: Parse entries",
        "01 <!-- and once 02 -->",
        "Blocked by #01 (walking skeleton)",
        "✅ 01",
        "０１",
        "Slice 1 (the parser)",
        "01 · **Owner:** me · **Points:** 5",
        "~~02~~ — done; 01",
    ],
    "01 02": [
        "01, 02",
        "01、02",
        "01 02",
        "#01 #02",
        "01/02",
        "01-02",
        "issues 1–2",
        "[01, 02]",
        "01（解析）、02（分配）",
        "01 — 解析；02 — 分配。",
        "tickets 01 and 02 (write it once both are\ntrue, not before).",
        "Tickets 1 (the parser) and 2 (the rest)",
        "ticket 01 + 02 (Parser + Assigner)",
        "01 — Parse entries; 02 — Assign, then notify",
        "01 Parse entries, 02 Assign, then notify",
        "01, Assign, then notify",
        "01 e 02",
        "01 y 02",
        "01 et 02",
        "01 und 02",
        "01 → 02",
        "01 or 02",
        "01 ✅ 02 ✅",
        "01과 02",
        "01/Read the lines; 02/Hand them out.",
        "01 · 解析；02 · 分配。",
        "Issue 1 Parsing, Issue 2 Assigning",
        "01 (parser) 02 (assigner)",
        "01<br>02",
        "[A](01-parse-entries.md) [B](02-assign.md)",
        "`01-parse-entries.md` `02-assign.md`",
        "[A](01-parse-entries.md) (why), [B](02-assign.md) (why).",
    ],
    "03": ["T3", "03 — Read version 2 files", "Read version 2 files"],
    "04": ["Reproducible ingest", "Reproducible ingest — for the data", '"Reproducible ingest"'],
    "05": ["KB-S5"],
    "05a": ["05a"],
    "07": ["07 — Right", "07-left"],
    "13": ["13 — Support 10, 12 and S3"],
    "14": ["M7-03"],
    "15": ["Issue 15-1 - Scan it"],
    "other/01": ["other/01-schema", "other/01", "../../other/issues/01-schema.md", "`other` 01"],
}


@pytest.mark.parametrize("label", ["**Blocked by:** ", "## Blocked by\n\n- "])
@pytest.mark.parametrize(("value", "meant"), [(v, m) for m in VALUES for v in VALUES[m]])
def test_a_blocker_is_read_however_it_is_written(label, value, meant):
    assert linked(label + value)[1:] == (meant, [])


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Blocked by: 01", "01"),
        ("- **Blocked By**: 01", "01"),
        ("**Depends on: 01**", "01"),
        ("**阻塞**：01", "01"),
        ("| Blocked by | 01, 02 |", "01 02"),
        ("## 前置依赖\n\n- [x] 01\n- [ ] 02", "01 02"),
        ("## Blocked by\n\n1. 02\n2. 04", "02 04"),
        ("## Blocked by\n\n01\n02", "01 02"),
        ("## Blocked by\n\n01\n\n02", "01 02"),
        ("## Blocked by\n\n- Blocked by #01\n- Blocked by #02-assign", "01 02"),
        ("## Blocked by\n\n- Blocked by: 01\n- 02", "01 02"),
        ("## Blocked by\n\n| Ticket | Why |\n|---|---|\n| 01 | parser |\n| 02 | rest |", "01 02"),
        ("Blocked by:\n- 01\n- 02", "01 02"),
        ("Blocked by: 01\n\n## Depends on\n\n02", "01 02"),
        ("## Depends on / blocked by\n\n02", "02"),
        ("## 🚧 Blocked by\n\n02", "02"),
        ("Blocked by #02", "02"),
        ("**Blocked by** — 02", "02"),
        ("**被谁阻塞：** 02", "02"),
        ("**阻塞于.** 02", "02"),
        ("**等待（Blocked by）：** 02", "02"),
        ("## 等待 / Blocked by\n\n02", "02"),
        ("## Blocked by (2 tickets)\n\n01, 04", "01 04"),
        ("Type: AFK, Blocked by: 02", "02"),
        ("**Priority:** P0<br>**Blocked by:** 02", "02"),
        ("## Dependencies / Risks\n\n- 02 may change", ""),
        ("## Dependencies\n\n- python3\n- requests 2.31\n- 01", "01"),
        ("## Dependencies\n\n- Blocked by #01 (must exist)\n- Gates #02", "01"),
        ("## Dependencies\n\n**Blocked by:** 01\n**Blocks:** 02", "01"),
        ("Waiting on: #01, a design review", "01"),
        ("Prerequisite: 01", "01"),
        ("ブロック元: 01", "01"),
        ("Requires: 2 GPUs", ""),
        ("```\nBlocked by: 01\n```", ""),
        ("This was once blocked by: 01, they say.", ""),
        ("Depends on how fast 01 turns out to be.", ""),
        ("Blocked by: None\n\n## Comments\n\nBlocked by: 01", ""),
        ("## Notes\n\n- Blocked by: 01, at first", ""),
        ("## Notes\n\nSome.\n\n**Blocked by:** 01", "01"),
    ],
)
def test_a_label_is_found_in_any_dress_but_not_in_prose(text, meant):
    _, found, problems = linked(text)
    assert found == meant and {it.code for it in problems} <= {"unread-blocker"}


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("09", "unresolved-blocker"),
        ("01, 09", "unresolved-blocker"),
        ("01-09", "unresolved-blocker"),
        ("#21", "unresolved-blocker"),
        ("the legal review", "unresolved-blocker"),
        ("无线模块", "unresolved-blocker"),
        ("(09)", "unresolved-blocker"),
        ("?", "unresolved-blocker"),
        ("https://example.invalid/o/r/issues/1", "unresolved-blocker"),
        ("[spec](../../other/spec.md), 01", "unresolved-blocker"),
        ("07", "ambiguous-blocker"),
        ("01 — Reproducible ingest", "ambiguous-blocker"),
    ],
)
def test_an_unsound_blocker_holds_its_ticket_and_is_reported_with_its_line(value, code):
    subject, _, problems = linked(f"Blocked by: {value}")
    assert subject.is_faulty
    assert [(p.code, p.severity, p.line) for p in problems] == [(code, "error", 5)]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("## Blocked by\n\n### Hard\n\n- 01\n\n### Soft:\n\n- 02\n\n## Steps\n\n- 03", "01 02"),
        ("## Blocked by\n\n- 01\n\n### Later\n\n- 02\n- a review\n\n### Blocks\n\n- 03", "01 02"),
        ("## Blocked by\n\n### 01 — Parse entries\n\nFor its types.\n\n### #2", "01 02"),
        ("## Blocked by\n\n**Hard**\n\n- 01\n\n**02**", "01 02"),
        ("## Blocked by\n\nNone\n\n### Acceptance criteria\n\n- [ ] 2 files exist", ""),
        ("## Blocked by\n\n- 01\n  - Status: done\n- 02", "01 02"),
        ("## Dependencies\n\n### Blocked by\n\n- 01\n\n### Needed by\n\n- 02", "01"),
        ("## 3. Blocked by\n\n- 01", "01"),
        ("Blocked by\n----------\n\n- 01\n\nSteps\n-----\n\n- 02", "01"),
        ("1. Blocked by: 01\n2. 3 days of work", "01"),
        ("- About\n    - Blocked by: 01\n    - 3 days of work", "01"),
        ("- [ ] Blocked by: 01", "01"),
        ("It prints:\n\n    Blocked by: 01", ""),
    ],
)
def test_blockers_are_found_however_the_file_is_laid_out(text, numbers):
    subject, found, problems = linked(text)
    assert (subject.status, found) == ("not-started", numbers)
    assert not problems or (not numbers and problems[0].code == "unread-blocker")
