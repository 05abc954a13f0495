"""The caches of package managers, which a confined command may write with no setting."""

import os
import shutil
from functools import cache
from pathlib import Path

from tracker.sandbox import paths

_CACHE, _DATA = "$XDG_CACHE_HOME", "$XDG_DATA_HOME"
_PNPM_STORES = ("$PNPM_HOME/store", f"{_DATA}/pnpm/store")
# By the program that uses them. None of these holds a program that is on anybody's PATH.
_OF_PROGRAMS = {
    "npm": ("~/.npm", "$npm_config_cache", "$NPM_CONFIG_CACHE", f"{_CACHE}/node-gyp"),
    "corepack": (f"{_CACHE}/node",),
    "pnpm": (*_PNPM_STORES, f"{_CACHE}/pnpm", "$XDG_STATE_HOME/pnpm"),
    "yarn": (f"{_CACHE}/yarn", "~/.yarn/berry"),
    "bun": ("~/.bun/install/cache",),
    "python3": (f"{_CACHE}/pip", "$PIP_CACHE_DIR"),
    "uv": (f"{_CACHE}/uv", "$UV_CACHE_DIR"),
    "poetry": (f"{_CACHE}/pypoetry",),
    "pre-commit": (f"{_CACHE}/pre-commit",),
    "cargo": ("$CARGO_HOME/registry", "$CARGO_HOME/git"),
    "go": ("$GOPATH/pkg", "$GOMODCACHE", f"{_CACHE}/go-build", "$GOCACHE"),
    "java": ("~/.m2/repository", "~/.m2/wrapper", "~/.gradle/caches", "~/.gradle/wrapper"),
    "composer": (f"{_CACHE}/composer",),
    "dotnet": ("~/.nuget/packages", f"{_DATA}/NuGet"),
    "mix": ("~/.hex/packages",),
}


@cache
def of_installed_tools() -> tuple[str, ...]:
    return tuple(
        it for program, some in _OF_PROGRAMS.items() if shutil.which(program) for it in some
    )


def variables(top: Path) -> dict[str, str]:
    """pnpm would take a worktree for another disk than its store's, and make a new store there."""
    name = "npm_config_store_dir"
    if not shutil.which("pnpm") or name in os.environ:
        return {}
    store = str(next(paths.resolved(_PNPM_STORES, top)))
    return {name: store, f"p{name}": store}
