"""The docs say what the product does."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path
from typing import get_args

import jsonschema
import pytest

import tracker
from reference import reference, schema
from sandbox import Repo
from tracker.journal.entry import HaltCode
from tracker.ledger.transitions import NEXT
from tracker.settings.schema import RunSettings, Settings

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted((TOP / "docs").glob("*.md"))]

# The reference is the commands' own help.
MANUAL = [page for page in PAGES[2:] if page.name != "commands.md"]
# The project of docs/walk-through.md, and a script that plays its agent.
DURATIONS = {
    ".gitignore": "__pycache__/\n",
    "durations.py": 'def minutes(text):\n    return int(text.removesuffix("m"))\n',
    "test_durations.py": """\
import unittest

from durations import minutes


class Minutes(unittest.TestCase):
    def test_bare_number(self):
        self.assertEqual(minutes("45"), 45)

    def test_minutes(self):
        self.assertEqual(minutes("45m"), 45)
""",
    "docs/units.md": """\
# Units

Accept hours, as in `2h`. Refuse a number with no unit. Then add up several durations.
""",
}
JUDGE = """if [ "$TRACKER_STEP" = judge ]; then
    echo '{"criteria": [{"criterion": "Works", "met": true}]}' > "${TRACKER_DIFF%/*}/verdict.json"
    exit
elif [ -n "$TRACKER_FEEDBACK" ]; then
    echo '{"type": "result", "result": "The ticket says to refuse a bare number."}'
    exit
fi
"""
CLAUDE = r"""
ticket() {
    printf -- '---\ntitle: %s\nblocked_by: [%s]\n---\n' "$2" "$3" > "tickets/units/$1.md"
}
case $TRACKER_TICKET in
*/01-hours)
    cat > durations.py <<END
def minutes(text):
    if text.endswith("h"):
        return int(text[:-1]) * 60
    return int(text.removesuffix("m"))
END
    cat >> test_durations.py <<END

    def test_hours(self):
        self.assertEqual(minutes("2h"), 120)
END
    ;;
*/02-need-a-unit)
    cat > durations.py <<END
def minutes(text):
    return int(text[:-1]) * {"m": 1, "h": 60}[text[-1]]
END
    kept=$(sed '/test_bare_number/,/^$/d' test_durations.py)
    echo "$kept" > test_durations.py
    ;;
*/03-total)
    cat >> durations.py <<END


def total(texts):
    return sum(map(minutes, texts))
END
    cat >> test_durations.py <<END

    def test_total(self):
        from durations import total

        self.assertEqual(total(["1h", "5m"]), 65)
END
    ;;
*)
    mkdir -p tickets/units
    cp "$TRACKER_SPEC_FILE" tickets/units/spec.md
    ticket 01-hours "Accept hours"
    ticket 02-need-a-unit "Refuse a number with no unit" 01-hours
    ticket 03-total "Add up durations" 02-need-a-unit
esac
echo '{"type": "result", "result": "Done."}'
"""


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / page).read_text(), re.M | re.S)


def stand_in(tmp_path, **scripts):
    for name, script in scripts.items():
        Repo(tmp_path).write(f"bin/{name.replace('_', '-')}", f"#!/bin/sh\n{script}").chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def pattern_of(shown):
    """A line of `...` stands for any lines, and a commit's name for any other."""
    lines = [
        r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines()
    ]
    return re.sub(r"\b[0-9a-f]{7,10}\b", "[0-9a-f]+", "".join(lines))


def test_the_command_reference_is_current():
    assert (TOP / "docs/commands.md").read_text() == reference(), "run `make docs`"


def test_the_schema_is_current_and_takes_what_the_settings_take():
    text = (TOP / "editors/vscode/tracker.schema.json").read_text()
    assert text == schema(), "run `make docs`"
    checker = jsonschema.Draft202012Validator(json.loads(text))
    for example in examples("docs/settings.md", "toml") + examples("docs/workers.md", "toml"):
        checker.validate(tomllib.loads(example))
    for wrong in ({"jobs": 0}, {"gaet": ""}, {"hold": "some"}, {"copy": ["../a"]}):
        assert not checker.is_valid({"run": wrong})


def test_the_readmes_commands(repo, tmp_path):
    env = stand_in(tmp_path, claude=JUDGE + "touch ${TRACKER_TICKET#*/}", make="true")

    done = repo.run(["sh", "-ec", examples("README.md", "sh")[1]], env=env)

    assert done.code == 0, done
    assert repo.git("ls-files", "0*").split() == ["01-parse-entries", "02-export-as-csv"]
    assert set(repo.statuses().values()) == {"complete"}


def test_the_walk_through_prints_what_it_shows(repo, tmp_path):
    for path, text in DURATIONS.items():
        repo.write(path, text)
    repo.commit()
    env = stand_in(tmp_path, claude=JUDGE + CLAUDE)
    # `init` lists every agent that it finds, and this machine may have more.
    session = "".join(examples("docs/walk-through.md", "console"))
    session = re.sub(r"(?m)^Agents: .*", "...", session)

    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session):
        done = repo.run(["sh", "-c", f"{command} 2>&1"], env=env)
        assert re.fullmatch(pattern_of(shown), done.out), f"$ {command}\n{done}"
        assert done.code == ("Landed with concerns: " in shown), done

    assert list(repo.statuses().values()) == ["complete"] * 3
    assert "def total" in repo.git("show", "main:durations.py")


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
    for page, names in {
        "attempts": tracker.__all__,
        "settings": RunSettings.__struct_fields__,
    }.items():
        text = (TOP / f"docs/{page}.md").read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


def test_every_example_of_settings_is_valid(repo):
    ours = (page for page in PAGES if page.name != "editors.md")
    for text in (text for page in ours for text in examples(page, "toml")):
        repo.write("tracker.toml", text)
        assert tracker.Project(repo.path).settings != Settings()


def test_the_diagram_of_states_is_the_codes():
    drawn = re.findall(r"(\w+) --> (\w+)", examples("docs/architecture.md", "mermaid")[0])

    assert set(drawn) == {(state, then) for state in NEXT for then in NEXT[state]}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_a_page_opens_with_a_command_and_its_output(page):
    assert re.match(r"# .*\n\n```console\n(\$ .*\n)+(?!\$ |```)", page.read_text())


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\((.*?)\)", (TOP / "README.md").read_text())

    assert sorted(TOP / path for path in listed) == sorted(PAGES[1:])


def test_every_reason_for_a_run_to_stop_is_explained():
    section = (TOP / "docs/stopped.md").read_text().split("\n## ")[1]

    explained = re.findall(r"(?m)^\| `([\w-]+)`", section)
    assert set(explained) == set(get_args(HaltCode))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.M)
        anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
        assert not anchor or anchor in anchors, anchor
