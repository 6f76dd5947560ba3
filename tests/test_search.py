"""Search, saved indexes and de-duplication."""

import csv
import io
import json

import pytest
from conftest import SAMPLE, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from modeling_siamesebert import InputError, SearchIndex, SiameseBert, deduplicate
from modeling_siamesebert.search import deduplication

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


def test_copies_and_empty_texts_keep_their_places(tiny):
    index = SearchIndex(tiny, ["", TEXTS[0], *[TEXTS[1]] * 3000, TEXTS[2]])
    assert [match["corpus_id"] for match in index.search(TEXTS[1], 3)] == [2, 3, 4]
    assert index.search(TEXTS[2], 1, shortlist=2)[0]["corpus_id"] == 3002
    assert index.search_many(["", TEXTS[0]], 1)[0] == []


def test_an_empty_corpus_finds_nothing(tiny, tmp_path):
    SearchIndex(tiny, []).save(tmp_path / "index")
    assert SearchIndex.load(tmp_path / "index", tiny).search("نص") == []
    assert deduplicate(tiny, []).kept == ()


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
    tuned.model.head.log_weights.data += 0.001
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


words = st.lists(st.sampled_from(TEXTS[0].split()[:4]), max_size=3).map(" ".join)


@settings(max_examples=15)
@given(texts=st.lists(words, max_size=10), threshold=st.floats(3, 4.9), block=st.sampled_from([1, 3, 512]))
def test_dedup_drops_exactly_the_direct_matches_with_kept_rows(tiny, texts, threshold, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deduplication, "_BLOCK", block)
        result = deduplicate(tiny, texts, threshold)
    assert sorted([*result.kept, *(duplicate.corpus_id for duplicate in result.dropped)]) == list(
        range(len(texts))
    )
    for place, match, score in result.dropped:
        assert match in result.kept
        assert match < place
        assert threshold <= score == pytest.approx(tiny.predict([(texts[place], texts[match])])[0], abs=0.01)
    kept = [texts[place] for place in result.kept if texts[place]]
    comparable = [(a, b) for i, a in enumerate(kept) for b in kept[:i] if a.split() != b.split()[::-1]]
    assert (tiny.predict(comparable) < threshold + 0.01).all()


def test_dedup_follows_no_chain(real):
    a, b, c = "رجل يعزف", "رجل يعزف على العود", "رجل يعزف على العود في حديقة المنزل ليلا"
    near, next_near, far = real.predict([(a, b), (b, c), (a, c)])
    assert far < min(near, next_near) - 0.1
    assert deduplicate(real, [a, b, c], min(near, next_near) - 0.05).kept == (0, 2)


def test_by_default_respellings_go_and_contrasts_stay(shared, real):
    def cases(name):
        return [json.loads(line) for line in (shared / "cases" / name).read_text("utf-8").splitlines()]

    same = [(case["plain"], case["typed"]) for case in cases("same-text.jsonl")]
    for pair in [
        *same,
        ("إلى أين ذهبت المعلمة؟", "الي اين ذهبت المعلمه"),
        ("إمارة", "اماره"),
        ("آسفة", "اسفه"),
    ]:
        assert deduplicate(real, pair).kept == (0,), pair
    different = [case[key] for case in cases("contrasts.jsonl") for key in ("text", "contrast")]
    different += ["بدي سكر مع الشاي لو سمحت", "ما بدي سكر مع الشاي لو سمحت"]
    different += ["ما هي الفحوصات الطبية؟", "ما هي الفحوصات الطبية للبهاق؟"]
    assert deduplicate(real, different).dropped == ()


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


def test_dedup_command(cli, tiny_folder, tmp_path):
    rows = [["1", TEXTS[0]], ["2", TEXTS[1]], ["3", ""], ["4", f"\u200f{TEXTS[0]}"], ["5", ""]]
    source, report = write_csv(tmp_path / "in.csv", [["id", "text"], *rows]), tmp_path / "report.csv"
    flags = ["--model", tiny_folder, "--threshold", 4.99, "--report", report]
    assert table(cli("dedup", source, *flags).out) == [["id", "text"], *rows[:3], rows[4]]
    assert table(report.read_text("utf-8"))[1:] == [[*rows[3], "5", "2", TEXTS[0], "5.0"]]

    reference = write_csv(tmp_path / "train.csv", [["question"], [TEXTS[5]], [TEXTS[1]]])
    kept = table(cli("dedup", source, "--reference", reference, *flags).out)
    assert [row[0] for row in kept[1:]] == ["1", "3", "4", "5"]
    assert table(report.read_text("utf-8"))[1][:5] == [*rows[1], "3", "3", TEXTS[1]]
    assert "is the input" in cli("dedup", source, "--reference", reference, "--output", reference).err


@pytest.mark.parametrize("block", [4, 512])
def test_a_respelling_is_found_even_when_other_texts_lie_nearer(tiny, monkeypatch, block):
    monkeypatch.setattr(deduplication, "_BLOCK", block)
    monkeypatch.setattr(deduplication, "_CANDIDATES", 1)
    texts = [
        "أكلة إلى مدرسة",
        *(f"اكله الي مدرسه {word}" for word in ("لا", "رجل يقرأ", "ولد 5", "في بيت")),
        "اكله الي مدرسه",
    ]
    threshold = tiny.predict([(texts[0], texts[-1])])[0] - 0.01
    assert (5, 0) in [duplicate[:2] for duplicate in deduplicate(tiny, texts, threshold).dropped]


@pytest.mark.parametrize(
    "texts",
    [
        ["هزم الأهلي الزمالك", "هزم الزمالك الأهلي"],
        ["ترجم من العربية للإنجليزية", "ترجم من الإنجليزية للعربية"],
        ["الضغط 120/80", "الضغط 80/120"],
        ["الموعد 3/4/2024", "الموعد 4/3/2024"],
        ["رغب في العمل", "رغب عن العمل"],
        ["كيف أرسل المال إلى حسابي في البنك؟", "كيف أرسل المال من حسابي في البنك؟"],
    ],
)
def test_by_default_another_order_or_preposition_stays(real, texts):
    assert deduplicate(real, texts).kept == (0, 1)


def test_swapped_roles_stay_but_a_moved_word_goes(real):
    texts = ["الرحلة من جدة إلى الرياض", "الرحله من الرياض الى جدة", "الكلب يطارد القطة", "القطة يطارد الكلب"]
    moved = ["وصل القطار إلى المحطة", "القطار وصل إلى المحطة"]
    assert deduplicate(real, texts + moved, 4.5).kept == (0, 1, 2, 3, 4)
    with pytest.raises(InputError, match="not a cosine"):
        deduplicate(real, texts, 0.9)
