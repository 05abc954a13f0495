"""`import`."""

import click

from tracker.importers import Imported, import_tickets
from tracker_cli import output
from tracker_cli.options import command, open_project, spec_option


@command("import")
@click.argument("kind", type=click.Choice(["beads", "sam", "github"]))
@click.argument("source")
@spec_option(help="The spec to put the tickets in.")
@click.option("--label", help="For github: take this label's issues from the repository SOURCE.")
def import_(kind: str, source: str, spec: str | None, label: str | None) -> None:
    """Bring in tickets from beads, a SAM plan or GitHub.

    SOURCE is beads' issues.jsonl, a plan's YAML file, or on GitHub an issue that has sub-issues
    (12, OWNER/REPO#12 or its URL) or a label. Importing again adds only what is new.
    """
    if label and kind != "github":
        raise click.UsageError("--label is only for github")
    output.emit(import_tickets(open_project(), kind, source, spec, label), _render)


def _render(done: Imported) -> None:
    for id_ in done.created:
        output.say(id_)
    for loss in done.not_carried:
        output.tell(f"not carried: {loss}", "yellow")
    output.report(done.problems)
    output.tell(f"{done.spec}: {len(done.created)} imported, {len(done.existing)} already here.")
