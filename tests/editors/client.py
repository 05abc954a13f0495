import asyncio

from lsprotocol import types as lsp

from sandbox import PATIENCE


class Editor:
    """A client of the real server, in which `|` in a text marks the cursor."""

    def __init__(self, client, repo):
        self.client, self.repo = client, repo
        self.texts, self.hints_changed = {}, asyncio.Event()

    async def start(self, encoding="utf-16"):
        self.client.feature(lsp.WORKSPACE_INLAY_HINT_REFRESH)(lambda _: self.hints_changed.set())
        able = lsp.ClientCapabilities(
            general=lsp.GeneralClientCapabilities(position_encodings=[encoding]),
            workspace=lsp.WorkspaceClientCapabilities(
                inlay_hint=lsp.InlayHintWorkspaceClientCapabilities(refresh_support=True)
            ),
            text_document=lsp.TextDocumentClientCapabilities(
                publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities()
            ),
        )
        await self.client.initialize_session(lsp.InitializeParams(able, root_uri=self.uri("")))

    def uri(self, path):
        return (self.repo.path / path).as_uri()

    def type(self, path, text=None):
        """Open or change a file without saving it. Gives the file and the cursor."""
        text = self.repo.read(path) if text is None else text
        above = text.partition("|")[0].split("\n")
        uri, text = self.uri(path), text.replace("|", "", 1)
        if path in self.texts:
            whole = [lsp.TextDocumentContentChangeWholeDocument(text)]
            named = lsp.VersionedTextDocumentIdentifier(2, uri)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(named, whole))
        else:
            item = lsp.TextDocumentItem(uri, "markdown", 1, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        cursor = lsp.Position(len(above) - 1, len(above[-1].encode("utf-16-le")) // 2)
        return {"text_document": lsp.TextDocumentIdentifier(uri), "position": cursor}

    async def problems(self, path, *codes):
        """Wait until a file has exactly these problems, and give them."""
        async with asyncio.timeout(PATIENCE):
            while True:
                shown = self.client.diagnostics.get(self.uri(path))
                if shown is not None and sorted(it.code for it in shown) == sorted(codes):
                    return shown
                await asyncio.sleep(0.005)

    async def complete(self, path, text):
        params = lsp.CompletionParams(**self.type(path, text))
        found = await self.client.text_document_completion_async(params)
        return found and {it.label: it.detail for it in found.items}

    async def hints(self, path):
        whole = lsp.Range(lsp.Position(0, 0), lsp.Position(999, 0))
        params = lsp.InlayHintParams(lsp.TextDocumentIdentifier(self.uri(path)), whole)
        found = await self.client.text_document_inlay_hint_async(params)
        return found and [it.label for it in found]

    async def fixes(self, path, text):
        at = self.type(path, text)
        place = lsp.Range(at["position"], at["position"])
        params = lsp.CodeActionParams(at["text_document"], place, lsp.CodeActionContext([]))
        found = await self.client.text_document_code_action_async(params)
        edits = {it.title: it.edit.changes[self.uri(path)] for it in found}
        return {title: self.edited(self.texts[path], some) for title, some in edits.items()}

    @staticmethod
    def edited(text, edits):
        lines = text.splitlines(keepends=True)
        for edit in reversed(edits):
            lines[edit.range.start.line : edit.range.end.line] = [edit.new_text]
        return "".join(lines)
