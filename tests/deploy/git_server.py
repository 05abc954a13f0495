"""`git_server.py FOLDER`: git over HTTP with a password, for a network namespace of its own."""

import base64
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

PORT = 8080


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'tracker:dummy').decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        env = {
            "GIT_PROJECT_ROOT": sys.argv[1],
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "tracker",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = ["git", "http-backend"]
        reply = subprocess.run(backend, input=body, env=os.environ | env, stdout=subprocess.PIPE)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply.stdout)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    # `HTTPServer` would look its own name up.
    server_bind = TCPServer.server_bind


if __name__ == "__main__":
    with Server(("", PORT), Handler) as server:
        print("ready", flush=True)
        server.serve_forever()
