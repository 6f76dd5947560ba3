"""Opens a model of format 1 with the code that was saved beside it, once that proves to be as released."""

import hashlib
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from huggingface_hub import constants
from transformers.utils import cached_file

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.storage import staged_file

_SHA256 = {
    "adapters": "b7dc15cf5ad74f5822ada96a30586a7b58b26bf6568d5603beb0d319d1a1c329",
    "aligned_head": "5992686608393b694356d36c57225bf9ed98ca6d7585b62eaf83ed847b25e8aa",
    "configuration_siamesebert": "c4ded3e238f5eabe17a3e384f6cc391646c57099d4d171f4b8e6afa941d333f4",
    "layout": "31e6746b6122fabc7e305caaad96af7281c38fb63d604cab83a736d52b5fe061",
    "lexicon": "5dc715c6d34ae43dcd3674acd73b123e76fcf1ad86692ea7aba57e5fc7cde467",
    "losses": "0624b3718ca4f8c42441f508122e503f5f995b463df7438be4332c723453badc",
    "modeling_siamesebert": "6b0315aedc35483378f23958fad809855d1f868b2b463ddb348541d377a847fe",
    "paper_head": "c32076c6f45f203694efc6a2df932716647aeeb4f55aae760e5c445dbf4d556c",
    "similarity_pipeline": "c554201ad594ce0c6795bfafbd5d2c12d8802539b980db411f1281fb8637a895",
    "spelling": "c3ff8100db65f2190bfcb8706ad33b7b7f5b0de9090942909231081704fd6472",
    "thesaurus": "06d44552ec31bd6c4b165ed2d00df82f0bcc252524bd64686fddfeb53a1dc176",
    "words": "dc73659a402881b0b20f9d60357d37e0d1d9cd8356b59f348b9f3fe1952a1197",
}
# Only checked copies are imported, never the model's folder, where a .pyc could stand in for its source.
# As submodules of this one they have a name by which another process can unpickle a model.
_CHECKED = Path(constants.HF_ASSETS_CACHE, "siamesebert", "format1")
__path__ = [str(_CHECKED)]


def model_class(name: str, revision: str) -> Any:
    sources = {}
    for module, checksum in _SHA256.items():
        path = cached_file(
            name, f"{module}.py", revision=revision, _raise_exceptions_for_missing_entries=False
        )
        # Git on Windows changes the line ends.
        source = Path(path).read_bytes().replace(b"\r\n", b"\n") if path else b""
        if hashlib.sha256(source).hexdigest() != checksum:
            raise InputError(
                f"{name} is in format 1, and its {module}.py is missing or not as released, so it is not "
                "run; copy that file from another model that siamesebert 0.1 saved"
            )
        sources[_CHECKED / f"{module}.py"] = source
    _CHECKED.mkdir(parents=True, exist_ok=True)
    for copy, source in sources.items():
        if not copy.is_file() or copy.read_bytes() != source:
            with staged_file(copy) as draft:
                draft.write_bytes(source)
    invalidate_caches()
    return import_module(f"{__name__}.modeling_siamesebert").SiameseBertForPairClassification
