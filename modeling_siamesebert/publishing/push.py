"""Uploads a fresh export to the Hub, in one commit."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.utils import HFValidationError, httpx, validate_repo_id

from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.manifest import MANIFEST, read_manifest
from modeling_siamesebert.publishing.folder import Extra, export_model

logger = logging.getLogger(__name__)

_HOW_TO_LOG_IN = "run `hf auth login`, or set HF_TOKEN, with a token that may write"
_HUB_ERRORS = (httpx.HTTPError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Target:
    """Where a model goes. Unless `public`, it goes to no repository that others can read."""

    repo_id: str
    public: bool = False
    branch: str | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            validate_repo_id(self.repo_id)
        except HFValidationError:
            raise InputError(f"{self.repo_id} is not a repository's name, like user/my-model") from None

    def api(self) -> HfApi:
        token = (self.token or get_token() or "").strip()
        if not token:
            raise InputError(f"pushing needs a Hub token: {_HOW_TO_LOG_IN}")
        # An HTTP library would quote it in its complaint.
        if not (token.isascii() and token.isprintable()):
            raise InputError("the Hub token holds characters that no token has; copy it again")
        return HfApi(token=token)


def check_access(target: Target) -> None:
    """Refuse now, before hours of training, a push that is sure to fail. It changes nothing on the Hub."""
    api = target.api()
    try:
        user = api.whoami()
        repo_id = target.repo_id if "/" in target.repo_id else f"{user['name']}/{target.repo_id}"
        _check_may_write(api, user, repo_id)
        _check_visibility(api, repo_id, target.public)
    except InputError:
        raise
    except _HUB_ERRORS as error:
        if isinstance(error, HfHubHTTPError) and error.response.status_code == 401:
            raise InputError(f"the Hub refused the token: {_HOW_TO_LOG_IN}") from error
        logger.warning("Could not check the token with the Hub: %s", first_line(error))


def push_model(model: SiameseBert, target: Target, extras: Sequence[Extra] = ()) -> str:
    """Create the repository if need be, upload the model, and return the repository's address.

    Example:
        >>> push_model(SiameseBert("runs/finetune"), Target("user/my-model"))
    """
    api = target.api()
    with _hub_errors(target):
        url = api.create_repo(target.repo_id, private=not target.public, exist_ok=True)
        _check_visibility(api, url.repo_id, target.public)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        export_model(model, folder, extras, repo_id=url.repo_id)
        with _hub_errors(target):
            if target.branch:
                api.create_branch(url.repo_id, branch=target.branch, exist_ok=True)
            added = {file.name: CommitOperationAdd(file.name, file) for file in sorted(folder.iterdir())}
            # Left in place, an earlier model's ONNX file, say, would pass for this one's.
            stale = _earlier_files(api, url.repo_id, target.branch, Path(scratch, "cache")) - added.keys()
            # Not `upload_folder`, which may split its work into several commits.
            api.create_commit(
                url.repo_id,
                [*added.values(), *map(CommitOperationDelete, sorted(stale))],
                commit_message="Upload SiameseBERT model",
                revision=target.branch,
            )
    return str(url)


def files_to_push(model: SiameseBert, target: Target, extras: Sequence[Extra] = ()) -> dict[str, int]:
    """Each file's size in bytes, by name. This needs neither a token nor the network."""
    with tempfile.TemporaryDirectory() as folder:
        export_model(model, folder, extras, repo_id=target.repo_id)
        return {file.name: file.stat().st_size for file in sorted(Path(folder).iterdir())}


def _check_may_write(api: HfApi, user: dict[str, Any], repo_id: str) -> None:
    token = user.get("auth", {}).get("accessToken", {})
    if token.get("role") == "read":
        raise InputError(f"the Hub token may only read: {_HOW_TO_LOG_IN}")
    refusal = InputError(f"the Hub token may not write to {repo_id}: {_HOW_TO_LOG_IN} there")
    try:
        api.auth_check(repo_id, write=True)
    except HfHubHTTPError as error:
        if error.response.status_code == 403:
            raise refusal from error
        if not isinstance(error, RepositoryNotFoundError):
            raise
    else:
        return

    # The repository is to be made, so its owner decides.
    owner = repo_id.partition("/")[0].casefold()
    if "fineGrained" in token:
        # Such a token may be told nothing of the user's organisations, but lists what it may write to.
        scopes = token["fineGrained"].get("scoped", [])
        writable = [
            scope["entity"].get("name", "") for scope in scopes if "repo.write" in scope["permissions"]
        ]
        if owner not in map(str.casefold, writable):
            raise refusal
    else:
        teams = [team["name"] for team in user.get("orgs", []) if team.get("roleInOrg") != "read"]
        if owner not in map(str.casefold, [user["name"], *teams]):
            raise InputError(
                f"{user['name']} may not create {repo_id}; push to {' or '.join([user['name'], *teams])}"
            )


def _check_visibility(api: HfApi, repo_id: str, public: bool) -> None:
    """The Hub ignores `private` for a repository that exists."""
    try:
        private = api.model_info(repo_id).private
    except RepositoryNotFoundError:
        return
    if private is False and not public:
        raise InputError(
            f"{repo_id} exists and is public; choose another name, or pass --public "
            "(in training, --hub_private_repo false)"
        )
    if private and public:
        logger.warning("%s is private, and stays so until you change that in its settings", repo_id)


def _earlier_files(api: HfApi, repo_id: str, branch: str | None, cache: Path) -> set[str]:
    present = set(api.list_repo_files(repo_id, revision=branch))
    if MANIFEST not in present:
        return set()
    manifest = api.hf_hub_download(repo_id, MANIFEST, revision=branch, cache_dir=cache)
    return read_manifest(Path(manifest)).keys() & present


@contextmanager
def _hub_errors(target: Target) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _HUB_ERRORS as error:
        # The reasons for refusing a card follow its first line.
        reason = " ".join(str(error).split()) if isinstance(error, ValueError) else first_line(error)
        if isinstance(error, HfHubHTTPError):
            status = error.response.status_code
            reason = f"the Hub answered {status}, {error.server_message or error.response.reason_phrase}"
            reason += f"; {_HOW_TO_LOG_IN} there" if status in (401, 403) else ""
        raise InputError(f"could not push to {target.repo_id}: {reason}") from error
