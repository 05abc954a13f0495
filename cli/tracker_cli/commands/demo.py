"""`demo`."""

import shlex
import tempfile
from pathlib import Path

import click

from tracker.init import copy_sample
from tracker.project import Project
from tracker.run import Run
from tracker_cli import output
from tracker_cli.commands import running
from tracker_cli.options import command, start_folder

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the sample inside the package. An editable install finds it in the checkout.
_SAMPLES = (_PACKAGE / "sample-repo", _PACKAGE.parents[1] / "sample-repo")


@command()
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--cheat", is_flag=True, help="Add a ticket that weakens the tests, and is caught.")
def demo(folder: str | None, cheat: bool) -> int:
    """Make a git repository from the sample project, and run it.

    DIR must be new or empty, and is a temporary folder by default. The sample's worker is a
    script, so this needs no agent and no network.
    """
    top = Path(start_folder(), folder or tempfile.mkdtemp(prefix="tracker-demo-")).resolve()
    copy_sample(next(sample for sample in _SAMPLES if sample.is_dir()), top, cheat=cheat)
    output.tell(f"The sample is in {top}. A script stands in for the coding agent.")
    code = running.perform(
        Run(Project(top), (), {"--hold": "concerns"}, hold="concerns")
        if cheat
        else Run(Project(top))
    )
    output.tell(f"Look around: cd {shlex.quote(str(top))} && tracker status && tracker board")
    return code
