"""The objects that one ref leads to: packing them, and finding damage among them."""

import re

from tracker.git.program import cause, git
from tracker.git.repository import Repository


def pack(repository: Repository, ref: str) -> None:
    """Pack the loose objects that a ref leads to.

    Safe beside any other git: the only files deleted are loose copies of packed objects.
    """
    options = ("-q", "--revs", "--unpacked", "--incremental", "--non-empty", "--delta-base-offset")
    name = str(repository.common / "objects/pack/pack")
    git(repository.top, "pack-objects", *options, name, stdin=f"{ref}\n".encode())
    git(repository.top, "prune-packed", "-q")


def damage(repository: Repository, tip: str) -> str:
    """Git's complaint, if an object in a commit's history is missing or corrupt."""
    reply = git(repository.top, "rev-list", "--quiet", "--verify-objects", tip, "--", ok=None)
    return (cause(reply) or "git cannot read it") if reply.code else ""


def remove_corrupt(repository: Repository) -> None:
    """Move loose objects that cannot be read aside, where they would stop a good copy's write."""
    said = git(repository.top, "fsck", "--no-full", "--no-dangling", "--no-progress", ok=None).error
    for folder, name in re.findall(
        r"object corrupt or missing: .*?([0-9a-f]{2})/([0-9a-f]+)", said
    ):
        aside = repository.local / "corrupt" / f"{folder}{name}"
        aside.parent.mkdir(parents=True, exist_ok=True)
        (repository.common / "objects" / folder / name).replace(aside)
