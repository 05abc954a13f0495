import asyncio
import random
from urllib.parse import unquote, urlparse

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from sandbox import PATIENCE, TOUCH

PARSE, STORE, SHOW = (f"tickets/app/{it}.md" for it in ("01-parse", "02-store", "03-show"))
PLAN = "specs/001-shop/tasks.md"


def header(*lines):
    return "---\n" + "".join(f"{it}\n" for it in ("title: A", *lines)) + "---\n\nBuild it.\n"


def place(range_):
    return range_.start.line, range_.start.character, range_.end.character


def crowd(repo):
    """So many tickets that the edited file is checked by itself first."""
    for number in range(310):
        repo.ticket(f"more/t{number}")


@pytest.mark.parametrize("is_large", [False, True])
async def test_problems_follow_unsaved_text_and_reach_other_files(editor, is_large):
    if is_large:
        crowd(editor.repo)
    await editor.start()
    editor.type(PARSE)
    await editor.problems(PARSE)
    for text, code, where in [
        (header("blocked_by: [99]"), "unresolved-blocker", (2, 13, 15)),
        (header("blocked_by:", "  - 99"), "unresolved-blocker", (3, 4, 6)),
        (header("blocked_bi: []"), "near-miss", (2, 0, 10)),
        (header("status: dnoe"), "unknown-status", (2, 8, 12)),
        (header("expect: [stub, tests-remved]"), "unknown-concern", (2, 15, 27)),
        (header("blocked_by: [02]"), "cycle", (2, 0, 16)),
    ]:
        editor.type(PARSE, text)
        assert place((await editor.problems(PARSE, code))[0].range) == where
        editor.type(PARSE, header())
        await editor.problems(PARSE)

    editor.type(PARSE, "")
    assert place((await editor.problems(STORE, "unresolved-blocker"))[0].range) == (3, 13, 21)
    editor.client.text_document_did_close(
        lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(editor.uri(PARSE)))
    )
    await editor.problems(STORE)
    assert editor.repo.json("check")["problems"] == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 23), ("utf-16", 13), ("utf-32", 12)])
async def test_columns_are_counted_as_the_editor_does(editor, encoding, column):
    await editor.start(encoding)
    editor.type(SHOW, "# A\u2028\f B\r\n\r\n阻塞于：02 (🙂), 99\r\n")
    shown = await editor.problems(SHOW, "unresolved-blocker")
    assert place(shown[0].range) == (2, column, column + 2)


async def test_each_field_completes_also_in_text_that_does_not_parse(editor):
    repo = editor.repo
    repo.write("tracker.toml", '[run]\ngate = "touch ran"\n[agents]\nquick = "touch ran"\n')
    repo.write("src/shop/cart.py", "")
    repo.ticket("web/01-page", labels="[frontend]")
    await editor.start()
    blockers = {"02-store": "Ticket 02-store", "03-show": "Ticket 03-show"}
    others = {"web/01-page": "Ticket 01-page"}
    for text, expected in [
        (header("blocked_by: [|"), blockers | others),
        (header("blocked_by:", "  - 02-store", "  - |"), {"03-show": "Ticket 03-show"} | others),
        ("# A\n\n**Blocked by:** sto|", {"02-store": "Ticket 02-store"}),
        ("# A\n\n## Blocked by\n\n- pag|", others),
        (header("blo|"), ["blocked_by", "blocking"]),
        (header("status: comp|"), ["complete"]),
        (header("labels: [|]"), ["frontend"]),
        (header("agent: |"), ["quick"]),
        (header("files: [src/|]"), ["src/shop/"]),
        (header("files: [src/shop/|]"), ["src/shop/cart.py"]),
        (header("expect: [tests-rem|]"), ["tests-removed"]),
        (header() + "Prose |", []),
    ]:
        found = await editor.complete(PARSE, text)
        assert (found if isinstance(expected, dict) else [*found]) == expected, text
    assert not (repo.path / "ran").exists()


async def test_quick_fixes_mend_what_they_are_offered_for(editor):
    await editor.start()
    for text, title, mended in [
        (header("blocked_bi|: []"), "Change to blocked_by", header("blocked_by: []")),
        (header("status: complte|"), "Change to complete", header("status: complete")),
        (header("blocked_by: [01-prase|]"), "Change to 01-parse", header("blocked_by: [01-parse]")),
        (header("blocked_by: [02, 9|]"), "Remove the blocker 9", header("blocked_by: [02]")),
    ]:
        assert (await editor.fixes(SHOW, text))[title] == mended


async def test_blockers_dependents_and_titles_lead_to_their_files(editor):
    await editor.start()
    client = editor.client
    at = editor.type(SHOW, header("blocked_by: [01, 0|2]"))
    found = await client.text_document_definition_async(lsp.DefinitionParams(**at))
    assert found.uri == editor.uri(STORE)
    said = await client.text_document_hover_async(lsp.HoverParams(**at))
    assert (
        said.contents.value == "app/02-store: Ticket 02-store\nnot-started\nwaits on app/01-parse"
    )

    params = lsp.ReferenceParams(lsp.ReferenceContext(False), **editor.type(PARSE, "|" + header()))
    blocked = await client.text_document_references_async(params)
    assert [(it.uri, place(it.range)) for it in blocked] == [
        (editor.uri(STORE), (3, 13, 21)),
        (editor.uri(SHOW), (2, 13, 15)),
    ]
    named = await client.workspace_symbol_async(lsp.WorkspaceSymbolParams("STORE ticket"))
    assert [it.location.uri for it in named] == [editor.uri(STORE)]


async def test_hints_follow_a_run(editor):
    await editor.start()
    editor.type(STORE)
    assert await editor.hints(STORE) == ["not-started: waits on app/01-parse", "ready"]
    editor.repo.tracker("run", "--worker", TOUCH)
    async with asyncio.timeout(PATIENCE):
        while await editor.hints(STORE) != ["complete", "complete"]:
            await editor.hints_changed.wait()
            editor.hints_changed.clear()


@pytest.mark.parametrize("plan", [PLAN, "TODO.md"])
async def test_a_plan_in_its_usual_place_is_served(editor, plan):
    text = "# Tasks\n\n- [ ] T001 Add the cart\n- [ ] T002 Add the till\n  - Blocked by: T00{}\n"
    editor.repo.write(plan, text.format(1))
    await editor.start()
    editor.type(plan, text.format(7))
    assert place((await editor.problems(plan, "unresolved-blocker"))[0].range) == (4, 16, 20)
    assert "T001 Add the cart" in (await editor.complete(plan, text.format("|"))).values()


async def test_a_rename_takes_edges_and_history_along(editor):
    repo = editor.repo
    repo.tracker("run", "--worker", "exit 1", "--attempts", "1", code=1)
    await editor.start()
    at = editor.type(STORE, header("blocked_by: [01-par|se]"))
    rename = editor.client.text_document_rename_async
    with pytest.raises(JsonRpcException, match="exists already"):
        await rename(lsp.RenameParams(**at, new_name="03-show"))
    edit = await rename(lsp.RenameParams(**at, new_name="07-read"))
    assert repo.json("show", "app/01-parse")["attempts"]

    for change in edit.document_changes:
        if isinstance(change, lsp.RenameFile):
            repo.git("mv", *(unquote(urlparse(it).path) for it in (change.old_uri, change.new_uri)))
        else:
            path = change.text_document.uri.removeprefix(editor.uri("") + "/")
            repo.write(path, editor.edited(editor.texts.get(path) or repo.read(path), change.edits))
    assert repo.read(STORE) == header("blocked_by: [07-read]")
    assert repo.json("check")["problems"] == []
    async with asyncio.timeout(PATIENCE):
        while not repo.json("show", "app/07-read")["attempts"]:
            await asyncio.sleep(0.05)


async def test_other_markdown_gets_nothing(editor):
    await editor.start()
    text = header("status: dnoe", "blocked_by: [|]")
    for path in ("README.md", "docs/01-a.md", "tickets/app/spec.md", "../outside.md"):
        assert await editor.complete(path, text) is None
        assert await editor.hints(path) is None
    editor.type(PARSE, text)
    await editor.problems(PARSE, "unknown-status")
    assert [*editor.client.diagnostics] == [editor.uri(PARSE)]


async def test_broken_settings_are_shown_and_the_last_sound_ones_serve(editor):
    await editor.start()
    editor.type(PARSE)
    await editor.problems(PARSE)
    editor.repo.write("tracker.toml", "[run]\njobs = 0\n")
    assert (await editor.problems("tracker.toml", "bad-settings"))[0].range.start.line == 1
    assert await editor.hints(PARSE) == ["ready"]


@pytest.mark.parametrize("path", [SHOW, PLAN])
async def test_any_half_typed_text_is_answered(editor, path):
    texts = [
        header("status: open", "blocked_by: [01, '02', \"é🙂\"]", "files:", "  - a/*"),
        "# T\n\n**Status:** done\n\n## Blocked by\n\n- [x](01-parse.md), 01–02\n- [ ] T001 a\n",
    ]
    editor.repo.write(PLAN, "- [ ] T001 Add the cart\n")
    await editor.start()
    chance, client = random.Random(1), editor.client
    for text in texts * 20:
        cut = chance.randrange(len(text))
        rest = text[cut + chance.choice([0, 1, 5, 999]) :]
        typed = f"{text[:cut]}{chance.choice(['', '[', ':', chr(0), chr(13), '`'])}|{rest}"
        at = editor.type(path, typed)
        await client.text_document_hover_async(lsp.HoverParams(**at))
        await editor.hints(path)
        await editor.complete(path, typed)
        await editor.fixes(path, typed)
    editor.type(PARSE, header("status: dnoe"))
    await editor.problems(PARSE, "unknown-status")


async def test_a_finished_tickets_problems_are_warnings_from_the_first_keystroke(editor):
    crowd(editor.repo)
    await editor.start()
    editor.type(PARSE)
    await editor.problems(PARSE)
    shown = editor.client.protocol.wait_for_notification_async(
        lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
    )
    editor.type(PARSE, header("status: done", "blocked_by: [99]"))
    assert [it.severity for it in (await shown).diagnostics] == [lsp.DiagnosticSeverity.Warning]


async def test_a_completion_replaces_the_whole_word_at_its_columns(editor):
    await editor.start()
    params = lsp.CompletionParams(**editor.type(SHOW, header("blocked_by: [🙂🙂, 01|-pa, 99]")))
    found = await editor.client.text_document_completion_async(params)
    assert [(it.label, place(it.text_edit.range)) for it in found.items] == [
        ("01-parse", (2, 19, 24))
    ]


async def test_a_rename_that_was_never_applied_moves_no_history(editor):
    repo = editor.repo
    repo.tracker("run", "--worker", "exit 1", "--attempts", "1", code=1)
    await editor.start()
    at = editor.type(STORE, header("blocked_by: [01-par|se]"))
    await editor.client.text_document_rename_async(lsp.RenameParams(**at, new_name="07-read"))
    repo.ticket("app/07-read", body="Another ticket.")
    editor.type(STORE, header("status: dnoe"))
    await editor.problems(STORE, "unknown-status")
    assert repo.json("show", "app/01-parse")["attempts"]
