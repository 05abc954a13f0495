"""The docs say what the product does."""

import os
import re
import sys
from pathlib import Path

import pytest

import tracker
from reference import reference
from sandbox import Repo
from tracker.ledger.transitions import NEXT
from tracker.settings import RunSettings, Settings

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / page).read_text(), re.M | re.S)


def stand_in(tmp_path, **scripts):
    for name, script in scripts.items():
        Repo(tmp_path).write(f"bin/{name.replace('_', '-')}", f"#!/bin/sh\n{script}").chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def test_the_command_reference_is_current():
    assert (TOP / "docs/commands.md").read_text() == reference(), "run `make docs`"


def test_the_readmes_walk_through(repo, tmp_path):
    env = stand_in(tmp_path, claude="touch ${TRACKER_TICKET#*/}", make="true")

    done = repo.run(["sh", "-ec", examples("README.md", "sh")[1]], env=env)

    assert done.code == 0, done
    assert repo.git("ls-files", "0*").split() == ["01-parse-entries", "02-export-as-csv"]
    assert set(repo.statuses().values()) == {"complete"}


def test_the_loop_for_an_orchestrating_agent(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"]})
    agent = """case $(cat) in
        *"app/01, attempt 1"*) echo Gave up; exit 1;;
        *) touch "work-$(ls | wc -l)"; echo Done;; esac"""

    repo.run(
        ["sh", "-c", *examples("docs/attempts.md", "sh")], env=stand_in(tmp_path, my_agent=agent)
    )

    assert set(repo.statuses().values()) == {"complete"}
    said = [(a["return_text"], a["verdict"]) for a in repo.json("log", "01")["attempts"]]
    assert said == [("Gave up", "reclaimed"), ("Done", "accepted")]


def test_the_python_example(repo):
    repo.spec({"01": [], "02": ["01"]})

    done = repo.run([sys.executable, "-c", *examples("docs/attempts.md", "python")])

    landings = repo.git("rev-list", "--first-parent", "--reverse", "main..integration/app")
    assert done.out.split() == landings.split() and len(landings.split()) == 2, done


def test_every_public_name_and_setting_is_documented():
    assert all(getattr(tracker, name).__doc__ for name in tracker.__all__)
    for page, names in {"attempts": tracker.__all__, "settings": RunSettings._fields}.items():
        text = (TOP / f"docs/{page}.md").read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


def test_every_example_of_settings_is_valid(repo):
    for text in (text for page in PAGES for text in examples(page, "toml")):
        repo.write("tracker.toml", text)
        assert tracker.Project(repo.path).settings != Settings()


def test_the_diagram_of_states_is_the_codes():
    drawn = re.findall(r"(\w+) --> (\w+)", examples("docs/architecture.md", "mermaid")[0])

    assert set(drawn) == {(state, then) for state in NEXT for then in NEXT[state]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.M)
        assert not anchor or anchor in [h.lower().replace(" ", "-") for h in headings], anchor
