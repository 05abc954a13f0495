"""Serves the board on loopback. No request names a file or carries a command."""

import json
import secrets
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from tracker import board
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.queries import Moment
from tracker.views import plain
from tracker_cli.board import actions, replies
from tracker_cli.board.address import Address
from tracker_cli.output import failure

_ADDRESS = "127.0.0.1"
# Another site can point its own name at loopback, but cannot make a browser send one of these.
_HOSTS = (_ADDRESS, "localhost", "[::1]")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# In seconds. Only so can a page tell a quiet server from one that is suspended.
_HEARTBEAT = 2
_LONGEST_REQUEST = 4 << 20


class BoardServer(ThreadingHTTPServer):
    """Listens at once. `publish` a first moment before serving."""

    request_queue_size = 64

    def __init__(self, address: Address, port: int | None, *, can_act: bool = False) -> None:
        """With no `port`, it takes the first of the address's that is free."""
        for one in (choices := [*address.ports, 0] if port is None else [port]):
            try:
                super().__init__((_ADDRESS, one), _Handler)
                break
            except OSError as error:
                if one == choices[-1]:
                    message = f"cannot listen on port {one}: {error.strerror}"
                    hint = "Choose another with `--port N`, or leave `--port` out."
                    raise TrackerError("port-unavailable", message, hint) from error
        # Other users of the machine can reach loopback too, so each request has a key.
        self.address, self.can_act = address, can_act
        key = address.acting_key if can_act else address.reading_key
        self.url = f"http://{_ADDRESS}:{self.server_address[1]}/?key={key}"
        self.changed = threading.Condition()
        self.json = ""

    def publish(self, moment: Moment) -> None:
        shown = board.of_overview(moment.project, moment.snapshot, moment.overview)
        # A page that is live has a clock of its own, and is sent only what is news.
        text = json.dumps(moment.project.secrets.mask_all(plain(shown._replace(now=""))))
        with self.changed:
            self.moment, self.board = moment, shown
            if text != self.json:
                self.json = text
                self.changed.notify_all()

    def project(self) -> Project:
        """A request has a thread of its own, and an open repository is not to be shared."""
        project = Project(self.moment.project.cwd)
        project.store.named.add(self.moment.project.store.named.paths)
        return project

    def server_bind(self) -> None:
        """`HTTPServer` would look its own name up in the DNS, which can hang when offline."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: BoardServer

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self._query = dict(parse_qsl(query))
        route = {"/": self._page, "/events": self._events}.get(path)
        reply, target = replies.ROUTES.get(path), self._query.get("target", "")
        key, address = self._query.pop("key", ""), self.server.address
        self._may_act = _is_key(key, address.acting_key)
        if not (self._host() and (self._may_act or _is_key(key, address.reading_key))):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open the address that was printed")
        elif route:
            route()
        elif reply and target in replies.targets(self.server.board):
            self._answer(lambda: reply(self.server.project(), target, self._query))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        """A change needs the key from the printed address, and the board's own origin."""
        length, host = self.headers.get("Content-Length", ""), self._host()
        if not self.server.can_act:
            self.send_error(HTTPStatus.NOT_IMPLEMENTED)
        elif not (
            host
            and self.headers.get_all("Origin") == [f"http://{host}"]
            and _is_key(self.headers.get("X-Tracker-Key", ""), self.server.address.acting_key)
        ):
            hint = "Open the address that `tracker board --edit` printed."
            self._json(
                failure(Refused("forbidden", "this page may not act", hint)), HTTPStatus.FORBIDDEN
            )
        elif self.path != "/act":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not (length.isascii() and length.isdecimal() and int(length[:12]) <= _LONGEST_REQUEST):
            self._json(
                failure(TrackerError("limit", "a request may have 4 MiB")), HTTPStatus.BAD_REQUEST
            )
        else:
            self._answer(lambda: self._act(self.rfile.read(int(length))))

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not news."""

    def _page(self) -> None:
        known = self.server.moment.project.secrets
        can_act = self.server.can_act and self._may_act
        page = board.render(self.server.board, known, live=True, can_act=can_act)
        self._begin("text/html")
        self.wfile.write(page.encode())

    def _events(self) -> None:
        self._begin("text/event-stream")
        self.wfile.write(b"retry: 1000\n\n")
        sent = None
        while True:
            with self.server.changed:
                if sent is self.server.json:
                    self.server.changed.wait(_HEARTBEAT)
                latest = self.server.json
            self.wfile.write(f"data: {'null' if latest is sent else latest}\n\n".encode())
            sent = latest

    def _act(self, data: bytes) -> object:
        try:
            request = json.loads(data)
        except (ValueError, RecursionError):
            request = None
        project, shown = self.server.project(), self.server.board
        return actions.perform(project, request, replies.targets(shown))

    def _answer(self, work: Callable[[], object]) -> None:
        try:
            result, status = work(), HTTPStatus.OK
        except UnicodeError:
            result = failure(TrackerError("bad-text", "that is not text"))
            status = HTTPStatus.BAD_REQUEST
        except (TrackerError, OSError) as error:
            result = failure(TrackerError.of(error))
            status = HTTPStatus.CONFLICT if isinstance(error, Refused) else HTTPStatus.BAD_REQUEST
        self._json(result, status)

    def _json(self, value: object, status: HTTPStatus) -> None:
        self._begin("application/json", status)
        self.wfile.write(
            json.dumps(self.server.moment.project.secrets.mask_all(plain(value))).encode()
        )

    def _host(self) -> str | None:
        hosts = self.headers.get_all("Host") or [""]
        return hosts[0] if len(hosts) == 1 and _is_local(hosts[0]) else None

    def _begin(self, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", **_HEADERS}.items():
            self.send_header(name, value)
        self.end_headers()


def _is_key(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), key.encode())


def _is_local(host: str) -> bool:
    """Any port will do, since a tunnel may forward another."""
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).lower() in _HOSTS
