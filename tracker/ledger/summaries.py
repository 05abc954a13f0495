"""Shortening what a worker has said. What it admits goes before what it boasts of."""

import re

_GIST = 200
_ADMITS = re.compile(
    r"(?i)\b(?:half|partial\w*|partly|incomplete|unfinished|untested|unable|todo|stub\w*|caveat"
    r"|placeholder|workaround|dropped|still fail\w*|cannot|can't|(?:could|did|was|have)(?: not|n't)"
    r"|(?:not|never) (?:\w+ )?(?:done|implemented|tested|verified|run|able|covered|handled))\b"
)
_MAY_ADMIT = re.compile(r"(?i)\b(?:however|skipped|remain\w*|assum\w+|missing|left|only|but)\b")
# A short line, such as a heading, and the list that follows it.
_LIST = re.compile(r"(?m)^[#* ]*(\w[^\n.:*]{0,40})[:* ]*\n+((?:[ \t]*[-*] .*\n?)+)")


def admissions(said: str) -> list[str]:
    return [it for it in _sentences(said) if _ADMITS.search(it)]


def shortened(said: str, room: int) -> str:
    """Its start, and what the rest admits."""
    if len(said) <= room:
        return said
    cut = [it for it in admissions(said) if it not in said[:room]]
    return "\n".join([f"{said[:room]} [...]", *(_clipped(it, _GIST) for it in cut[:5])])


def gist(said: str) -> str:
    """In a line or two."""
    sentences = [*dict.fromkeys(_sentences(said))]
    if len(whole := " ".join(sentences)) <= _GIST:
        return whole
    admitted = admissions(said) or [it for it in sentences if _MAY_ADMIT.search(it)]
    admitted = [*dict.fromkeys(admitted)][:2]
    chosen = dict.fromkeys([sentences[0], *(admitted or sentences[-1:])])
    parts = (_clipped(it, _GIST if it in admitted else _GIST // 2) for it in chosen)
    return " … ".join(parts).replace("… …", "…")


def _sentences(said: str) -> list[str]:
    def joined(found: re.Match[str]) -> str:
        items = "; ".join(it.strip(" \t*-.") for it in found[2].splitlines())
        return f"{found[1]}: {items}\n" if _ADMITS.search(found[1]) else found[0]

    lines = (line.strip(" \t#*->") for line in _LIST.sub(joined, said).splitlines())
    return [it for line in lines for it in re.split(r"(?<=[.!?])\s+", line) if it]


def _clipped(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1].rstrip() + "…"
