"""Reading a line of the journal's format 1, which had its facts only in `detail`."""

import msgspec
from msgspec import structs

from tracker.journal.entry import Activity, Entry, Halt


def from_format_1(entry: Entry) -> Entry:
    if entry.kind == "started":
        number = entry.detail.removeprefix("attempt ").partition(",")[0]
        return structs.replace(entry, attempt=int(number))
    if entry.kind in ("checking", "checked"):
        return structs.replace(entry, activity=_activity(entry.detail))
    if entry.kind == "working" and entry.detail == "proof":
        return structs.replace(entry, activity="proof")
    if entry.kind == "halted":
        code, _, rest = entry.detail.partition(": ")
        reason, _, evidence = rest.partition(". ")
        halt = msgspec.convert({"code": code, "reason": reason, "evidence": evidence}, Halt)
        return structs.replace(entry, halt=halt)
    return entry


def _activity(name: str) -> Activity:
    if name == "setup":
        return "setup"
    return "proof" if name.startswith("proof") else "gate"
