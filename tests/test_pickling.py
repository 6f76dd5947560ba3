"""A model and an index behave the same as copies, and in other processes."""

import copy
import os
import pickle
import signal
import subprocess
import sys

import pytest
from conftest import SAMPLE

from modeling_siamesebert import SearchIndex, SiameseBert

TEXTS = ["رجل <s> يقرأ </s>", "رجل [SEP] يقرأ [PAD]", "<pad> <unk> [CLS]", SAMPLE[0][0]]
PAIRS = [(text, "رجل يقرأ") for text in TEXTS]
WORKERS = """
import multiprocessing, sys
import datasets, numpy as np, torch
from modeling_siamesebert import SearchIndex, SiameseBert

def work(index, text):
    # Long enough that torch shares the work among its threads.
    scores = index.model.predict([(text * 40 + str(number), "رجل <s> [SEP]") for number in range(20)])
    return [*scores.tolist(), *(match["score"] for match in index.search(text))]

def inherited(text):
    return work(index, text)

if __name__ == "__main__":
    torch.set_num_threads(2)
    texts = sys.argv[2:]
    index = SearchIndex(SiameseBert(sys.argv[1], dtype="float32"), texts)
    expected = list(map(inherited, texts))
    results = []
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            results.append(pool.starmap(work, [(index, text) for text in texts]))
            if method == "fork":
                results.append(pool.map(inherited, texts))
    rows = datasets.Dataset.from_dict({"text": texts})
    results.append(list(rows.map(lambda row: {"scores": inherited(row["text"])}, num_proc=2)["scores"]))
    print(np.allclose(results, [expected] * 4, atol=1e-3), torch.get_num_threads())
"""


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_a_copy_of_a_used_model_gives_the_same_results(tiny_folders, name, duplicate):
    model = SiameseBert(tiny_folders[name], dtype="float32")
    index = SearchIndex(model, TEXTS, [{"id": place} for place in range(len(TEXTS))])
    scores, hits = model.predict(PAIRS).tolist(), model.rank(TEXTS[0], TEXTS)
    assert duplicate(model).predict(PAIRS).tolist() == pytest.approx(scores, abs=1e-5)
    assert duplicate(model).rank(TEXTS[0], TEXTS) == [pytest.approx(hit, abs=1e-5) for hit in hits]
    assert duplicate(model).align(*TEXTS[:2]).words_a == model.align(*TEXTS[:2]).words_a
    assert duplicate(model.tokenizer)(TEXTS, TEXTS) == model.tokenizer(TEXTS, TEXTS)
    assert duplicate(index).search(TEXTS[1]) == [
        match | {"score": pytest.approx(match["score"], abs=1e-5)} for match in index.search(TEXTS[1])
    ]
    assert duplicate(SearchIndex(model, [])).search(TEXTS[1]) == []


def test_workers_score_and_search_after_their_parent_has(tiny_folder, tmp_path):
    (script := tmp_path / "workers.py").write_text(WORKERS, encoding="utf-8")
    command = [sys.executable, script, tiny_folder, *TEXTS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert process.communicate(timeout=240)[0] == "True 2\n"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
