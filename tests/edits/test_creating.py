import os
import re
import subprocess

import pytest

from sandbox import PATIENCE, TRACKER, finish
from tracker import edits
from tracker.errors import TrackerError
from tracker.project import Project


def test_new_prints_only_the_id_and_takes_a_body_from_a_flag_or_stdin(repo):
    assert repo.tracker("new", "First", "--spec", "app", "--body", "One.").out == "app/01-first\n"
    made = repo.json("new", "Second", "--blocked-by", "1", "--set", "labels=a,b", stdin="Two.\r\n")
    assert repo.read(made["path"]) == (
        "---\ntitle: Second\nstatus: not-started\nblocked_by: [01-first]\nlabels: [a, b]\n---\n"
        "\nTwo.\n"
    )
    assert repo.json("show", "1")["body"].strip() == "One."


@pytest.mark.parametrize("neighbour", ["---\ntitle: A\n---\n", "# A\n\nStatus: open\n"])
@pytest.mark.parametrize(
    "title",
    [
        "导出 CSV",
        "Экспорт",
        "हिन्दी",
        "a: b #1",
        "../../x",
        "🎉",
        "--- x",
        "no",
        "x" * 999,
        "Use C #",
        "Status: done",
        "[x] *y*",
        "2024-01-01",
    ],
    ids=lambda title: ascii(title)[:12],
)
def test_any_title_reads_back_as_it_was_given(repo, neighbour, title):
    repo.write("tickets/app/01-a.md", neighbour)
    project = Project(repo.path)
    made = edits.new(project, title)
    ticket = project.store.load().tickets[made.id]
    assert (ticket.title, ticket.status) == (title, "not-started")
    assert re.fullmatch(r"tickets/app/02-[^/]+\.md", made.path)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            ".scratch/s/issues/009-a.md",
            "**Status:** open\n",
            r"issues/010-b.md.*\*\*Status:\*\* open",
        ),
        (".scratch/s/issues/done/01-a.md", "Status: done\n", r"s/issues/02-b.md.*ready-for-agent"),
        ("backlog/completed/back-7 - a.md", "---\nid: BACK-7\n---\n", r"tasks/back-8 - b.*To Do"),
        (".tickets/ab-1f.md", "---\nid: ab-1f\ndeps: []\n---\n", r"/ab-\w{4}.md.*deps: \[ab-1f\]"),
        (".tickets/01-a.md", "---\nid: '01'\n---\n", r'02-b.md.*id: "02".*blocked_by: \["01"\]'),
        ("plan/s/T1-a.md", "---\ntask: T1\n---\n", r"s/T2-b.md.*task: T2.*dependencies: \[T1\]"),
        (".beans/ab-1f--a.md", "---\nstatus: todo\n---\n", r"ab-\w{4}--b.md.*status: todo"),
    ],
)
def test_new_follows_its_neighbours(repo, path, text, expected):
    repo.write(path, text)
    project = Project(repo.path)
    made = edits.new(project, "B", blocked_by=[path])
    assert re.search(expected, made.path + repo.read(made.path), re.DOTALL)
    catalog = project.store.load()
    assert catalog.tickets[made.id].blocked_by == (catalog.by_path[path].id,)


def test_a_silent_pipe_neither_hangs_new_nor_is_passed_over_in_silence(repo):
    silent, held = os.pipe()
    done = subprocess.run(
        [*TRACKER, "new", "A"], cwd=repo.path, stdin=silent, capture_output=True, timeout=PATIENCE
    )
    os.close(silent)
    os.close(held)
    assert done.stdout == b"tickets/01-a\n" and b"--body -" in done.stderr


def test_a_number_is_never_reissued(repo):
    repo.spec({"01-a": [], "02-b": []})
    project = Project(repo.path)
    repo.git("rm", "-q", "tickets/app/02-b.md")
    repo.commit()
    made = edits.new(project, "After a deletion")
    assert made.id.startswith("app/03-")
    (repo.path / made.path).unlink()
    assert edits.new(project, "After one that git never saw").id.startswith("app/04-")
    repo.write("tickets/app/05-broken.md", "---\nlabels: [\n---\n")
    assert edits.new(project, "After a broken one").id.startswith("app/06-")


def test_processes_that_create_at_once_get_different_numbers(repo):
    started = [repo.start("new", "Same", "--spec", "app") for _ in range(4)]
    assert sorted(finish(p).out for p in started) == [f"app/0{n}-same\n" for n in range(1, 5)]


@pytest.mark.parametrize(
    "wrong",
    [{"title": " "}, {"spec": "a/b"}, {"spec": "-x"}, {"blocked_by": ["9"]}, {"body": "x" * 2**20}],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_ticket_that_cannot_be_made_leaves_nothing(repo, wrong):
    with pytest.raises(TrackerError):
        edits.new(Project(repo.path), **{"title": "T", "spec": "app", **wrong})
    assert not (repo.path / "tickets").exists()


def test_init_is_optional_and_keeps_what_is_there(repo):
    assert repo.json("init")["written"] == ["tickets/README.md", "tracker.toml"]
    assert repo.json("init")["result"] == "already-initialized"
    assert repo.json("list", "--all") == {"tickets": [], "problems": []}


@pytest.mark.parametrize("own_skill", [False, True])
def test_init_writes_a_workflow_that_passes_the_check(repo, own_skill):
    repo.write("tracker.toml", '[run]\ngate = "true" # mine')
    if own_skill:
        repo.write("skills/build/SKILL.md", "Mine.\n")
    written = repo.json("init", "--workflow")["written"]
    assert (
        "skills/build/SKILL.md" not in written if own_skill else "skills/build/SKILL.md" in written
    )
    assert repo.read("tracker.toml").startswith('[run]\ngate = "true" # mine\n')
    assert repo.json("check") == {"problems": []}
    assert [*Project(repo.path).settings.tiers] == ["quick", "standard", "full"]
    assert repo.json("init", "--workflow")["written"] == []
