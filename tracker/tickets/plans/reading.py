"""From a plan to its specs and tickets."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from contextlib import suppress

from tracker.errors import TrackerError, some_of
from tracker.tickets import natures, possible_blockers, words
from tracker.tickets.lines import prose
from tracker.tickets.links import Mention, Reading
from tracker.tickets.model import Nature, Problem, Spec, Status, Ticket, Unreadable
from tracker.tickets.plans import places
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.order import kiro, spec_kit, superpowers
from tracker.tickets.plans.outline import Outline
from tracker.tickets.plans.plan import JSON, Plan

_ORDERS = {"spec-kit": spec_kit.stated, "kiro": kiro.stated, "superpowers": superpowers.stated}
# Working out a stated order takes time by the cube of this.
_MOST_IN_AN_ORDER = 300


def read(
    plan: Plan, team_words: Mapping[str, Status], taken: Container[str], started_as: str = ""
) -> tuple[list[Spec], list[Reading]]:
    """A plan's specs and tickets. `taken` are the names that other specs have."""
    groups: dict[str, list[PlanItem]] = defaultdict(list)
    for item in plan.items:
        groups[item.spec].append(item)
    specs = []
    readings = []
    for own_name, items in groups.items():
        name = spec_name(plan.path, own_name or started_as, taken)
        specs.append(Spec(name, plan.path, plan.path, plan.format, own_name))
        order = sorted(items, key=lambda item: item.turn)
        turns = {item.key: turn for turn, item in enumerate(order)}
        stated = _stated(plan)
        for place, item in enumerate(items, 1):
            later = (it.subject for it in items[place : place + 3])
            following = next((it for it in later if not natures.is_manual(it)), "")
            reading = _reading(plan, name, item, following, team_words)
            assert reading.ticket
            before = order[turns[item.key] - 1 : turns[item.key]] if item.blockers is None else []
            lines = None
            if stated and item.blockers is None:
                before, lines = (
                    [items[at] for at in stated[place - 1]],
                    (*stated[place - 1].values(),),
                )
            aliases = [number for number in item.numbers if number]
            if not items[0].numbers[0] and not items[-1].numbers[0]:
                aliases.append(str(place))
            ticket = reading.ticket._replace(
                aliases=tuple(aliases),
                blocked_by=tuple(f"{name}/{other.key}" for other in before),
                turn=turns[item.key],
                stated_at=lines,
            )
            readings.append(reading._replace(ticket=ticket))
    return specs, readings


def broken(path: str, error: Unreadable, taken: Container[str]) -> tuple[list[Spec], list[Reading]]:
    problem = Problem(error.code, "error", path, error.line, error.message)
    spec = Spec(spec_name(path, "", taken), path, path, places.format_at(path) or "plan")
    return [spec], [Reading(None, (problem,))]


def spec_names(path: str, content: Callable[[str], bytes]) -> set[str]:
    """The names of the specs of a plan that has not been read. Only JSON names its own specs."""
    own = {""}
    with suppress(TrackerError, Unreadable):
        if path.endswith(".json"):
            own = {item.spec for item in Plan.decode(path, content(path)).items}
    return {spec_name(path, it) for it in own}


def spec_name(path: str, own: str, taken: Container[str] = ()) -> str:
    """The name of a plan's spec. A name that is taken gets as much of the path as sets it apart."""
    name = own.strip(".") or places.spec_name(path)
    name = re.sub(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]", "-", name)
    parts = path.split("/")
    while name in taken:
        name += f"-{words.squash(parts.pop(0)) if parts else 2}"
    return name


def status_of(item: PlanItem, team_words: Mapping[str, Status]) -> Status | None:
    return words.status_of(item.status, team_words)


def _stated(plan: Plan) -> list[dict[int, int]]:
    """Each task's blockers with their lines, or nothing if the plan only has a chain."""
    read, items = _ORDERS.get(plan.format), plan.items
    if not (read and plan.outline) or len(items) > _MOST_IN_AN_ORDER:
        return []
    spaced = plan.text.replace("\xa0", " ")
    named = [it._replace(subject=it.subject.replace("\xa0", " ")) for it in items]
    order = read(plan.outline if spaced == plan.text else Outline(spaced), named)
    if not (order.freed or order.apart):
        return []
    written = {at for at, item in enumerate(items) if item.blockers is not None}
    return order.blockers(len(items), written)


def _nature(item: PlanItem, following: str) -> Nature:
    is_all_manual = item.parts and all(it.is_manual for it in item.parts)
    if is_all_manual and (item.is_only_its_boxes or not natures.builds(item.subject)):
        return "manual"
    return natures.nature_of(item.subject, item.text.partition("\n")[2], item.parts, following)


def _reading(
    plan: Plan, spec: str, item: PlanItem, following: str, team_words: Mapping[str, Status]
) -> Reading:
    status = status_of(item, team_words)
    problems = []
    if not status:
        message = f"unknown status `{item.status}`, read as blocked; define it under [statuses]"
        place = plan.path, item.line
        problems.append(Problem("unknown-status", "warning", *place, message, item.status))
    passed_over = [it.text for it in item.parts if not (it.is_done or it.is_manual)]
    if status == "complete" and passed_over and plan.format != "conductor":
        message = f"this task is done, so no run does what is open in it: {some_of(passed_over, 1)}"
        problems.append(Problem("open-part", "warning", plan.path, item.line, message))
    expected = tuple(filter(None, map(words.expected_in, item.text.splitlines()[1:])))
    ticket = Ticket(
        id=f"{spec}/{item.key}",
        spec=spec,
        path=plan.path,
        title=" ".join(item.title.encode(errors="replace").decode().split()),
        status=status or "blocked",
        raw_status=item.status if plan.format in ("task-master", "sam") else None,
        priority=words.priority_of(item.priority) if item.priority else None,
        dialect=plan.format,
        fields={"expect": expected} if expected else None,
        line=item.line,
        is_in_order=item.blockers is None,
        nature=_nature(item, following),
    )
    mentions = [
        Mention(blocker.text, blocker.line, False, False) for blocker in item.blockers or ()
    ]
    lines = [] if plan.format in (*JSON, "sam") else prose(item.text, 0)
    in_text = possible_blockers.in_lines(lines)
    possible = [it._replace(line=it.line + item.line - 1) for it in in_text]
    possible += [Mention(it.text, it.line, False, False) for it in item.possible_blockers]
    return Reading(ticket, tuple(problems), tuple(mentions), tuple(possible))
