"""Reading each format, and changing one task's progress and no other byte."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plan_files import PLANS
from tracker.git.merge_tree import merge_text
from tracker.tickets.model import Unreadable
from tracker.tickets.plans.merging import merge
from tracker.tickets.plans.plan import Plan


def summary(plan):
    return [(item.key, item.status) for item in plan.items]


@pytest.mark.parametrize("path", PLANS)
def test_a_format_is_known_by_its_text_wherever_it_lies(path):
    there, elsewhere = Plan(path, PLANS[path]), Plan(f"notes/x{path[-5:]}", PLANS[path])

    assert [item.key for item in there.items] == ["setup", "write-rows", "polish"]
    assert [item.status == "done" for item in there.items] == [True, False, False]
    assert (elsewhere.format, summary(elsewhere)) == (there.format, summary(there))


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ("specs/export/tasks.md", ["- [X] T002 [P] Test the writer", "- [X] T002.1 Write it"]),
        (".kiro/specs/export/tasks.md", ["- [x] 2. Write rows", "  - [x] 2.1 Write it"]),
        ("prd.json", ['\t\t\t"passes": true']),
        (
            ".taskmaster/tasks/tasks.json",
            [
                '        "status": "done",',
                '            "status": "done"',
                '      "completedCount": 2',
            ],
        ),
    ],
)
def test_what_closing_a_task_writes(path, changed):
    plan = Plan(path, PLANS[path])

    lines = plan.with_status(plan.items[1], "complete").text.split("\n")

    assert [
        new for old, new in zip(plan.text.split("\n"), lines, strict=True) if old != new
    ] == changed


TITLES = st.lists(
    st.text("abéЖ漢 `*[]()#-", max_size=8).map(lambda it: f"Do {it}z"), min_size=1, max_size=5
)
HEADINGS = {"specs/a/tasks.md": "## Phase {}: {}", "openspec/changes/a/tasks.md": "## {}. {}"}
HEADINGS |= {"docs/plans/a.md": "### Task {}: {}"}


@st.composite
def markdown_plans(draw):
    path = draw(st.sampled_from([*HEADINGS, ".kiro/specs/a/tasks.md", "TODO.md"]))
    bullet, gap = draw(st.sampled_from(["-", "*", "+", "1.", "7)"])), draw(st.sampled_from(" \t"))
    indent, tick = draw(st.sampled_from(["   ", "\t"])), draw(st.sampled_from("xX"))
    lines, boxes = ["# A plan", "", f"```\n- [{tick}] code\n```"], []

    def box(lead, text):
        boxes[-1].append(len("\n".join(lines).split("\n")))
        lines.append(f"{lead}{bullet}{gap}[{draw(st.sampled_from([' ', tick]))}] {text}")

    for number, title in enumerate(draw(TITLES), 1):
        boxes.append([])
        if path in HEADINGS:
            lines.extend(["", HEADINGS[path].format(number, title)])
        else:
            box("", f"{number}. {title}")
        for part in range(1, draw(st.integers(1, 3)) + 1):
            name = f"T{number}{part}" if path.startswith("specs") else f"{number}.{part}"
            box("" if path in HEADINGS else indent, f"{name} part [ ]")
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    text = "\n".join(lines) + draw(st.sampled_from(["", "\n"]))
    return path, draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", newline), boxes


@given(markdown_plans(), st.data())
def test_any_task_is_ticked_with_every_other_byte_kept(generated, data):
    path, text, boxes = generated
    plan, at = Plan(path, text), data.draw(st.integers(0, len(boxes) - 1))
    assert len(plan.items) == len(boxes)

    after = plan.with_status(plan.items[at], "complete")

    tick = "X" if "[X] " in text.rpartition("```")[2] else "x"
    lines = enumerate(text.split("\n"))
    ticked = (it.replace("[ ] ", f"[{tick}] ", 1) if n in boxes[at] else it for n, it in lines)
    assert after.text == "\n".join(ticked)
    assert summary(after) == [
        *summary(plan)[:at],
        (plan.items[at].key, "done"),
        *summary(plan)[at + 1 :],
    ]


@given(TITLES, st.sampled_from([None, 1, "\t"]), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_story_is_passed_with_every_other_byte_kept(titles, indent, newline, data):
    stories = [
        {"id": n, "title": it, "notes": '"passes": false', "passes": False}
        for n, it in enumerate(titles)
    ]

    def saved():
        return "\ufeff" + json.dumps({"userStories": stories}, indent=indent).replace("\n", newline)

    plan, at = Plan("prd.json", saved()), data.draw(st.integers(0, len(titles) - 1))
    stories[at]["passes"] = True

    assert plan.with_status(plan.items[at], "complete").text == saved()


@pytest.mark.parametrize("path", PLANS)
def test_ticks_of_two_tasks_merge_as_if_made_in_turn(path):
    base = Plan(path, PLANS[path])
    ours, theirs = (base.with_status(item, "complete") for item in base.items[1:])

    both = ours.with_status(ours.items[2], "complete")

    assert merge(base, ours, theirs, merge_text) == (both.text, True)
    assert {item.status for item in both.items} == {"done"}


def test_namesakes_keep_their_keys_when_tasks_are_inserted():
    tasks = ["Read", "Checkpoint", "Write", "Checkpoint"]

    def keys(titles):
        text = "".join(f"- [ ] {n}. {title}\n" for n, title in enumerate(titles, 1))
        return [item.key for item in Plan(".kiro/specs/a/tasks.md", text).items]

    assert keys(["Plan", "Checkpoint", *tasks])[2:] == keys(tasks) and len({*keys(tasks)}) == 4


@pytest.mark.parametrize(
    ("path", "text", "line", "cause"),
    [
        ("prd.json", '{"userStories": [\n{"id": 1,}]}', 2, "invalid JSON"),
        ("prd.json", '{"userStories": [\n\n{"id": 1}]}', 3, "no `title`"),
        ("prd.json", '{"userStories": [\n7]}', 2, "no `id`"),
        ("prd.json", '{"userStories": [{"id": 1, "title": "A",\n"passes": "no"}]}', 2, "true or"),
        ("tasks.json", '{"a": {"tasks":\n"none"}}', 2, "must be a list"),
        ("prd.json", "[" * 100_000, 1, "nesting"),
        ("TODO.md", "".join(f"{'  ' * n}- [ ] A\n" for n in range(40)), 33, "nested"),
        ("TODO.md", "- [ ] A\n\n```sh\nmake\n- [ ] B\n", 3, "never closed"),
        ("TODO.md", "- [ ] A\n<<<<<<< ours\n- [x] B\n=======\n>>>>>>> theirs\n", 2, "conflict"),
    ],
    ids=lambda it: str(it)[:12],
)
def test_a_broken_plan_gets_its_line(path, text, line, cause):
    with pytest.raises(Unreadable, match=cause) as raised:
        Plan(path, text)

    assert raised.value.line == line


@pytest.mark.parametrize(
    "box",
    ["- [o] 1.2", "- [  ] 1.2", "-[ ] 1.2", "- [ ][US1]", "- [ ](later)", "- [🔄] 1.2", "- [] 1.2"],
)
def test_a_box_that_is_written_oddly_keeps_its_task_open(box):
    text = f"## 1. A\n- [ x] 1.1 a\n- [x](x.md)\n- [P] means parallel\n{box} b\n"
    plan = Plan("openspec/changes/a/tasks.md", text)

    after = plan.with_status(plan.items[0], "complete")

    assert (summary(plan), summary(after)) == ([("a", "open")], [("a", "done")])
    assert after.text.split("\n")[:4] == text.split("\n")[:4]


@pytest.mark.parametrize(
    "added",
    [
        *(f"- [ ] {it} b" for it in ("T001A", "[P] T002", "T002-T004", "T-002", "T002：")),
        "## Phase 2: B\n- [ ] No id",
        "## Phase 2: B\n### T002 b\n- [ ] It works",
        "# Later\n- [ ] T002 b",
    ],
)
def test_work_that_is_added_to_a_spec_kit_plan_is_not_passed_over(added):
    done = "# Tasks\n## Phase 1: A\n- [x] T001 a\n"
    again = "\n## Checks for Phase 1\n- [ ] Read it\n## Summary\n- [ ] T001 a\n"

    def left(text):
        return sum(it.status == "open" for it in Plan("specs/a/tasks.md", text).items)

    assert (left(done + again), left(done + added + again)) == (0, 1)


def test_kiros_place_gives_kiros_rules_to_a_plan_that_looks_like_another():
    text = "## 1. A\n- [x] 1.1 a\n- [x] c\n- [ ]* 1.2 b\n## 2. B\n- [x] 2.1 a\n"
    more = "- [ ] By hand\n## Success\n- [ ] It is fast\n"

    assert {it.status for it in Plan(".kiro/specs/a/tasks.md", text).items} == {"done"}
    assert summary(Plan(".kiro/specs/a/tasks.md", text + more))[2:] == [("by-hand", "open")]


def test_a_task_that_a_fence_inside_a_fence_hides_is_reported():
    text = "### Task 1: A\n```md\n```sh\nmake\n```\n```\n### Task 2: B\n```sh\nmake\n```\n"

    with pytest.raises(Unreadable, match="code fence") as raised:
        Plan("docs/plans/a.md", text)

    assert raised.value.line == 7
    mended = text.replace("```md", "````md").replace("```\n###", "````\n###")
    assert len(Plan("docs/plans/a.md", mended).items) == 2


def test_a_title_that_only_has_a_word_of_progress_keeps_it():
    plan = Plan("TODO.md", "- [ ] Orders - pending list\n- [ ] Bills - done (May)\n")

    assert [item.key for item in plan.items] == ["orders-pending-list", "bills"]
