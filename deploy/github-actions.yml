# Copy this to .github/workflows/. Four runners share the work through the repository itself.
# tracker.toml names the worker.
name: tracker

on:
  workflow_dispatch:
    inputs:
      spec:
        description: The spec to run
        required: true

permissions:
  contents: write

jobs:
  run:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        runner: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install tracker and the agent
        env:
          # A variable of the repository: the path or git URL that pip installs tracker from.
          SOURCE: ${{ vars.TRACKER_SOURCE }}
        run: |
          pipx install "$SOURCE"
          npm install --global @anthropic-ai/claude-code
      - name: Let the sandbox start
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap apparmor-profiles
          sudo apparmor_parser --replace /usr/share/apparmor/extra-profiles/bwrap-userns-restrict
      - name: Run
        env:
          SPEC: ${{ inputs.spec }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # With `exec`, a cancellation reaches tracker, which then hands its tickets over.
        run: |
          git config user.name tracker
          git config user.email tracker@example.invalid
          exec tracker run --remote origin --jobs 2 --batch 8 -- "$SPEC"
