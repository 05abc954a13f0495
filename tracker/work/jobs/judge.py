"""Reading one ticket's change against its criteria. A judge can object and explain, never clear."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from tracker import logs
from tracker.agents import Reply
from tracker.checks.diff import checks as diff
from tracker.checks.diff.checks import shortened
from tracker.checks.diff.intent import Intent
from tracker.checks.diff.reading import Reading
from tracker.checks.result import Passed
from tracker.checks.wording import asked_by
from tracker.errors import TrackerError
from tracker.git import patches, stand_ins
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.work import prompts
from tracker.work.outcomes import JobEnded, Unserved
from tracker.work.worker import Worker

_ANSWER_BYTES = 100_000
_WORDS = 2000


class _Criterion(msgspec.Struct):
    criterion: str
    met: bool
    why: str = ""


class _Answer(msgspec.Struct):
    criteria: list[_Criterion]
    view: str = ""


def judge(
    worker: Worker, attempt: Attempt, work: str, concerns: Sequence[Concern]
) -> Passed | Unserved:
    """`concerns` are those that the diff alone does not show."""
    repository, task = worker.pool.repository, worker.task
    start = stand_ins.start_of(repository, worker.tip, work) or worker.tip
    record, log = worker.attempts.record(task.id), worker.new_log(attempt.number, "judge")
    trees = repository.database.tree_of(start), repository.database.tree_of(work)
    catalog = worker.files.catalog
    intent = Intent(*asked_by(worker.project, catalog, task))
    found = diff.of_change(Reading(repository, *trees, worker.rules, intent, catalog.paths))
    mask = worker.project.secrets.mask
    with worker.pool.scratch(work) as space:
        briefing = worker.briefing(space, "judge")
        briefing.for_a_judge(
            attempt,
            diff=mask(patches.patch(repository, start, work)),
            summary=record.summary or "It said nothing.",
            concerns=mask("\n".join(map(str, (*found, *concerns)))) or "There are none.",
        )
        instruction = prompts.JUDGE
        if worker.agent.is_agent:
            instruction += prompts.JUDGE_BY_AGENT.format(file=briefing.ask_for("verdict.json"))
        try:
            reply = worker.ask(briefing, instruction, space, log, attempt.number)
        except JobEnded as ended:
            assert isinstance(ended.outcome, Unserved)
            return ended.outcome
    if reply.exit.has_broken or (briefing.answer and reply.complaint):
        raise TrackerError("judge-failed", f"it {reply.complaint}; its output is in {log}", "")
    verdict = _of_an_agent(briefing.answer, log) if briefing.answer else _of_a_command(reply, log)
    # Its first findings stand on work that has not changed, so it only adds its view.
    return verdict._replace(concerns=()) if record.still_unmet(work, is_judged=True) else verdict


def _of_a_command(reply: Reply, log: Path) -> Passed:
    said = _one_line(logs.tail(log, _WORDS))
    if reply.exit.code:
        return Passed((Concern("unmet", None, said or f"the judge {reply.complaint}"),))
    return Passed(remarks=(*_view(said),))


def _of_an_agent(file: Path, log: Path) -> Passed:
    text = logs.tail(file, _ANSWER_BYTES)
    try:
        # A model may put a fence or a sentence around it.
        answer = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Answer)
    except msgspec.DecodeError as error:
        why = f"its answer cannot be read ({error})" if text else "it wrote none"
        raise TrackerError("judge-failed", f"{why}; its output is in {log}", "") from error
    if not answer.criteria:
        raise TrackerError("judge-failed", f"it named no criterion; its output is in {log}", "")
    unmet = (
        Concern("unmet", None, _one_line(f"{it.criterion}: {it.why}".rstrip(": ")))
        for it in answer.criteria
        if not it.met
    )
    return Passed((*shortened(unmet),), (*_view(_one_line(answer.view)),))


def _view(said: str) -> Iterator[Concern]:
    if said:
        yield Concern("judge", None, said)


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_WORDS]
