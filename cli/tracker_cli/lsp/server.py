"""The protocol's requests. Each finds its file, calls the library once, and converts the places."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls import uris
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from tracker import language
from tracker.errors import TrackerError
from tracker.language import File, Session, Span, Ticket
from tracker_cli.lsp.checkout import Checkout
from tracker_cli.lsp.positions import Positions


class Opened(NamedTuple):
    checkout: Checkout
    file: File
    positions: Positions


class Server(LanguageServer):
    def __init__(self) -> None:
        # A ticket is small, and pygls places a partial change wrongly after a form feed.
        super().__init__("tracker", version("tracker"), lsp.TextDocumentSyncKind.Full)
        self.checkouts: dict[Path, Checkout] = {}
        self._files: dict[str, tuple[Checkout, str] | None] = {}

    def locate(self, uri: str) -> tuple[Checkout, str] | None:
        """The checkout that a file or a folder is in, and its path there."""
        if uri not in self._files:
            self._files[uri] = None
            with suppress(TrackerError, OSError, ValueError):
                self._files[uri] = self._locate(uri)
        return self._files[uri]

    def _locate(self, uri: str) -> tuple[Checkout, str] | None:
        path = Path(uris.to_fs_path(uri) or "") if uri.startswith("file:") else Path()
        around = [it for it in (path, *path.parents) if path.is_absolute() and it.is_dir()]
        if not around:
            return None
        # The tickets' folder may be a link, so the editor's own path is tried first.
        seen_as = next((it for it in around if (it / ".git").exists()), None)
        session = Session((seen_as or around[0]).resolve())
        top = session.top
        if top not in self.checkouts:
            in_loop = asyncio.get_running_loop().call_soon_threadsafe
            self.checkouts[top] = Checkout(self, session, seen_as or top, in_loop)
        inside = path.relative_to(seen_as) if seen_as else path.resolve().relative_to(top)
        return self.checkouts[top], str(inside)

    def opened(self, uri: str) -> Opened | None:
        """None for any file that is no ticket or plan."""
        found = self.locate(uri)
        file = found[0].file(found[1]) if found else None
        return Opened(found[0], file, found[0].positions(file.text)) if found and file else None

    def target(self, uri: str, position: lsp.Position) -> tuple[Opened, Ticket, Span | None] | None:
        opened = self.opened(uri)
        found = opened and language.target_at(opened.file, opened.positions.offset(position))
        return (opened, *found) if opened and found else None


server = Server()


def serve() -> None:
    # The thread that reads all files must not keep a keystroke waiting.
    sys.setswitchinterval(0.001)
    server.start_io()


@server.feature(lsp.INITIALIZED)
def initialized(_: lsp.InitializedParams) -> None:
    workspace = server.workspace
    for uri in [*workspace.folders] or [workspace.root_uri or Path(os.getcwd()).as_uri()]:
        server.locate(uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    if found := server.locate(uri):
        found[0].open(found[1], uri, server.workspace.get_text_document(uri).source)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    if found := server.locate(params.text_document.uri):
        found[0].close(found[1])


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions([" ", "[", ",", "/", "#"]))
def completion(params: lsp.CompletionParams) -> lsp.CompletionList | None:
    opened = server.opened(params.text_document.uri)
    if not opened:
        return None
    cursor = opened.positions.offset(params.position)
    span, choices = language.completions(opened.file, cursor)
    place, typed = opened.positions.range(span), opened.file.text[span.start : cursor]
    items = [
        lsp.CompletionItem(
            it.text,
            lsp.CompletionItemLabelDetails(description=it.detail) if it.detail else None,
            lsp.CompletionItemKind.Value,
            detail=it.detail or None,
            sort_text=f"{place_in_list:03}",
            # A title may be what has matched, which the editor's own filter would not see.
            filter_text=f"{typed} {it.text} {it.detail}",
            text_edit=lsp.TextEdit(place, it.text),
        )
        for place_in_list, it in enumerate(choices)
    ]
    return lsp.CompletionList(is_incomplete=True, items=items)


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
    uri = params.text_document.uri
    opened = server.opened(uri)
    if not opened:
        return None
    checkout, file, positions = opened
    problems, actions = file.problems(), []
    for problem, shown in zip(problems, checkout.diagnostics(file.path, problems), strict=True):
        if (
            params.range.start.line <= shown.range.end.line
            and shown.range.start.line <= params.range.end.line
        ):
            for fix in language.fixes(file, problem):
                edit = lsp.WorkspaceEdit({uri: positions.edits(fix.text)})
                kind = lsp.CodeActionKind.QuickFix
                actions.append(lsp.CodeAction(fix.title, kind, [shown], edit=edit))
    return actions


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    found = server.target(params.text_document.uri, params.position)
    return _start_of(found[0].checkout, found[1]) if found and found[2] else None


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    found = server.target(params.text_document.uri, params.position)
    if not found:
        return None
    (checkout, file, _), ticket, _ = found
    places = []
    for dependent in language.dependents(file.state, ticket):
        other = File(file.state, dependent.path, checkout.text(dependent.path))
        span = other.place_of_edge(dependent, ticket)
        place = span and checkout.positions(other.text).range(span)
        places.append(
            lsp.Location(checkout.uri(other.path), place)
            if place
            else _start_of(checkout, dependent)
        )
    return places


@server.feature(lsp.WORKSPACE_SYMBOL)
def symbols(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
    def found(checkout: Checkout) -> Iterator[lsp.SymbolInformation]:
        checkout.catch_up()
        state = checkout.session.state
        for it in language.search(state, params.query) if state else ():
            place = _start_of(checkout, it)
            yield lsp.SymbolInformation(place, it.title, lsp.SymbolKind.Event, container_name=it.id)

    return [it for checkout in server.checkouts.values() for it in found(checkout)]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    found = server.target(params.text_document.uri, params.position)
    if not found:
        return None
    (_, file, positions), ticket, span = found
    said = lsp.MarkupContent(lsp.MarkupKind.PlainText, language.describe(file.state, ticket))
    return lsp.Hover(said, positions.range(span) if span else None)


@server.feature(lsp.TEXT_DOCUMENT_INLAY_HINT)
def inlay_hints(params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
    opened = server.opened(params.text_document.uri)
    if not opened:
        return None
    hints = ((opened.positions.position(at), text) for at, text in language.hints(opened.file))
    lines = range(params.range.start.line, params.range.end.line + 1)
    return [lsp.InlayHint(at, text, padding_left=True) for at, text in hints if at.line in lines]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.PrepareRenamePlaceholder | None:
    found = server.target(params.text_document.uri, params.position)
    if not found or found[1].line:
        return None
    opened, ticket, span = found
    place = opened.positions.range(span) if span else lsp.Range(params.position, params.position)
    return lsp.PrepareRenamePlaceholder(place, ticket.key)


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    found = server.target(params.text_document.uri, params.position)
    if not found:
        return None
    checkout = found[0].checkout
    try:
        old, new, texts, _ = checkout.session.rename(checkout.texts, found[1].id, params.new_name)
    except TrackerError as error:
        failed = lsp.LSPErrorCodes.RequestFailed
        raise JsonRpcException(f"{error.message}. {error.hint}", failed) from error
    changes: list[lsp.TextDocumentEdit | lsp.RenameFile] = []
    for path, text in texts.items():
        # An editor keeps a file's byte order mark out of its text.
        if edits := checkout.positions(checkout.text(path)).edits(text.removeprefix("\ufeff")):
            document = lsp.OptionalVersionedTextDocumentIdentifier(checkout.uri(path))
            changes.append(lsp.TextDocumentEdit(document, edits))
    if new.path != old.path:
        changes.append(lsp.RenameFile(checkout.uri(old.path), checkout.uri(new.path)))
    return lsp.WorkspaceEdit(document_changes=changes)


def _start_of(checkout: Checkout, ticket: Ticket) -> lsp.Location:
    start = lsp.Position((ticket.line or 1) - 1, 0)
    return lsp.Location(checkout.uri(ticket.path), lsp.Range(start, start))
