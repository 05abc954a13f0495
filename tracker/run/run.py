"""`run`: from a spec's tickets to one finished integration branch."""

from contextlib import ExitStack, closing, suppress

from tracker.attempts import cleanup
from tracker.board import dashboard
from tracker.errors import TrackerError
from tracker.execution.cancel import Cancelled
from tracker.execution.job import Job
from tracker.forge import pull_request
from tracker.git import history
from tracker.git.names import ticket_branch
from tracker.landing import integration
from tracker.project import Project
from tracker.run import plan, preflight, recovery, review
from tracker.run.events import Event, Listener
from tracker.run.lookout import Lookout
from tracker.run.loop import Loop
from tracker.run.report import Report, closed_unlanded, report
from tracker.run.worker import Site
from tracker.settings import Tier
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.worktrees import checkout
from tracker.worktrees.pool import Pool


class Run:
    """One run of one spec. The project's `[run]` settings, with any flags, say how."""

    def __init__(
        self,
        project: Project,
        spec: str | None = None,
        *,
        base: str | None = None,
        branch: str | None = None,
        tier: Tier | None = None,
        retry: bool = False,
        in_checkout: bool = False,
        pull_request: bool = False,
    ) -> None:
        self.project = project
        self.spec = project.spec(project.snapshot(), spec)
        self._base, self._branch, self._tier = base, branch, tier
        self._retry, self._in_checkout = retry, in_checkout
        self._pull_request = pull_request
        self._interrupted = False
        self._lookout: Lookout | None = None

    def plan(self) -> plan.Plan:
        if self._base:
            integration.require_base(self.project, self._base)
        return plan.plan(
            self.project,
            self.project.snapshot(),
            self.spec.name,
            branch=self._branch,
            tier=self._tier,
            retry=self._retry,
            in_checkout=self._in_checkout,
        )

    def interrupt(self) -> None:
        """Ask the run to stop its workers and return. A signal handler may call this."""
        self._interrupted = True
        self.project.ledger.impatient.set()
        if self._lookout:
            self._lookout.wake()

    def perform(self, tell: Listener) -> Report:
        name = self.spec.name
        self.project.repository.require_commits()
        with recovery.sole_run(self.project, name):
            checkout.recover(self.project.repository)
            self._preflight(self.project.snapshot())
            self.project = project = self.project.shared(None, name, self._branch)
            branch = integration.open_branch(project, name, self._base, self._branch)
            recovery.recover(project, name)
            if self._retry:
                recovery.retry(project, name)
            before = project.snapshot()
            caught_up = integration.catch_up(project, before, name, pinned=bool(self._base))
            tell(Event("opened", "", branch))
            if caught_up:
                tell(Event("note", "", f"{branch} was behind HEAD, and has caught up"))
            self._mention_unused_base(branch, tell)
            loop, catalog = self._work(branch, tell)
            snapshot = project.snapshot(catalog)
            with suppress(TrackerError):
                recovery.catch_up_on_landings(project, snapshot, name)
            for path, why in cleanup.tidy(project, snapshot, name).kept.items():
                tell(Event("note", "", f"the worktree {path} is kept for you: {why}"))
            for id_ in closed_unlanded(before, snapshot, name):
                where = f"its file says complete, but its work is only on {ticket_branch(id_)}"
                tell(Event("note", id_, where))
            if project.settings.steps:
                dashboard.refresh(project, name)
            ended = report(
                project,
                snapshot,
                name,
                loop.landed,
                loop.held,
                in_checkout=self._in_checkout,
                interrupted=self._interrupted,
            )
            if self._pull_request and not self._interrupted:
                ended = ended._replace(pull_request=self._publish(tell, ready=ended.done))
        return ended

    def _preflight(self, snapshot: Snapshot) -> None:
        project, name = self.project, self.spec.name
        if not snapshot.catalog.of(name) and not snapshot.catalog.problems_of(name):
            hint = f'Write one: `tracker new "TITLE" --spec {name}`.'
            raise TrackerError("no-tickets", f"the spec {name} has no tickets", hint)
        preflight.require_sound(project, snapshot, name)
        branch = self._branch or snapshot.branches[name]
        tickets, _ = plan.startable(
            snapshot, name, retry=self._retry, in_checkout=self._in_checkout
        )
        preflight.require_branches(project, branch, tickets)
        base = integration.require_base(project, self._base)
        preflight.require_programs(project, tickets, project.repository.tip(branch) or base)
        if any(ticket.needs_checkout for ticket in tickets):
            checkout.require_clean(project)

    def _mention_unused_base(self, branch: str, tell: Listener) -> None:
        project = self.project
        if self._base and not history.is_ancestor(
            project.repository,
            integration.require_base(project, self._base),
            integration.tip_of(project, branch),
        ):
            tell(Event("note", "", f"{branch} exists already, so it does not have {self._base}"))

    def _work(self, branch: str, tell: Listener) -> tuple[Loop, Catalog]:
        project, name = self.project, self.spec.name
        with ExitStack() as stack:
            pool = stack.enter_context(closing(Pool(project, name, "run")))
            self._lookout = lookout = stack.enter_context(closing(Lookout(project, name)))
            site = Site(project, self.spec, branch, pool, tell)
            loop = stack.enter_context(closing(Loop(site, lookout, self._tier, self._in_checkout)))
            if project.settings.run.explore and project.snapshot().unfinished(name):
                self._explore(site, lookout)
            draft = None
            while not self._interrupted and loop.turn():
                if self._pull_request and loop.landed and not draft:
                    draft = Job(lambda _: self._publish(tell, ready=False), lookout.wake)
        if draft and not self._interrupted:
            draft.result()
        return loop, lookout.scan()

    def _publish(self, tell: Listener, *, ready: bool) -> str | None:
        try:
            return pull_request.publish(self.project, self.spec.name, ready=ready)
        except TrackerError as error:
            tell(
                Event(
                    "note", "", f"the pull request is not up to date: {error.message}. {error.hint}"
                )
            )
            return None

    def _explore(self, site: Site, lookout: Lookout) -> None:
        job = Job(lambda cancel: review.explore(site, cancel), lookout.wake)
        while not job.is_done:
            if self._interrupted:
                job.stop()
            lookout.wait()
        with suppress(Cancelled):
            job.result()
