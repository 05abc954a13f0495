"""What each kind of task does: its prompt, its start, and what its result must be."""

from collections.abc import Callable

from tracker.ledger.attempt import Attempt
from tracker.work.jobs.fix import FixJob
from tracker.work.jobs.job import Job
from tracker.work.jobs.review import ReviewJob
from tracker.work.jobs.ticket import ClosingJob, TicketJob
from tracker.work.jobs.update import UpdateJob
from tracker.work.worker import Worker
from tracker.workflow.task import TaskKind

# The exploration and the judge are not here, since they have no attempts of their own.
JOBS: dict[TaskKind, Callable[[Worker, Attempt], Job]] = {
    "ticket": TicketJob,
    "epic": ClosingJob,
    "checkpoint": ClosingJob,
    "review": ReviewJob,
    "fix": FixJob,
    "update": UpdateJob,
    "spec-update": UpdateJob,
}
