"""The exported graph needs only onnxruntime and tokenizers."""

import json
import re

import pytest
from conftest import ROOT

RUN_DOCUMENTED_SNIPPET = """
import json, os
sys.modules["torch"] = sys.modules["transformers"] = None
os.symlink(sys.argv[1], "my-model")
exec(sys.argv[2].replace("print(", "("))
results = [score(batch).tolist() for batch in json.loads(sys.argv[3])]
if os.path.exists("my-model/model_int8.onnx"):
    session = onnxruntime.InferenceSession("my-model/model_int8.onnx")
    results.append(score(json.loads(sys.argv[3])[0]).tolist())
print(json.dumps(results))
"""


@pytest.mark.parametrize(("name", "flag"), [("xlmr", "--int8"), ("paper", "--onnx")])
def test_the_graph_agrees_with_pytorch(cli, tiny_folders, pairs, without_package, tmp_path, name, flag):
    from modeling_siamesebert import SiameseBert

    folder = tmp_path / "export"
    assert cli("export", folder, flag, "--model", tiny_folders[name]).status == 0
    assert str(ROOT).encode() not in (folder / "model.onnx").read_bytes()
    batches = [
        pairs,
        [("أ", "ب")],
        [("لم يرتفع السعر ٢٫٥ </s> 😀", "انخفض السعر 1,000"), ("رجل يقرأ " * 150, "رجل"), ("مدرسة", "مدرسه")],
    ]
    snippet = re.search(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text("utf-8"), re.DOTALL)[1]
    results = json.loads(without_package(RUN_DOCUMENTED_SNIPPET, folder, snippet, json.dumps(batches)))
    model = SiameseBert(tiny_folders[name], dtype="float32")
    for batch, scores in zip(batches, results, strict=False):
        assert scores == pytest.approx(model.predict(batch), abs=1e-3)
    if flag == "--int8":
        assert results[3] != results[0]
        assert results[3] == pytest.approx(results[0], abs=0.3)
