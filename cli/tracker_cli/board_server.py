"""Serves the board on loopback. It answers three requests, and none of them names a file."""

import json
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qs

from tracker import board, logs
from tracker.errors import TrackerError
from tracker.queries import Moment
from tracker.views import plain

_ADDRESS = "127.0.0.1"
# Another site can point its own name at loopback, but cannot make a browser send one of these.
_HOSTS = (_ADDRESS, "localhost", "[::1]")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Writing is the only way to learn that a page has gone.
_HEARTBEAT = 30


class Server(ThreadingHTTPServer):
    """Listens at once. `publish` a first moment before serving."""

    request_queue_size = 64

    def __init__(self, port: int) -> None:
        try:
            super().__init__((_ADDRESS, port), _Handler)
        except OSError as error:
            message = f"cannot listen on port {port}: {error.strerror}"
            hint = "Choose another with `--port N`, or leave `--port` out to get a free one."
            raise TrackerError("port-unavailable", message, hint) from error
        self.url = f"http://{_ADDRESS}:{self.server_address[1]}/"
        self.changed = threading.Condition()

    def publish(self, moment: Moment) -> None:
        shown = board.of_overview(moment.project, moment.snapshot, moment.overview)
        text = json.dumps(plain(shown))
        with self.changed:
            self.moment, self.board, self.json = moment, shown, text
            self.changed.notify_all()

    def server_bind(self) -> None:
        """`HTTPServer` would look its own name up in the DNS, which can hang when offline."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        path, _, self._query = self.path.partition("?")
        route = {"/": self._page, "/events": self._events, "/log": self._log}.get(path)
        hosts = self.headers.get_all("Host") or [""]
        if len(hosts) > 1 or not _is_local(hosts[0]):
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url}")
        elif route is None:
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            route()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not news."""

    def _page(self) -> None:
        self._begin("text/html")
        self.wfile.write(board.render(self.server.board, live=True).encode())

    def _events(self) -> None:
        self._begin("text/event-stream")
        self.wfile.write(b"retry: 1000\n\n")
        sent = None
        while True:
            with self.server.changed:
                if sent is self.server.json:
                    self.server.changed.wait(_HEARTBEAT)
                latest = self.server.json
            self.wfile.write(b":\n\n" if latest is sent else f"data: {latest}\n\n".encode())
            sent = latest

    def _log(self) -> None:
        """A log grows while nothing else changes, so an open panel asks for it."""
        project, snapshot, *_ = self.server.moment
        ticket = parse_qs(self._query).get("ticket", [""])[0]
        if attempt := snapshot.attempt(ticket):
            self._begin("text/plain")
            self.wfile.write(logs.last_output(project.repository, ticket, attempt.number).encode())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _begin(self, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", **_HEADERS}.items():
            self.send_header(name, value)
        self.end_headers()


def _is_local(host: str) -> bool:
    """Any port will do, since a tunnel may forward another."""
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).lower() in _HOSTS
