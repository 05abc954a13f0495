"""What a release left in the middle of a run opens whole, and carries on to its end."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from boards import data_of
from sandbox import TOUCH

from . import FOLDER, RELEASES, archive
from .documented import without_prose
from .mid_run import PLAN, PLAN_FILE, REASON, RUN, STATES, STEP

NOTE_CALL = 'echo "$TRACKER_TICKET" $TRACKER_STEP >> ~/calls'


def left(*states, releases=RELEASES):
    """Runs a test on these states, as each release that has recorded them left them."""
    files = [FOLDER / release / f"{state}.txt" for release in releases for state in states]
    return pytest.mark.parametrize(
        "recording",
        [pytest.param(it, id=f"{it.parent.name}-{it.stem}") for it in files if it.exists()],
    )


@pytest.fixture
def repo(recording, tmp_path):
    for name in (archive.REMOTE, archive.OTHER):
        if (file := recording.with_suffix(f".{Path(name).stem}.txt")).exists():
            archive.unpack(file.read_text(), tmp_path / name)
    return archive.unpack(recording.read_text(), tmp_path / "repo")


def trimmed(now, then):
    """A reply without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(trimmed, now, then))
    return now


def noted(name):
    """The lines that workers or gates have added to a file in HOME."""
    file = Path.home() / name
    return file.read_text().splitlines() if file.exists() else []


def calls():
    return sorted(noted("calls"))


def closed(repo, branch="integration/app"):
    return sorted(re.findall(r"Closes-Ticket: (.+)", repo.git("log", branch)))


def merge(repo):
    """Merge, check that every ticket is then complete on `main`, and give those that it closes."""
    repo.tracker("merge", "app")
    tickets = repo.json("list", "app", "--all")["tickets"]
    assert {ticket["status"] for ticket in tickets} == {"complete"}
    assert repo.git("status", "--porcelain") == ""
    return closed(repo, "main")


class Board:
    """What the board shows. The page's data is private: when its shape changes, change this."""

    def __init__(self, repo):
        data = data_of(repo.tracker("board", "--output", "-").out)
        timeline = data["about"]["app"]["timeline"]
        self.needs = {(need["kind"], need["target"]) for need in data["needs"]}
        self.commands = {need["kind"]: need["command"] for need in data["needs"]}
        self.runs = [(start, end) for start, end in timeline["runs"]]
        self.spans = [(it["task"], it["kind"], it["start"], it["end"]) for it in timeline["spans"]]

    def count(self, kind):
        """How many spans of a kind each task has."""
        return Counter(span[0] for span in self.spans if span[1] == kind)


def landed(repo, path):
    return repo.git("show", f"integration/app:{path}")


@left(*STATES)
def test_reading_commands_say_what_the_release_said(repo, recording):
    said = without_prose(json.loads(archive.fill(repo, recording.with_suffix(".json").read_text())))
    assert trimmed({command: repo.json(*command.split()) for command in said}, said) == said


@left("tickets")
def test_a_killed_run_carries_on_with_nothing_lost_or_built_twice(repo):
    tip = repo.git("rev-parse", "integration/app")
    assert repo.json("status", "app")["expired"] == []

    repo.tracker("reclaim", "app/03", "--response", "Use UTC.")
    repo.tracker("finish", "app/06", "--attempt", 1, "--result", "complete")
    repo.tracker("accept", "app/06", "--attempt", 1)
    worker = f'{NOTE_CALL}; cat "${{TRACKER_FEEDBACK:-/dev/null}}" >> ~/feedback; {TOUCH}'
    assert repo.json("run", "app", "--retry", "--worker", worker, "--gate", "true")["done"]

    assert calls() == ["app/02-failed", "app/03-parked", "app/04-killed", "app/07-dependent"]
    feedback = (Path.home() / "feedback").read_text()
    assert "Use UTC." in feedback and "It broke." in feedback
    for name in ("failed", "parked", "killed", "dispatched"):
        assert landed(repo, f"{name}.draft") == "half"
    assert landed(repo, "README.md").endswith("Edited.")
    assert landed(repo, "05-finished.txt") == "app/05-finished"
    assert closed(repo) == sorted(f"app/{p.stem}" for p in repo.path.glob("tickets/app/0*"))
    assert tip in repo.git("rev-list", "--first-parent", "integration/app")
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert repo.git("status", "--porcelain") == ""
    assert merge(repo) == closed(repo)


@left("steps")
def test_a_ticket_resumes_after_its_last_completed_step(repo):
    worker = f'{NOTE_CALL}; cp "$TRACKER_CONTEXT/scope.json" seen.json; {STEP}'
    assert repo.json("run", "app", "--worker", worker)["done"]

    assert calls() == ["app/02-halfway build"]
    assert json.loads(landed(repo, "seen.json"))["summary"] == "Did scope."
    assert landed(repo, "02-halfway.scope") == "app/02-halfway"
    assert landed(repo, "halfway.draft") == "half"
    assert closed(repo) == merge(repo) == ["app/01-landed", "app/02-halfway"]


@left("tickets")
def test_installed_hooks_merge_a_ticket_by_field_and_close_it(repo):
    # Both sides add a line at one place, which is a conflict to git's own merge.
    repo.git("switch", "-qc", "ticket/side/01-by-hand")
    repo.write("work.txt", "Done.\n")
    repo.ticket("side/01-by-hand", priority=1)
    repo.commit()
    repo.git("switch", "-q", "main")
    path = repo.ticket("side/01-by-hand", assignee="ada")
    repo.commit()

    repo.git("merge", "--no-edit", "ticket/side/01-by-hand")
    lines = repo.git("show", f"main:{path}").splitlines()
    assert {"status: complete", "priority: 1", "assignee: ada"} <= set(lines)


@left("tickets")
def test_the_installed_agent_hook_settles_an_attempt(repo, tmp_path):
    [group] = json.loads(repo.read(".claude/settings.json"))["hooks"]["SubagentStop"]
    prompt = {
        "type": "user",
        "message": {"role": "user", "content": "app/06-dispatched, attempt 1"},
    }
    (transcript := tmp_path / "transcript.jsonl").write_text(json.dumps(prompt))
    event = {"agent_transcript_path": str(transcript), "last_assistant_message": "All done."}

    repo.run(["sh", "-c", group["hooks"][0]["command"]], stdin=json.dumps(event))
    assert repo.json("log", "app/06")["attempts"][0]["return_text"] == "All done."


@left("tickets")
def test_installed_hooks_close_a_ticket_after_a_commit_and_after_a_rebase(repo):
    base = repo.git("rev-parse", "HEAD")
    repo.ticket("side/02-mine")
    repo.commit("Closes side/02-mine")
    assert "status: complete" in repo.git("show", "main:tickets/side/02-mine.md")

    # Somebody who has no hooks made this commit.
    theirs = repo.git("commit-tree", f"{base}^{{tree}}", "-p", base, "-m", "Closes side/01-by-hand")
    repo.git("rebase", theirs)
    assert "status: complete" in repo.git("show", "main:tickets/side/01-by-hand.md")


# 0.1.0 was recorded without this hook.
@left("tickets", releases=[release for release in RELEASES if release != "0.1.0"])
def test_the_installed_check_refuses_a_broken_ticket(repo):
    repo.git("add", repo.ticket("side/02-broken", "99"))
    refused = repo.run(["git", "commit", "-m", "Add a ticket"])
    assert refused.code == 1 and "02-broken.md" in refused.out + refused.err


@left("held")
def test_a_held_ticket_lands_only_through_the_gate_of_the_run_that_held_it(repo):
    assert Board(repo).needs == {("held", "app/02-marked")}
    assert repo.error("merge", "app", code=3)["code"] == "unfinished"

    (red := Path.home() / "red").touch()
    assert repo.error("accept", "app/02")["code"] == "gate-failed"
    assert closed(repo) == ["app/01-landed"]
    red.unlink()
    noted_before = len(noted("gates"))
    repo.tracker("accept", "app/02")
    assert noted("gates")[noted_before:] == ["app/02-marked"]

    assert repo.json(*RUN)["landed"] == calls() == ["app/03-dependent"]
    assert merge(repo) == ["app/01-landed", "app/02-marked", "app/03-dependent"]
    assert repo.git("ls-files", "marked.*")


@left("concerns")
def test_merge_refuses_concerns_until_they_are_accepted_and_keeps_the_gate_of_the_run(repo):
    base = repo.git("rev-parse", "main")
    assert Board(repo).needs == {("concerns", "app/02-marked")}
    assert repo.error("merge", "app", code=3)["code"] == "concerns"

    repo.tracker("accept", "app/02")
    (red := Path.home() / "red").touch()
    assert repo.error("merge", "app")["code"] == "gate-failed"
    assert repo.git("rev-parse", "main") == base
    red.unlink()

    assert merge(repo) == ["app/01-landed", "app/02-marked"]
    assert calls() == []


@left("reverted")
def test_the_next_worker_of_a_reverted_ticket_gets_the_reason(repo):
    assert "02-reverted.txt" not in repo.git("ls-tree", "integration/app")
    assert repo.error("merge", "app", code=3)["code"] == "unfinished"

    assert repo.json(*RUN)["landed"] == calls() == ["app/02-reverted"]
    assert REASON in "\n".join(noted("feedback"))
    assert merge(repo) == ["app/01-landed", "app/02-reverted", "app/02-reverted"]
    assert repo.read("02-reverted.txt") == "app/02-reverted\n"


@left("plan")
def test_a_half_run_plan_is_found_without_its_path_and_ends_with_every_box_ticked(repo):
    assert ("dead", "app") in Board(repo).needs

    assert repo.json(*RUN, "app")["landed"] == calls() == ["app/is-killed", "app/is-last"]
    assert merge(repo) == ["app/is-killed", "app/is-landed", "app/is-last"]
    assert repo.read(PLAN_FILE) == PLAN.replace("[ ]", "[x]")
    assert repo.read("killed.draft") == "half\n"


@left("shared")
def test_two_clones_finish_a_shared_spec_and_each_keeps_its_own_work(repo):
    other, remote = archive.beside(repo, archive.OTHER), archive.beside(repo, archive.REMOTE)
    assert repo.error("dispatch", "app/01", "--remote", "origin", code=3)["code"] == "leased"

    repo.tracker("accept", "app/03", "--remote", "origin")
    assert noted("gates") == ["app/03-marked"]
    assert other.json(*RUN, "--remote", "origin")["done"]

    assert calls() == ["app/01-killed", "app/04-last"]
    # Only the record of its run tells the first clone to fetch what the other has landed.
    ids = ["app/01-killed", "app/02-landed", "app/03-marked", "app/04-last"]
    assert merge(repo) == closed(remote) == ids
    assert repo.read("killed.draft") == "half\n"


@left("halted")
def test_the_board_shows_the_runs_and_the_spans_of_an_old_journal(repo):
    board = Board(repo)

    assert board.needs == {
        ("gate-red", "app"),
        ("failed", "app/02-error"),
        ("failed", "app/03-failed"),
    }
    [(_, first_end), (second_start, second_end)] = board.runs
    assert first_end < second_start < second_end
    assert board.count("work") == {"app/01-retried": 2, "app/03-failed": 2, "app/04-waiting": 1}
    gates = {"app/01-retried": 1, "app/03-failed": 2, "app/.tip": 1}
    # Since 0.3.0, what waits on a red tip is gated once more, together.
    assert board.count("gate") in [gates | {"app/04-waiting": it} for it in (1, 2)]
    assert board.count("proof").keys() == {"app/01-retried"}
    assert {"app/01-retried", "app/03-failed"} <= board.count("setup").keys()
    assert len(set(board.spans)) == len(board.spans)


@left("halted")
def test_a_halted_run_carries_on_with_its_own_flags_and_adds_to_its_journal(repo):
    before = Board(repo)
    repo.write("fixed", "")
    repo.commit("Make the gate pass")

    resumed = repo.run(["sh", "-c", f"{before.commands['gate-red']} --retry"])
    assert resumed.code == 0, resumed
    assert calls() == ["app/02-error"]
    assert {"app/02-error", "app/03-failed", "app/04-waiting"} <= set(noted("gates"))

    after = Board(repo)
    assert after.runs[:-1] == before.runs and not after.needs
    assert after.count("work") == before.count("work") + Counter(["app/02-error"])
    assert merge(repo) == ["app/01-retried", "app/02-error", "app/03-failed", "app/04-waiting"]
