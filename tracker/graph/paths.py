"""Cycles and longest paths. Nothing here recurses, so a chain can be of any length."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence

# For each node, the nodes that it waits on. An edge that leaves the mapping is ignored.
Edges = Mapping[str, Sequence[str]]


def reverse(edges: Edges) -> dict[str, list[str]]:
    dependents: dict[str, list[str]] = {node: [] for node in edges}
    for node, blockers in edges.items():
        for blocker in blockers:
            if blocker in dependents:
                dependents[blocker].append(node)
    return dependents


def depths(edges: Edges) -> dict[str, int]:
    """The length of the longest chain that ends in each node. A cycle's dependents have none."""
    dependents = reverse(edges)
    waits = {node: sum(other in edges for other in blockers) for node, blockers in edges.items()}
    depth = {node: 1 for node, count in waits.items() if not count}
    queue = deque(depth)
    while queue:
        node = queue.popleft()
        for dependent in dependents[node]:
            waits[dependent] -= 1
            if not waits[dependent]:
                depth[dependent] = depth[node] + 1
                queue.append(dependent)
    return depth


def heights(edges: Edges) -> dict[str, int]:
    """The length of the longest chain that starts at each node."""
    return depths(reverse(edges))


def critical_path(edges: Edges) -> list[str]:
    """A longest chain, first blocker first."""
    depth = depths(edges)
    path = [max(depth, key=depth.__getitem__)] if depth else []
    while path and depth[path[-1]] > 1:
        path.append(max((n for n in edges[path[-1]] if n in depth), key=depth.__getitem__))
    return path[::-1]


def route(edges: Edges, starts: Iterable[str], goal: str) -> list[str] | None:
    """A shortest way along the edges from one of `starts` to `goal`."""
    came_from: dict[str, str | None] = dict.fromkeys(starts)
    queue = deque(came_from)
    while queue and goal not in came_from:
        node = queue.popleft()
        for other in edges.get(node, ()):
            if other not in came_from:
                came_from[other] = node
                queue.append(other)
    if goal not in came_from:
        return None
    path = [goal]
    previous = came_from[goal]
    while previous is not None:
        path.append(previous)
        previous = came_from[previous]
    return path[::-1]


def cycles(edges: Edges) -> list[list[str]]:
    """Cycles that between them cover every node on one. Each ends where it starts."""
    sound = depths(edges).keys() | heights(edges).keys()
    tangle = {node: blockers for node, blockers in edges.items() if node not in sound}
    found: list[list[str]] = []
    covered: set[str] = set()
    for node in tangle:
        if node in covered:
            continue
        if way_back := route(tangle, tangle[node], node):
            found.append([node, *way_back])
            covered.update(way_back)
    return found


def spell(path: Sequence[str], limit: int = 40) -> str:
    """A path for a message. A very long one loses its middle."""
    if len(path) > limit:
        path = [*path[: limit // 2], f"({len(path) - limit} more)", *path[-limit // 2 :]]
    return " -> ".join(path)
