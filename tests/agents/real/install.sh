#!/bin/sh
# Install pinned copies of the agents in the folder $1, and link their programs from $1/bin.
set -eu
NPM="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
     opencode-ai@1.19.5 @qwen-code/qwen-code@0.35.1
     @earendil-works/pi-coding-agent@1.11.0 pi-acp@0.0.34"
PYPI="aider-chat==0.86.2"

wanted=$(cksum < "$0")
mkdir -p "$1"
cd "$1"
[ "$(cat installed 2>/dev/null)" != "$wanted" ] || exit 0
rm -f installed
mkdir -p bin home

if [ ! -x node/bin/node ] && ! node --version 2>/dev/null | grep -q '^v22\.'; then
  command -v micromamba >/dev/null || { echo "Install Node 22, or micromamba." >&2; exit 1; }
  micromamba create --quiet --yes --prefix "$PWD/node" --channel conda-forge nodejs=22
fi
PATH=$PWD/node/bin:$PATH
ln -sf "$(node --print process.execPath)" bin/node

"${PYTHON:-python3}" -m venv aider
aider/bin/pip install --quiet $PYPI
npm install --prefix npm --ignore-scripts --no-package-lock --no-audit --no-fund $NPM
# An install script may start its agent, so it gets neither the network nor the user's settings.
if unshare -rn true; then
  env -i HOME="$PWD/home" PATH="$PATH" unshare -rn \
    npm rebuild --prefix npm --offline @anthropic-ai/claude-code opencode-ai
  echo "$wanted" > installed
fi

ln -sf ../aider/bin/aider bin/
for name in claude codex gemini opencode qwen pi pi-acp; do ln -sf "../npm/node_modules/.bin/$name" bin/; done
