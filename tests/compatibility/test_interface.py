"""A program that was written against a release keeps working."""

import json

import pytest

from . import FOLDER, RELEASES, documented, interface
from .superset import breaches

OPTIONAL, REQUIRED = {"required": False}, {"required": True}


def recording(release):
    return json.loads((FOLDER / release / "interface.json").read_text())


def broken(release, now):
    """What a release's docs showed, and `now` does not offer."""
    then = documented.of_release(release, recording(release))
    return list(breaches(then, documented.narrowed(now)))


def doctored(path, change):
    """What the comparison says when one part of the first recording is changed."""
    part = now = recording("0.1.0")
    for key in path.split("/"):
        part = part[key]
    change(part)
    return broken("0.1.0", now)


def test_all_that_a_release_offered_is_still_offered(repo):
    now = interface.record(repo)
    found = [f"{r}: {breach}" for r in RELEASES for breach in broken(r, now)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("release", RELEASES)
def test_a_recording_has_a_reply_from_every_command_that_prints_json(release):
    recorded = recording(release)
    played = [f"tracker {line} " for line in recorded["replies"]]
    for command, flags in recorded["commands"].items():
        assert "--json" not in flags or any(line.startswith(f"{command} ") for line in played)


def swap_ticket_and_attempt(parameters):
    parameters["ticket"], parameters["attempt"] = parameters["attempt"], parameters["ticket"]


def rename_the_target(parameters):
    parameters["name"] = parameters.pop("target")


def make_the_attempt_text(fields):
    fields[fields.index(".attempt: number")] = ".attempt: string"


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("python", lambda names: names.pop("accept")),
        ("python/renew/parameters", swap_ticket_and_attempt),
        ("python/renew/parameters", lambda parameters: parameters.update(why=REQUIRED)),
        ("python/finish/parameters/result", lambda result: result.update(default="'failed'")),
        ("commands/tracker run", lambda flags: flags.pop("-j")),
        ("commands/tracker run/--gate", lambda flag: flag.update(REQUIRED)),
        ("commands/tracker run/--gate", lambda flag: flag.update(choices=["make"])),
        ("commands/tracker graph/--format/choices", lambda choices: choices.remove("dot")),
        ("replies/run app", lambda reply: reply.update(exit=0)),
        ("replies/run --no-such-flag", lambda reply: reply.update(error="other")),
        ("replies/dispatch --next side --worktree/fields", make_the_attempt_text),
        ("replies/demo .", lambda reply: reply.update(exit=0)),
        ("python/reclaim/parameters", lambda parameters: parameters.pop("reason")),
        ("python/Refused/bases", lambda bases: bases.remove("TrackerError")),
        ("variables/gate", lambda names: names.remove("TRACKER_TICKET")),
        ("mcp/tools/ready", lambda arguments: arguments.update(who=REQUIRED)),
    ],
)
def test_a_removal_a_change_or_a_new_requirement_is_a_breach(path, change):
    assert doctored(path, change)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("python/renew/parameters", lambda parameters: parameters.update(why=OPTIONAL)),
        ("commands", lambda commands: commands.update({"tracker undo": {"--to": REQUIRED}})),
        ("commands/tracker run", lambda flags: flags.update({"--fast": OPTIONAL})),
        ("commands/tracker block/--by", lambda flag: flag.update(OPTIONAL)),
        ("commands/tracker graph/--format/choices", lambda choices: choices.append("svg")),
        ("replies/ready/fields", lambda fields: fields.append(".total: number")),
    ],
)
def test_an_addition_is_no_breach(path, change):
    assert doctored(path, change) == []


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("board/routes", lambda routes: routes.pop("/events")),
        ("commands", lambda commands: commands.pop("tracker hook merge-driver")),
        ("python/TrackerError/parameters", lambda parameters: parameters.pop("hint")),
        ("python/show/parameters", rename_the_target),
        ("python/accept/parameters/attempt", lambda attempt: attempt.update(kind=["keyword"])),
        ("replies/demo .", lambda reply: reply.update(error="other")),
        ("replies/doctor/fields", lambda fields: fields.remove(".checks[].hint: null")),
    ],
)
def test_a_change_to_what_the_docs_did_not_show_is_no_breach(path, change):
    assert doctored(path, change) == []
