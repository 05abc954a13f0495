"""Narrows a recording to what the docs show. All else may change freely.

A recording is never edited, and the first one holds more than its docs showed. So the tests narrow
each one as they read it.
"""

import copy
import re

from . import ROOT

# Fields that hold a sentence for a person, or a command to paste. These may be reworded.
PROSE = ("hint", "message", "remedy", "tier_reason", "why")
# 0.1.0 recorded these, and its docs did not show them. Installed hooks call the commands, so
# `test_stored.py` runs those hooks.
HIDDEN_COMMANDS = ("merge-driver", "post-commit", "post-merge", "post-rewrite", "pre-commit")
UNLISTED_CODES = ("bad-settings", "gate-failed", "not-empty", "unknown-ticket")
# The docs give the whole table of variables to a ticket's worker and steps, and these to the rest.
VARIABLES = {
    "explore": ("TRACKER_NOTES", "TRACKER_PORT", "TRACKER_SLOT"),
    "review": ("TRACKER_NOTES", "TRACKER_PORT", "TRACKER_SLOT"),
    "planner": ("TRACKER_FEEDBACK", "TRACKER_SPEC", "TRACKER_SPEC_FILE"),
}
# How many parameters stand for the project and the command's arguments, where that is not two.
ARGUMENTS = {"Project": 1, "specs": 1, "set_fields": 3}
# The docs give `finish` its attempt and its result by place, and these take theirs as it does.
BY_PLACE = ("finish", "renew", "settle")


def without_prose(reply):
    if isinstance(reply, dict):
        return {key: without_prose(value) for key, value in reply.items() if key not in PROSE}
    return list(map(without_prose, reply)) if isinstance(reply, list) else reply


def narrowed(recording):
    """It changes nothing in a recording that is narrow already."""
    found = copy.deepcopy(recording)
    found["board"]["routes"] = {"/": found["board"]["routes"]["/"]}
    for name in HIDDEN_COMMANDS:
        found["commands"].pop(f"tracker hook {name}", None)
    for kind, names in found["variables"].items():
        found["variables"][kind] = [name for name in names if name in VARIABLES.get(kind, names)]
    for name, about in found["python"].items():
        _narrow_python(name, about)
    for reply in _replies(found):
        reply["fields"] = [line for line in reply["fields"] if not _is_missing_prose(line)]
    return found


def of_release(release, recording):
    found = narrowed(recording)
    # The changelog has the upgrade step: a run that lands a concern now exits with 1.
    flagged = found["replies"].get("run idea --worker 'sh worker.sh' --gate true --budget 0.01", {})
    if release == "0.2.0":
        flagged["exit"] = 1
    if release == "0.1.0":
        _drop_codes(found, lambda code: code in UNLISTED_CODES)
    return found


def in_todays_docs(recording):
    """For a new recording: only the error codes and the variables that a page names."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text() for page in pages)
    found = narrowed(recording)
    _drop_codes(found, lambda code: f"`{code}`" not in text)
    named = set(re.findall(r"TRACKER_[A-Z_]+", text))
    found["variables"] = {
        kind: [name for name in names if name in named]
        for kind, names in found["variables"].items()
    }
    return found


def _replies(recording):
    return [*recording["replies"].values(), *recording["mcp"]["replies"].values()]


def _drop_codes(recording, is_unlisted):
    for reply in _replies(recording):
        if "error" in reply and is_unlisted(reply["error"]):
            del reply["error"]


def _is_missing_prose(line):
    """A reply that had no hint may gain one."""
    return line.endswith(tuple(f".{name}: null" for name in PROSE))


def _narrow_python(name, about):
    if "bases" in about:
        # Programs catch errors, and do not make them.
        about.pop("parameters", None)
        about["bases"] = [base for base in about["bases"] if base in ("TrackerError", "Exception")]
    if "parameters" in about:
        parameters = enumerate(about["parameters"].items())
        about["parameters"] = dict(_parameter(name, at, *item) for at, item in parameters)
    if "result" in about:
        # The docs give a `view` to a ticket and to a spec, and not to an attempt.
        lines = (line.replace(".attempts[].view.", ".attempts[].") for line in about["result"])
        about["result"] = sorted(set(lines))


def _parameter(function, at, name, about):
    """A function takes what its command does: an argument by its place, and a flag by its name."""
    if about.get("default") == "None":
        del about["default"]
    place = f"position {at}"
    if at < ARGUMENTS.get(function, 2) and place in about["kind"]:
        return f"argument {at}", about | {"kind": [place]}
    if function not in BY_PLACE:
        about["kind"] = [kind for kind in about["kind"] if kind != place]
    return name, about
