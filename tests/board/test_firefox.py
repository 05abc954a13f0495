"""The board's main path in the `firefox` that is on the PATH. Playwright drives only its own."""

import json
import shutil
import socket
import subprocess

import pytest

from boards import night
from sandbox import PATIENCE, wait_for


@pytest.fixture
def firefox(tmp_path):
    """Sends a WebDriver command by Marionette, where a message is `LENGTH:JSON`."""
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("this needs `firefox` on PATH")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    argv, port = (
        [program, "--headless", "--marionette", "--profile", profile],
        "MarionetteActivePort",
    )
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            number = wait_for(lambda: (profile / port).exists() and (profile / port).read_text())
            with socket.create_connection(("127.0.0.1", int(number)), 2 * PATIENCE) as connection:
                yield _session(connection.makefile("rwb"))
        finally:
            process.terminate()


def _session(stream):
    def receive():
        length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
        return json.loads(stream.read(int(length)))

    def command(name, **values):
        message = json.dumps([0, 1, f"WebDriver:{name}", values]).encode()
        stream.write(b"%d:%s" % (len(message), message))
        stream.flush()
        _, _, error, result = receive()
        assert not error, error
        return result

    receive()
    command("NewSession", timeouts={"implicit": PATIENCE * 1000})
    return command


def test_a_held_ticket_is_read_and_accepted(repo, listen, firefox):
    def find(path):
        return next(iter(firefox("FindElement", using="xpath", value=path)["value"].values()))

    night(repo)
    firefox("Navigate", url=listen("--edit").url)

    firefox("ElementClick", id=find("//*[@data-need='held']//button[.='Review']"))
    find("//*[@id='changes']//*[@class='concern'][contains(., 'conflict-markers')]")
    firefox("ElementClick", id=find("//*[@id='review']//button[.='Accept']"))
    firefox("ElementClick", id=find("//button[.='Graph']"))
    find("//*[@data-ticket='app/held'][@data-state='complete']")
    firefox("ElementClick", id=find("//button[.='Timeline']"))
    find("//*[@class='bar'][@data-kind='gate']")

    assert repo.statuses()["app/held"] == "complete"
