"""The board's server, its markdown, the page as a file, and a run's dashboard."""

import json
import re
import signal
from html.parser import HTMLParser
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards import data_of, night
from sandbox import PATIENCE, TOUCH, finish
from tracker import folders
from tracker.board import by_file, dashboard, markup, output
from tracker.commands.diff import diff
from tracker.errors import TrackerError
from tracker.ledger.attempt import StepRecord
from tracker.project import Project
from tracker_cli.board import actions

STEPS = """
[run]
worker = "true"
[steps.first]
run = '''echo work > "${TRACKER_TICKET#*/}.txt"; %s'''
[steps.second]
run = '''%s'''
[tiers]
quick = ["first", "second"]
standard = ["first", "second"]
full = ["first", "second"]
"""
PIECES = [
    *("<script>", "</script>", "<img src=x onerror=f()>", "<!--", "-->", "<a href='", "'>", '"'),
    *("[x](", "![x](", ")", "<", ">", "javascript:f()", "JaVa&#115;cript:f()", "data:text/html,x"),
    *("https://example.invalid/", "//example.invalid", '" onclick="f()', "[x]: ", "[x]", "`"),
    *("\n", "\n\n", "```", "- [x] ", "|a|\n|-:|\n|", "    ", "> ", "&lt;", "\\"),
]
TAGS = "a blockquote br code div em hr input li ol p pre s section strong sup ul"
TAGS += " table tbody td th thead tr"
ATTRIBUTES = "align checked class data-target disabled href rel start target type"


def tags_of(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_markdown_can_run_nothing_and_load_nothing(text):
    for tag, attributes in tags_of(markup.render(text)):
        assert tag in TAGS.split() and attributes.keys() <= set(ATTRIBUTES.split())
        assert attributes.get("href", "https://").startswith("https://")


def test_markdown_keeps_what_people_wrote():
    html = markup.render("- [x] Done\n\n<!-- SECTION -->\n\nA List<T> ![plan](a.png)\n\n|a|\n|-:|")
    assert re.search(r"<input[^>]*checked[^>]*> ?Done", html) and "SECTION" not in html
    assert "List&lt;T&gt;" in html and "[image: plan]" in html and '<th align="right">' in html


def test_markdown_has_bare_links_footnotes_and_alerts():
    html = markup.render(
        "See https://example.invalid/a and this[^1].\n\n> [!TIP]\n> Go\n\n[^1]: Why"
    )
    assert 'href="https://example.invalid/a"' in html and "<sup>1</sup>" in html
    assert "markdown-alert-tip" in html and "Why" in html and "[^1]" not in html


def test_a_change_needs_the_secret_and_the_origin_and_takes_no_command_or_path(repo, listen):
    night(repo)
    url = urlsplit(listen("--edit").url)
    key, before = url.query.removeprefix("key="), repo.statuses()
    right = {"Origin": f"http://{url.netloc}", "X-Tracker-Key": key}
    accept = {"action": "accept", "target": "app/held", "attempt": 1}

    def ask(path, body=None, **headers):
        connection = HTTPConnection(url.hostname, url.port, timeout=PATIENCE)
        given = {name: value for name, value in (right | headers).items() if value}
        path += "" if body or "key=" in path else f"{'&' if '?' in path else '?'}{url.query}"
        connection.request("POST" if body else "GET", path, body and json.dumps(body), given)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    for name in (*right, "Host"):
        assert ask("/act", accept, **{name: "http://example.invalid"})[0] == 403
        assert name == "Host" or ask("/act", accept, **{name: None})[0] == 403
    new = {"action": "new", "title": "x", "body": "", "blocked_by": []}
    for wrong in (
        accept | {"gate": "touch x"},
        accept | {"target": "tickets/app/held.md"},
        accept | {"attempt": "1"},
        new | {"spec": "../out"},
        new | {"spec": "tickets/app"},
        new | {"spec": str(repo.path / "tickets/app")},
        {"action": "perform"},
        ["accept"],
    ):
        assert ask("/act", wrong)[0] == 400
    assert ask("/act", accept | {"attempt": 2})[0] == 409
    assert ask("/output?target=app/held&log=../../../../config")[0] == 400
    assert ask("/diff?target=tickets/app/held.md")[0] == 404
    assert ask("/?key=x")[0] == 403 and key not in ask("/?key=x")[1]
    assert repo.statuses() == before and not repo.git("status", "--porcelain")
    assert ask("/act", accept)[0] == 200 and repo.statuses()["app/held"] == "complete"


@pytest.mark.parametrize(
    ("kind", "says", "flags"),
    [
        ("outage", "75", ("--worker", "exit 75", "--patience", 0)),
        ("gate-red", "always red", ("--worker", TOUCH, "--gate", "echo always red; false")),
        ("review", "it broke", ("--worker", TOUCH, "--review", "echo it broke; exit 127")),
        ("concerns", "large-file", ("--worker", "head -c 6000000 /dev/zero > $$.bin")),
    ],
)
def test_what_a_run_left_for_a_person_is_listed(repo, kind, says, flags):
    repo.spec({"01": [], "02": []})
    repo.tracker("run", *flags, "--attempts", 1, code=None)

    needs = data_of(repo.tracker("board", "--output", "-").out)["needs"]

    need = next(need for need in needs if need["kind"] == kind)
    assert says in json.dumps(need) and need["command"].startswith("tracker "), needs


def test_a_diff_hides_nothing_and_keeps_each_file_with_its_own_lines(repo):
    before = {"ends": "a\n", "dos": "a\r\n", "link": "x\n", "moved": "1\n"}
    # Names that are not UTF-8, and read alike.
    one, other = "a\udcfe", "a\udcff"
    after = {one: "FE\n", other: "FF\n", "ends": "a\r\n", "dos": "b\r\n"}
    after |= {"min.js": "x" * 200_000, "turned": "a\u202eb\n", 'z\t"': "1\n"}
    for name, text in before.items():
        repo.write(name, text)
    repo.spec({"01": []})
    for name, text in after.items():
        repo.write(f"../new/{name}", text)
    repo.tracker("run", "--worker", f"cp {repo.path}/../new/* .; rm moved; ln -sf dos link")
    found = diff(Project(repo.path), "app/01")

    def lines(file):
        rows = (row for hunk in file.hunks for row in hunk.rows)
        return [row.sign + "|".join(text for _, text in row.tokens) for row in rows]

    files = {it.view.path: it for it in by_file(found.files, found.patch, range(99))}
    assert {
        name: lines(it)
        for name, it in files.items()
        if 0 < it.size < 99 and it.hunks and "/" not in name
    } == {
        one: ["+FE"],
        other: ["+FF"],
        "dos": ["-a", "+b"],
        "ends": ["-a", "+a|CR"],
        "link": ["-x", "+dos|no line end"],
        "turned": ["+a|U+202E|b"],
    }
    assert files['z\t"'].remark == "from moved" and files["link"].remark == "changed type"
    at = [*files].index("min.js")
    long = by_file(found.files, found.patch, [at])[at]
    assert "190,000 more characters" in lines(long)[0]


def test_pages_of_a_log_join_up_whatever_its_lines(tmp_path):
    text, file = f"first\n{'é€' * 50_000}\nlast\n", tmp_path / "log"
    file.write_text(text)
    forwards, backwards = [output.page(file, start=0)], [output.page(file)]
    while forwards[-1].end < forwards[-1].size:
        forwards.append(output.page(file, start=forwards[-1].end))
    while backwards[0].start:
        backwards.insert(0, output.page(file, end=backwards[0].start))

    for pages in (forwards, backwards):
        assert "".join(page.text for page in pages) == text


def test_the_file_holds_no_key_that_a_worker_added(repo):
    repo.spec({"01": []})
    repo.write("../key", f"token = 'ghp_{'a1B2c3D4e5F6' * 3}'\n")
    repo.tracker("run", "--worker", f"cp {repo.path}/../key settings.py", code=1)

    page = repo.tracker("board", "--output", "-").out

    assert "settings.py" in page and "a1B2c3D4e5F6" not in page and not data_of(page)["can_act"]


def test_the_server_only_reads_and_only_for_this_machine(repo):
    repo.spec({"01": []})
    process = repo.start("board", "--json")
    try:
        url = urlsplit(json.loads(process.stdout.readline())["url"])

        def ask(path, method="GET", query=url.query, **headers):
            connection = HTTPConnection(url.hostname, url.port, timeout=PATIENCE)
            path += f"{'&' if '?' in path else '?'}{query}"
            connection.request(method, path, headers=headers)
            with connection.getresponse() as response:
                return response.status, response.read().decode()

        assert url.hostname == "127.0.0.1"
        assert data_of(ask("/")[1])["ready"] == ["app/01"]
        assert {ask(it, query="")[0] for it in ("/", "/events", "/diff?target=app")} == {403}
        assert ask("/", Host="localhost:9000")[0] == 200
        for host in ("example.invalid", f"localhost.example.invalid:{url.port}", ""):
            assert {ask(path, Host=host)[0] for path in ("/", "/events", "/logs")} == {403}
        for path in ("/README.md", "/../README.md", "/static/app.js", "/logs?target=../README.md"):
            assert ask(path)[0] == 404
        assert {ask("/", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
        assert repo.error("board", "--port", url.port)["code"] == "port-unavailable"
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process).code == 130 and not repo.git("status", "--porcelain")


def test_output_is_one_file_that_names_no_other(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"]})
    repo.spec({"01": []}, name="other")
    file = Path(repo.json("board", "app", "--output", "../out/board.html")["output"])
    assert list((tmp_path / "out").iterdir()) == [file]
    page = file.read_text()
    assert data_of(page)["critical"] == {"app": ["app/01", "app/02"]}
    links = [a[name] for _, a in tags_of(page) for name in ("src", "href") if name in a]
    assert all(link.startswith("data:") for link in links) and "connect-src" not in page
    assert len(data_of(repo.tracker("board", "--output", "-").out)["tickets"]) == 3
    assert repo.error("board", "--output", "tickets")["code"] == "io-error"
    assert repo.error("board", "--output", "x", "--port", "1", code=2)["code"] == "usage"


def test_the_dashboard_shows_a_step_before_the_next_one_starts(repo, tmp_path):
    file = folders.dashboard(Project(repo.path).repository, "app")
    repo.write("tracker.toml", STEPS % ("true", f'cp "{file}" "{tmp_path}/seen.html"'))
    repo.spec({"01": []})
    assert str(file) in repo.tracker("run").out
    (during,) = data_of((tmp_path / "seen.html").read_text())["tickets"]
    assert (during["status"], during["attempts"][0]["steps"]) == ("in-progress", ["first"])
    (after,) = data_of(file.read_text())["tickets"]
    assert (after["status"], after["attempts"][0]["steps"]) == ("complete", ["first", "second"])
    assert not file.is_relative_to(repo.path) and not repo.git("status", "--porcelain")

    # The same step of another attempt is not the one that was asked for.
    other = StepRecord("first", "2001-01-01T00:00:00.000Z", "")
    with pytest.raises(TrackerError, match="does not show the step `first` of app/01"):
        dashboard.refresh(Project(repo.path), "app", ("app/01", other))


def test_a_ticket_half_typed_as_its_step_ends_still_lands(repo):
    spoil = f'printf -- "---\\ntitle: Hal" > "{repo.path}/tickets/app/01.md"'
    repo.write("tracker.toml", STEPS % (spoil, f'git -C "{repo.path}" checkout tickets'))
    repo.spec({"01": []})
    assert repo.json("run")["landed"] == ["app/01"]


def test_work_that_a_person_sends_back_gets_another_attempt_whatever_the_allowance(repo):
    repo.write("tracker.toml", "[run]\nattempts = 1")
    repo.spec({"01": []})
    repo.tracker("dispatch", "01")

    actions.ReclaimRequest("app/01", 1, "Once more.", "").perform(Project(repo.path))

    assert repo.ready() == ["app/01"]
