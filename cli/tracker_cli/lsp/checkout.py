"""One checkout for an editor: its open files, and the thread that keeps its problems current."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from tracker.language import File, Problem, Session, place_of
from tracker_cli.lsp.positions import Positions

# Up to so many tickets, all are read again at each keystroke. With more, the edited file is checked
# by itself at once, and the others when typing has paused for `_PAUSE` seconds.
_FEW = 300
_PAUSE = 0.3
# A lease runs out with no event.
_LONGEST_WAIT = 30.0
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class Checkout:
    def __init__(
        self,
        server: LanguageServer,
        session: Session,
        seen_as: Path,
        in_loop: Callable[[Callable[[], None]], object],
    ) -> None:
        """`seen_as` is the editor's path for its top. `in_loop` calls in the server's thread."""
        self._server, self._seen_as, self._in_loop = server, seen_as, in_loop
        self.session = session
        # Replaced and never changed, so that the thread can tell whether its reading is stale.
        self.texts: dict[str, str] = {}
        self._uris: dict[str, str] = {}
        self._shown: dict[str, object] = {}
        self._has_read = threading.Event()
        self._watcher = session.watcher
        threading.Thread(target=self._follow, daemon=True).start()

    def open(self, path: str, uri: str, text: str) -> None:
        self._uris[path] = uri
        self.texts = {**self.texts, path: text}
        state = self.session.state
        if state and self._is_large and path in state.catalog.paths:
            self._show(path, File(state, path, text).problems())
        if not state or state.reads(path) or self.session.may_read(path):
            self._watcher.signal()

    def close(self, path: str) -> None:
        self.texts = {it: text for it, text in self.texts.items() if it != path}
        self._watcher.signal()

    def file(self, path: str) -> File | None:
        """None for a file that is no ticket or plan."""
        self.catch_up()
        state = self.session.state
        return File(state, path, self.text(path)) if state and state.reads(path) else None

    def catch_up(self) -> None:
        """Wait for the first reading. Where reading is quick, also take in the latest edit."""
        self._has_read.wait()
        if not self._is_large and self.session.open_files is not self.texts:
            self._read()

    def text(self, path: str) -> str:
        if path in self.texts:
            return self.texts[path]
        with suppress(OSError), (self.session.top / path).open("rb") as file:
            return file.read(16 << 20).decode("utf-8-sig", "replace")
        return ""

    def uri(self, path: str) -> str:
        return self._uris.get(path) or uris.from_fs_path(str(self._seen_as / path)) or ""

    def positions(self, text: str) -> Positions:
        encoding = self._server.workspace.position_encoding or "utf-16"
        return Positions(text, lsp.PositionEncodingKind(encoding).value)

    def diagnostics(self, path: str, problems: Sequence[Problem]) -> list[lsp.Diagnostic]:
        text = self.text(path) if problems else ""
        positions = self.positions(text)
        return [
            lsp.Diagnostic(
                positions.range(place_of(text, it)),
                it.message,
                _SEVERITIES[it.severity],
                it.code,
                source="tracker",
            )
            for it in problems
        ]

    @property
    def _is_large(self) -> bool:
        state = self.session.state
        return bool(state and len(state.catalog.tickets) > _FEW)

    def _follow(self) -> None:
        watched: tuple[str, ...] | None = None
        while True:
            self._read()
            state = self.session.state
            paths = state.project.store.paths if state else ()
            if paths != watched:
                self._watcher.watch(watched := paths)
                # Files may have changed before the watch began.
                self._watcher.signal()
            self._watcher.wait(_LONGEST_WAIT, _PAUSE if self._is_large else 0.01)

    def _read(self) -> None:
        try:
            self.session.read(self.texts)
        except Exception as error:
            # The next edit may well be readable, so the thread must go on.
            message = lsp.LogMessageParams(lsp.MessageType.Error, f"tracker: {error!r}")
            self._in_loop(lambda: self._server.window_log_message(message))
        self._has_read.set()
        self._in_loop(self._show_all)

    def _show_all(self) -> None:
        read, state, fault = self.session.open_files or {}, self.session.state, self.session.fault
        problems = {**(state.problems if state else {}), **({fault.path: [fault]} if fault else {})}
        opened = (it for it in self.texts if state and state.reads(it))
        for path in dict.fromkeys([*opened, *problems, *self._shown]):
            if self.texts.get(path) is read.get(path):
                self._show(path, problems.get(path, []))
        workspace = self._server.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self._server.workspace_inlay_hint_refresh(None)

    def _show(self, path: str, problems: Sequence[Problem]) -> None:
        shown = {*problems}, self.texts.get(path)
        if self._shown.get(path) != shown:
            found = self.diagnostics(path, problems)
            self._server.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(self.uri(path), found)
            )
        self._shown[path] = shown
        state = self.session.state
        if not problems and not (path in self.texts and state and state.reads(path)):
            del self._shown[path]
