"""What a release left in the middle of a run opens whole, and carries on to its end."""

import json
import re
from pathlib import Path

import pytest

from sandbox import TOUCH

from . import FOLDER, RELEASES, archive
from .mid_run import STATES, STEP

pytestmark = pytest.mark.parametrize("release", RELEASES)
NOTE_CALL = 'echo "$TRACKER_TICKET" $TRACKER_STEP >> ~/calls'


@pytest.fixture
def restore(release, tmp_path):
    def restored(state):
        return archive.unpack((FOLDER / release / f"{state}.txt").read_text(), tmp_path / "repo")

    return restored


def trimmed(now, then):
    """A reply without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(trimmed, now, then))
    return now


def calls():
    return sorted((Path.home() / "calls").read_text().splitlines())


def closed(repo):
    return sorted(re.findall(r"Closes-Ticket: (.+)", repo.git("log", "integration/app")))


def landed(repo, path):
    return repo.git("show", f"integration/app:{path}")


@pytest.mark.parametrize("state", STATES)
def test_list_show_and_log_say_what_the_release_said(restore, release, state):
    repo = restore(state)
    said = json.loads(archive.fill(repo, (FOLDER / release / f"{state}.json").read_text()))
    assert trimmed({command: repo.json(*command.split()) for command in said}, said) == said


def test_a_killed_run_carries_on_with_nothing_lost_or_built_twice(restore):
    repo = restore("tickets")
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


def test_a_ticket_resumes_after_its_last_completed_step(restore):
    repo = restore("steps")
    worker = f'{NOTE_CALL}; cp "$TRACKER_CONTEXT/scope.json" seen.json; {STEP}'
    assert repo.json("run", "app", "--worker", worker)["done"]

    assert calls() == ["app/02-halfway build"]
    assert json.loads(landed(repo, "seen.json"))["summary"] == "Did scope."
    assert landed(repo, "02-halfway.scope") == "app/02-halfway"
    assert landed(repo, "halfway.draft") == "half"
    assert closed(repo) == ["app/01-landed", "app/02-halfway"]


def test_installed_hooks_merge_a_ticket_by_field_and_close_it(restore):
    repo = restore("tickets")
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


def test_the_installed_agent_hook_settles_an_attempt(restore, tmp_path):
    repo = restore("tickets")
    [group] = json.loads(repo.read(".claude/settings.json"))["hooks"]["SubagentStop"]
    prompt = {
        "type": "user",
        "message": {"role": "user", "content": "app/06-dispatched, attempt 1"},
    }
    (transcript := tmp_path / "transcript.jsonl").write_text(json.dumps(prompt))
    event = {"agent_transcript_path": str(transcript), "last_assistant_message": "All done."}

    repo.run(["sh", "-c", group["hooks"][0]["command"]], stdin=json.dumps(event))
    assert repo.json("log", "app/06")["attempts"][0]["return_text"] == "All done."
