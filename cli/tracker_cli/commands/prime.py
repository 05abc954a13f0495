"""`prime`."""

from tracker import queries
from tracker_cli import output
from tracker_cli.options import command, open_project

_BRIEF = """\
Tickets here are markdown files, and `tracker` manages them. Every command takes --json.
{specs}

Find work: `tracker ready [SPEC]`, `tracker next`, `tracker show TICKET`, `tracker search TEXT`.

Do a ticket:
1. `tracker dispatch --next [SPEC] --worktree --json` claims one, and gives its attempt N, a \
worktree and a prompt. Name the attempt in any prompt as `<id>, attempt <N>`.
2. Work in that worktree. `tracker renew TICKET --attempt N` extends the lease.{steps}
3. `tracker finish TICKET --attempt N --result complete|failed|blocked|needs-input --note TEXT`
4. `tracker accept TICKET` lands it{gate} and releases its dependents. \
`tracker reclaim TICKET --response TEXT` sends it back.
Or let `tracker run SPEC` do all of that for every ticket.

Exit 3 is a refusal. On `leased` or `not-ready`, take another ticket. On `stale-attempt`, stop.
Never set a status by hand to finish a ticket: landing does that.

Edit: `tracker new TITLE --spec SPEC --blocked-by TICKET`, `tracker note TICKET TEXT`, \
`tracker block TICKET --by TICKET`, `tracker set TICKET KEY=VALUE`. Then `tracker check`."""
_STEPS = (
    " `tracker next TICKET` names each step; write its context file, then"
    " `tracker finish TICKET --attempt N --step NAME`."
)
_MOST_SPECS = 5


@command()
def prime() -> None:
    """Print a short brief that tells an agent how to use the tracker here."""
    project = open_project()
    specs = sorted(queries.specs(project).specs, key=lambda spec: not spec.ready)
    said = [
        f"{s.spec[:40]} ({s.counts['complete']}/{s.total} complete, {len(s.ready)} ready)"
        for s in specs
    ]
    more = [f"and {len(said) - _MOST_SPECS} more"] if said[_MOST_SPECS:] else []
    brief = _BRIEF.format(
        specs=f"Specs: {', '.join(said[:_MOST_SPECS] + more) or 'none yet'}.",
        steps=_STEPS if project.settings.steps else "",
        gate=" through the gate" if project.settings.run.may_gate else "",
    )
    output.emit({"text": brief}, lambda _: output.say(brief))
