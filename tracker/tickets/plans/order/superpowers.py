"""What superpowers' tasks consume and produce.

Only a task that says what it consumes leaves the chain: that two tasks have no file in common does
not show that neither calls the other's code.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tracker.tickets.lines import Line
from tracker.tickets.natures import is_a_check
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.order import mentions, sentences
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.outline import Outline

_LABEL = re.compile(r"(?:^[\s*+-]*|[.:*]\s+)(Consumes|Produces)\b")
_FILE_LINE = re.compile(
    r"(?i)[\s*+-]*(?:create|modify|test|delete|remove|rename|move|update|files?)\b"
)
_PATH = re.compile(r"[\w@.\[\]()/-]*\w\.[A-Za-z]\w*|\b\w+file\b")
_NAME = re.compile(r"[A-Za-z_]\w+")
_DEFINED = re.compile(
    r"\b(?:def|class|function|func(?: \([^()]*\))?|fn|fun|struct|enum|interface|trait|record|type"
    r"|export (?:const|let)|(?i:create table(?: if not exists)?))\s+(\w+)"
)
_NOTHING = re.compile(
    r"(?i)^\W*(?:$|(?:no(?:ne|thing)?|n/a|nada|nenhum\w*|ningun\w*|rien|нет|ничего)\b|[无無]|なし|없음)"
    r"|\bexisting\b"
)
_EVERYTHING = re.compile(
    r"(?i)\b(?:everything|all (?:\w+ ){0,2}tasks"
    r"|(?<!from )(?<!from the )(?:previous|prior) tasks?)\b"
)
_GROUNDWORK = re.compile(r"(?i)\b(?:set.?up|scaffold\w*|bootstrap|initiali[sz]e|skeleton)\b")


class _Task:
    def __init__(self, item: PlanItem, lines: Sequence[Line]) -> None:
        self.item, self.lines = item, [it for it in lines if it.text]
        self.labelled: dict[str, list[Line]] = {"Consumes": [], "Produces": []}
        label, indent = "", 0
        for line in self.lines:
            own = len(line.text) - len(line.text.lstrip())
            head, *parts = _LABEL.split(line.text)
            is_more = own > indent or (
                label and not line.text.lstrip().startswith(("**", "#", "- ["))
            )
            if label and is_more and not parts:
                self.labelled[label].append(line._replace(text=head))
            elif not parts:
                label = ""
            for label, text in zip(parts[::2], parts[1::2], strict=True):
                self.labelled[label].append(line._replace(text=text))
                indent = own

    @cached_property
    def files(self) -> dict[str, int]:
        """Each path that it lists, with its line."""
        listed = (it for it in self.lines if _FILE_LINE.match(it.text))
        return {path: it.number for it in listed for path in _PATH.findall(it.text[:500])}

    @cached_property
    def gives(self) -> set[str]:
        """The names that it says it produces, that its code defines, or that its files have."""
        said = " ".join(it.text for it in self.labelled["Produces"])
        stems = (path.rpartition("/")[2].partition(".")[0] for path in self.files)
        heads = (
            name
            for span in _spans(said) or [said]
            for name in _NAME.findall(span.partition("(")[0])
        )
        return {*heads, *_DEFINED.findall(self.item.text), *stems}

    @cached_property
    def modules(self) -> set[str]:
        """What code would call the files that it creates."""
        created = (it.text[:500] for it in self.lines if re.match(r"(?i)\W*create\b", it.text))
        paths = (path.split("/") for text in created for path in _PATH.findall(text))
        stems = ([*it[:-1], it[-1].partition(".")[0]] for it in paths)
        generic = ("index", "__init__", "mod", "")
        return {it[-2] if it[-1] in generic and it[1:] else it[-1] for it in stems} - {*generic}

    @cached_property
    def uses(self) -> set[str]:
        """What its code imports, and the names that can only be code's."""
        text = self.item.text
        imports = re.findall(r"(?m)^.{0,80}\b(?:import|from|require|use|include)\b.{0,200}", text)
        compound = (it for it in _NAME.findall(text) if re.search(r"[a-z][A-Z_][A-Za-z]", it))
        return {*compound, *re.findall(r"[\w-]+", " ".join(imports))}


def stated(outline: Outline, items: Sequence[PlanItem]) -> Order:
    order = Order()
    if "Consumes" not in outline.text:
        return order
    tasks = [_Task(it, outline.lines[it.line : it.last_line]) for it in items]
    numbers = sentences.by_number((it.numbers[0], at) for at, it in enumerate(items))

    def namer(text: str) -> Iterator[sentences.Name]:
        return sentences.numbered(text, "tasks?|(?-i:T)(?=\\d)", numbers)

    def named(line: Line) -> Iterator[sentences.Said]:
        text = line.text[:2000]
        return sentences.said(text, sentences.lists(text, namer))

    mentions.read(order, outline, items, namer)
    for at, task in enumerate(tasks):
        consumed = task.labelled["Consumes"]
        for line in consumed:
            for said in named(line):
                order.add(said.tasks if said.relation != "apart" else (), [at], line.number)
            wanted = {name for it in _spans(line.text) for name in _NAME.findall(it)}
            wanted.update(re.findall(r"(?<=\w )[A-Z]\w+", line.text))
            order.add([it for it in range(at) if wanted & tasks[it].gives], [at], line.number)
        for line in task.lines:
            for said in (it for it in named(line) if it.relation != "apart"):
                order.relate([at], said.tasks, line.number)
        for earlier, other in enumerate(tasks[:at]):
            for path in task.files.keys() & other.files.keys():
                order.add([earlier], [at], task.files[path])
            is_used = task.uses & (other.modules | (other.gives - task.gives))
            if is_used or (not earlier and _GROUNDWORK.search(other.item.subject)):
                order.add([earlier], [at], 0)
        is_plain = all(
            _is_plain(it.text) or [*named(it)] for it in consumed if it.text.strip("*: ")
        )
        if consumed and is_plain and not is_a_check(task.item.subject):
            order.freed.add(at)
        if any(_EVERYTHING.search(it.text) for it in consumed):
            order.unclear.add(at)
    order.trust_the_file()
    return order


def _is_plain(consumed: str) -> bool:
    """Whether it names code or nothing. Prose may mean any task's work."""
    return bool(re.match(r"[^\w`]*(?:\w+ )?`", consumed) or _NOTHING.search(consumed))


def _spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)
