"""From what a plan says of its tasks to each task's blockers. A task is its place in the file."""

from collections.abc import Container, Iterable, Iterator


class Order:
    """What has been said so far."""

    def __init__(self) -> None:
        # For each task and one that waits for it, the line that says so, or 0. Where edges would
        # make a cycle, those that were stated first stand.
        self.edges: dict[tuple[int, int], int] = {}
        # The same, for tasks that are only named together. These give way to the others.
        self.related: dict[tuple[int, int], int] = {}
        # The tasks whose needs are stated, and those of which something is said that is not clear.
        self.freed: set[int] = set()
        self.unclear: set[int] = set()
        # Each task with one that is said not to wait for it.
        self.apart: set[tuple[int, int]] = set()

    def add(self, first: Iterable[int], then: Iterable[int], line: int) -> None:
        for pair in ((one, other) for other in then for one in sorted(first, reverse=True)):
            if pair[0] != pair[1] and not self.edges.get(pair):
                self.edges[pair] = line

    def relate(self, some: Iterable[int], others: Iterable[int], line: int) -> None:
        """For tasks that are named together, with no word on which is first."""
        for one, other in ((one, other) for one in some for other in others):
            if one != other:
                self.related.setdefault((min(one, other), max(one, other)), line)

    def trust_the_file(self) -> None:
        """Let an edge that runs against the file's order give way to those that follow it."""
        self.edges = dict(sorted(self.edges.items(), key=lambda it: it[0][0] > it[0][1]))

    def blockers(self, count: int, written: Container[int]) -> list[dict[int, int]]:
        """For each task, the fewest blockers that give this order, each with its line.

        The tasks that have their blockers `written` get none here, so nothing is implied by them.
        """
        # Sets of tasks are bit masks.
        behind, direct = [0] * count, [list[int]() for _ in range(count)]
        for first, then in (*self.edges, *self.related, *self._chain(count)):
            if then in written or behind[then] >> first & 1 or behind[first] >> then & 1:
                continue
            direct[then].append(first)
            gained = behind[first] | 1 << first
            for task in range(count):
                if task == then or behind[task] >> then & 1:
                    behind[task] |= gained
        return [
            {
                it: self.edges.get((it, task)) or self.related.get((it, task), 0)
                for it in sorted(some)
                if not any(behind[other] >> it & 1 for other in some)
            }
            for task, some in enumerate(direct)
        ]

    def _chain(self, count: int) -> Iterator[tuple[int, int]]:
        for task in (it for it in range(count) if it in self.unclear or it not in self.freed):
            for earlier in reversed(range(task)):
                if task in self.unclear or (earlier, task) not in self.apart:
                    yield earlier, task
