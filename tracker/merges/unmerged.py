"""What of an integration branch is the spec's own work, and is not in its base yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tracker.git import history
from tracker.git.history import Commit
from tracker.git.names import HEADS
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.merges import messages
from tracker.merges.commit_range import CommitRange, RangeLog, ancestry, is_landing
from tracker.merges.copies import copies
from tracker.workflow.task import spec_of


@dataclass(frozen=True)
class Unmerged:
    """An integration branch at `tip`, beside its base at `base`.

    Git would merge every commit that the base lacks. But some came from the base, which has been
    rewritten since, and the base may hold others as copies. Neither kind is to be merged.
    """

    _repository: Repository
    _record: SpecRecord
    tip: str
    base: str
    _is_ticket: Callable[[str], bool]
    # More commits that the base has had, and another name that it has.
    _once_in_base: Sequence[str] = ()
    _base_name: str = ""
    # The base may have squashed these, and with them commits that this branch shares.
    _other_tips: Sequence[str] = ()

    @cached_property
    def commits(self) -> dict[str, Commit]:
        """Those that are no ancestors of the base, oldest first."""
        return self._log_of(self.tip)

    @cached_property
    def own(self) -> list[Commit]:
        """Those that a merge is to bring, oldest first."""
        left = (it for sha, it in self.commits.items() if sha not in self._from_the_base)
        return [it for it in left if it.sha not in self.copied]

    @property
    def is_plain(self) -> bool:
        """Whether git's own merge would bring just those."""
        return len(self.own) == len(self.commits)

    @cached_property
    def base_log(self) -> RangeLog:
        span = CommitRange(self._record.base_branch or "", self._record.base, self.base)
        return RangeLog(self._repository, span)

    @cached_property
    def copied(self) -> dict[str, str]:
        """For each commit that the base holds as a copy, the commit that holds it."""
        if not self.commits:
            return {}
        commits = self._log_of(self.tip, *self._other_tips) if self._other_tips else self.commits
        foreign = self._from_the_base
        wanted = [it for sha, it in commits.items() if sha not in foreign]
        found = copies(self._repository, wanted, self.base_log, self._is_ticket)
        return {sha: holder for sha, holder in found.items() if sha in self.commits}

    def holder(self, commit: str) -> str | None:
        """The base's commit that holds one of the branch's, which may be that commit itself."""
        return commit if commit in self.base_log.commits else self.copied.get(commit)

    @property
    def is_a_round_behind(self) -> bool:
        """Whether new work would start without what the base has made of the earlier work."""
        repository, undone = self._repository, self.base_log.undone
        if history.is_ancestor(repository, self.base, self.tip):
            return False
        landings = filter(is_landing, history.log(repository, self.tip, self._record.base))
        holders = {self.holder(it.sha) for it in landings if it.sha not in self._from_the_base}
        if holders and None not in holders:
            return True
        news = {*holders, *(undone.get(it or "") for it in holders)}
        return bool(history.missing_from(repository, self.tip, filter(None, news)))

    def _log_of(self, tip: str, *more: str) -> dict[str, Commit]:
        return {it.sha: it for it in reversed(history.log(self._repository, tip, self.base, *more))}

    @cached_property
    def _from_the_base(self) -> set[str]:
        commits, record = self.commits, self._record
        found = ancestry(commits, [record.base or ""])
        spans = [*record.caught_up]
        name = record.base_branch or ""
        names = {name, self._base_name}
        for commit in commits.values():
            if commit.parents[1:] and messages.merges_one_of(commit.subject, names):
                spans.append((commit.parents[0], commit.parents[1]))
        for old, new in spans:
            if new in commits:
                found |= ancestry(commits, [new]) - ancestry(commits, [old])
        for sha in self._once_in_base:
            brought = ancestry(commits, [sha]) - found
            # A base that was reset to undo a merge has had the spec's own work too.
            if not any(messages.landed_by(commits[it].message) for it in brought):
                found |= brought
        return found | self._rebased_along()

    def _rebased_along(self) -> set[str]:
        """A rebase of the branch onto a rewritten base copies what that base has dropped, too."""
        repository, start = self._repository, self._record.base
        if not self._base_name or not start or start in self.commits:
            return set()
        dropped = history.log(repository, start, self.base)
        said = {it.message for it in dropped}
        alike = [it for it in self.commits.values() if it.message in said]
        paths = history.changes(repository, [*dropped, *alike]) if alike else {}
        known = [(it.message, paths.get(it.sha, {}).keys()) for it in dropped]
        return {it.sha for it in alike if (it.message, paths.get(it.sha, {}).keys()) in known}


def unmerged(
    repository: Repository,
    ledger: Contents,
    spec: str,
    tip: str,
    base: str,
    is_ticket: Callable[[str], bool],
    base_name: str | None = None,
) -> Unmerged:
    """With all that this clone knows of the base. A status may not depend on so much."""
    record = ledger.spec(spec) or SpecRecord(spec, "")
    plain = Unmerged(repository, record, tip, base, is_ticket)
    if not plain.commits:
        return plain
    name = base_name or record.base_branch or ""
    landed = (messages.landed_by(it.message) for it in plain.commits.values())
    others = map(ledger.spec, {spec_of(id_) for id_ in landed if id_} - {spec})
    alike = [it for it in others if it and it.base_branch == record.base_branch]
    once = [*(it.base for it in alike), history.once_in(repository, name, tip) if name else None]
    tips = repository.resolve([HEADS + it.branch for it in alike]).values() if alike else ()
    return Unmerged(repository, record, tip, base, is_ticket, [*filter(None, once)], name, [*tips])
