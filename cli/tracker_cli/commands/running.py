"""`run` and `merge`."""

import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from tracker.commands import merge as merging
from tracker.commands.merge import Merged
from tracker.project import Project
from tracker.run import PRESETS, Notice, Report, Run, joined
from tracker.settings import HOLDS, TIERS
from tracker_cli import dry_run, output, run_output, signals
from tracker_cli.afterwards import say_next
from tracker_cli.options import (
    amount,
    command,
    count_option,
    open_project,
    remote_option,
    seconds_option,
    spec_argument,
    specs_argument,
)

_GROUPS = {
    "Most used": "worker gate judge jobs budget dry-run retry",
    "What to run": "all update base branch",
    "Who does the work": "model fallback escalate prompt explore quick standard full",
    "What must hold before it lands": "gate-retries gate-timeout prove hold review",
    "While you are away": "sandbox attempts timeout idle token-budget quota patience wait notify",
    "How fast": "ahead batch",
    "Where": "in-checkout remote ttl pr",
}


@command(groups=_GROUPS)
@specs_argument
@click.option("--all", is_flag=True, help="Run every spec that has work left.")
@click.option("--worker", metavar="CMD", help=f"A shell command, or one of {', '.join(PRESETS)}.")
@click.option("--model", metavar="NAME", help="The agent's model.")
@click.option("--fallback", metavar="WORKER", help="Works while the worker's service is out.")
@click.option("--escalate", metavar="WORKER", help="Takes a ticket's last attempt.")
@click.option(
    "--gate", metavar="CMD", help="What must pass before anything lands.  [default: your tests]"
)
@seconds_option("--gate-timeout", help="The gate's own limit.  [default: --timeout]")
@count_option(
    "--gate-retries", type=click.IntRange(0), help="Repeats of a failed gate.  [default: 0]"
)
@count_option("-j", "--jobs", help="Workers at once.  [default: 16]")
@count_option("--batch", help="One gate for up to N queued tickets, halved on failure.")
@click.option(
    "--ahead/--no-ahead", default=None, help="Start a ticket while its blockers are being checked."
)
@count_option("--attempts", help="Tries for each ticket.  [default: 3]")
@seconds_option("--timeout", help="The limit for each command.  [default: an hour]")
@seconds_option("--idle", help="End a worker that has been silent for this long.")
@seconds_option(
    "--patience",
    type=amount("a time", may_be_zero=True),
    help="How long to wait out an outage.  [default: six hours]",
)
@click.option(
    "--budget",
    type=amount("an amount above 0"),
    metavar="DOLLARS",
    help="Start no worker once this run has spent this much.",
)
@count_option("--token-budget", help="The same, in tokens.")
@click.option(
    "--quota",
    type=amount("a number above 0, up to 100", most=100),
    metavar="PERCENT",
    help="Start no call once this much of a subscription's window is used.",
)
@click.option(
    "--hold",
    type=click.Choice(HOLDS),
    help="Which finished tickets wait for `accept`.  [default: none]",
)
@click.option("--prove/--no-prove", default=None, help="Say whose tests pass without their code.")
@click.option("--judge", metavar="WORKER", help="Reads each change against its ticket's criteria.")
@click.option("--wait/--no-wait", default=None, help="Stay up while anything waits for a person.")
@click.option(
    "--notify", metavar="CMD", help="Gets a line of JSON when you are needed, and at the end."
)
@click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Confine every command, or none.  [default: agents]",
)
@click.option("--retry", is_flag=True, help="Give failed tickets a new allowance.")
@click.option("--update/--no-update", default=None, help="First merge in the base's new commits.")
@click.option(
    "--dry-run", "is_dry", is_flag=True, help="Show all that would apply, and change nothing."
)
@click.option(
    "--base",
    metavar="REF",
    help="Where the branch starts, or what to merge into it.  [default: HEAD]",
)
@click.option(
    "--branch", metavar="NAME", help="The integration branch.  [default: integration/SPEC]"
)
@click.option("--prompt", metavar="TEXT", help="Instructions for workers, in place of the default.")
@click.option("--explore", metavar="CMD", help="Run once first, to leave notes for every worker.")
@click.option("--review", metavar="CMD", help="Run once last. Its findings get one fix.")
@click.option("--quick", is_flag=True, help="Give every ticket the quick tier.")
@click.option("--standard", is_flag=True, help="Give every ticket the standard tier.")
@click.option("--full", is_flag=True, help="Give every ticket the full tier.")
@click.option(
    "--in-checkout", is_flag=True, help="Let `worktree: false` tickets use this checkout."
)
@remote_option
@seconds_option("--ttl", help="How long a dead machine keeps its tickets.  [default: 300]")
@click.option(
    "--pr", "pull_request", is_flag=True, help="Push the branch and open a pull request, with `gh`."
)
def run(specs: tuple[str, ...], is_dry: bool, **flags: Any) -> int:
    """Take a spec's tickets to one finished integration branch.

    Exits 0 when every ticket is finished, and 1 when any needs a person. Run it again to resume.
    Several specs share the slots and the budget, and each has its own branch.
    """
    job = _job(open_project(), specs, flags)
    if job.is_joint and flags["branch"]:
        raise click.UsageError("--branch names the branch of one spec")
    if is_dry:
        plans = job.dry_runs()
        whole = {"specs": dict(zip(job.parts, plans, strict=True))} if job.is_joint else plans[0]
        output.emit(whole, lambda _: dry_run.show(plans))
        return 0
    return perform(job)


def _job(project: Project, specs: Sequence[str], flags: dict[str, Any]) -> Run:
    tiers = [tier for tier in TIERS if flags.pop(tier)]
    if len(tiers) > 1:
        raise click.UsageError(f"--{tiers[0]} and --{tiers[1]} exclude each other")
    if specs and flags["all"]:
        raise click.UsageError("give SPEC or --all, not both")
    return Run(project, specs, _lasting_flags(), tier=next(iter(tiers), None), **flags)


def resume(project: Project, spec: str, only: Sequence[str], given: dict[str, Any]) -> None:
    """Do only these tasks, with the flags of the spec's last run, and print no report."""
    words = shlex.split(project.snapshot().last_run(spec).command())[2:]
    with run.make_context("run", words) as context:
        flags = {key: it for key, it in context.params.items() if key not in ("specs", "is_dry")}
        flags |= {key: it for key, it in given.items() if it is not None}
        quiet = {"all": False, "wait": False, "update": False, "notify": "", "pull_request": False}
        job = _job(project, [spec], flags | quiet | {"only": tuple(only)})
    _watched(job, None)


def _watched(job: Run, hear: Callable[[Notice], None] | None) -> dict[str, Report]:
    def stop(*_: object) -> None:
        """The first signal stops it in good order. A second Ctrl-C ends it at once, as safely."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        job.interrupt()

    if sys.stderr.isatty():
        from tracker_cli.run_table import live as display
    else:
        display = run_output.lines
    with signals.handled_by(stop), display(job) as listener:
        return job.perform(listener, hear)


def perform(job: Run) -> int:
    """Carry out a run in view of the user, and give its exit code."""
    whole = joined(_watched(job, run_output.ring if sys.stderr.isatty() else None))
    result = whole if job.is_joint else next(iter(whole.specs.values()))
    output.emit(result, lambda _: run_output.summaries(job, whole))
    if whole.view.interrupted:
        return 130
    return 0 if whole.view.done and not (whole.view.concerns or whole.view.for_a_person) else 1


def _lasting_flags() -> dict[str, str | None]:
    """The flags that were typed and that nothing remembers, so that a resumption repeats them."""
    context, flags = click.get_current_context(), dict[str, str | None]()
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if option.name in ("specs", "retry", "base", "branch") or value is None:
            continue
        if value is False:
            flags |= dict.fromkeys(option.secondary_opts)
            continue
        text = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
        flags[option.opts[-1]] = None if value is True else text
    return flags


@command()
@spec_argument
@click.option("--gate", metavar="CMD", help="What must pass once merged.  [default: the run's]")
@click.option("--force", is_flag=True, help="Merge despite unfinished work or concerns.")
def merge(spec: str | None, **options: Any) -> None:
    """Merge the integration branch into its base, through the gate.

    Ticket files are merged field by field, and uncommitted edits are kept. If it fails, nothing
    has changed.
    """

    def render(it: Merged) -> None:
        if it.result == "merged":
            gate = "The gate passed on it." if it.gated else "No gate ran."
            output.say(f"Merged {it.branch} into {it.base}, as {it.commit[:10]}. {gate}")
            if it.along:
                output.say(f"It brought work of other specs along: {', '.join(it.along)}", "yellow")
        else:
            output.say(f"{it.base} already has {it.branch}.")

    with signals.handled_by(signal.default_int_handler):
        merged = merging.merge(project := open_project(), spec, **options)
    output.emit(merged, render)
    records = project.ledger.read().specs
    say_next(project, [it.spec for it in records if it.branch == merged.branch], is_a_verdict=True)
