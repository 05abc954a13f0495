"""The language server, with 10,000 tickets. Times are at the client."""

import asyncio
import time
from statistics import median

import pytest_lsp
from lsprotocol import types as lsp

from benchmarks.measure import TRACKER, Figure
from benchmarks.reading import project
from editors.client import Editor

PATH = "tickets/app/009000-task.md"


async def timed(repo):
    client = await pytest_lsp.ClientServerConfig([str(TRACKER), "lsp"]).start()
    editor, text = Editor(client, repo), repo.read(PATH)
    began = time.perf_counter()
    await editor.start()
    editor.type(PATH)
    await editor.problems(PATH)
    yield Figure("lsp, 10,000 tickets: first problems, s", time.perf_counter() - began, "")
    keystrokes, completions = [], []
    for number in range(60):
        typed = text.replace("blocked_by: [", f"blocked_by: [x{number}, ")
        shown = client.protocol.wait_for_notification_async(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        began = time.perf_counter()
        editor.type(PATH, typed)
        await shown
        keystrokes.append(time.perf_counter() - began)
        began = time.perf_counter()
        await editor.complete(PATH, typed.replace(f"x{number}", f"{number % 10}|"))
        completions.append(time.perf_counter() - began)
        # Some keystrokes come while all files are being read again.
        await asyncio.sleep(0.35 if number % 5 == 0 else 0.05)
    for name, times in (("a keystroke's problems", keystrokes), ("a completion", completions)):
        slow = sorted(times)[len(times) * 95 // 100] * 1000
        yield Figure(f"lsp: {name}, ms", median(times) * 1000, f"95% within {slow:.0f}", at_most=50)
    await client.shutdown_session()
    await client.stop()


def measure(folder):
    async def collect():
        return [it async for it in timed(project(folder, 10_000))]

    return asyncio.run(collect())
