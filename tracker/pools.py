"""A pool of worktrees whose commands run under the rules' limits, and in their sandbox."""

from tracker import agents
from tracker.git import stash
from tracker.project import Project
from tracker.runner import Runner
from tracker.sandbox.runner import SandboxRunner
from tracker.settings.rules import Rules
from tracker.worktrees.checkout import Checkout
from tracker.worktrees.pool import Pool


def checkout_of(project: Project) -> Checkout:
    return Checkout(project.repository, project.store.paths)


def open_pool(project: Project, rules: Rules, spec: str, owner: str) -> Pool:
    repository, timeout = project.repository, rules.run.timeout
    tools = stash.wrapper(repository)
    if rules.run.sandbox:
        runner: Runner = SandboxRunner(timeout, tools, repository, rules.sandbox, agents.LOGINS)
    else:
        runner = Runner(timeout, tools)
    return Pool(checkout_of(project), rules.run, runner, spec, owner)
