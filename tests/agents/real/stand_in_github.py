"""As much of GitHub as tracker's calls to gh and git reach, for `o/r` and its forks.

It is an HTTPS proxy that answers every request itself, so gh uses the host names and the paths that
it would use for real. Its state is a file, which a test reads and edits between commands.
"""

import json
import os
import re
import ssl
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from urllib.parse import parse_qsl, urlencode, urlsplit

from scripted_model import PORT, URL, start_loopback

ENTERPRISE = "github.example.test"
HOSTS = ("github.com", ENTERPRISE)
REPOSITORY = {
    "id": "repository",
    "name": "r",
    "owner": {"login": "o"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class Refusal(Exception):
    pass


class GitHub:
    """The server's folder: its state, its certificate and its bare repository."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.bare = self.folder / "o/r.git"
        self.certificate, self.key = self.folder / "certificate.pem", self.folder / "key.pem"
        self._file = self.folder / "state.json"

    @classmethod
    def create(cls, folder):
        github = cls(folder)
        subprocess.run(["git", "init", "-q", "--bare", github.bare], check=True)
        github.git("config", "http.receivepack", "true")
        names = ",".join(f"DNS:{host}" for host in (*HOSTS, "api.github.com"))
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        subject = ("-subj", "/CN=stand-in", "-addext", f"subjectAltName={names}")
        files = ("-keyout", github.key, "-out", github.certificate)
        command = ["openssl", "req", "-x509", *key, *subject, *files]
        subprocess.run(command, check=True, capture_output=True)
        # `rest` maps a path to an object, or to a list that is served in pages. A request that
        # matches a pattern in `failing` gets an error. With `overlap`, a page starts that many
        # items early, as when issues are opened while the list is read.
        empty = {"pulls": [], "rest": {}, "failing": [], "overlap": 0, "requests": []}
        github._file.write_text(json.dumps({"host": "github.com", **empty}))
        return github

    def variables(self):
        return {
            "HTTPS_PROXY": URL,
            "SSL_CERT_FILE": str(self.certificate),
            "GIT_SSL_CAINFO": str(self.certificate),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "0",
        }

    def git(self, *args):
        done = subprocess.run(["git", "-C", self.bare, *args], capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout.strip()

    @property
    def state(self):
        return json.loads(self._file.read_text())

    @contextmanager
    def editing(self):
        state = self.state
        yield state
        self._file.write_text(json.dumps(state))

    def set(self, **values):
        with self.editing() as state:
            state.update(values)

    def end(self, number, how):
        """Close or merge a pull request. Its last commit stays under `refs/pull/`."""
        with self.editing() as state:
            pull = state["pulls"][number - 1]
            pull.update(state=how, headRefOid=self.git("rev-parse", pull["headRefName"]))
        self.git("update-ref", f"refs/pull/{number}/head", pull["headRefOid"])


def graphql(state, query, variables):
    pulls, given = state["pulls"], variables.get("input", {})
    if "projectCards" in query:
        raise Refusal(
            "Projects (classic) is being deprecated (repository.pullRequest.projectCards)"
        )
    if "createPullRequest" in query:
        pull = create(state, given)
        return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}
    if found := re.search("markPullRequestReadyForReview|convertPullRequestToDraft", query):
        (pull,) = (pull for pull in pulls if pull["id"] == given["pullRequestId"])
        pull["isDraft"] = found[0].endswith("Draft")
        return {found[0]: {"pullRequest": {"id": pull["id"]}}}
    if "pullRequest(number" in query:
        return {"repository": {"pullRequest": pulls[variables["pr_number"] - 1]}}
    if "pullRequests(" in query:
        branch = variables.get("headBranch") or variables["headRefName"]
        states = variables.get("state") or variables.get("states") or ["OPEN", "CLOSED", "MERGED"]
        found = [p for p in reversed(pulls) if p["headRefName"] == branch and p["state"] in states]
        return {"repository": {"pullRequests": {"nodes": found, "totalCount": len(found)}}}
    if "query RepositoryInfo" in query:
        return {"repository": REPOSITORY}
    if "__type" in query:
        return {}
    raise Refusal(f"The stand-in does not know this query: {query}")


def create(state, given):
    fork, _, branch = given["headRefName"].rpartition(":")
    head = {"headRefName": branch, "headRepositoryOwner": {"login": fork or "o"}}
    if any(head.items() <= p.items() and p["state"] == "OPEN" for p in state["pulls"]):
        raise Refusal(f"A pull request already exists for {fork or 'o'}:{branch}.")
    if len(given["body"]) > 65_536:
        raise Refusal("Body is too long (maximum is 65536 characters)")
    number = len(state["pulls"]) + 1
    pull = {name: given[name] for name in ("title", "body", "baseRefName")} | {
        **head,
        "isCrossRepository": bool(fork),
        "id": f"pull{number}",
        "number": number,
        "url": f"https://{state['host']}/o/r/pull/{number}",
        "state": "OPEN",
        "isDraft": given["draft"],
    }
    state["pulls"].append(pull)
    return pull


def page(items, url, overlap):
    """One page of a list, and the header that leads to the next."""
    query = dict(parse_qsl(url.query))
    size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    start = (number - 1) * (size - overlap)
    following = url._replace(query=urlencode(query | {"page": number + 1})).geturl()
    headers = {"Link": f'<{following}>; rel="next"'} if start + size < len(items) else {}
    return items[start : start + size], headers


def api(state, method, url, body):
    """The status, the JSON and the headers of the reply."""
    request = f"{method} {url.geturl()} {body}"
    state["requests"].append(request)
    if any(re.search(pattern, request) for pattern in state["failing"]):
        return 502, {"message": "Server Error"}, {}
    root = "api.github.com/" if state["host"] == "github.com" else f"{state['host']}/api/(?:v3/)?"
    found = re.fullmatch(f"{root}(.*)", url.netloc + url.path)
    path = found[1] if found else ""
    if path == "graphql":
        asked = json.loads(body)
        try:
            return 200, {"data": graphql(state, asked["query"], asked.get("variables") or {})}, {}
        except Refusal as refusal:
            return 200, {"errors": [{"message": str(refusal)}]}, {}
    if method == "PATCH" and (found := re.fullmatch(r"repos/o/r/pulls/(\d+)", path)):
        pull = state["pulls"][int(found[1]) - 1]
        pull["body"] = json.loads(body)["body"]
        return 200, pull, {}
    match state["rest"].get(path) if method == "GET" else None:
        case list(items):
            return 200, *page(items, url, state["overlap"])
        case dict(item):
            return 200, item, {}
    return 404, {"message": "Not Found"}, {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)
        self.close_connection = True

    def answer(self):
        url, body = urlsplit(f"https://{self.headers['Host']}{self.path}"), self.body()
        if re.match(r"/\w+/r\.git/", url.path):
            self.send(200, *self.git(url, body))
            return
        with self.server.lock, self.server.github.editing() as state:
            status, reply, headers = api(state, self.command, url, body.decode())
        kind = {"Content-Type": "application/json; charset=utf-8"}
        self.send(status, json.dumps(reply, ensure_ascii=False).encode(), headers | kind)

    do_GET = do_POST = do_PATCH = answer

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def git(self, url, body):
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=env)
        head, _, content = reply.partition(b"\r\n\r\n")
        return content, dict(line.split(": ", 1) for line in head.decode().splitlines())

    def send(self, status, content, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def serve(folder):
    """In a new network namespace: serve this folder, and say when it is ready."""
    start_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.github, server.lock = GitHub(folder), Lock()
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(server.github.certificate, server.github.key)
    print("ready", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1])
