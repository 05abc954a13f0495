"""`watch`, and the feed of changes under it and the board."""

import fcntl
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import threading
from contextlib import closing, suppress
from queue import Queue

import pytest
from rich.cells import cell_len

from sandbox import PATIENCE, TOUCH, TRACKER, finish, wait_for
from tracker.commands.dispatch import dispatch
from tracker.project import Project
from tracker.queries.feed import Feed
from tracker.queries.overview import overview
from tracker.watching.file_events import FileEvents
from tracker_cli.watch_screen import screen

CHINESE = "按月份筛选工时记录，并处理跨时区、跨月份以及夏令时切换的边界情况，再写好文档和测试"


class Following:
    """A feed that runs in a thread. `next` gives each overview in turn."""

    def __init__(self, repo):
        self.feed, self._seen = Feed(Project(repo.path)), Queue()
        self.thread = threading.Thread(target=lambda: [self._seen.put(m) for m in self.feed])
        self.thread.start()

    def next(self):
        return self._seen.get(timeout=PATIENCE).overview

    def until(self, condition):
        while not condition(found := self.next()):
            pass
        return found


@pytest.fixture
def following(repo):
    repo.spec({"01": [], "02": ["01"]})
    following = Following(repo)
    assert following.next().ready == ["app/01"]
    yield following
    following.feed.stop()
    following.thread.join()


class Terminal:
    """A command on a terminal of 80 by 24."""

    def __init__(self, repo, *args):
        self._ours, theirs = pty.openpty()
        self.resize(80)
        env = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(
            [*TRACKER, *args], cwd=repo.path, env=env | {"TERM": "xterm"}, **streams
        )
        os.close(theirs)
        self.raw = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self._ours, 65536):
                self.raw += data

    def resize(self, columns):
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))

    @property
    def lines(self):
        text = self.raw.decode(errors="replace").replace("\x1b[H", "\n")
        return re.sub(r"\x1b\[[0-?]*[@-~]", "", text).splitlines()

    def ended(self):
        self.process.wait(PATIENCE)
        self._reader.join()
        os.close(self._ours)
        return self.lines


def titles(found):
    return [entry.view.title for entry in found.tickets]


def test_one_save_is_one_change_however_the_editor_saves(repo, following):
    file = repo.path / "tickets/app/01.md"
    text = file.read_text()

    def in_place(new):
        file.write_text(new)

    def by_rename(new):
        repo.write("tickets/app/01.md.tmp42", new).replace(file)

    def as_vim_does(new):
        repo.write("tickets/app/.01.md.swp", "b0VIM")
        repo.write("tickets/app/4913", "").unlink()
        file.rename(f"{file}~")
        file.write_text(new)
        os.unlink(f"{file}~")

    for save in (in_place, by_rename, as_vim_does, in_place):
        save(text.replace("Ticket 01", save.__name__))
        assert titles(following.next()) == [save.__name__, "Ticket 02"]


def test_what_changes_nothing_is_no_change_but_a_new_body_is(repo, following):
    file = repo.path / "tickets/app/01.md"
    with file.open("r+") as same:
        same.write(file.read_text())
    repo.write("tickets/app/.01.md.swp", "b0VIM")
    repo.git("branch", "unrelated")
    repo.ready()
    repo.ticket("app/01", body="Other words.")
    assert following.next().ready == ["app/01"]
    repo.ticket("app/01", status="complete")
    assert following.next().ready == ["app/02"]


def test_it_outlives_the_folder_and_a_switch_of_branch(repo, following):
    repo.git("switch", "-q", "-c", "bare", "HEAD~")
    following.until(lambda found: not found.tickets)
    repo.git("switch", "-q", "main")
    following.until(lambda found: len(found.tickets) == 2)
    shutil.rmtree(repo.path / "tickets")
    repo.ticket("other/01", title="Made again")
    following.until(lambda found: titles(found) == ["Made again"])
    repo.ticket("other/01", title="Still watched")
    assert titles(following.next()) == ["Still watched"]


def test_a_save_behind_a_symlink_is_a_change(repo, following):
    text = repo.read("tickets/app/01.md")
    for link, target in (("app/03.md", "docs/plan.md"), ("lent", "../lent/01.md")):
        file = repo.write(target, text.replace("Ticket 01", "Linked"))
        (repo.path / "tickets" / link).symlink_to(file if link.endswith(".md") else file.parent)
        following.until(lambda found: "Linked" in titles(found))
        for title in ("Saved", "Saved again"):
            file.write_text(text.replace("Ticket 01", title))
            assert titles(following.next())[-1] == title


def test_a_moved_ref_and_an_expired_lease_are_changes(repo, following):
    dispatch(Project(repo.path), "01", ttl=1)
    assert following.until(lambda found: found.expired).expired == ["app/01"]
    landing = repo.git("commit-tree", "-pHEAD", "-mDo\n\nCloses-Ticket: app/01", "HEAD^{tree}")
    repo.git("branch", "integration/app", landing)
    assert following.next().ready == ["app/02"]


def test_broken_files_are_problems_until_they_are_mended(repo, following):
    repo.write("tracker.toml", "[tickets\n")
    found = following.next()
    assert [p.path for p in found.problems] == ["tracker.toml"] and found.ready == ["app/01"]
    repo.write("work/new/01.md", "---\ntitle: Unclosed\n")
    repo.write("tracker.toml", '[tickets]\nroots = ["work"]\n')
    following.until(lambda found: [p.path for p in found.problems] == ["work/new/01.md"])
    repo.write("work/new/01.md", "---\ntitle: Closed\nstatus: not-started\n---\n")
    found = following.next()
    assert (found.ready, found.problems) == (["new/01"], [])


def test_looking_and_swap_files_do_not_wake_it(repo):
    repo.spec({"01": []})
    project, hints = Project(repo.path), []
    with closing(FileEvents(project.repository, ["tickets"], lambda: hints.append(1), refs=True)):
        overview(project, project.snapshot(), None)
        repo.write("tickets/app/.01.md.swp", "b0VIM")
        (repo.path / "tickets/app/01.md").unlink()
        wait_for(lambda: hints)
    assert len(hints) == 1


def test_json_is_a_line_for_each_change_and_ends_with_its_reader(repo):
    repo.spec({"01": [], "02": ["01"]})
    assert repo.error("watch", "ap")["code"] == "unknown-spec"
    process = repo.start("watch", "--json")
    try:
        first = json.loads(process.stdout.readline())
        listed = repo.json("list")["tickets"]
        assert first["tickets"] == [ticket | {"attempts": []} for ticket in listed]
        repo.ticket("app/01", status="complete")
        assert json.loads(process.stdout.readline())["ready"] == ["app/02"]
    finally:
        process.stdout.close()
    assert finish(process).code == 0


def test_a_frame_fits_any_terminal_and_keeps_every_section(repo):
    for number in range(1, 41):
        repo.ticket(f"月度报表/{number:02}-导出为逗号分隔的表格文件", title=CHINESE)
    repo.ticket("app/01", title='"\\e[2J wipe"', status="blocked")
    repo.ticket(f"app/02-{'long-' * 20}name", "99")
    repo.commit()
    project = Project(repo.path)
    dispatch(project, "月度报表/40")
    found = overview(project, project.snapshot(), None)
    for width, height in ((80, 24), (40, 14), (200, 50)):
        lines = [line.plain for line in screen(found, {}, (width, height))]
        assert len(lines) <= height and max(map(cell_len, lines)) <= width
        assert {"Running 1", "Needs a person 1", "Ready 39", "Problems 1"} <= set(lines)
        assert "\x1b" not in "".join(lines) and any(line.endswith(" more") for line in lines)
    assert "`99` matches no ticket" in screen(found, {}, (80, 24))[-1].plain
    assert sum(CHINESE in line.plain for line in screen(found, {})) == 40


def test_on_a_terminal_it_redraws_on_resize_and_gives_the_screen_back(repo):
    repo.ticket("app/01", title=CHINESE)
    terminal = Terminal(repo, "watch")
    try:
        wait_for(lambda: any(CHINESE[:10] in line for line in terminal.lines))
        assert max(map(cell_len, terminal.lines)) <= 80
        terminal.resize(120)
        terminal.process.send_signal(signal.SIGWINCH)
        wait_for(lambda: any(CHINESE in line for line in terminal.lines))
    finally:
        terminal.process.send_signal(signal.SIGINT)
    terminal.ended()
    assert terminal.process.returncode == 130 and b"\x1b[?1049l" in terminal.raw


def test_tables_fit_80_columns_and_lose_nothing(repo):
    repo.ticket("报表/01-导出为逗号分隔的表格文件", title=CHINESE, priority=1)
    repo.ticket("报表/02", title="A" * 70, status="blocked")
    repo.commit()
    run = Terminal(repo, "run", "--worker", TOUCH).ended()
    assert any(re.match(r"02 +\? blocked", line) for line in run)
    assert all(
        cell_len(line.partition("\x1b]9;")[0]) <= 80 for line in run if re.match(r"0\d", line)
    )
    status = Terminal(repo, "status").ended()
    assert (
        max(cell_len(line) for line in status if not line.startswith(("Next:", "Unchecked:"))) <= 80
    )
    for command in (["list", "--all"], ["graph"]):
        lines = Terminal(repo, *command).ended()
        text = "".join(map(str.strip, lines))
        assert max(map(cell_len, lines)) <= 80 and CHINESE in text and "A" * 70 in text
    assert len(repo.tracker("list", "--all").out.splitlines()) == 2
