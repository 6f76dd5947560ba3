"""Writes the demo as a Hugging Face Space."""

import shutil
from importlib.metadata import requires, version
from pathlib import Path

from huggingface_hub import SpaceCardData

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.publishing.destination import check_empty
from modeling_siamesebert.publishing.folder import export_model
from modeling_siamesebert.storage import staged_folder

_PACKAGE = Path(__file__).parent.parent
_APP = '''"""The SiameseBERT demo."""

import os
{imports}
from modeling_siamesebert import SiameseBert
from modeling_siamesebert.demo.app import serve

# A Space is reached through a proxy. Anywhere else, the page stays on this machine.
serve(SiameseBert({arguments}), "0.0.0.0" if "SPACE_ID" in os.environ else "127.0.0.1")
'''


def export_space(folder: Path, model: str | None = None, revision: str | None = None) -> None:
    """The Space carries a copy of this package and of a local model. It names any other model."""
    check_empty(folder, "a Space")
    if folder.resolve().is_relative_to(_PACKAGE.resolve()):
        raise InputError(f"{folder} is inside the package, which the Space copies; choose another folder")
    loaded = SiameseBert(model, revision=revision, dtype="float32") if model or revision else None
    with staged_folder(folder) as staging:
        shutil.copytree(_PACKAGE, staging / _PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        if loaded and model and Path(model).expanduser().is_dir():
            export_model(loaded, staging / "model")
            app = _APP.format(
                imports="from pathlib import Path\n", arguments='Path(__file__).parent / "model"'
            )
        else:
            app = _APP.format(imports="", arguments=f"{model!r}, revision={revision!r}" if model else "")
        texts = {"app.py": app, "README.md": _readme(), "requirements.txt": _requirements()}
        for name, text in texts.items():
            (staging / name).write_text(text, encoding="utf-8")


def _requirements() -> str:
    return "".join(f"{line}\n" for line in requires("siamesebert") or [] if "extra ==" not in line)


def _readme() -> str:
    data = SpaceCardData(
        title="SiameseBERT",
        sdk="gradio",
        sdk_version=version("gradio"),
        python_version="3.12",  # ZeroGPU has only this and 3.10.
        app_file="app.py",
        short_description="How close two Arabic texts are in meaning, from 0 to 5",
    )
    return (
        f"---\n{data.to_yaml()}\n---\n\n# SiameseBERT\n\n"
        "Type two Arabic texts to see their similarity from 0 to 5, and the reason for it.\n\n"
        "The code is under Apache-2.0. The model's weights have a licence of their own.\n"
    )
