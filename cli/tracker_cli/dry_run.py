"""What `run --dry-run` prints."""

from tracker.run import DryRun
from tracker_cli import output

_NATURES = {"checkpoint": "Closes on a green gate", "red": "Lands with a later ticket"}


def show(found: list[DryRun]) -> None:
    for plan in found:
        _plan(plan)
    if found:
        output.table([(f"{name}:", text) for name, text in _applying(found[0]).items() if text])
    for warning in dict.fromkeys(warning for plan in found for warning in plan.warnings):
        output.say(f"Warning: {warning}", "yellow")


def _applying(plan: DryRun) -> dict[str, str | None]:
    """What is always shown says so when it is off."""
    run, box = plan.settings, plan.sandbox

    def listed(*facts: tuple[object, str]) -> str:
        return "; ".join(
            text.format(f"{it:g}" if isinstance(it, float) else it) for it, text in facts if it
        )

    return {
        "Worker": listed(
            (run.worker or "none", "{}"),
            (run.model, "model {}"),
            (run.fallback, "{} while it is out"),
            (run.escalate, "{} for a last attempt"),
            (run.jobs, "{} at once"),
            (run.attempts, "{} attempts each"),
        ),
        "Prompt": run.prompt,
        "Explore": run.explore,
        "Setup": listed((run.setup, "{}"), (", ".join(run.copy), "copies {}")),
        "Gate": listed(
            (run.gate or "none, so all work lands", "{}"),
            (run.gate is None, "any tests that land will be the gate"),
            (", ".join(run.results), "results in {}"),
            (run.gate_retries, "up to {} more if it fails"),
            (run.gate_timeout, "at most {} s"),
            (run.batch > 1 and run.batch, "one for up to {} tickets"),
            (run.serial_gate, "one at a time"),
        ),
        "Proof": "yes" if run.prove else "no",
        "Judge": run.judge or "none",
        "Hold": run.hold,
        "Review": run.review,
        "Sandbox": listed(
            (True, "yes" if run.sandbox else "for agents"),
            (", ".join(box.write), "may write {}"),
            (", ".join(box.hide), "hides {}"),
            (", ".join(box.allow), "allows {}"),
            (not box.network, "no network for workers"),
            (not box.gate_network, "no network for the gate"),
        )
        if box
        else "no",
        "Budget": listed(
            (run.budget, "${}"),
            (run.token_budget, "{:,} tokens"),
            (run.quota, "{}% of a subscription"),
        )
        or "none",
        "Limits": listed(
            (run.timeout, "{} s for each command"),
            (run.idle, "{} s of silence"),
            (run.patience, "{} s for an outage"),
        ),
        "Also": listed(
            (run.update, "merges the base in first"),
            (run.ahead, "starts tickets while their blockers are checked"),
            (run.wait, "waits for you"),
            (run.remote, "shares the work through {}"),
        ),
    }


def _plan(plan: DryRun) -> None:
    output.say(f"{output.counted(len(plan.order), 'ticket')} would land on {plan.branch}")
    tiers = {t.id: f"{t.tier} ({t.tier_reason}): {', '.join(t.steps)}" for t in plan.tickets}
    rows = [(f"  {t.round}", t.id, tiers[t.id] if t.tier else t.title) for t in plan.tickets]
    output.table(rows)
    for ticket in (it for it in plan.tickets if it.expect):
        output.say(f"Expects: {ticket.id}: {', '.join(ticket.expect)}")
    for ticket in (it for it in plan.tickets if it.nature in _NATURES):
        output.say(f"{_NATURES[ticket.nature]}: {ticket.id}")
    if plan.order:
        output.say(f"Widest point: {plan.widest} at once")
        output.say(f"Critical path ({len(plan.critical_path)}): {' -> '.join(plan.critical_path)}")
    run, waits = plan.settings, len(plan.critical_path) - 1
    if waits > 1 and (run.gate or run.judge) and not run.ahead:
        output.say(
            f"On that path, {waits} workers wait for a check. --ahead would start them sooner."
        )
    if plan.widen:
        output.say(f"The plan is one task wide. To have a worker find its real order: {plan.widen}")
    for id_, reason in plan.left_out.items():
        output.say(f"Left out: {id_}: {reason}")
