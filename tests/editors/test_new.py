import os
import subprocess

import pytest

from sandbox import PATIENCE, TRACKER


@pytest.mark.parametrize(("flags", "opens"), [([], True), (["--body", ""], False)])
def test_new_opens_the_editor_in_a_terminal_unless_it_has_a_body(repo, flags, opens):
    ours, terminal = os.openpty()
    env = {**os.environ, "EDITOR": "echo Typed. >>"}
    command = [*TRACKER, "new", "Parse", "--spec", "app", *flags]
    with open(ours), open(terminal) as file:
        streams = {"stdin": file, "stdout": file}
        subprocess.run(command, cwd=repo.path, env=env, check=True, timeout=PATIENCE, **streams)
    assert ("Typed." in repo.read("tickets/app/01-parse.md")) == opens
