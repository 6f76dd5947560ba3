"""Writes a model's whole repository. `export`, `push` and the end of training all come here."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

from modeling_siamesebert.inference.saving import remember_folder, write_model
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.manifest import digest, write_manifest
from modeling_siamesebert.publishing.card import model_card
from modeling_siamesebert.publishing.destination import check_folder, earlier_export
from modeling_siamesebert.storage import staged_folder

Extra = Callable[[SiameseBert, Path], None]

# What the code of each format needs. Asking an endpoint for more than it has would break its own server.
_REQUIREMENTS = {1: "torch>=2.13\ntransformers>=5.27.1,<6\n", 2: "torch>=2.5\ntransformers>=4.51\n"}


def export_model(
    model: SiameseBert, folder: str | Path, extras: Sequence[Extra] = (), *, repo_id: str | None = None
) -> None:
    """Write code, config, tokenizer, weights, card and endpoint handler.

    Args:
        folder: A new or empty folder, or an earlier export. Files that no export wrote are left alone.
        extras: Each adds flat files to the staging folder, before it takes the earlier export's place.
        repo_id: The model's name on the Hub, for the card's snippet.

    Example:
        >>> export_model(SiameseBert(), "my-model")
    """
    folder = Path(folder).expanduser()
    check_folder(folder)
    with staged_folder(folder, partial(earlier_export, folder)) as staging:
        write_model(model.model, model.tokenizer, staging)
        (staging / "README.md").write_text(f"{model_card(model, repo_id)}\n", encoding="utf-8")
        (staging / "handler.py").write_bytes((files(__package__) / "handler.py").read_bytes())
        (staging / "requirements.txt").write_text(
            _REQUIREMENTS[model.config.format_version], encoding="utf-8"
        )
        for extra in extras:
            extra(model, staging)
        write_manifest(staging, {file.name: digest(file) for file in sorted(staging.iterdir())})
    remember_folder(model.model, folder)
