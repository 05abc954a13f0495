"""Writing a task's blockers, in the plan's own way."""

from collections.abc import Collection, Sequence

from tracker.errors import Refused
from tracker.tickets import blockers, edits, words
from tracker.tickets.document import Document
from tracker.tickets.model import Ticket
from tracker.tickets.plans.json_nodes import Node
from tracker.tickets.plans.model import PlanItem, Splice
from tracker.tickets.plans.plan import JSON, Plan
from tracker.tickets.references import Lookup, references


def with_blockers(
    plan: Plan,
    item: PlanItem,
    ticket: Ticket,
    wanted: Sequence[Ticket],
    broken: Collection[str],
    lookup: Lookup,
) -> Plan:
    """The plan with a task's blockers set to `wanted`.

    A blocker that stays keeps its spelling, and the reason beside it. So does a `broken` one.
    """
    if plan.format == "sam":
        message = f"tracker cannot write the blockers of {ticket.id}, which shares its file"
        raise Refused("not-in-format", message, f"Change {ticket.path}:{ticket.line} in an editor.")
    if plan.format in JSON:
        if outsider := next((other for other in wanted if other.spec != ticket.spec), None):
            message = f"a {plan.format} plan cannot wait for {outsider.id}, which is outside it"
            raise Refused("not-in-format", message, f"Make {outsider.id} finish first.")
        others = [plan.by_key[item.spec, other.key] for other in wanted]
        return plan.spliced(JSON[plan.format].blockers(Node(plan.text, 0), item, others))
    names = {other.id: blockers.name_for(other, ticket) for other in wanted}
    if item.blockers is None:
        at, lead = item.slot
        return plan.spliced(
            [Splice(at, at, f"{lead}Blocked by: {', '.join(names.values()) or 'none'}")]
        )
    first, _, rest = item.text.partition("\n")
    section = Document(f"\n{rest}")
    section = blockers.remove(
        section, "markdown", lambda it: it.meaning not in (*names, *broken, ticket.id), lookup
    )
    there = {it.meaning for blocker in item.blockers for it in references(blocker.text, lookup)}
    for name in (name for id_, name in names.items() if id_ not in there):
        field = next(it for it in section.labels if words.squash(it.label) == "blockedby")
        if any(references(it.text, lookup) for it in field.items):
            section = section.splice(field.value_start, field.value_start, f"{name}; ")
        else:
            section = edits.replace_value(section, field, name)
    start = item.start + len(first) + 1
    return Plan(plan.path, plan.text[:start] + section.text[1:] + plan.text[item.end :])
