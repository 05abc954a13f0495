"""Prints docs/commands.md, or the settings' schema. `make docs` writes them, and a test checks."""

import json
import sys

import click
import msgspec

from tracker.settings.schema import SettingsFile
from tracker_cli.main import SECTIONS, tracker

HEAD = """\
# Commands

<!-- Written by `make docs`. Edit the commands' help, or tests/reference.py. -->

`tracker` works from any folder of a checkout or a worktree, and `-C DIR` is as in git. A TICKET is
an id, a unique shorthand or a path. A SPEC is a name or a path, and optional if there is only one.

Results go to stdout and commentary to stderr. With `--json` a command prints one object, and a
failure prints `{"error": {"code", "message", "hint"}}`. Objects may gain fields.

| Exit code | Means |
|---|---|
| 0 | Done, or already done |
| 1 | Failed, or a run or a check found work unfinished or wrong |
| 2 | Usage |
| 3 | Refused: [an attempt's codes](attempts.md#refusals), [and others](stopped.md#errors) |
| 130 | Interrupted |
"""


def reference():
    root = click.Context(tracker, info_name="tracker", terminal_width=96)
    parts = [HEAD]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names.split():
            parts += entries(root, name)
    return "\n".join(parts)


def entries(parent, name):
    command = parent.command.get_command(parent, name)
    context = click.Context(command, parent, name, help_option_names=[])
    if isinstance(command, click.Group):
        return [entry for sub in command.list_commands(context) for entry in entries(context, sub)]
    title, text = context.command_path.removeprefix("tracker "), command.get_help(context)
    return [] if command.hidden else [f"### {title}\n\n```text\n{text}\n```\n"]


def schema():
    made = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(made | msgspec.json.schema(SettingsFile), indent=2) + "\n"


if __name__ == "__main__":
    print(schema() if sys.argv[1:] else reference(), end="")
