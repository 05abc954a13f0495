#!/bin/sh
# Install a pinned copy of gh in the folder $1, as $1/gh/bin/gh.
set -eu
VERSION=2.102.0

mkdir -p "$1"
cd "$1"
[ "$(cat gh/installed 2>/dev/null)" != "$VERSION" ] || exit 0
command -v micromamba >/dev/null || { echo "Install micromamba, which installs gh." >&2; exit 1; }
rm -rf gh
micromamba create --quiet --yes --prefix "$PWD/gh" --override-channels --channel conda-forge \
  "gh=$VERSION"
echo "$VERSION" > gh/installed
