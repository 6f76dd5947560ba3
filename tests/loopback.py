"""Stand-ins for the Hub and for an Inference Endpoint, on the loopback interface."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants
from huggingface_hub.utils import httpx

TOKEN, READ_TOKEN = "hf_standInWrite", "hf_standInRead"
FINE_TOKEN, FINE_READ_TOKEN = "hf_standInFine", "hf_standInFineRead"
# Each token's role, and where it may write.
_TOKENS = {
    TOKEN: ("write", ["user", "team"]),
    READ_TOKEN: ("read", []),
    FINE_TOKEN: ("fineGrained", ["user"]),
    FINE_READ_TOKEN: ("fineGrained", []),
}
_TEAMS = [{"name": "team", "roleInOrg": "write"}, {"name": "library", "roleInOrg": "read"}]
_REPO_PATH = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([a-z-]+)/([^/]+)(?:/(.+))?)?")


@contextmanager
def serving(answer):
    """Yield the address of a server that calls `answer(path, body, headers)` for (status, body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, headers = answer(unquote(urlsplit(self.path).path), body, self.headers)
            if not isinstance(content, bytes):
                content, headers = (
                    json.dumps(content).encode(),
                    {"Content-Type": "application/json", **headers},
                )
            self.send_response(status)
            for key, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(key, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_HEAD = do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def confined_to(address):
    """Point the Hub's client at `address`. A request for anywhere else fails the test, unsent."""
    send = httpx.Client.send

    def checked(client, request, **options):
        if not str(request.url).startswith(address):
            pytest.fail(f"a request for {request.url} would have left the stand-in")
        return send(client, request, **options)

    with pytest.MonkeyPatch.context() as patch:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        patch.setattr(constants, "ENDPOINT", address)
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        patch.setattr(httpx.Client, "send", checked)
        yield


def endpoint(handler):
    """Answers as Inference Endpoints do: an exception becomes status 400 with its message."""

    def answer(path, body, headers):
        try:
            return 200, handler(json.loads(body)), {}
        except ValueError as error:
            return 400, {"error": str(error)}, {}

    return answer


@dataclass
class Repository:
    private: bool
    branches: dict = field(default_factory=lambda: {"main": {}})
    commits: int = 0

    @property
    def files(self):
        return self.branches["main"]


class Hub:
    """Keeps the repositories of one account, `user`, in memory. Every file is a regular one, not LFS."""

    def __init__(self):
        self.repositories = {}
        self.requests = []
        self.is_full = False
        self.card_faults = []
        self._snapshots = {}

    def __call__(self, path, body, headers):
        self.requests.append(path)
        role, writable = _TOKENS.get(headers.get("Authorization", "").removeprefix("Bearer "), (None, []))
        if (body or path == "/api/whoami-v2") and not role:
            return 401, {"error": "Invalid credentials"}, {}
        if body and not writable:
            return 403, {"error": "Forbidden"}, {}
        if path == "/api/whoami-v2":
            permissions = ["repo.content.read", *["repo.write"] * bool(writable)]
            scoped = [{"entity": {"type": "user", "name": "user"}, "permissions": permissions}]
            token = {"role": role} | ({role: {"scoped": scoped}} if role == "fineGrained" else {})
            return 200, {"name": "user", "orgs": _TEAMS, "auth": {"accessToken": token}}, {}
        if path == "/api/validate-yaml":
            return (
                400 if self.card_faults else 200,
                {"errors": [{"message": m} for m in self.card_faults]},
                {},
            )
        address = f"http://{headers['Host']}"
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization'] or 'user'}/{request['name']}"
            status = 409 if name in self.repositories else 200
            self.repositories.setdefault(name, Repository(request.get("visibility") == "private"))
            return status, {"url": f"{address}/{name}"}, {}

        match = _REPO_PATH.fullmatch(path)
        repository = match and self.repositories.get(match[1])
        if not repository or (repository.private and not role):
            return 404, b"", {"X-Error-Code": "RepoNotFound"}
        name, action, revision, file = match.groups()
        if action == "auth-check":
            return 200 if name.partition("/")[0] in writable else 403, {}, {}
        if action == "branch":
            repository.branches.setdefault(revision, dict(repository.files))
            return 200, {}, {}
        files = repository.branches.get(revision or "main", self._snapshots.get(revision))
        if files is None:
            return 404, b"", {"X-Error-Code": "RevisionNotFound"}
        sha = hashlib.sha1(f"{name} {repository.commits} {sorted(files)}".encode()).hexdigest()
        sha = revision if revision in self._snapshots else sha
        self._snapshots[sha] = dict(files)
        if action == "preupload":
            modes = [{**f, "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]]
            return 200, {"files": modes}, {}
        if action == "commit":
            if self.is_full:
                return 400, {"error": "Storage is full"}, {}
            _commit(files, body)
            repository.commits += 1
            return 200, {"commitUrl": f"{address}/{name}/commit/{sha}", "commitOid": sha}, {}
        if action == "resolve" and file in files:
            return 200, files[file], {"X-Repo-Commit": sha, "ETag": hashlib.sha256(files[file]).hexdigest()}
        if file:
            return 404, b"", {"X-Repo-Commit": sha, "X-Error-Code": "EntryNotFound"}
        if action == "tree":
            return 200, [{"type": "file", "path": f, "size": len(files[f]), "oid": sha} for f in files], {}
        siblings = [{"rfilename": f} for f in files]
        return 200, {"id": name, "sha": sha, "private": repository.private, "siblings": siblings}, {}


def _commit(files, body):
    for line in map(json.loads, body.splitlines()):
        if line["key"] == "file":
            files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        elif line["key"] == "deletedFile":
            del files[line["value"]["path"]]
