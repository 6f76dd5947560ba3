"""The peer on its quickest back end, OpenVINO with static int8, for `speed.py --openvino PYTHON`.

It runs in an environment of its own, since that back end holds transformers to an older release:

pip install "sentence-transformers[openvino]" datasets && pip uninstall openvino-telemetry

The first line of stdin has the model's name and texts to calibrate on. Each later one has pairs to score.
"""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from sentence_transformers import SentenceTransformer, export_static_quantized_openvino_model


def main() -> None:
    name, texts = json.loads(input())
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        data = Path(folder, "data")
        data.mkdir()
        (data / "train.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
        model = SentenceTransformer(name, backend="openvino")
        model.save_pretrained(f"{folder}/model")
        export_static_quantized_openvino_model(
            model, None, f"{folder}/model", str(data), "default", "train", "text"
        )
        quantized = {"file_name": "openvino/openvino_model_qint8_quantized.xml"}
        model = SentenceTransformer(f"{folder}/model", backend="openvino", model_kwargs=quantized)
    print("ready", flush=True)
    for line in sys.stdin:
        vectors = model.encode([text for pair in json.loads(line) for text in pair])
        print(model.similarity_pairwise(vectors[0::2], vectors[1::2]).tolist(), flush=True)


if __name__ == "__main__":
    main()
