"""Checks that exports give the same scores under another release of transformers. .ci/run calls it.

python tests/releases.py write FOLDER    with this package
python tests/releases.py check FOLDER    with only torch, transformers and sentence-transformers
"""

import json
import os
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

PAIRS = [
    ["وصل القطار متأخرا", "تأخر وصول القطار"],
    ["الجرعة ٥ ملغ يوميا", "الجرعة 50 ملغ يوميا"],
    ["ذَهَبَ ﺍﻟﻄﺎﻟﺐ إلى المـــدرسة </s> 𓀀", "لم يذهب الطالب [SEP] جميييل ﷺ"],
    ["رجل يقرأ كتابا. " * 40, "A man is reading a book."],
]
TEXTS = [first for first, _ in PAIRS[:3]]
TRUST = {"trust_remote_code": True}


def write(folder):
    from modeling_siamesebert import SiameseBert, export_embeddings, export_model, from_backbone

    default = SiameseBert(dtype="float32")
    named = default.config.provenance
    paper = SiameseBert.from_model(
        *from_backbone(named["backbone"], named["backbone_revision"], head="paper")
    )
    expected = {"embeddings": default.encode(TEXTS).tolist()}
    export_embeddings(default, folder / "embeddings")
    for name, model in (("default", default), ("paper", paper)):
        export_model(model, folder / name)
        expected[name] = model.predict(PAIRS).tolist()
    (folder / "expected.json").write_text(json.dumps(expected))


def routes(folder):
    from sentence_transformers import CrossEncoder
    from transformers import AutoModel, AutoTokenizer, pipeline

    tokenizer, model = (auto.from_pretrained(folder, **TRUST) for auto in (AutoTokenizer, AutoModel))
    batch = tokenizer(*map(list, zip(*PAIRS, strict=True)), padding=True, return_tensors="pt")
    yield "AutoModel", model(**batch).scores.tolist()
    yield "pipeline", pipeline("sentence-similarity", model=folder, **TRUST)(PAIRS)
    yield "CrossEncoder", CrossEncoder(folder, **TRUST).predict(PAIRS)
    handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
    yield "handler", [5 * handler({"inputs": {"source_sentence": a, "sentences": [b]}})[0] for a, b in PAIRS]


def check(folder):
    import transformers
    from packaging.requirements import Requirement
    from sentence_transformers import SentenceTransformer

    expected = json.loads((folder / "expected.json").read_text())
    vectors = SentenceTransformer(str(folder / "embeddings")).encode(TEXTS)
    np.testing.assert_allclose(vectors, expected.pop("embeddings"), atol=1e-4)
    for name, scores in expected.items():
        for needed in map(Requirement, (folder / name / "requirements.txt").read_text().splitlines()):
            assert sys.modules[needed.name].__version__ in needed.specifier, f"{needed} would be installed"
        for route, found in routes(str(folder / name)):
            np.testing.assert_allclose(found, scores, atol=1e-4, err_msg=f"{name}, {route}")
    print(f"The exports give the same scores under transformers {transformers.__version__}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as modules:
        # Code that an earlier load left there would hide a file that this one fails to copy.
        os.environ["HF_MODULES_CACHE"] = modules
        {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
