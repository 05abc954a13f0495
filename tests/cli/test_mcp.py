"""`mcp`, through the SDK's own client."""

import json
import os
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from sandbox import PATIENCE, TRACKER
from tracker.project import Project
from tracker_cli.main import SECTIONS
from tracker_cli.mcp.server import Server


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.structured_content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error and result.structured_content["error"]["hint"]
        return result.structured_content["error"]["code"]

    async def pages(self, tool, **arguments):
        pages = [await self.call(tool, **arguments)]
        while (offset := pages[-1]["next_offset"]) is not None:
            pages.append(await self.call(tool, offset=offset, **arguments))
        return pages


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def agent(repo):
    """A client of a server in this process."""
    async with Client(Server(lambda: Project(repo.path))) as client:
        yield Agent(client)


@pytest.mark.anyio
async def test_a_ticket_goes_from_ready_to_accept_over_stdio(repo, tmp_path):
    # The gate reads and writes, and must touch neither of the server's own streams.
    repo.write("tracker.toml", '[run]\ngate = "cat; echo noise; test -e good.txt"\n')
    repo.spec({"01": [], "02": ["01"]})
    command, *args = [*TRACKER, "-C", str(repo.path), "mcp"]
    server = StdioServerParameters(command=command, args=args, env=dict(os.environ), cwd=tmp_path)
    with anyio.fail_after(PATIENCE):
        async with Client(server) as client:
            agent = Agent(client)
            ready = (await agent.call("ready"))["tickets"]
            assert ready == repo.json("ready")["tickets"] and len(ready) == 1
            for file in ("bad.txt", "good.txt"):
                claim = await agent.call("dispatch", ticket=ready[0]["id"], worktree=True)
                own = {"ticket": claim["ticket"], "attempt": claim["attempt"]}
                Path(claim["worktree"], file).write_text("Work.\n")
                await agent.call("renew", **own, ttl=600)
                await agent.call("finish", **own, result="complete", note="Wrote it.")
                await agent.call("settle", **own, return_text="Done.")
                if file == "bad.txt":
                    assert await agent.refused("accept", **own) == "gate-failed"
                    await agent.call("reclaim", ticket="01", response="Write good.txt.")
            accepted = await agent.call("accept", **own)
            assert (await agent.call("accept", **own))["result"] == "already-accepted"
    assert accepted["landed"] == repo.git("rev-parse", "integration/app")
    assert repo.git("show", "integration/app:good.txt") == "Work."
    assert accepted["ready"] == repo.ready() == ["app/02"]


@pytest.mark.anyio
async def test_tools_are_named_as_commands_and_take_none_to_run(agent):
    tools = (await agent.client.list_tools()).tools
    commands = " ".join(SECTIONS.values()).split()
    assert {tool.name for tool in tools} < set(commands)
    for tool in tools:
        assert tool.description
        assert not {"gate", "worker", "remote"} & tool.input_schema["properties"].keys()
    reading = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert {"ready", "show"} <= reading and not {"set", "dispatch", "accept"} & reading
    hints = {tool.name: tool.annotations for tool in tools}
    assert (hints["note"].destructive_hint, hints["note"].open_world_hint) == (False, False)
    assert (hints["revert"].destructive_hint, hints["revert"].open_world_hint) == (True, True)


@pytest.mark.anyio
async def test_an_unknown_tool_is_a_protocol_error(agent):
    with pytest.raises(MCPError, match="ready"):
        await agent.client.call_tool("redy", {})


@pytest.mark.anyio
async def test_a_long_call_reports_progress_and_its_gate_ends_when_it_is_cancelled(repo, tmp_path):
    repo.write("tracker.toml", f'[run]\ngate = "echo $$ > {tmp_path}/pid; exec sleep 600"\n')
    repo.spec({"01": []})
    Path(repo.json("dispatch", "01", "--worktree")["worktree"], "work.txt").write_text("Work.\n")
    repo.tracker("finish", "01", "--attempt", 1, "--result", "complete")
    command, *args = [*TRACKER, "-C", str(repo.path), "mcp"]
    async with Client(StdioServerParameters(command=command, args=args, env={**os.environ})) as it:
        with anyio.move_on_after(PATIENCE) as call:

            async def give_up(*_):
                if (tmp_path / "pid").exists():
                    call.cancel()

            await it.call_tool("accept", {"ticket": "01"}, progress_callback=give_up)
        with anyio.fail_after(PATIENCE):
            while Path("/proc", (tmp_path / "pid").read_text().strip()).exists():
                await anyio.sleep(0.05)

        assert (await Agent(it).call("status"))["needs"][0]["kind"] == "verdict"


@pytest.mark.anyio
async def test_refusals_keep_their_codes(repo, agent):
    repo.spec({"01": [], "02": ["01"]})
    assert await agent.refused("dispatch", ticket="02") == "not-ready"
    assert (await agent.call("dispatch", next=True))["ticket"] == "app/01"
    assert await agent.refused("dispatch", ticket="01") == "leased"
    assert await agent.refused("renew", ticket="01", attempt=2) == "stale-attempt"
    assert await agent.refused("block", ticket="01", by="02") == "cycle"
    assert await agent.refused("show", ticket="77") == "unknown-ticket"
    repo.write("tracker.toml", "[rnu]\n")
    assert await agent.refused("ready") == repo.error("ready")["code"]


@pytest.mark.anyio
async def test_no_argument_is_ignored(repo, agent):
    repo.spec({"01": []})
    for tool, arguments in [
        ("list", {"sepc": "app"}),
        ("list", {"limit": 0}),
        ("show", {}),
        ("close", {"tickets": []}),
        ("next", {"ticket": "01", "spec": "other"}),
        ("dispatch", {}),
        ("dispatch", {"ticket": "01", "spec": "other"}),
        ("finish", {"ticket": "01", "attempt": 1}),
    ]:
        assert await agent.refused(tool, **arguments) == "usage", (tool, arguments)


@pytest.mark.anyio
async def test_edits_take_values_as_a_model_writes_them(repo, agent):
    repo.spec({"01": []})
    fields = {"priority": 1, "labels": ["a", "b"], "agent": "docs"}
    made = await agent.call("new", title="null", blocked_by="01", fields=fields)
    await agent.call("set", target=made["id"], fields={"worktree": False, "agent": None})
    await agent.call("note", ticket=2, text='["not", "a list"]')
    shown = await agent.call("show", ticket="02")
    assert (shown["title"], shown["priority"], shown["labels"]) == ("null", 1, ["a", "b"])
    assert shown["agent"] is None and shown["waiting_on"] == ["app/01"]
    assert '["not", "a list"]' in shown["body"] and "worktree: false" in repo.read(made["path"])
    await agent.call("close", tickets="01")
    assert (await agent.call("next"))["ticket"]["id"] == made["id"]
    await agent.call("reopen", tickets=["01"])
    await agent.call("unblock", ticket="02", by="01")
    assert (await agent.call("status"))["ready"] == [made["id"], "app/01"]
    assert [t["id"] for t in (await agent.call("search", text="list"))["tickets"]] == [made["id"]]
    assert (await agent.call("check"))["problems"] == []


@pytest.mark.anyio
async def test_pages_are_short_and_add_up_to_the_whole(repo, agent):
    keys = [f"{number:02}" for number in range(1, 46)]
    repo.spec({key: keys[max(at - 3, 0) : at] for at, key in enumerate(keys)})
    repo.ticket("app/01", body="长文。" * 7000)
    pages = await agent.pages("list")
    assert [(len(p["tickets"]), p["remaining"]) for p in pages] == [(20, 25), (20, 5), (5, 0)]
    assert [t["id"] for p in pages for t in p["tickets"]] == [f"app/{key}" for key in keys]
    edges = [edge for page in await agent.pages("graph") for edge in page["edges"]]
    assert sorted(edges) == sorted(repo.json("graph")["edges"])
    parts = [page["body"] for page in await agent.pages("show", ticket="01")]
    assert len(parts) == 3 and "".join(parts).strip() == "长文。" * 7000
    spec = await agent.call("show", ticket="app")
    assert (spec["total"], len(spec["tickets"]), spec["omitted"]) == (45, 20, {"tickets": 25})


def test_without_the_extra_it_says_what_to_install(repo, tmp_path):
    absent = tmp_path / "absent"
    absent.mkdir()
    (absent / "sitecustomize.py").write_text("import sys\nsys.modules['mcp'] = None\n")
    done = repo.tracker("mcp", code=1, env={"PYTHONPATH": str(absent)})
    assert "tracker[mcp]" in done.err and "pip install" in done.err and not done.out


@pytest.mark.anyio
async def test_a_client_rewords_a_ticket_reads_its_landing_and_reverts_it(repo, agent):
    repo.spec({"01": []})
    await agent.call("edit", ticket="01", body="Build it well.")
    await agent.call("edit", ticket="01", old="well", new="twice")
    assert repo.read("tickets/app/01.md").endswith("---\n\nBuild it twice.\n")
    assert await agent.refused("edit", ticket="01", old="absent") == "bad-text"
    repo.tracker("run", "--worker", "echo work > file")

    assert "+work" in (await agent.call("diff", ticket="01"))["patch"]
    assert (await agent.call("revert", ticket="01", reason="No."))["reverted"] == ["app/01"]
