"""The sample project, as `tracker demo` runs it."""

import sys

from sandbox import Repo


def test_the_sample_lands_with_one_send_back_and_steps_sized_to_each_ticket(tmp_path):
    report = Repo(tmp_path).json("demo", "sample", env={"SAMPLE_PAUSE": "0"})

    repo = Repo(tmp_path / "sample")
    attempts = {
        id_.split("/")[1][:2]: repo.json("log", id_)["attempts"] for id_ in report["landed"]
    }
    assert len(attempts) == 8 and len(attempts["05"]) + len(attempts["06"]) == 3
    assert attempts["01"][0]["steps"] == ["patch"]
    assert attempts["07"][0]["steps"] == ["scope", "brief", "build", "check"]
    repo.git("merge", report["branch"])
    options = ["examples/hours.txt", "--month", "2025-03", "--rates", "examples/rates.txt"]
    assert repo.run([sys.executable, "-m", "timesheet", *options]).out.split()[-1] == "1306.88"


def test_the_ticket_that_cheats_is_caught_and_no_other(tmp_path):
    report = Repo(tmp_path).json("demo", "sample", "--cheat", env={"SAMPLE_PAUSE": "0"}, code=1)

    ((id_, (concern, _)),) = report["concerns"].items()
    assert (report["held"], len(report["landed"])) == ([id_], 8)
    assert (id_, concern["code"]) == ("monthly-report/09-busiest-first", "tests-removed")


def test_a_folder_that_has_files_is_left_alone(tmp_path):
    Repo(tmp_path).write("mine/notes.txt", "")

    assert Repo(tmp_path).error("demo", "mine")["code"] == "not-empty"
