"""Finished work that leaves the tests failing, and waits for the ticket that makes them pass.

It releases its dependents, which start on top of it, and it lands with the first of them that
passes the gate.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence


class RedWork:
    def __init__(self, finished: Sequence[str], edges: Callable[[], Mapping[str, Sequence[str]]]):
        """`finished` are oldest first. `edges` gives the blockers of what is left to do."""
        self._finished, self._edges = finished, edges
        self._known: Mapping[str, Sequence[str]] | None = None
        # With no ticket left to carry it, it must pass the gate by itself.
        self.waiting = [it for it in finished if self.successors(it)]

    def under(self, id_: str) -> list[str]:
        """What a ticket is built on, and lands with. Red work that is joined goes together."""
        if not self.waiting:
            return []
        stack = self._stack(self._blockers.get(id_, ()))
        return [it for it in self.waiting if it in stack and it != id_]

    def successors(self, id_: str) -> list[str]:
        """The tickets that could carry this one's work, if that waited."""
        stack = {id_, *self._stack([id_, *self._blockers.get(id_, ())])}
        spec = id_.partition("/")[0] + "/"
        others = (it for it in self._blockers if it not in stack and it not in self._finished)
        return [it for it in others if it.startswith(spec) and stack & {*self._blockers[it]}]

    @property
    def _blockers(self) -> Mapping[str, Sequence[str]]:
        self._known = self._edges() if self._known is None else self._known
        return self._known

    def _stack(self, ids: Iterable[str]) -> set[str]:
        """The red work among these, and all that is joined to it by edges."""
        red, found = {*self._finished}, set[str]()
        new = red.intersection(ids)
        while new:
            found |= new
            below = {it for id_ in new for it in self._blockers.get(id_, ())}
            above = {it for it in red if new.intersection(self._blockers.get(it, ()))}
            new = (below | above) & red - found
        return found
