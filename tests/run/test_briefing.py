"""Which worker a ticket gets, and what that is told."""

import os
import sys

from sandbox import TOUCH, Repo

STAND_IN = f"""#!{sys.executable}
import json, os, re, sys
call = dict(argv=sys.argv, stdin=sys.stdin.read(), config=os.environ.get("OPENCODE_CONFIG_CONTENT"))
if "--message-file" in sys.argv:
    call["stdin"] = open(sys.argv[sys.argv.index("--message-file") + 1]).read()
    os.makedirs(".aider.tags.cache.v4", exist_ok=True)
    open(".aider.tags.cache.v4/cache.db", "w").close()
step = os.environ.get("TRACKER_STEP", "work")
if step == "review":
    open(re.search(r"(/\\S+findings.md)", call["stdin"])[1], "w").write("Rename the thing.")
json.dump(call, open(step + ".json", "w"))
"""


def install(tmp_path, name):
    Repo(tmp_path).write(f"bin/{name}", STAND_IN).chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def test_a_tickets_agent_field_picks_its_worker(repo, tmp_path):
    repo.write("tracker.toml", '[agents]\nwriter = "codex"')
    repo.ticket("app/01", agent="writer")
    repo.ticket("app/02", agent="touch unlisted")
    repo.commit()

    repo.tracker("run", "--worker", TOUCH, env=install(tmp_path, "codex"))

    changed = repo.git("diff", "--name-only", "main", "integration/app", ":!tickets")
    assert changed.split() == ["02.txt", "work.json"]


def test_an_agent_reviews_by_writing_its_findings_to_a_file(repo, tmp_path):
    repo.spec({"01": []})
    worker = f'[ "$TRACKER_STEP" = fix ] && cp "$TRACKER_FEEDBACK" fixed || {TOUCH}'

    repo.tracker("run", "--worker", worker, "--review", "claude", env=install(tmp_path, "claude"))

    assert repo.git("show", "integration/app:fixed") == "Rename the thing."


def test_an_agent_that_leaves_no_answer_has_not_reviewed(repo, tmp_path):
    repo.spec({"01": []})
    run, env = ("run", "--worker", TOUCH, "--review", "claude"), install(tmp_path, "claude")
    Repo(tmp_path).write("bin/claude", "#!/bin/sh\necho It looks good to me.")

    report = repo.json(*run, env=env, code=1)

    assert report["review"] == "failed" and "left no answer" in report["unfinished"][0]["reason"]
    assert repo.json(*run, env=install(tmp_path, "claude"))["review"] == "fixed"


def test_the_prompt_is_short_and_holds_pointers_not_content(repo):
    repo.ticket("app/01")
    repo.ticket("app/02", "01", body="A secret ingredient.")
    repo.commit()
    worker = f'{TOUCH}; tee prompt | sed -n "s/^Handoff from app.01: //p" | xargs -r cat > handoff'

    repo.tracker("run", "--worker", worker)

    prompt = repo.git("show", "integration/app:prompt")
    assert "tickets/app/02.md" in prompt and "secret" not in prompt and len(prompt) < 1800
    assert "Changed files: 01.txt" in repo.git("show", "integration/app:handoff")


def test_the_instructions_can_be_overridden(repo):
    repo.write("tracker.toml", '[run]\nprompt = "Use {braces} freely."')
    repo.spec({"01": []})

    repo.tracker("run", "--worker", "cat > prompt")

    prompt = repo.git("show", "integration/app:prompt")
    assert "Use {braces} freely." in prompt and "app/01, attempt 1" in prompt
    assert "failing test" not in prompt
