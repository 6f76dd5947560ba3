"""Writes stored.tar.xz: what a user of the first release may have on disk, with the scores that it gave.

It runs only on that release:

    mkdir old && git archive f18ae1f | tar -x -C old
    PYTHONPATH=old:old/tests python tests/format1/freeze.py
"""

import json
import os
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import torch
import transformers as tf
from conftest import SAMPLE, write_csv

from modeling_siamesebert import SearchIndex, SiameseBert, from_backbone
from modeling_siamesebert.cli import main
from modeling_siamesebert.data import bundle, lexicon, thesaurus

ARCHIVE = Path(__file__).resolve().with_name("stored.tar.xz")
ROWS = SAMPLE[:40]
PAIRS = [
    *(row[:2] for row in ROWS[:6]),
    ["الدواء آمن للأطفال", "الدواء غير آمن للأطفال"],
    ["ارتفع السعر ٢٫٥ </s> 😀", "انخفض السعر 1,000"],
    ["إلى المدرسة", "الى المدرسه"],
    ["رجل يقرأ. " * 60, "رجل يكتب"],
]
RECIPE = """format_version: 1
backbone: backbone
without: [worst_token, dialect_gate]
encoder: adapters
adapter_rank: 2
anchor: true
misspell: 0.25
train_data: [pairs.csv]
num_train_epochs: 2
per_device_train_batch_size: 8
learning_rate: 0.001
head_learning_rate: 0.02
"""
TUNE = "--train_file pairs.csv --per_device_train_batch_size 8 --learning_rate 0.001 --num_train_epochs 2"
RUNS = {
    "new-head": "--recipe recipe.yaml",
    "aligned": f"{TUNE} --model aligned",
    "paper": f"{TUNE} --backbone backbone --head paper",
}


def save_backbone():
    letters = sorted({c for row in ROWS for c in row[0] + row[1]} - {" "} | set("0123456789<>/s"))
    vocabulary = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    vocabulary += [*((c, -9.0) for c in ["▁", *letters]), ("<mask>", 0.0)]
    config = tf.XLMRobertaConfig(
        vocab_size=len(vocabulary),
        max_position_embeddings=130,
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.2,
    )
    tf.AutoModelForMaskedLM.from_config(config).save_pretrained("backbone")
    tf.XLMRobertaTokenizer(vocab=vocabulary).save_pretrained("backbone")


def stop_in_second_epoch(trainer, *arguments, step=tf.Trainer.training_step):
    if trainer.state.epoch > 1.3:
        raise KeyboardInterrupt
    return step(trainer, *arguments)


def scores(folder):
    return SiameseBert(folder, dtype="float32").predict(PAIRS).tolist()


def save_index(name, model):
    rows = [{"id": place, "note": f"{place:03}"} for place in range(6)]
    index = SearchIndex(model, [row[0] for row in ROWS[:5]] + [""], rows)
    index.save(name)
    return index.search(ROWS[2][1])


def freeze():
    expected = {"pairs": PAIRS, "query": ROWS[2][1], "runs": RUNS, "scores": {}, "resumed": {}}
    expected["default.index"] = save_index("default.index", SiameseBert(dtype="float32"))
    # Short word lists keep the folders small.
    lexicon.bundled_rows = thesaurus.bundled_rows = lambda name: bundle.bundled_rows(name)[
        : 4 if name == "opposites.tsv" else 200
    ]
    torch.manual_seed(0)
    save_backbone()
    write_csv(Path("pairs.csv"), [["sentence1", "sentence2", "score"], *ROWS])
    Path("recipe.yaml").write_text(RECIPE)
    for head in ("aligned", "paper"):
        SiameseBert.from_model(*from_backbone("backbone", head=head)).save_pretrained(head)
    expected["aligned.index"] = save_index("aligned.index", SiameseBert("aligned", dtype="float32"))
    assert main(["export", "export", "--model", "aligned"]) == 0
    for name, flags in RUNS.items():
        command = ["train", *flags.split(), "--output_dir"]
        assert main([*command, "finished", "--overwrite_output_dir"]) == 0
        expected["resumed"][name] = scores("finished")
        with patch.object(tf.Trainer, "training_step", stop_in_second_epoch):
            assert main([*command, f"stopped-{name}"]) == 130
    assert (
        main(["train", "--recipe", "recipe.yaml", "--output_dir", "finished", "--overwrite_output_dir"]) == 0
    )
    expected["scores"] = {name: scores(name) for name in ("aligned", "paper", "export", "finished")}
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), encoding="utf-8")
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for entry in sorted(Path().iterdir()):
            archive.add(entry)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        freeze()
