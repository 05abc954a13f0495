import threading
from concurrent.futures import ThreadPoolExecutor

from sandbox import Repo
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, sweep


def add(repo, path):
    return Worktree.add(Repository(repo.path), path, repo.git("rev-parse", "HEAD"))


def test_no_other_git_meets_a_worktree_that_is_half_made(repo, tmp_path):
    repository, head = Repository(repo.path), repo.git("rev-parse", "HEAD")
    done = threading.Event()

    def read():
        seen = {repo.git("rev-list", "--all")}
        while not done.is_set():
            seen.add(repo.git("rev-list", "--all"))
        return seen

    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(read) for _ in range(2)]
        try:
            for number in range(60):
                Worktree.add(repository, tmp_path / f"tree-{number}", head).switch(head)
        finally:
            done.set()

    assert [reader.result() for reader in readers] == [{head}, {head}]
    assert len(repo.git("worktree", "list").splitlines()) == 61


def test_a_removed_worktree_stays_readable_for_a_git_that_has_just_listed_it(repo, tmp_path):
    tree = add(repo, tmp_path / "tree")

    tree.remove()

    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert not tree.exists and (tree.git_dir / "commondir").read_text() == "../..\n"


def test_a_sweep_takes_only_what_is_left_of_our_removed_worktrees(repo, tmp_path):
    add(repo, tmp_path / "removed").remove()
    add(repo, tmp_path / "live")
    repo.worktree(tmp_path / "theirs")
    (repo.path / ".git/worktrees/theirs/gitdir").unlink()

    sweep(Repository(repo.path))

    assert {entry.name for entry in (repo.path / ".git/worktrees").iterdir()} == {"live", "theirs"}


def test_git_takes_our_worktree_for_one_of_its_own(repo, tmp_path):
    tree = add(repo, tmp_path / "a folder" / "ünï" / "tree")
    repo.git("branch", "topic")
    tree.switch("topic")

    commit = Repo(tree.path).commit()

    assert repo.git("rev-parse", "topic") == commit
    for command in ("worktree repair", "worktree prune -v", "fsck"):
        done = repo.run(["git", *command.split()])
        assert (done.code, done.out, done.err) == (0, "", "")
    repo.git("worktree", "remove", tree.path)
    assert not tree.exists


def test_a_worktree_inherits_the_checkout_s_own_settings_but_not_its_place_or_cone(repo, tmp_path):
    repo.write("wanted/a", "a")
    repo.write("unwanted/b", "b")
    head = repo.commit()
    repo.git("sparse-checkout", "set", "wanted")
    repo.git("config", "--worktree", "user.name", "Only Here")
    repo.git("config", "--worktree", "core.worktree", repo.path)

    tree = add(repo, tmp_path / "tree")
    tree.switch(head)

    assert {path.name for path in tree.path.iterdir()} == {
        ".git",
        "README.md",
        "wanted",
        "unwanted",
    }
    assert Repo(tree.path).git("config", "user.name") == "Only Here"
    assert Repo(tree.path).git("rev-parse", "--show-toplevel") == str(tree.path)
