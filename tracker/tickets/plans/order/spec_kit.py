"""spec-kit's sections on dependencies, which name phases, stories and boxes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product

from tracker.tickets.lines import Heading, Line
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.order import diagrams, mentions, sentences
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.order.sentences import Name
from tracker.tickets.plans.outline import Outline

_PHASE = r"phases?|fases?|[阶階]段|フェーズ"
_STORY = (
    r"US|(?:user[ -])?stor(?:y|ies)|(?:用[户戶]|使用者)故事|ユーザーストーリー"
    r"|hist[oó]ria(?: de usu[aá]rio)?"
)
_STORIES = re.compile(
    r"(?i)\b(?:user[ -])?stor(?:ies|y phases?)\b|\b(?:any|each|every) (?:user )?story\b"
    r"|(?:用[户戶]|使用者)故事"
)
_EARLIER = re.compile(
    r"(?i)\b(?:previous|prior|preceding|earlier|above|other|all(?: the)?(?: \w+)?)"
    r" (?:phases?|work|(?<!other )story)\b"
    r"|\beverything\b|\ball (?:of the )?(?:previous|prior|above)\b"
)
_BOXES = re.compile(r"(?<![A-Za-z0-9])T-?(\d{1,9})[a-z]?(?:\s*(?:[-–—~]|\.\.)\s*T?(\d{2,9}))?")
_ON_ORDER = re.compile(r"(?i)depend|execution order|依[赖賴存]|相依|[顺順]序|의존|зависим|abhängig")
_ADVICE = re.compile(r"(?i)recommend|suggest|strateg|\bsolo\b|single dev|example|criteria")
_PARALLEL = re.compile(r"(?i)parall?el|independ|concurrent|[并並平]行|並列|[独獨]立|병렬")
_SEQUENTIAL = re.compile(
    r"(?i)^(?!.*(?:\bor\b|parallel|[→>])).*(?:sequential|one (?:at a|by)|in order\W*$)"
)
_GROUNDWORK = re.compile(r"(?i)set.?up|foundation|shared|infrastructure|prerequisite|基[础礎盤]")
_CLOSING = re.compile(r"(?i)polish|cross.cutting|\bfinal\b")
_LABEL = re.compile(r"(?i)\W*(?:depends on|dependenc\w+|prerequisites?|requires)\W*:")
_LEAD = re.compile(r"[\s>#]*(?:[-*+•]|\d+[.)])?\s*")


def stated(outline: Outline, items: Sequence[PlanItem]) -> Order:
    phases, order = _Phases(items), Order()
    inside = mentions.owners(items)
    for section in outline.sections(_is_on_order):
        lines = outline.lines[section.heading.line.number :]
        own = [it for it in lines if it.start < section.end and it.number not in inside]
        _Section(outline, phases, order).read(own)
    for line in (it for it in outline.lines if it.text and it.number in inside):
        _read_in_a_phase(order, phases, inside[line.number], line)
    mentions.read(order, outline, items, phases.by_number)
    for at in order.freed:
        order.add([it for it in range(at) if phases.is_groundwork(it, at)], [at], 0)
        if at not in phases.stories and _CLOSING.search(items[at].title):
            order.add(range(at), [at], 0)
    order.trust_the_file()
    return order


def _is_on_order(heading: Heading) -> bool:
    is_a_phase = re.search(rf"(?i)(?:{_PHASE})\s*\d", heading.text)
    return heading.level > 1 and bool(_ON_ORDER.search(heading.text)) and not is_a_phase


class _Phases:
    """All that a plan calls its phases."""

    def __init__(self, items: Sequence[PlanItem]) -> None:
        self._items = items
        self._numbers = sentences.by_number((it.numbers[0], at) for at, it in enumerate(items))
        headed = [(n, at) for at, it in enumerate(items) for n in _stories_in(it.subject)]
        tagged = [
            (number, at)
            for at, it in enumerate(items)
            for number in re.findall(r"\[US-?(\d+)\]", it.text)
            if number not in dict(headed)
        ]
        self._stories = sentences.by_number(iter(headed + tagged))
        self.stories = frozenset(
            at for _, at in headed or tagged if not _GROUNDWORK.match(items[at].subject)
        )
        self._boxes: dict[int, set[int]] = {}
        for at, item in enumerate(items):
            for match in filter(None, map(_BOXES.match, item.numbers)):
                self._boxes.setdefault(int(match[1]), set()).add(at)
        self._titles = [(it, at) for at, item in enumerate(items) for it in _titles(item)]

    def is_groundwork(self, earlier: int, of: int) -> bool:
        """A story that "has no dependencies" still has those."""
        is_named_so = _GROUNDWORK.search(self._items[earlier].subject)
        return earlier not in self.stories and bool(of in self.stories or is_named_so)

    def by_number(self, text: str) -> Iterator[Name]:
        yield from sentences.numbered(text, _STORY, self._stories)
        for name in sentences.numbered(text, _PHASE, self._numbers):
            is_open_ended = text[name.end - 1] == "+" and self.stories
            yield name._replace(tasks=name.tasks & self.stories) if is_open_ended else name
        for match in _BOXES.finditer(text):
            low, high = int(match[1]), int(match[2] or match[1])
            tasks = {at for n, some in self._boxes.items() if low <= n <= high for at in some}
            if tasks:
                yield Name(*match.span(), frozenset(tasks), is_whole=False)

    def by_any_name(self, text: str) -> Iterator[Name]:
        yield from self.by_number(text)
        for match in _STORIES.finditer(text):
            if self.stories and not re.match(rf"(?i)\W*(?:{_PHASE}|US)\s*\d", text[match.end() :]):
                yield Name(*match.span(), self.stories)
        for title, at in self._titles:
            yield from (Name(*it.span(), frozenset([at])) for it in title.finditer(text))


def _stories_in(heading: str) -> list[str]:
    numbers = r"\d+(?:\s*(?:[,&+/]|and)\s*\d+)*"
    found = re.findall(rf"(?i)(?<![a-z])(?:{_STORY})[ -]?({numbers})", heading)
    return [number for some in found for number in re.findall(r"\d+", some)]


def _titles(item: PlanItem) -> Iterator[re.Pattern[str]]:
    """A phase goes by the first words of its heading."""
    words = re.split(r"\s[-—–&]\s|[(（:：]", item.subject)[0].strip(" *")
    if len(words) > 3 - 2 * (not words.isascii()) and not _stories_in(words):
        stem = re.escape(words).replace("Foundational", "Foundation(?:al|s)?")
        yield re.compile(rf"(?<![A-Za-z]){stem}(?![A-Za-z])")
    story = re.match(rf"(?i)(?:{_STORY})[ -]?\d+\s*[-—–:]\s*([^(（]{{4,}})", item.subject)
    if story:
        yield re.compile(rf"(?<![A-Za-z]){re.escape(story[1].strip())}(?![A-Za-z])")
    if re.match(r"(?i)\W*final phase", item.title) or re.search(r"(?i)polish", words):
        yield re.compile(r"(?i)\bfinal phase\b|\bpolish\b")


def _read_in_a_phase(order: Order, phases: _Phases, at: int, line: Line) -> None:
    text = line.text[:1000].replace("**", "")
    if _LABEL.match(text):
        _read_statement(order, phases, frozenset([at]), text, line.number, frees=True)
        return
    is_a_box = "] " in text[:12]
    for relation, tasks in sentences.said(text, sentences.lists(text, phases.by_number)):
        # A checkpoint tells which stories work by then, and a box which code it builds on.
        if relation == "needs" or (relation == "named" and is_a_box):
            order.add([it for it in tasks if it < at or relation == "needs"], [at], line.number)


def _read_statement(
    order: Order, phases: _Phases, subject: frozenset[int], text: str, line: int, *, frees: bool
) -> None:
    """`text` is what follows the subject."""
    text = re.sub(r"(?i)\bor,? sequential.*", "", text)
    names = sentences.lists(text, phases.by_any_name)
    for match in _EARLIER.finditer(text):
        names.append(Name(*match.span(), frozenset(range(min(subject)))))
    names.sort()
    is_clear = sentences.needs_nothing(text)
    for relation, tasks in sentences.said(text, names):
        others = tasks - subject
        if relation == "apart":
            order.apart.update(product(tasks, subject))
            order.apart.update(product(subject, tasks) if "arallel" in text else ())
        elif relation == "gives":
            order.add(subject, others, line)
        elif relation == "needs":
            order.add(others, subject, line)
            is_clear = is_clear or bool(others)
        else:
            order.relate(subject, others, line)
    if _PARALLEL.search(text) and len(subject) > 1:
        order.apart.update(product(subject, subject))
    if frees and (sentences.needs_the_unknown(text, names) or _SEQUENTIAL.match(text)):
        order.unclear |= subject
    elif frees and is_clear:
        order.freed |= subject


class _Section:
    def __init__(self, outline: Outline, phases: _Phases, order: Order) -> None:
        self._outline, self._phases, self._order = outline, phases, order
        # What the headings and the bullets around the current line are about, by their depth.
        self._subjects: dict[int, Name] = {}
        self._columns: list[str] = []
        self._speaks_of_parallel = False

    def read(self, lines: Sequence[Line]) -> None:
        text, is_advice = self._outline.text, False
        self._speaks_of_parallel = any(_PARALLEL.search(it.text) for it in lines)
        shown = [it for it in lines if text[it.start : it.end].strip()]
        for is_prose, group in groupby(shown, lambda it: bool(it.text)):
            if is_prose:
                for line in _unwrapped(group):
                    if line.text.startswith("#"):
                        is_advice = bool(_ADVICE.search(line.text))
                    if not is_advice:
                        self._line(line)
            elif not is_advice:
                rows = [(it.number, text[it.start : it.end].rstrip()[:300]) for it in group]
                placed = diagrams.read(self._order, rows, self._phases.by_any_name)
                self._order.freed |= placed & self._phases.stories

    def _line(self, line: Line) -> None:
        text = _LEAD.sub("", line.text[:1000], count=1).replace("**", "")
        depth = -1 if line.text.startswith("#") else len(line.text) - len(line.text.lstrip())
        self._subjects = {at: it for at, it in self._subjects.items() if at < depth}
        if text.startswith("|"):
            text = self._as_a_sentence(text)
        else:
            self._columns = []
        namer = self._phases.by_any_name
        if not re.search(r"(?i)\bor,? sequential", text):
            diagrams.read_arrows(self._order, text, sentences.lists(text, namer), line.number)
        subject = self._subjects[max(self._subjects)] if self._subjects else None
        label, *rest = re.split(r"[:：]", text, maxsplit=1)
        labelled = sentences.lists(label, namer)
        is_labelled = rest and len(labelled) == 1 and not sentences.has_a_cue(label)
        for part in rest if is_labelled else sentences.split(text):
            own = labelled if is_labelled else sentences.lists(part, namer)
            lead = "" if is_labelled or not own else part[: own[0].start]
            opens = not re.search(r"(?i)\b(?!the\b|all\b|both\b)\w", lead)
            if own and not sentences.has_a_cue(lead):
                said = part if is_labelled else part[own[0].end :]
                self._say(own[0], said, line, is_clear=opens)
            if own and opens:
                subject = self._subjects[depth] = own[0]
            elif subject:
                self._say(subject, part, line, is_clear=True)
            elif own and sentences.has_a_cue(lead):
                self._with_no_subject(part, own, line)
            if own and re.match(r"(?i)(?:then|next|finally|last(?:ly)?)\b", lead):
                self._order.unclear |= own[0].tasks

    def _with_no_subject(self, text: str, names: Sequence[Name], line: Line) -> None:
        """What is needed by something unknown comes before every later story."""
        said = [it for it in sentences.said(text, names) if it.relation != "apart"]
        named = {task for it in said for task in it.tasks}
        is_alone = len(said) == 1 and said[0].relation == "needs" and names[0].is_whole
        later = [it for it in self._phases.stories if is_alone and it > max(named)]
        self._order.relate(named, later or (named if said[1:] else ()), line.number)

    def _say(self, subject: Name, text: str, line: Line, *, is_clear: bool) -> None:
        is_of_all = len(subject.tasks) > 1 and not self._speaks_of_parallel
        frees = is_clear and subject.is_whole and not is_of_all
        _read_statement(self._order, self._phases, subject.tasks, text, line.number, frees=frees)

    def _as_a_sentence(self, row: str) -> str:
        cells = [it.strip() for it in row.strip("|").split("|")]
        if not self._columns:
            self._columns = cells
            return ""
        named = [bool(sentences.lists(it, self._phases.by_any_name)) for it in cells]
        first = named.index(True) if any(named) else 0
        said = (
            f"{column}: {cell}"
            for column, cell in zip(self._columns[first + 1 :], cells[first + 1 :], strict=False)
            if re.search(r"\w", cell) and not _PARALLEL.search(column)
        )
        return f"{cells[first]}: {'; '.join(said)}"


def _unwrapped(lines: Iterable[Line]) -> list[Line]:
    """A line that opens nothing of its own goes on with the one above."""
    found, last = list[Line](), 0
    for line in lines:
        opens = re.match(r"\s*(?:[-*+•|#]|\d+[.)])", line.text) or line.number != last + 1
        if opens or found[-1].text.lstrip().startswith(("#", "|")):
            found.append(line)
        else:
            found[-1] = found[-1]._replace(text=f"{found[-1].text[:1000]} {line.text.strip()}")
        last = line.number
    return found
