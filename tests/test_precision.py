"""int8 on a CPU, and what takes its place where it cannot run."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import ROOT, SAMPLE

from modeling_siamesebert import InputError, SiameseBert, from_backbone
from modeling_siamesebert.inference.hardware import has_native_int8

needs_int8 = pytest.mark.skipif(not has_native_int8(torch.device("cpu")), reason="this CPU has no VNNI")
PAIRS = [(first, second) for first, second, _ in SAMPLE]
ODD = [
    ("!!!", "؟؟؟ ..."),
    ("😀🙂 ☺", "😀 😭"),
    ("SELECT * FROM t WHERE id = 7;", "select name from t"),
    ("今天天气很好", "الطقس جميل اليوم"),
    ("1234567890 " * 30, "12345 67890"),
    ("لا " * 200, "لا لا"),
    (" ".join(first for first, _ in PAIRS[:40]), " ".join(second for _, second in PAIRS[:40])),
]


def by_the_model_itself(model, pairs):
    with torch.inference_mode():
        batch = model.tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
        return model.model(**batch).scores.numpy()


@needs_int8
@pytest.mark.parametrize("name", ["default", "fast"])
def test_a_shipped_model_runs_in_int8_close_to_exact_and_apart_from_its_batch(name):
    model, pairs = SiameseBert(name), PAIRS + ODD
    scores = model.predict(pairs)
    errors = np.abs(scores - SiameseBert.from_model(model.model, model.tokenizer).predict(pairs))
    assert model.scorer.dtype == torch.int8
    assert 0 < errors.mean() <= 0.02
    assert errors.max() <= 0.15
    draw = random.Random(0)
    for size in (1, 1, 1, 2, 7, 60):
        chosen = draw.sample(range(len(pairs)), size)
        assert model.predict([pairs[n] for n in chosen]) == pytest.approx(scores[chosen], abs=0.05)


@needs_int8
def test_int8_follows_a_change_to_the_weights(tiny_folder, pairs):
    model = SiameseBert(tiny_folder)
    before = model.predict(pairs)
    with torch.no_grad():
        model.model.encoder.encoder.layer[0].output.dense.weight.mul_(-3)
    exact = by_the_model_itself(model, pairs)
    assert np.abs(model.predict(pairs) - exact).max() < 0.1 < np.abs(before - exact).max()
    assert model.scorer.dtype == torch.int8


def test_a_model_with_a_low_limit_still_scores(backbones):
    model = SiameseBert.from_model(*from_backbone(backbones["xlmr"], max_tokens=16), dtype=None)
    assert model.predict([("رجل", "رجل")]) == pytest.approx([5], abs=0.01)


def test_the_paper_head_is_not_rounded_unless_asked(tiny_folders):
    assert SiameseBert(tiny_folders["paper"]).scorer.dtype.is_floating_point


@needs_int8
def test_an_encoder_that_int8_would_spoil_stays_in_floats(tiny_folder, pairs):
    model = SiameseBert(tiny_folder)
    layer = model.model.encoder.encoder.layer[0]
    with torch.no_grad():  # Huge values that add nothing, and leave the others no steps.
        layer.intermediate.dense.bias[:16] = 1000
        layer.output.dense.weight[:, :16] = 0
    assert model.predict(pairs) == pytest.approx(by_the_model_itself(model, pairs), abs=0.05)
    assert model.scorer.dtype.is_floating_point


def test_without_dot_product_instructions_int8_is_not_used(tiny_folder, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "x86_64", "avx2": True})
    assert SiameseBert(tiny_folder).scorer.dtype == torch.float32
    with pytest.raises(InputError, match="int8 needs"):
        SiameseBert(tiny_folder, dtype="int8")


@pytest.mark.parametrize("family", ["bert", "xlmr"])
def test_plain_pytorch_takes_over_from_missing_operators(tiny_folders, pairs, monkeypatch, family):
    for library in ("onednn", "mkldnn"):
        monkeypatch.setattr(torch.ops, library, object(), raising=False)
    for dtype, tolerance in ((None, 0.05), ("float32", 1e-4)):
        model = SiameseBert(tiny_folders[family], dtype=dtype)
        assert model.predict(pairs) == pytest.approx(by_the_model_itself(model, pairs), abs=tolerance)


def test_scores_hold_when_onednn_is_told_to_use_older_instructions(real, pairs):
    """Its int8 sums then overflow, though the CPU says that it has VNNI."""
    code = f"from modeling_siamesebert import SiameseBert; print(*SiameseBert().predict({pairs!a}))"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=ROOT, text=True)
    assert list(map(float, printed.split())) == pytest.approx(real.predict(pairs), abs=0.05)
