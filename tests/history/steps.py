"""What the person does. A step that git refuses is given up, as a person would."""

import shutil

from history.world import BRANCH, WORKER


def has_news(world):
    """Nobody merges a branch whose work the base has."""
    return world.tip(BRANCH) and world.parts(BRANCH) != world.parts(world.base)


def attempt(world, *commands):
    """Run git commands that start and end on the base. If one fails, they are all undone."""
    repo, before, branch = world.repo, world.tip("HEAD"), world.tip(BRANCH)
    for command in commands:
        if repo.run(["git", *command], env={"GIT_EDITOR": "true"}).code:
            for verb in ("rebase", "merge", "revert", "cherry-pick"):
                repo.git(verb, "--abort", check=False)
            repo.git("reset", "-q", "--hard")
            repo.git("switch", "-q", world.base)
            repo.git("reset", "-q", "--hard", before)
            if branch:
                repo.git("branch", "-f", BRANCH, branch)
            return
    world.drop_twins()


def on_the_branch(world, *commands):
    if world.tip(BRANCH):
        attempt(world, ("switch", "-q", BRANCH), *commands, ("switch", "-q", world.base))


def run(world):
    before, calls = world.tickets(), len(world.called())
    if not before:
        return
    done = world.repo.tracker("run", "app", "--json", "--worker", WORKER, "--gate", "", code=None)
    again = {part for part in world.called()[calls:] if before[part][1] == "complete"}
    assert not again, f"{again} were complete, and were built again"
    assert done.code == 0, done
    world.reopened -= set(world.called()[calls:])


def merge(world):
    if not world.tip(BRANCH):
        return
    before, head, said = world.files(world.base), world.tip(world.base), world.tickets()
    done = world.repo.tracker("merge", "app", "--json", "--force", "--gate", "", code=None)
    if done.code:
        assert world.tip(world.base) == head
        world.refusals[done.json["error"]["code"]] += 1
        assert done.json["error"]["code"] in ("unknown-base", "conflict"), done
        assert done.json["error"]["code"] != "conflict" or "part" in done.out, done
        return
    after = world.files(world.base)
    changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
    assert all(path.startswith("part") for path in changed), f"merge changed {changed}"
    gained = world.repo.git(
        "log", "--no-merges", "--format=", "--name-only", f"{head}..{world.base}"
    )
    assert "other" not in gained, "merge brought back a commit that the base had dropped"
    complete = {part for part, (_, status) in world.tickets().items() if status == "complete"}
    assert all(said[part][1] == "complete" for part in complete)
    assert world.tickets().keys() == said.keys(), "merge added or removed a ticket"
    missing = complete - world.parts(world.base).keys() - world.closed_by_a_person
    assert not missing, f"{missing} are complete, and the merge left their work out"
    world.commit("Keep what the merge left")


def merge_by_hand(world):
    if has_news(world):
        attempt(world, ("merge", "-q", *world.rng.choice([(), ("--no-ff",)]), BRANCH))


def squash(world):
    message = world.rng.choice([("--no-edit",), ("-m", f"The feature (#{next(world.serial)})")])
    if has_news(world):
        attempt(world, ("merge", "-q", "--squash", BRANCH), ("commit", "-q", *message))


def rebase_and_merge(world):
    """As a forge does it, which leaves the branch itself alone."""
    copy = ("switch", "-q", "--detach", BRANCH), ("rebase", "-q", "--force-rebase", world.base)
    attempt(world, *copy, ("switch", "-qC", world.base))


def pull_with_rebase(world):
    """A teammate's commit goes in under the last few."""
    start = world.tip(f"{world.base}~{world.rng.randint(1, 3)}")
    if start and world.files(start).get("tracker.toml"):
        world.repo.git("switch", "-q", "--detach", start)
        teammate(world)
        theirs = world.tip("HEAD")
        world.repo.git("switch", "-q", world.base)
        attempt(world, ("rebase", "-q", theirs))


def rebase_the_branch(world):
    on_the_branch(world, ("rebase", "-q", world.base))


def teammate(world):
    world.repo.write(f"other{next(world.serial)}.txt", "Another's work.\n")
    world.commit("Something else")


def amend(world):
    """Reword the last commit, and take out of it a file that should never have been there."""
    added = world.repo.git("show", "--format=", "--name-only", "--diff-filter=A").split()
    removals = [("rm", "-q", path) for path in added if path.startswith("other")]
    message = f"Amended ({next(world.serial)})"
    attempt(world, *removals, ("commit", "-q", "--amend", "--allow-empty", "-m", message))


def amend_the_branch(world):
    if world.repo.git("log", "-1", "--format=%s", BRANCH, "--", check=False).startswith("app/"):
        how = world.rng.choice([("--no-edit", "--signoff"), ("-m", f"Mine {next(world.serial)}")])
        on_the_branch(world, ("commit", "-q", "--amend", *how))


def _revert(world, branch):
    """The commands that undo one of the commits that changed a part."""
    options = ("--first-parent", "--format=%H", "-3", branch, "--", "part*")
    commits = world.repo.git("log", *options, check=False).split()
    if not commits:
        return []
    # Nobody reverts work that is gone already.
    changes_a_part = ("-c", "alias.changes=!! git diff --quiet HEAD^ HEAD -- 'part*'", "changes")
    return [("revert", "--no-edit", "-m1", world.rng.choice(commits)), changes_a_part]


def revert(world):
    attempt(world, *_revert(world, world.base))


def revert_on_the_branch(world):
    on_the_branch(world, *_revert(world, BRANCH))


def drop_a_landing(world):
    if world.repo.git("log", "-1", "--format=%s", BRANCH, "--", check=False).startswith("app/"):
        world.repo.git("branch", "-f", BRANCH, f"{BRANCH}^")


def delete_the_branch(world):
    world.repo.git("branch", "-D", BRANCH, check=False)


def rename_the_base(world):
    new = f"trunk{next(world.serial)}"
    world.repo.git("branch", "-m", new)
    world.base = new


def _edit(change):
    def step(world):
        texts = world.read()
        if texts:
            world.write(change(world, texts, world.rng.choice(sorted(texts))))
            world.commit("Edit the tickets")

    step.__name__ = change.__name__
    return step


def add(world):
    if len(world.read()) < 5:
        world.add()
        world.commit("Add a ticket")


@_edit
def rename(world, texts, name):
    texts[f"{name[:2]}-{next(world.serial)}"] = texts.pop(name)
    return texts


@_edit
def renumber(world, texts, name):
    order = [texts[it] for it in sorted(texts)]
    world.rng.shuffle(order)
    if len(order) < 5:
        order.insert(0, world.text_of(world.new_ticket()))
    return {f"{number:02}": text for number, text in enumerate(order, 1)}


@_edit
def delete(world, texts, name):
    return {it: text for it, text in texts.items() if it != name or len(texts) == 1}


@_edit
def rewrite(world, texts, name):
    return texts | {name: world.text_of(world.new_ticket())}


@_edit
def mend_a_typo(world, texts, name):
    return texts | {name: texts[name].replace("recieve", "receive").replace("needs", "neds")}


def close(world):
    open_ = [(part, id_) for part, (id_, status) in world.tickets().items() if status != "complete"]
    if open_:
        part, id_ = world.rng.choice(open_)
        world.repo.tracker("close", id_)
        world.commit("Close a ticket")
        world.closed_by_a_person.add(part)
        assert world.tickets()[part][1] == "complete"


def reopen(world):
    done = [(part, id_) for part, (id_, status) in world.tickets().items() if status == "complete"]
    if done:
        part, id_ = world.rng.choice(done)
        world.repo.tracker("reopen", id_)
        world.commit("Reopen a ticket")
        world.reopened.add(part)
        assert world.tickets()[part][1] != "complete"


def forget(world):
    before = world.tickets()
    world.repo.git("reflog", "expire", "--expire=now", "--all")
    shutil.rmtree(world.repo.path / ".git/tracker/cache", ignore_errors=True)
    assert world.tickets() == before


STEPS = {
    **dict.fromkeys([run], 10),
    **dict.fromkeys([merge, add], 4),
    **dict.fromkeys([squash, teammate, renumber], 3),
    **dict.fromkeys([merge_by_hand, rebase_and_merge, pull_with_rebase, amend, revert], 2),
    **dict.fromkeys([rename, rewrite, delete, mend_a_typo, revert_on_the_branch], 2),
    **dict.fromkeys([rebase_the_branch, amend_the_branch, drop_a_landing, delete_the_branch], 1),
    **dict.fromkeys([rename_the_base, close, reopen, forget], 1),
}
