"""A saved folder stands on its own."""

import ast
import json
import shutil
import sys

import pytest

from modeling_siamesebert import InputError, SiameseBert

LOAD_SAVE_LOAD = """
import json, torch
from transformers import AutoModel, AutoTokenizer
first, second = zip(*json.loads(sys.argv[1]))
results = []
for number, folder in enumerate(sys.argv[2:]):
    for again in (f"copy{number}", None):
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
        model = AutoModel.from_pretrained(folder, trust_remote_code=True)
        encoding = tokenizer(list(first), list(second), padding=True, return_tensors="pt")
        results.append(model(**encoding).scores.tolist())
        if again:
            model.save_pretrained(again)
            tokenizer.save_pretrained(again)
            folder = again
print(json.dumps(results))
"""


def test_loads_without_this_package_and_survives_another_save(
    tiny_folders, real, pairs, without_package, tmp_path
):
    real.save_pretrained(tmp_path)
    pairs = [*pairs, ("ذَهَبَ ﺍﻟﻄﺎﻟﺐ ٥٠ </s> 𓀀", "لم يذهب الطالب [SEP]"), ("رجل يقرأ " * 150, "رجل يكتب")]
    folders = [*tiny_folders.values(), tmp_path]
    results = json.loads(without_package(LOAD_SAVE_LOAD, json.dumps(pairs), *folders))
    models = [*(SiameseBert(folder, dtype="float32") for folder in tiny_folders.values()), real]
    for model, loaded, reloaded in zip(models, results[0::2], results[1::2], strict=True):
        assert loaded == pytest.approx(model.predict(pairs), abs=1e-3)
        assert reloaded == pytest.approx(loaded, abs=1e-5)


def test_holds_safetensors_and_no_path(tiny_folder, backbones):
    assert {file.suffix for file in tiny_folder.iterdir()} == {".py", ".json", ".safetensors"}
    for file in tiny_folder.glob("*.json"):
        assert str(backbones["xlmr"].parent) not in file.read_text("utf-8")
    assert len({file.stat().st_mode for file in tiny_folder.iterdir()}) == 1


def test_remote_code_needs_only_torch_and_transformers(tiny_folder):
    for file in tiny_folder.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert node.level == 1
                assert (tiny_folder / f"{node.module}.py").is_file()
            elif isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                assert name.split(".")[0] in {"numpy", "torch", "transformers", *sys.stdlib_module_names}


def test_half_precision_keeps_the_head_exact(tiny, tiny_folder):
    import torch

    model = type(tiny.model).from_pretrained(tiny_folder, dtype=torch.bfloat16)
    assert model.encoder.dtype == torch.bfloat16
    assert {parameter.dtype for parameter in model.head.parameters()} == {torch.float32}
    assert model(**tiny.tokenizer("رجل يقرأ", "رجل يقرأ", return_tensors="pt")).scores.item() >= 4.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade"),
        ({"head": "paper"}, "do not match"),
        ({"model_type": "bert"}, "--backbone"),
    ],
)
def test_a_folder_that_does_not_fit_is_refused(tiny_folder, tmp_path, change, message):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        SiameseBert(folder)


def test_a_missing_or_broken_folder_is_refused(tiny_folder, tmp_path):
    with pytest.raises(InputError, match="no such model folder"):
        SiameseBert(str(tmp_path / "absent"))
    with pytest.raises(InputError, match="no finished model"):
        SiameseBert(tmp_path)
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="could not load"):
        SiameseBert(folder)
