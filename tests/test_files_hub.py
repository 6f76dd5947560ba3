"""Hub data set ids, against a stand-in Hub on the loopback interface."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from modeling_siamesebert.data.reading import read_corpus
from modeling_siamesebert.errors import InputError

COMMIT = "c0" * 20
FILES = {
    "train.csv": "sentence1,sentence2,score\nجملة أولى,جملة ثانية,4.5\nنص قصير,نص آخر,0.5\n".encode(),
    "test.csv": "sentence1,sentence2,score\nسؤال أول,سؤال ثان,2.0\n".encode(),
}

# The endpoint is fixed on import, hence a new process. The data set viewer lives on another host.
CLIENT = """
import json, datasets
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.reading import read_corpus

datasets.config.USE_PARQUET_EXPORT = False
for name, options in [
    ("team/pairs", {"split": "train"}),
    ("team/pairs", {}),
    ("team/pairs", {"split": "dev"}),
    ("team/pairs", {"subset": "ar-ar"}),
    ("team/absent", {}),
]:
    try:
        print(json.dumps(read_corpus(name, ReadOptions(**options)).pairs))
    except InputError as error:
        print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        name = path.rpartition("/")[2]
        if "team/pairs" not in path:
            self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif "/resolve/" in path and name in FILES:
            self.answer(200, FILES[name], {"ETag": hashlib.sha256(FILES[name]).hexdigest()})
        elif "/resolve/" in path or ("/tree/" in path and name != COMMIT):
            self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        elif "/tree/" in path:
            tree = [{"type": "file", "path": key, "size": len(FILES[key]), "oid": COMMIT} for key in FILES]
            self.answer(200, json.dumps(tree).encode(), {})
        else:
            self.answer(200, json.dumps({"id": "team/pairs", "sha": COMMIT}).encode(), {})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_hub_data_set_is_read_by_its_id(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("HF_")},
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
        }
        client = subprocess.run(
            [sys.executable, "-c", CLIENT], env=environment, capture_output=True, text=True
        )
        server.shutdown()
    assert client.returncode == 0, client.stderr
    train, no_split, bad_split, bad_subset, absent = client.stdout.splitlines()
    assert json.loads(train) == [["جملة أولى", "جملة ثانية", 4.5], ["نص قصير", "نص آخر", 0.5]]
    assert "train, test; choose one with --split" in no_split
    assert "--split" in bad_split and "dev" in bad_split
    assert "--subset" in bad_subset and "ar-ar" in bad_subset
    assert "no such file, and no data set" in absent


@pytest.mark.parametrize(
    "name", ["pairs", "pairs.csv", "dta/pairs.csv", "data/pairs", "./a/b", "a/b/c", "بيانات/أ"]
)
def test_a_mistyped_file_name_is_not_sent_to_the_hub(tmp_path, monkeypatch, name):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(InputError, match=r"no such file$"):
        read_corpus(name)
