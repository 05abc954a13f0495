"""Finding out, without running a command, whether its program is there."""

import re
import subprocess

from tracker.system.command import SHELL

# After any variables but PATH: a plain or quoted word that is not a function being defined.
_FIRST_WORD = re.compile(
    r"\s*(?:(?!PATH=)\w+=[\w./:,+-]*\s+)*"
    r"""([\w./+-]+|'[^']+'|"[\w ./+-]+")(?:\s+[^\s(]|\s*$|[;|&<>])"""
)


def missing_program(command: str) -> str | None:
    """The program that a command starts with, if the shell would not find it."""
    program = program_of(command)
    if not program or is_relative(program):
        return None
    probe = 'command -v -- "$0" && case $0 in /*) test -x "$0" -a -f "$0";; esac'
    found = subprocess.run([SHELL, "-c", probe, program], capture_output=True, check=False)
    return program if found.returncode else None


def program_of(command: str) -> str | None:
    """The program that a command starts with, or None where only the shell could tell."""
    first = _FIRST_WORD.match(command)
    return first[1].strip("'\"") if first else None


def is_relative(program: str) -> bool:
    return "/" in program and not program.startswith("/")
