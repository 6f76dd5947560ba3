"""Writes a model's whole repository. `export`, `push` and the end of training all come here."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.publishing.card import model_card
from modeling_siamesebert.publishing.destination import staged
from modeling_siamesebert.publishing.requirements import requirements_text

Extra = Callable[[SiameseBert, Path], None]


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
    with staged(Path(folder).expanduser()) as staging:
        model.save_pretrained(staging)
        (staging / "README.md").write_text(f"{model_card(model, repo_id)}\n", encoding="utf-8")
        (staging / "handler.py").write_bytes((files(__package__) / "handler.py").read_bytes())
        # An endpoint's own transformers is older than the model needs.
        requirements = requirements_text("tokenizers", "torch", "transformers")
        (staging / "requirements.txt").write_text(requirements, encoding="utf-8")
        for extra in extras:
            extra(model, staging)
