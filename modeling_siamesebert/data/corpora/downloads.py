"""Public data files: from a folder of the user's, or from pinned addresses with a checksum."""

import csv
import hashlib
import io
import logging
import os
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from huggingface_hub import cached_assets_path

from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.storage import staged_file

logger = logging.getLogger(__name__)

FOLDER_VARIABLE = "SIAMESEBERT_DATA"
MIRROR_VARIABLE = "SIAMESEBERT_DATA_MIRROR"
_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30

DataDir = str | Path | None


def public_file(name: str, data_dir: DataDir = None) -> Path:
    """The local path of a file listed in sources.tsv, such as `stsb/sts-dev.csv`."""
    address, checksum = next(row[1:] for row in bundled_rows("sources.tsv") if row[0] == name)
    url = f"{os.environ.get(MIRROR_VARIABLE, _HOST).rstrip('/')}/{address}"
    source = f"{PurePosixPath(name).name} from inside {url}" if _is_packed(name, url) else url

    if folder := data_dir or os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise InputError(f"{path} is missing: fetch {source} and put it there")
        if _sha256(path.read_bytes()) != checksum:
            logger.warning("%s differs from the published file, so its results are not comparable", path)
        return path

    path = cached_assets_path("siamesebert", "data", "public") / name
    if path.is_file() and _sha256(path.read_bytes()) == checksum:
        return path
    try:
        content = _download(url, path.name)
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        raise InputError(
            f"could not download {name} ({error}): fetch {source}, save it as FOLDER/{name}, "
            f"and pass --data_dir FOLDER or set {FOLDER_VARIABLE}"
        ) from error
    if _sha256(content) != checksum:
        raise InputError(f"{source} does not match its checksum {checksum}; it was not used")
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged_file(path) as draft:
        draft.write_bytes(content)
    return path


def _download(url: str, filename: str) -> bytes:
    logger.warning("Downloading %s", url)
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        content = response.read()
    if not _is_packed(filename, url):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            if PurePosixPath(member).name == filename:
                return archive.read(member)
    raise zipfile.BadZipFile(f"no {filename} in the archive")


def _is_packed(name: str, url: str) -> bool:
    return url.endswith(".zip") and not name.endswith(".zip")


def public_lines(name: str, data_dir: DataDir = None) -> list[str]:
    """Cut at line feeds alone: the files that go line by line have other breaks inside their texts."""
    return public_file(name, data_dir).read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")


def public_records(name: str, data_dir: DataDir = None) -> list[dict[str, str]]:
    with public_file(name, data_dir).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
