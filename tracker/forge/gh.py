"""Starting the `gh` program, which holds the user's GitHub login so that we never do."""

import os
import subprocess
from pathlib import Path

from tracker.errors import TrackerError

_PATIENCE = 300


def gh(folder: Path, *args: str, stdin: str = "") -> str:
    """What `gh` printed. Raises `gh-missing` or `gh-failed`, with gh's own complaint."""
    plain = {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
    name, hint = " ".join(["gh", *args[:2]]), "See `gh auth status`, then try again."
    try:
        done = subprocess.run(
            ["gh", *args],
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **plain},
            timeout=_PATIENCE,
        )
    except FileNotFoundError as error:
        hint = "Install the GitHub CLI, and run `gh auth login`."
        raise TrackerError("gh-missing", "gh is not on PATH", hint) from error
    except subprocess.TimeoutExpired as error:
        raise TrackerError("gh-failed", f"{name} gave no answer in {_PATIENCE} s", hint) from error
    if done.returncode:
        cause = " ".join(done.stderr.split()) or f"exit code {done.returncode}"
        raise TrackerError("gh-failed", f"{name} failed: {cause}", hint)
    return done.stdout
