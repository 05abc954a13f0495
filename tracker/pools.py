"""A pool of worktrees whose commands run under the rules' limits, and in their sandbox."""

from tracker import agents
from tracker.git import stash
from tracker.git.limit import LIMIT
from tracker.project import Project
from tracker.runner import Runner
from tracker.sandbox.runner import SandboxRunner
from tracker.secrets.known import secrets_of
from tracker.settings.rules import Rules
from tracker.worktrees import shared_files
from tracker.worktrees.checkout import Checkout
from tracker.worktrees.pool import Pool


def checkout_of(project: Project) -> Checkout:
    return Checkout(project.repository, project.store.paths)


def open_pool(project: Project, rules: Rules, spec: str, owner: str) -> Pool:
    repository, run = project.repository, rules.run
    LIMIT.set_to(run.timeout)
    repository.keep_state_private()
    shared_files.mend(repository, is_theirs=True)
    given = run.timeout, stash.wrapper(repository), secrets_of(repository).mask_bytes
    if run.sandbox is False:
        runner = Runner(*given)
    else:
        runner = SandboxRunner(
            *given, repository, rules.sandbox, agents.LOGINS, confines_all=bool(run.sandbox)
        )
    return Pool(checkout_of(project), run, runner, spec, owner)
