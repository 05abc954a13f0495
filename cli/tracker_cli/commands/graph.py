"""`graph`."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import click

from tracker import queries
from tracker.queries import Graph, spell
from tracker.views import TicketView
from tracker_cli import output
from tracker_cli.options import command, open_project, spec_argument

_CRITICAL = "#d1242f"


def print_graph(graph: Graph) -> None:
    critical = set(graph.critical_path)
    rows = [
        (f"{'*' if t.id in critical else ' '} {t.id}", output.state(t), t.title + _after(t))
        for t in graph.tickets
    ]
    output.table(rows, statuses=True)
    if critical:
        output.say(f"\n* Critical path: {spell(graph.critical_path)}")
    elif not rows:
        output.tell("No tickets.")


def _after(ticket: TicketView) -> str:
    names = output.keys(ticket.blocked_by, ticket.spec)
    return names and f"  <- {names}"


def _mermaid(graph: Graph) -> Iterator[str]:
    nodes = {ticket.id: f"n{index}" for index, ticket in enumerate(graph.tickets)}
    critical = set(pairwise(graph.critical_path))
    yield "flowchart TD"
    for ticket in graph.tickets:
        lines = (re.sub(r"[^\w ./,()-]", lambda m: f"#{ord(m[0])};", s) for s in _label(ticket))
        yield f'  {nodes[ticket.id]}["{"<br>".join(lines)}"]'
    for edge in graph.edges:
        yield f"  {nodes[edge[0]]} {'==>' if edge in critical else '-->'} {nodes[edge[1]]}"
    if graph.critical_path:
        yield f"  classDef critical stroke:{_CRITICAL},stroke-width:3px"
        yield f"  class {','.join(nodes[id_] for id_ in graph.critical_path)} critical"


def _dot(graph: Graph) -> Iterator[str]:
    nodes, edges = set(graph.critical_path), set(pairwise(graph.critical_path))
    marked = f'class="critical", color="{_CRITICAL}", penwidth=3'
    yield "digraph tickets {"
    yield "  node [shape=box];"
    for ticket in graph.tickets:
        mark = f", {marked}" if ticket.id in nodes else ""
        yield f"  {_quoted(ticket.id)} [label={_quoted(*_label(ticket))}{mark}];"
    for edge in graph.edges:
        mark = f" [{marked}]" if edge in edges else ""
        yield f"  {_quoted(edge[0])} -> {_quoted(edge[1])}{mark};"
    yield "}"


def _label(ticket: TicketView) -> tuple[str, ...]:
    return ticket.id, output.clean(ticket.title), output.state(ticket)


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line) for line in lines) + '"'


_FORMATS: dict[str, Callable[[Graph], None]] = {
    "text": print_graph,
    "mermaid": lambda graph: output.say("\n".join(_mermaid(graph))),
    "dot": lambda graph: output.say("\n".join(_dot(graph))),
}


@command()
@spec_argument
@click.option("--format", "form", type=click.Choice([*_FORMATS]), default="text", show_default=True)
def graph(spec: str | None, form: str) -> None:
    """Draw the tickets and their blockers, with the critical path."""

    def render(found: Graph) -> None:
        _FORMATS[form](found)
        output.report(found.problems)

    output.emit(queries.graph(open_project(), spec), render)
