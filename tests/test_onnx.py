"""The exported graph needs only onnxruntime, tokenizers and numpy."""

import json
import re
import tarfile

import pytest
from conftest import ROOT

RUN_DOCUMENTED_SNIPPET = """
import json, os
sys.modules["torch"] = sys.modules["transformers"] = None
os.symlink(sys.argv[1], "my-model")
exec(sys.argv[2].replace("print(", "("))
batches = json.loads(sys.argv[3])
results = [scorer.predict(batch).tolist() for batch in batches]
if os.path.exists("my-model/model_int8.onnx"):
    results.append(OnnxScorer("model_int8.onnx").predict(batches[0]).tolist())
refusals = []
for text in ("", " \\u200f", "رجل " * 9000, "ب" * 10**6, None):
    try:
        scorer.predict([("أ", "ب"), ("أ", text)])
    except ValueError as error:
        refusals.append(str(error))
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and not os.listdir(os.environ["HOME"])
print(json.dumps([results, refusals]))
"""


@pytest.mark.parametrize(("name", "flag"), [("xlmr", "--int8"), ("paper", "--onnx"), ("format 1", "--onnx")])
def test_the_graph_agrees_with_pytorch(
    cli, tiny_folders, pairs, without_package, tmp_path, monkeypatch, name, flag
):
    from modeling_siamesebert import SiameseBert

    with tarfile.open(ROOT / "tests/format1/stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    source, folder = tiny_folders.get(name, tmp_path / "stored/aligned"), tmp_path / "export"
    assert cli("export", folder, flag, "--model", source).status == 0
    assert str(ROOT).encode() not in (folder / "model.onnx").read_bytes()
    batches = [
        pairs,
        [("أ", "ب")],
        [("لم يرتفع السعر ٢٫٥ </s> 😀", "انخفض السعر 1,000"), ("رجل يقرأ " * 150, "رجل"), ("مدرسة", "مدرسه")],
        [tuple(" ".join(side) for side in zip(*pairs, strict=True)), ("الجرعة 5 ملغ", "الجرعة 50 ملغ")],
    ]
    snippet = re.search(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text("utf-8"), re.DOTALL)[1]
    # With its telemetry on, ONNX Runtime writes a device id there.
    (home := tmp_path / "home").mkdir()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    results, refusals = json.loads(
        without_package(RUN_DOCUMENTED_SNIPPET, folder, snippet, json.dumps(batches), HOME=str(home))
    )
    model = SiameseBert(source, dtype="float32")
    for batch, scores in zip(batches, results, strict=False):
        assert scores == pytest.approx(model.predict(batch), abs=1e-3)
    if flag == "--int8":
        assert results[-1] != results[0]
        assert results[-1] == pytest.approx(results[0], abs=0.3)
    for refusal, cause in zip(refusals, ["empty", "empty", "limit", "limit", "two texts"], strict=True):
        assert "pairs[1]" in refusal and cause in refusal
