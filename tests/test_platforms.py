"""Windows and machines with GPUs, by their traits that can be brought about here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import SAMPLE
from stored import contents, holds, train
from transformers import TrainingArguments

from modeling_siamesebert import InputError, SearchIndex, SiameseBert
from modeling_siamesebert.inference.hardware import has_gpu
from modeling_siamesebert.training.recipe import parse_settings
from modeling_siamesebert.training.wiring import training_arguments

MAPS = Path("/proc/self/maps")


def test_arabic_is_printed_to_a_stream_in_a_western_code_page(tiny_folder):
    command = [sys.executable, "-m", "modeling_siamesebert.cli", "score", "رجل يقرأ", "رجل يقرأ", "--explain"]
    result = subprocess.run(
        [*command, "--model", tiny_folder],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert "matched: رجل, يقرأ" in result.stdout.decode()


@pytest.fixture
def mapped_files_are_locked(monkeypatch):
    if not MAPS.exists():
        pytest.skip("needs Linux's list of mapped files")
    replace = Path.replace

    def guarded(source, target):
        if any(f"{path.resolve()}\n" in MAPS.read_text() for path in (source, Path(target))):
            raise PermissionError(13, "The process cannot access the file")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", guarded)


def test_on_windows_a_loaded_model_and_index_are_replaced(
    model, tmp_path, monkeypatch, mapped_files_are_locked
):
    monkeypatch.setattr("modeling_siamesebert.storage.locks_mapped_files", lambda: True)
    model.save_pretrained(tmp_path / "model")
    loaded = SiameseBert(tmp_path / "model")
    loaded.predict([SAMPLE[0][:2]])
    train(loaded).save_pretrained(tmp_path / "model")
    assert holds(tmp_path / "model", loaded)

    SearchIndex(loaded, SAMPLE[0][:2]).save(tmp_path / "index")
    index = SearchIndex.load(tmp_path / "index", loaded)
    index.rows[0]["note"] = "new"
    index.save(tmp_path / "index")
    assert SearchIndex.load(tmp_path / "index", loaded).rows[0] == {"note": "new"}


def test_weights_that_another_program_holds_stay_whole(model, tmp_path, mapped_files_are_locked):
    model.save_pretrained(tmp_path)
    before, other = contents(tmp_path), SiameseBert(tmp_path)
    with pytest.raises(InputError, match=r"model\.safetensors: cannot replace it"):
        train(model).save_pretrained(tmp_path)
    assert contents(tmp_path) == before
    assert holds(tmp_path, other)


@pytest.fixture
def reported_gpus(monkeypatch):
    """PyTorch reports four GPUs, on which no kernel runs."""
    if torch.cuda.is_available():
        pytest.skip("needs a machine without a GPU")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    has_gpu.cache_clear()
    yield
    has_gpu.cache_clear()


def test_a_gpu_that_runs_no_kernel_is_passed_over(reported_gpus, tiny_folder, caplog):
    assert SiameseBert(tiny_folder).model.device.type == "cpu"
    assert "cannot run on the GPU" in caplog.text
    assert training_arguments(parse_settings([])).use_cpu
    with pytest.raises(InputError, match="cannot use the device cuda"):
        SiameseBert(tiny_folder, device="cuda")


def test_without_a_launcher_one_gpu_trains_and_the_command_for_all_is_shown(cli, reported_gpus, monkeypatch):
    def found_gpus(arguments):
        arguments._n_gpu = 4

    def report(settings, _):
        print(training_arguments(settings).n_gpu)

    monkeypatch.setattr("modeling_siamesebert.inference.hardware._tried", lambda device: device)
    monkeypatch.setattr(TrainingArguments, "__post_init__", found_gpus)
    monkeypatch.setattr(TrainingArguments, "_setup_devices", None)
    monkeypatch.setattr("modeling_siamesebert.training.run.train", report)
    result = cli("train", "--fp16", "--output_dir", "my run", "--hub_token=hf_secret")
    assert result.out == "1\n"
    assert "hf_secret" not in result.err
    assert "--num_processes 4 -m modeling_siamesebert.cli train --fp16 --output_dir 'my run'" in result.err


@pytest.mark.parametrize("name", ["xlmr", "paper"])
def test_a_replica_of_data_parallel_scores_alike(tiny_folders, pairs, name):
    def replica(module):
        copy = module._replicate_for_data_parallel()
        copy._modules = {key: child and replica(child) for key, child in module._modules.items()}
        vars(copy).update(module._parameters)
        return copy

    model = SiameseBert(tiny_folders[name], dtype="float32")
    batch = model.tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    network = replica(model.model)
    assert not list(network.parameters())
    assert network(**batch).scores.tolist() == pytest.approx(model.predict(pairs), abs=1e-4)
