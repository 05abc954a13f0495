import os
import threading
from types import SimpleNamespace

import pytest

from sandbox import wait_for
from tracker import edits, listing
from tracker.commands import close as closing
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.queries import checks
from tracker.statuses import problems
from tracker.tickets import layout, store


def catalog(repo):
    return Project(repo.path).store.load()


def test_every_source_is_found_and_other_documents_are_not_tickets(repo):
    files = {
        ".scratch/mvp/PRD.md": "# MVP\n\nStatus: draft\n",
        ".scratch/mvp/research.md": "# Findings\n",
        ".scratch/mvp/issues/README.md": "# Index\n",
        ".scratch/mvp/issues/01-a.md": "# A\n",
        ".scratch/mvp/issues/done/02-b.md": "# B\n",
        "plan/auth/t2.md": "---\ntask: T2\ndependencies: [T1]\n---\n",
        "plan/auth/t1.md": "---\ntask: T1\n---\n",
        "plan/roadmap.md": "# Roadmap\n",
        "backlog/tasks/back-2 - b.md": "---\nid: BACK-2\ndependencies:\n  - task-1\n---\n",
        "backlog/completed/back-1 - a.md": "---\nid: BACK-1\nstatus: Done\n---\n",
        "backlog/archive/tasks/back-3 - c.md": "---\nid: BACK-3\nstatus: To Do\n---\n",
        "backlog/drafts/draft-1 - d.md": "---\nid: DRAFT-1\nstatus: To Do\n---\n",
        "backlog/docs/doc-1 - guide.md": "---\nid: doc-1\n---\n",
        ".beans/x-1--a.md": "---\nstatus: todo\nblocking: [x-2]\n---\n",
        ".beans/x-2--b.md": "---\nstatus: todo\n---\n",
    }
    for path, text in files.items():
        repo.write(path, text)
    found = catalog(repo)
    assert {t.id: (t.status, *t.blocked_by) for t in found.of(None)} == {
        "mvp/01-a": ("not-started",),
        "mvp/02-b": ("complete",),
        "auth/T1": ("not-started",),
        "auth/T2": ("not-started", "auth/T1"),
        "backlog/BACK-1": ("complete",),
        "backlog/BACK-2": ("not-started", "backlog/BACK-1"),
        "backlog/BACK-3": ("skipped",),
        "backlog/DRAFT-1": ("blocked",),
        "beans/x-1": ("not-started",),
        "beans/x-2": ("not-started", "beans/x-1"),
    }
    assert checks.check(Project(repo.path)).problems == []


def test_a_broken_file_is_reported_by_every_listing_and_hides_no_other(repo):
    repo.spec({"01-a": [], "03-c": ["02-b"]})
    path = repo.write("tickets/app/02-b.md", "---\nlabels: [a\n---\n").relative_to(repo.path)
    for command in (["list"], ["ready"], ["search", "Ticket"]):
        found = repo.json(*command)
        assert found["tickets"][0]["id"] == "app/01-a"
        assert str(path) in [problem["path"] for problem in found["problems"]]
    assert repo.ready() == ["app/01-a"]
    assert "invalid YAML" in repo.error("show", "2")["message"]


def test_an_edit_is_seen_at_once_even_with_the_same_size_and_time(repo):
    file = repo.write("tickets/app/01-a.md", "Status: open\n")
    project, stat = Project(repo.path), file.stat()
    assert project.store.load().ticket("1").status == "not-started"
    file.write_text("Status: done\n")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert project.store.load().ticket("1").status == catalog(repo).ticket("1").status == "complete"


def settled(repo):
    """The catalog, once the files are old enough for it to be cached."""
    wait_for(lambda: None not in layout.scan(repo.path, ["tickets"]).values())
    return catalog(repo)


def test_a_file_changed_within_this_tick_of_its_clock_has_no_stamp():
    second = 10**9
    fine, coarse = (
        SimpleNamespace(st_ctime_ns=time, st_size=1, st_ino=1) for time in (second + 1, second)
    )
    assert layout.stamp(fine, second + 10**7) is None and layout.stamp(fine, 2 * second)
    assert layout.stamp(coarse, 2 * second) is None and layout.stamp(coarse, 4 * second)


def test_the_cache_follows_edits_swaps_deletions_and_settings(repo):
    one = repo.write("tickets/app/01-a.md", "Status: open\n")
    two = repo.write("tickets/app/02-b.md", "Status: beta\n")

    def statuses():
        return [ticket.status for ticket in settled(repo).of(None)]

    assert statuses() == statuses() == ["not-started", "blocked"]
    before = one.stat()
    one.write_text("Status: done\n")
    os.utime(one, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statuses() == ["complete", "blocked"]
    repo.write("tracker.toml", '[statuses]\nbeta = "deferred"\n')
    assert statuses() == ["complete", "deferred"]
    two.replace(one)
    assert statuses() == ["deferred"]


def test_a_warm_listing_loads_no_parser(repo):
    repo.spec({"01-a": [], "02-b": ["01-a"]})
    settled(repo)
    done = repo.tracker("ready", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition(" ")[2] for line in done.err.splitlines()}
    assert "app/01-a" in done.out and "click" in loaded
    assert loaded.isdisjoint({"yaml", "dulwich", "rich", "filelock", "tracker.tickets.reader"})


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"01-a", b"01-x")],
    ids=["empty", "cut", "altered"],
)
def test_a_damaged_cache_is_rebuilt(repo, damage):
    repo.spec({"01-a": [], "02-b": ["01-a"]})
    expected = settled(repo).tickets
    files = list((repo.path / ".git/tracker/cache").iterdir())
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert catalog(repo).tickets == expected


def test_a_repository_that_cannot_be_written_is_still_read(repo):
    repo.spec({"01-a": [], "02-b": ["01-a"]})
    # Permissions do not stop root, but a file where the folder should be stops everyone.
    repo.write(".git/tracker", "")
    settled(repo)
    assert repo.ready() == ["app/01-a"]
    assert repo.json("check")["problems"] == []


def test_a_team_adds_its_own_words(repo):
    repo.ticket("app/01-a", status="Verified Built")
    assert catalog(repo).ticket("1").status == "blocked"
    repo.write("tracker.toml", '[statuses]\nverified-built = "complete"\n')
    assert catalog(repo).ticket("1").status == "complete"


def test_tickets_with_one_number_in_two_clones_both_survive_a_merge(repo):
    repo.spec({"01-a": []})
    repo.git("clone", "-q", ".", "../clone")
    clone = type(repo)(repo.path.parent / "clone")
    for side, name in ((repo, "left"), (clone, "right")):
        first = edits.new(Project(side.path), name).id
        edits.new(Project(side.path), f"after {name}", blocked_by=[first])
        side.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", clone.path, "main")
    found = catalog(repo)
    assert found.problems == []
    assert found.tickets["app/03-after-left"].blocked_by == ("app/02-left",)
    assert found.tickets["app/03-after-right"].blocked_by == ("app/02-right",)
    with pytest.raises(TrackerError, match="ambiguous"):
        found.ticket("02")


def test_no_edit_follows_a_link_out_of_the_repository(repo, tmp_path):
    repo.spec({"01-a": []})
    (outside := tmp_path / "outside").mkdir()
    (outside / "01-x.md").write_text("Status: open\n")
    (repo.path / "tickets/app/02-x.md").symlink_to(outside / "01-x.md")
    (repo.path / "tickets/linked").symlink_to(outside)
    project = Project(repo.path)
    for edit in (
        lambda: closing.close(project, "app/02"),
        lambda: closing.close(project, "app/01", "linked/01"),
        lambda: edits.new(project, "New", "linked"),
        lambda: edits.new(project, "New", "../../outside"),
        lambda: edits.set_fields(project, "linked", {"context": "x"}),
    ):
        with pytest.raises(TrackerError):
            edit()
    assert [(f.name, f.read_text()) for f in outside.iterdir()] == [("01-x.md", "Status: open\n")]
    assert catalog(repo).ticket("app/01").status == "not-started"


@pytest.mark.parametrize("begin", [os.unlink, lambda file: os.truncate(file, 0)])
@pytest.mark.parametrize("path", ["tickets/app/a.md", "openspec/changes/app/tasks.md"])
def test_a_file_that_is_being_saved_is_read_once_it_is_back(repo, monkeypatch, begin, path):
    monkeypatch.setattr(store, "_SAVING", 60)
    text = "Status: open\n\n- [ ] 1.1 Build it\n"
    file, files = repo.write(path, text), Project(repo.path).store
    tickets = files.load().tickets
    assert tickets

    for read, whole in ((lambda: files.load().tickets, tickets), (lambda: files.data(path), None)):
        begin(file)
        (save := threading.Timer(0.05, file.write_text, [text])).start()
        assert read() == (whole or text.encode())
        save.join()


def test_a_cycle_is_named_though_its_file_has_gone_since_it_was_read(repo):
    repo.spec({"a": ["b"], "b": ["a"]})
    project = Project(repo.path)
    snapshot = project.snapshot()
    repo.git("rm", "-rq", "tickets")

    assert [it.code for it in problems.cycles(project.store, snapshot, "app")] == ["cycle"]
    assert not project.catalog().tickets


def test_a_chain_longer_than_the_stack_needs_no_recursion(repo):
    for n in range(1, 2_001):
        repo.write(f"tickets/app/{n}-t.md", f"Blocked by: {n - 1 or 'None'}\n")
    project = Project(repo.path)
    assert [ticket.id for ticket in listing.ready(project).tickets] == ["app/1-t"]
    assert checks.check(project).problems == []
    assert len(repo.json("graph")["critical_path"]) == 2_000
    assert repo.json("show", "2000")["chain"][0]["id"] == "app/1999-t"
    assert repo.error("block", "1", "--by", "2000", code=3)["code"] == "cycle"
