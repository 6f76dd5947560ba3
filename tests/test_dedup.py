"""De-duplication: respellings by default, and paraphrases with a threshold."""

import csv
import io
import itertools
import json

import pytest
from conftest import SAMPLE, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_siamesebert import InputError, deduplicate

TEXTS = [row[0] for row in SAMPLE[:60]]
LONG = " ".join(TEXTS[:15])

SAME = [
    ("إلى أين ذهبت المعلمة؟", "الي اين ذهبت المعلمه"),
    ("المسؤول عن نتائج كل شيء", "المسئول عن نتايج كل شئ"),
    ("نعم ، وصل ( أمس ) .", "نعم,  وصل\n(أمس)"),
    ("ما زال عبد الله و أبو علي هنا يا أبو سعد", "مازال عبدالله وابوعلي هنا ياابو سعد"),
    ("لا بد من ٥ ملغ و iPhone", "لابد من 5ملغ وiPhone"),
    ("السعر 5.", "السعر 5"),
    ("ممتاز!", "ممتاز."),
    ("هل وصل؟", "هل وصل ?"),
    ("ذَهَبَ الطَّالِبُ", "ذهبَ الطّالب"),
    ("شكرًا", "شكراً"),
    ("جمييييلٌ وَ كَبِيرٌ", "جَمِيلٌ وَكَبِيرٌ"),
    ("ٱلْحَمْدُ لِلَّهِ رَبِّ ٱلْعَٰلَمِينَ", "الْحَمْدُ لِلَّهِ رَبِّ الْعَالَمِينَ"),
    ("؟؟", "؟؟ "),
]
DIFFERENT = [
    ("عُمان", "عَمّان"),
    ("دَرَسَ", "دَرَّسَ"),
    ("أَعلم", "أُعلم"),
    ("اﷲ يحفظكَ", "الله يحفظكِ"),
    ("1 2", "12"),
    ("1, 2", "1,2"),
    ("5 - 3", "5 -3"),
    ("5!", "5"),
    ("س!", "س"),
    ("5.", ".5"),
    (".5", "5"),
    ("10²", "102"),
    ("10₂", "102"),
    ("1½", "11/2"),
    ("B-", "B"),
    ("B- عاجل", "B - عاجل"),
    (":)", ":("),
    ("*****", "*"),
    ("؟", "."),
    ("؟", "؟؟"),
    ("لا، أريد", "لا أريد"),
    ("وصل الطلب؟", "وصل الطلب."),
    ("5 mW", "5 MW"),
    ("كل ما", "كلما"),
    ("لو ح", "لوح"),
    ("ماء", "ما"),
    ("لوحة ررر 12", "لوحة ر 12"),
]


def table(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


def cases(shared, name):
    return [json.loads(line) for line in (shared / "cases" / name).read_text("utf-8").splitlines()]


def matches(result):
    return [duplicate[:2] for duplicate in result.dropped]


@pytest.mark.parametrize("threshold", [None, 5])
@pytest.mark.parametrize("pair", SAME)
def test_a_respelling_goes_at_any_threshold(tiny, pair, threshold):
    for a, b in (pair, pair[::-1]):
        assert matches(deduplicate(tiny, [a, b], threshold)) == [(1, 0)]
        assert matches(deduplicate(tiny, [a, a], threshold, reference=["", b])) == [(0, 1), (1, 1)]


@pytest.mark.parametrize("pair", DIFFERENT)
def test_by_default_any_other_difference_stays(tiny, pair):
    for frame in ("{}", f"{LONG} {{}}"):
        a, b = map(frame.format, pair)
        assert deduplicate(tiny, [a, b]).kept == (0, 1)
        assert deduplicate(tiny, [b, b], reference=[a]).kept == (0, 1)


def test_shared_cases(shared, tiny):
    for case in cases(shared, "same-text.jsonl"):
        assert deduplicate(tiny, [case["plain"], case["typed"]]).kept == (0,), case
    records = json.loads((shared / "cases/awkward/array.json").read_text("utf-8"))
    assert deduplicate(tiny, [record["text"] for record in records]).kept == (0, 1)
    different = [(case["text"], case["contrast"]) for case in cases(shared, "contrasts.jsonl")]
    different += [
        (case["a"], case["b"])
        for case in cases(shared, "pairs.jsonl")
        if case["expect"] in ("different", "distinct")
    ]
    for pair, frame in itertools.product(different, ["{}", f"{LONG} {{}}", f"{LONG} {{}} {LONG}"]):
        assert deduplicate(tiny, map(frame.format, pair)).kept == (0, 1), pair


def test_a_bare_row_does_not_link_vowels_that_disagree(tiny):
    assert matches(deduplicate(tiny, ["عُمان", "عمان", "عَمّان", "عَمان"])) == [(1, 0), (3, 2)]
    assert matches(deduplicate(tiny, ["عمان", "عُمان", "عَمّان"])) == [(1, 0)]
    assert deduplicate(tiny, ["عُمان", "عَمّان"], reference=["عمان"]).kept == ()


@given(st.lists(st.tuples(*[st.sampled_from(["", "\u064e", "\u064f"])] * 3), max_size=8))
def test_each_vowelling_joins_the_first_group_that_agrees_with_it(tiny, rows):
    groups, expected = {}, []
    for place, row in enumerate(rows):
        agreeing = (
            first
            for first, group in groups.items()
            if all(len({*vowels} - {""}) < 2 for vowels in zip(row, *group, strict=True))
        )
        first = next(agreeing, place)
        groups.setdefault(first, []).append(row)
        expected += [(place, first)] * (first != place)
    assert matches(deduplicate(tiny, ["ك{}ت{}ب{}".format(*row) for row in rows])) == expected


def test_by_default_only_dropped_pairs_are_encoded(tiny, monkeypatch):
    expected = tiny.predict([("اين المدرسه", "أين المدرسة؟")])[0]
    seen, encode = [], tiny.scorer.encode
    monkeypatch.setattr(tiny.scorer, "encode", lambda texts: seen.extend(texts) or encode(texts))
    result = deduplicate(tiny, ["أين المدرسة؟", "", TEXTS[0], "اين المدرسه", TEXTS[0], " "])
    assert result.dropped == ((3, 0, pytest.approx(expected)), (4, 2, 5.0))
    assert len(seen) == 2


@pytest.mark.parametrize("threshold", [None, 4])
def test_an_empty_list_has_no_duplicates(tiny, threshold):
    assert deduplicate(tiny, [], threshold).kept == ()
    assert deduplicate(tiny, ["نص"], threshold, reference=[]).kept == (0,)


def test_the_copies_of_a_dropped_paraphrase_name_the_kept_row(real):
    texts = ["رجل يعزف على آلة العود", "رجل يعزف على العود", "رجل يعزف علي العود."]
    assert matches(deduplicate(real, texts)) == [(2, 1)]
    assert matches(deduplicate(real, texts, 4)) == [(1, 0), (2, 0)]


words = st.lists(st.sampled_from(TEXTS[0].split()[:4]), max_size=3).map(" ".join)


@settings(max_examples=15)
@given(texts=st.lists(words, max_size=10), threshold=st.floats(3, 4.9), block=st.sampled_from([1, 3, 512]))
def test_dedup_drops_exactly_the_direct_matches_with_kept_rows(tiny, texts, threshold, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("modeling_siamesebert.search.matching._BLOCK", block)
        result = deduplicate(tiny, texts, threshold)
    assert sorted([*result.kept, *(duplicate.corpus_id for duplicate in result.dropped)]) == list(
        range(len(texts))
    )
    for place, match, score in result.dropped:
        assert match in result.kept
        assert match < place
        assert threshold <= score == pytest.approx(tiny.predict([(texts[place], texts[match])])[0], abs=0.01)
    kept = [texts[place] for place in result.kept if texts[place]]
    comparable = [(a, b) for i, a in enumerate(kept) for b in kept[:i] if not tiny.explain(a, b).differences]
    assert (tiny.predict(comparable) < threshold + 0.01).all()


def test_dedup_follows_no_chain(real):
    a, b, c = "رجل يعزف", "رجل يعزف على العود", "رجل يعزف على العود في حديقة المنزل ليلا"
    near, next_near, far = real.predict([(a, b), (b, c), (a, c)])
    assert far < min(near, next_near) - 0.1
    assert deduplicate(real, [a, b, c], min(near, next_near) - 0.05).kept == (0, 2)


@pytest.mark.parametrize("threshold", [[], ["--threshold", 4.99]])
def test_dedup_command(cli, tiny_folder, tmp_path, threshold):
    rows = [["1", TEXTS[0]], ["2", TEXTS[1]], ["3", ""], ["4", f"\u200f{TEXTS[0]}"], ["5", ""]]
    source, report = write_csv(tmp_path / "in.csv", [["id", "text"], *rows]), tmp_path / "report.csv"
    flags = ["--model", tiny_folder, *threshold, "--report", report]
    assert table(cli("dedup", source, *flags).out) == [["id", "text"], *rows[:3], rows[4]]
    assert table(report.read_text("utf-8"))[1:] == [[*rows[3], "5", "2", TEXTS[0], "5.0"]]

    reference = write_csv(tmp_path / "train.csv", [["question"], [TEXTS[5]], [TEXTS[1]]])
    kept = table(cli("dedup", source, "--reference", reference, *flags).out)
    assert [row[0] for row in kept[1:]] == ["1", "3", "4", "5"]
    assert table(report.read_text("utf-8"))[1][:5] == [*rows[1], "3", "3", TEXTS[1]]
    assert "is the input" in cli("dedup", source, "--reference", reference, "--output", reference).err


@pytest.mark.parametrize(
    "texts",
    [
        ["هزم الأهلي الزمالك", "هزم الزمالك الأهلي"],
        ["ترجم من العربية للإنجليزية", "ترجم من الإنجليزية للعربية"],
        ["الضغط 120/80", "الضغط 80/120"],
        ["الموعد 3/4/2024", "الموعد 4/3/2024"],
        ["عُمان بلد جميل", "عَمّان بلد جميل"],
        ["كيف أرسل المال إلى حسابي في البنك؟", "كيف أرسل المال من حسابي في البنك؟"],
    ],
)
def test_another_order_or_preposition_stays_at_any_threshold(real, texts):
    for threshold in (None, 2, 4.99):
        assert deduplicate(real, texts, threshold).kept == (0, 1)


def test_by_default_any_other_preposition_stays(real):
    assert deduplicate(real, ["رغب في العمل", "رغب عن العمل"]).kept == (0, 1)


def test_swapped_roles_stay_but_a_paraphrase_goes(real):
    texts = ["الرحلة من جدة إلى الرياض", "الرحله من الرياض الى جدة", "الكلب يطارد القطة", "القطة يطارد الكلب"]
    reworded = ["وصل القطار إلى المحطة", "لقد وصل القطار إلى المحطة"]
    assert deduplicate(real, texts + reworded, 4.5).kept == (0, 1, 2, 3, 4)
    with pytest.raises(InputError, match="not a cosine"):
        deduplicate(real, texts, 0.9)
