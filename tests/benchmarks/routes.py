"""Why refs and files are read by two routes: through dulwich, and by starting git."""

import sys
from timeit import repeat

from benchmarks.measure import cost, ratio, rounds
from sandbox import Repo
from tracker.git.repository import Repository


def measure(folder):
    repo = Repo.create(folder / "routes")
    repository = Repository(repo.path)

    def seconds(call):
        return repeat(call, number=20, repeat=11)

    def python(code):
        return lambda: cost(repo, sys.executable, "-c", f"import click, subprocess; {code}")

    imports, starts = rounds(
        11, python("import dulwich.repo"), python("subprocess.run(['git', 'rev-parse', 'HEAD'])")
    )
    yield ratio("a command, dulwich / git", imports.seconds, starts.seconds, at_least=1.3)
    by_git = seconds(lambda: repository.file_at("HEAD", "README.md"))
    by_dulwich = seconds(lambda: repository.committed("README.md"))
    yield ratio("a file in a landing, git / dulwich", by_git, by_dulwich, at_least=3)
