PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# About 2 GB, so every clone shares one copy.
AGENTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tracker-test-agents
RUNNERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tracker-test-runners

KILLS ?= 500
FAULTS ?= 2000
STEPS ?= 5000

# The tests that take whole nights through real processes and browsers.
SCENARIOS = $(addprefix tests/, cheats confinement history repositories agents/test_acp.py \
  attempts/test_lifecycle.py board/test_acting.py board/test_firefox.py board/test_reading.py \
  board/test_reviewing.py board/test_standing.py cli/test_demo.py compatibility/test_stored.py \
  defaults/test_secrets.py hooks/test_closing.py landing/test_base.py landing/test_one_answer.py \
  landing/test_routes.py landing/test_verdicts.py plans/test_in_place.py plans/test_natures.py \
  plans/test_other_tools.py run/test_morning.py run/test_needs.py run/test_recovery.py \
  run/test_remote.py run/test_services.py run/test_several_specs.py run/test_steering.py \
  landing/test_holding.py landing/test_night.py \
  run/test_torture.py workflow/test_steps.py worktrees/test_redirects.py)

.PHONY: demo test test-scenarios test-agents test-runners test-deploy lint docs vsix bench torture history cheats

demo: $(VENV)/.demo
	$(BIN)/tracker demo

test: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal -rs $(addprefix --ignore=,$(SCENARIOS))

test-scenarios: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal -rs $(SCENARIOS)

test-agents: $(VENV)/.test
	PYTHON="$(PYTHON)" sh tests/agents/real/install.sh "$(AGENTS)"
	sh tests/agents/real/install_gh.sh "$(AGENTS)"
	INSTALLED_AGENTS="$(AGENTS)" $(BIN)/pytest -n 3 --dist worksteal -rs tests/agents/real

test-runners: $(VENV)/.test
	sh tests/runners/install.sh "$(RUNNERS)"
	INSTALLED_RUNNERS="$(RUNNERS)" $(BIN)/pytest -n 2 --dist worksteal -rs tests/runners

test-deploy: $(VENV)/.dev
	actionlint deploy/github-actions.yml .github/workflows/*.yml
	$(BIN)/kubernetes-validate --strict deploy/kubernetes-job.yaml
	$(BIN)/pytest -rs tests/deploy

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

docs: $(VENV)/.demo
	$(BIN)/python tests/reference.py > docs/commands.md
	$(BIN)/python tests/reference.py schema > editors/vscode/tracker.schema.json

vsix:
	cd editors/vscode && npm install --silent --no-package-lock && npx --yes @vscode/vsce@3.2.1 \
	  package --allow-missing-repository --skip-license --out tracker.vsix

bench: $(VENV)/.test
	PYTHONPATH=tests $(BIN)/python -m benchmarks

torture: $(VENV)/.demo
	PYTHONPATH=tests $(BIN)/python -m torture --kills $(KILLS) --faults $(FAULTS)

history: $(VENV)/.demo
	PYTHONPATH=tests $(BIN)/python -m history $(STEPS)

cheats: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python -m cheats

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
