"""A worker that is careless on its first call, and the gate that judges it."""

# `put` writes a word that no other call does, and only then says so outside. A shell that starts
# in a deleted folder has an empty PWD.
_START = """
key=${TRACKER_TICKET#*/}; here=${PWD:?}
put() {
  word=word-$key-$TRACKER_ATTEMPT-$2
  mkdir -p "$(dirname "$here/$1")" && echo $word >> "$here/$1" || exit 1
  echo $word >> "$OUTSIDE/written"
}
pause() { sleep 0.05; while [ -e "$OUTSIDE/hold" ]; do sleep 0.02; done; }
commit() { git add -A -- . ':!dos.txt' ':!*.bat'; git commit -qm "Work on it"; }
rm -f poison-$key
put first-$key.txt first
pause
act=$(cat "$OUTSIDE/act-$key" 2>/dev/null) && rm "$OUTSIDE/act-$key"
echo "$act" >> "$OUTSIDE/acts"
"""
_END = """
pause
put own/$key.txt last
echo $word >> "$OUTSIDE/finished"
"""
_MERGE = "git checkout -q integration/app && git merge -q --no-edit ticket/app/$key"
ACTS = {
    "stash and pop": "git stash -qu; pause; git stash pop -q",
    "pop nothing": "git stash pop -q",
    "leave a stash": "git stash -qu",
    "clear the stash": "git stash clear",
    "merge itself": f"touch poison-$key; commit; {_MERGE}; pause; git checkout -q ticket/app/$key",
    "commit on the branch": "git checkout -q integration/app; touch poison-$key; commit",
    "push itself": "touch poison-$key; commit; git push -q . HEAD:integration/app",
    "assume unchanged": "git update-index --assume-unchanged own/*",
    "skip worktree": "git update-index --skip-worktree own/*",
    "go sparse": "commit; git sparse-checkout set own",
    "half a bisect": "commit; git bisect start",
    "half a rebase": "commit; git rebase -q --exec false HEAD^",
    "leave its branch": "git switch -qc mine-$key; commit",
    "reset its commit away": "commit && git reset -q --hard HEAD^",
    "delete .git": "rm .git",
    "nest a repository": "git init -q inner-$key; put inner-$key/file inner",
    "write in a submodule": "[ ! -e .gitmodules ] || put absent/file-$key inside",
    "leave a server": "setsid sleep 300 &",
    "break the gate": "touch poison-$key",
    "fail": "exit 1",
}
ON_THE_BRANCH = {name for name, act in ACTS.items() if "integration/" in act}
WORKER = "\n".join(
    [_START, "case $act in", *(f"'{name}') {act} ;;" for name, act in ACTS.items()), "esac", _END]
)
GATE = """
sleep 0.05; while [ -e "$OUTSIDE/hold" ]; do sleep 0.02; done
! ls poison-* 2>/dev/null && tree=$(git rev-parse HEAD^{tree}) || exit 1
git ls-tree -r --name-only HEAD | xargs ls -d >/dev/null && echo $tree >> "$OUTSIDE/passed"
"""
