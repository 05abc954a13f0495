#!/bin/sh
# Written by `tracker hooks install`. Git's hooks, the merge driver and agents' hooks all come here.
# It needs nothing on PATH but git, which git itself puts there.
python=@PYTHON@
newline='
'

# Runs a hook, and fails with 3 only if that says no. Any other failure is one line, or none once
# the tracker has been removed.
start() {
    [ -x "$python" ] || return 1
    said=$("$python" -P -m tracker_cli hook "$@" 2>&1)
    code=$?
    case $code:$said in
    ?: | *"No module named tracker_cli") ;;
    [03]:* | ?:tracker:*) printf '%s\n' "$said" >&2 ;;
    *) printf 'tracker: %s\n' "${said##*$newline}" >&2 ;;
    esac
    return $code
}

# `Fixes` closes nothing, but gets a line that says so.
says_closes() {
    near='(fix(e[sd])?|resolve[sd]?|closed?):? +[^ ]*(/|[0-9]-|-[0-9])'
    [ -n "$(git rev-list -1 -i -E --grep='closes.*[/-]' --grep="$near" --grep=ticket/ "$@" -- 2>&1)" ]
}

# Prints the branch that the command has finished moving, if any.
moved_branch() {
    if [ "$1" = post-rewrite ] && [ -d "$dir/rebase-merge" ]; then
        read -r branch <"$dir/rebase-merge/head-name" && read -r was <"$dir/rebase-merge/orig-head" &&
            [ "$(git rev-parse -q --verify "$branch" || echo "$was")" != "$was" ] && echo "$branch"
    elif [ "$1" != post-rewrite ] || [ -e "$dir/rebase-apply/rebasing" ]; then
        git symbolic-ref -q HEAD
    fi
}

# Starting Python costs far more than these questions do.
concerns_tickets() {
    dir=$(git rev-parse --git-dir)
    # In a worker's worktree, only a landing closes a ticket.
    [ ! -e "$dir/tracker-home" ] || return 1
    case $(moved_branch "$1" 2>/dev/null) in
    '' | refs/heads/ticket/*) return 1 ;;
    esac
    [ -e "$dir/tracker-squash" ] || [ -e "$dir/SQUASH_MSG" ] && return
    case $1:$(git log -g -1 --no-show-signature --format=%gs 2>/dev/null) in
    *cherry-pick* | *ticket/* | post-merge:merge*[\ /][0-9]*:*) ;;
    post-commit:commit:* | *:"commit (amend)"* | *:"commit (initial)"*) says_closes --no-walk HEAD ;;
    *)
        [ -n "$(git for-each-ref --count=1 refs/heads/ticket 'refs/remotes/*/ticket/**')" ] ||
            says_closes 'ORIG_HEAD..HEAD'
        ;;
    esac
}

case $1 in
post-commit | post-merge | post-rewrite)
    concerns_tickets "$1" && start "$1" </dev/null
    ;;
pre-commit)
    git diff --cached --quiet -- ':(attr:merge=tracker)' || start pre-commit </dev/null
    [ $? != 3 ] || exit 1
    ;;
merge-driver)
    start merge-driver -- "$2" "$3" "$4" "$5" </dev/null
    case $? in
    0) ;;
    3) exit 1 ;;
    *) exec git merge-file -L ours -L base -L theirs "$3" "$2" "$4" ;;
    esac
    ;;
*) start "$1" ;;
esac
exit 0
