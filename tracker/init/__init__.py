"""`init`, and the sample for `demo`."""

from tracker.init.files import Initialized, copy_sample, init
from tracker.init.findings import Found

__all__ = ["Found", "Initialized", "copy_sample", "init"]
