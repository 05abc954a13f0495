"""An editable install that cannot be led to a worktree, found before any worker starts."""

import os
import re
import shutil
from pathlib import Path

from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.settings import FILE
from tracker.settings.schema import RunSettings
from tracker.worktrees.redirects import Redirects

_COMPILING_BACKEND = re.compile(rb"build-backend\s*=\s*.(mesonpy|scikit_build|maturin)")
_ISOLATED = re.compile(
    r"\bpython[\d.]*(?: +-[WX] *\S+| +-[^\Wcm]+)*? +-[^\WcmWX]*[IE]"
    r"|\benv +(-i|-u ?PYTHONPATH)|\bunset +PYTHONPATH"
)
_INSTALLS = re.compile(r"\b(install|sync|venv|develop|build\w*|make|tox|nox)\b|\w/\w|\./|\.sh\b")
_HINT = (
    f"Give each worktree its own install, under [run] in {FILE}: "
    '`setup = "python -m venv .venv && .venv/bin/pip install -e ."`. '
    "Then call `.venv/bin/...` in the gate."
)


def require_own_code(repository: Repository, options: RunSettings) -> None:
    """Refuse a gate that would test the checkout's editable install.

    With a `setup` that installs something, the user has taken this in hand.
    """
    if not options.gate or _INSTALLS.search(options.setup or ""):
        return
    installs = (_editable(top, options.gate) for top in {repository.top, repository.home})
    install = next(filter(None, installs), None)
    if not install:
        return
    project = repository.top / "pyproject.toml"
    built = (path for path in Redirects(repository, ()).ignored if path.endswith((".so", ".pyd")))
    if _ISOLATED.search(options.gate):
        why = "the gate starts Python in a way that ignores PYTHONPATH"
    elif any(built) or (project.is_file() and _COMPILING_BACKEND.search(project.read_bytes())):
        why = "it has compiled parts"
    else:
        return
    message = (
        f"the gate would test this checkout's code: {install} is an editable install, and {why}"
    )
    raise TrackerError("gate-tests-checkout", message, _HINT)


def _editable(top: Path, gate: str) -> Path | None:
    """The record of the checkout's editable install, in an environment that the gate may use."""
    programs = (shutil.which(word) for word in ("python", "python3", *gate.split()[:1]))
    prefixes = {Path(os.path.abspath(program)).parent.parent for program in programs if program}
    url = re.escape(top.as_uri().encode()) + rb'[/"]'
    for prefix in prefixes:
        for record in prefix.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
            text = record.read_bytes()
            if re.search(url, text) and re.search(rb'"editable": ?true', text):
                return record.parent
    return None
