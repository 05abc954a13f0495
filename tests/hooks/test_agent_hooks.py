import json
import subprocess

import pytest

import stored
from merging import SPEC, A
from tracker import folders
from tracker.errors import TrackerError
from tracker.hooks import agent_hooks, claude_settings, installation
from tracker.project import Project

SETTINGS = ".claude/settings.json"


@pytest.fixture
def project(repo):
    repo.spec(SPEC)
    project = Project(repo.path)
    stored.put(project.ledger, A)
    return project


def event(repo, prompt=f"Do {A}, attempt 1.", **fields):
    """What Claude Code sends, with the transcript that it points to."""
    said = [
        ("user", prompt),
        ("assistant", [{"type": "text", "text": "Starting on app/03-c, attempt 1."}]),
        ("user", [{"type": "tool_result", "content": "ok"}]),
        ("assistant", [{"type": "text", "text": "完成\n  Done."}]),
        ("assistant", [{"type": "tool_use", "name": "Bash"}]),
    ]
    lines = [json.dumps({"type": role, "message": {"content": text}}) for role, text in said]
    file = repo.write("../agent.jsonl", "\n".join(['{"type": "summary"}', *lines, '{"type": "ass']))
    return json.dumps({"cwd": str(repo.path), "agent_transcript_path": str(file), **fields})


def stop(project, sent):
    agent_hooks.subagent_stopped(project, agent_hooks.read_event(sent.encode()))


def returned(project):
    return project.ledger.read().record(A).current.launch.return_text


def as_claude(repo, name, sent):
    (group,) = json.loads(repo.read(SETTINGS))["hooks"][name]
    command = group["hooks"][0]["command"]
    return subprocess.run(
        command, shell=True, cwd=repo.path, input=sent, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "prompt",
    [
        f"Work on `{A}`, attempt 1",
        "Do app/01, attempt 1.",
        [{"type": "text", "text": f"处理{A}, attempt 1。"}],
    ],
)
def test_the_first_prompt_names_the_attempt_and_the_first_message_wins(repo, project, prompt):
    stop(project, event(repo, prompt))
    stop(project, event(repo, prompt, last_assistant_message="Later"))
    assert returned(project) == "完成\n  Done."
    assert project.snapshot().statuses[A] == "in-progress"


@pytest.mark.parametrize(
    ("prompt", "code"),
    [("Look around", "no-attempt"), (f"my{A}, attempt 1", "no-attempt"), (f"{A}, attempt 2", "st")],
)
def test_another_agent_settles_nothing(repo, project, prompt, code):
    with pytest.raises(TrackerError) as raised:
        stop(project, event(repo, prompt))
    assert raised.value.code.startswith(code) and returned(project) is None


def test_every_failure_is_one_line_and_exit_0(repo, project, home):
    gone, outside = {"agent_transcript_path": "gone"}, {"cwd": str(home)}
    for sent in ("", "[]", "{}", event(repo, **gone), event(repo, **outside)):
        done = repo.tracker("hook", "subagent-stop", "--unknown", stdin=sent)
        assert done.out == "" and done.err.startswith("tracker: ") and done.err.count("\n") == 1
    assert returned(project) is None


def test_either_variable_turns_it_off_and_other_ids_do_not(repo, project):
    for name in ("TRACKER_DISABLED_HOOKS", "CLAUDE_SKILLS_DISABLED_HOOKS"):
        off = {name: "other,, task-status:subagent-stop "}
        assert repo.tracker("hook", "subagent-stop", stdin=event(repo), env=off).err == ""
    assert returned(project) is None
    on = {"TRACKER_DISABLED_HOOKS": " ,task-status"}
    repo.tracker("hook", "subagent-stop", stdin=event(repo, last_assistant_message="Hi"), env=on)
    assert returned(project) == "Hi"


def test_stop_refreshes_the_dashboard_only_where_steps_have_run(repo, project, home):
    def files():
        return set(repo.path.parent.rglob("*"))

    before = files()
    for folder in (repo.path, home):
        done = repo.tracker("hook", "stop", stdin=json.dumps({"cwd": str(folder)}))
        assert done.out + done.err == "" and files() == before
    repo.write(folders.context(project.repository, A) / "scope.json", '{"summary": "Read."}')
    installation.install(project, claude=True)
    assert as_claude(repo, "Stop", "{}").stderr == ""
    assert A in folders.dashboard(project.repository, "app").read_text()


def test_the_installed_command_works_in_a_clone_that_never_ran_install(repo, project):
    claude_settings.install(repo.path)
    assert str(repo.path.parent) not in repo.read(SETTINGS)
    done = as_claude(repo, "SubagentStop", event(repo, last_assistant_message="Hi"))
    assert (done.returncode, done.stdout + done.stderr, returned(project)) == (0, "", "Hi")


def test_the_settings_keep_what_was_there(repo):
    mine = {"model": "模型", "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}], "Other": []}}
    text = (json.dumps(mine, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n")
    repo.write(SETTINGS, text)
    assert claude_settings.install(repo.path) and not claude_settings.install(repo.path)
    hooks = json.loads(repo.read(SETTINGS))["hooks"]
    assert hooks["Stop"][:-1] == mine["hooks"]["Stop"] and len(hooks["SubagentStop"]) == 1
    claude_settings.uninstall(repo.path)
    assert repo.read(SETTINGS) == text


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": "x"}}'])
def test_settings_that_cannot_be_read_stop_the_install_before_any_change(repo, text):
    repo.write(SETTINGS, text)
    with pytest.raises(TrackerError, match=SETTINGS):
        installation.install(Project(repo.path), claude=True)
    assert repo.read(SETTINGS) == text and not (repo.path / ".git/hooks/post-merge").exists()
