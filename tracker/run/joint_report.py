"""One report for a run of several specs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tracker.ledger.usage import total
from tracker.run.report import Report
from tracker.statuses.reviews import ReviewState

# Where specs differ, the first of these stands for them all.
_REVIEWS: tuple[ReviewState, ...] = ("failed", "findings", "due", "fixed", "passed")
_NOTHING = Report("", [], [], [], [], [], [], None, True, {})


class JointReport(NamedTuple):
    """`view` has the fields of one spec's report, for all of them together."""

    view: Report
    specs: Mapping[str, Report]


def joined(specs: Mapping[str, Report]) -> JointReport:
    reports, fields = list(specs.values()), dict[str, Any]()
    for name, empty in _NOTHING._asdict().items():
        values = [getattr(report, name) for report in reports]
        if isinstance(empty, dict):
            fields[name] = {key: value for some in values for key, value in some.items()}
        elif type(empty) in (list, tuple):
            fields[name] = [value for some in values for value in some]
        else:
            fields[name] = next(filter(None, values), empty)
    view = Report(**fields)._replace(
        branch=", ".join(report.branch for report in reports),
        done=all(report.done for report in reports),
        review=next((it for it in _REVIEWS if any(one.review == it for one in reports)), None),
        usage=total(report.usage for report in reports),
        judge_usage=total(report.judge_usage for report in reports),
        behind=max((report.behind for report in reports), default=0),
    )
    return JointReport(view, specs)
