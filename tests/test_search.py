"""Search, saved indexes and de-duplication."""

import csv
import io

import pytest
from conftest import ROOT, SAMPLE, write_csv
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from modeling_siamesebert import InputError, SearchIndex, SiameseBert

TEXTS = [row[0] for row in SAMPLE[:60]]


def table(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture(scope="module")
def index(tiny):
    return SearchIndex(tiny, TEXTS, [{"id": f"{place:03}"} for place in range(len(TEXTS))])


@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_search_agrees_with_exhaustive_ranking(tiny_folders, name):
    model, texts = SiameseBert(tiny_folders[name], dtype="float32"), [*TEXTS, "رجل يقرأ " * 100]
    queries = [row[1] for row in SAMPLE[:3]]
    for query, matches in zip(queries, SearchIndex(model, texts).search_many(queries, 100), strict=True):
        expected = {hit["corpus_id"]: hit["score"] for hit in model.rank(query, texts)}
        assert {match["corpus_id"]: match["score"] for match in matches} == pytest.approx(expected, abs=5e-3)
        assert [match["score"] for match in matches] == sorted((m["score"] for m in matches), reverse=True)


@pytest.mark.parametrize("top_k", [1, 4])
def test_the_best_few_are_those_of_exhaustive_ranking_among_near_copies(real, top_k):
    lines = (ROOT / "benchmarks/contrasts-dev.tsv").read_text("utf-8").splitlines()[::12]
    triples = [line.split("\t")[1:] for line in lines] + [["الدواء غير خطير", "الدواء آمن", "الدواء خطير"]]
    queries, texts = [query for query, *_ in triples], [text for _, *others in triples for text in others]
    for query, matches in zip(queries, SearchIndex(real, texts).search_many(queries, top_k), strict=True):
        expected = [hit["score"] for hit in real.rank(query, texts, top_k)]
        assert [match["score"] for match in matches] == pytest.approx(expected, abs=5e-3)


def test_copies_and_empty_texts_keep_their_places(tiny):
    index = SearchIndex(tiny, ["", TEXTS[0], *[TEXTS[1]] * 3000, TEXTS[2]])
    assert [match["corpus_id"] for match in index.search(TEXTS[1], 3)] == [2, 3, 4]
    assert index.search(TEXTS[2], 1, shortlist=2)[0]["corpus_id"] == 3002
    assert index.search_many(["", TEXTS[0]], 1)[0] == []


def test_an_empty_corpus_finds_nothing(tiny, tmp_path):
    SearchIndex(tiny, []).save(tmp_path / "index")
    assert SearchIndex.load(tmp_path / "index", tiny).search("نص") == []


def test_a_saved_index_opens_without_encoding(index, tiny_folder, tmp_path, monkeypatch):
    index.save(tmp_path / "faq.index")
    model, seen = SiameseBert(tiny_folder, dtype="float32"), []
    encode = model.scorer.encode
    monkeypatch.setattr(model.scorer, "encode", lambda texts: seen.extend(texts) or encode(texts))
    matches = SearchIndex.load(tmp_path / "faq.index", model).search(TEXTS[7])
    assert matches == index.search(TEXTS[7])
    assert (matches[0]["text"], matches[0]["row"], len(seen)) == (TEXTS[7], {"id": "007"}, 1)


def test_an_index_is_refused_when_it_does_not_fit(index, tiny, tiny_folder, tiny_folders, tmp_path):
    path = tmp_path / "faq.index"
    index.save(path)
    tuned = SiameseBert(tiny_folder)
    tuned.model.head.log_shares.data += 0.001
    for other in (tuned, SiameseBert(tiny_folders["bert"])):
        with pytest.raises(InputError, match="different model"):
            SearchIndex.load(path, other)

    with safe_open(path, "pt") as file:
        save_file(load_file(path), tmp_path / "later", file.metadata() | {"format_version": "3"})
    with pytest.raises(InputError, match="upgrade"):
        SearchIndex.load(tmp_path / "later", tiny)
    (tmp_path / "cut").write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        SearchIndex.load(tmp_path / "cut", tiny)


def test_a_failed_save_leaves_the_old_index_and_no_other_file_is_replaced(index, tmp_path, monkeypatch):
    path, other = tmp_path / "faq.index", write_csv(tmp_path / "mine.csv", [["text"]])
    index.save(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="not an index"):
        index.save(other)

    def fail(_, partial, __):
        partial.write_bytes(b"half")
        raise OSError("disk full")

    monkeypatch.setattr("modeling_siamesebert.search.index_file.save_file", fail)
    with pytest.raises(OSError, match="disk full"):
        index.save(path)
    assert (path.read_bytes(), sorted(tmp_path.iterdir())) == (before, [path, other])


def test_search_command(cli, tiny_folder, tmp_path):
    rows = [[f"{place:03}", text, "=1+1"] for place, text in enumerate(TEXTS)]
    corpus = write_csv(tmp_path / "faq.csv", [["id", "question", "note"], *rows])
    saved, model = tmp_path / "faq.index", ["--model", tiny_folder]
    first = cli("search", TEXTS[7], corpus, "-k", 2, "--save-index", saved, *model).out
    header, best, _ = table(first)
    assert header == ["id", "question", "note", "rank", "similarity"]
    assert best[:4] == ["007", TEXTS[7], "'=1+1", "1"]
    assert cli("search", TEXTS[7], saved, "-k", 2, *model).out == first

    queries = write_csv(
        tmp_path / "asked.csv", [["id", "question"], ["a", TEXTS[3]], ["b", ""], ["c", TEXTS[1]]]
    )
    header, *found = table(cli("search", "--queries", queries, saved, "-k", 1, *model).out)
    assert header[:4] == ["id", "question", "id_2", "question_2"]
    assert [(row[0], row[2]) for row in found] == [("a", "003"), ("b", ""), ("c", "001")]
