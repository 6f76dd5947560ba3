"""Arabic that was destroyed on saving is refused, and nothing else is."""

import csv
import json

import pytest
from conftest import SAMPLE

from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.reading import open_rows
from modeling_siamesebert.data.reading.damage import undamaged
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.errors import InputError

A, B = "أين أقرب صيدلية؟", "هل توجد صيدلية قريبة؟"


def misread(*codecs):
    def damage(text):
        for codec in codecs:
            text = text.encode().decode(codec, "ignore")
        return text

    return damage


DAMAGE = {
    "marks": (lambda text: text.encode("ascii", "replace").decode(), "question marks"),
    "replaced": (lambda text: text.encode("cp1256", "ignore").decode(errors="replace"), "became \ufffd"),
    "cp1256 as cp1252": (lambda text: text.encode("cp1256", "ignore").decode("cp1252"), "Windows-1256"),
    **{
        "+".join(codecs): (misread(*codecs), "UTF-8 was read")
        for codec in ("cp1252", "latin-1", "cp1256", "mac-roman")
        for codecs in ([codec], [codec, codec], [codec, "cp1252"])
    },
}


def texts_of(path, texts=2, **options):
    with open_rows(path, ReadOptions(**options), texts=texts) as rows:
        return [row.texts for row in rows]


@pytest.mark.parametrize("kind", DAMAGE)
def test_each_damaged_sentence_is_refused_with_its_cause(tmp_path, kind):
    damage, cause = DAMAGE[kind]
    path = tmp_path / "a.txt"
    for text in [row[0] for row in SAMPLE[:40] if not row[0].isascii()]:
        path.write_text(damage(text), "utf-8")
        with pytest.raises(InputError, match=f"row 1: the Arabic was damaged .*{cause}"):
            texts_of(path, 1)


@pytest.mark.parametrize("kind", ["marks", "cp1252"])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_one_late_cell_is_enough_to_refuse_a_file_on_opening(tmp_path, suffix, kind):
    write_rows(path := tmp_path / f"a{suffix}", ["q1", "q2"], [*[[A, B]] * 300, [A, DAMAGE[kind][0](B)]])
    row = 301 if suffix in (".jsonl", ".parquet") else 302
    with pytest.raises(InputError, match=f"row {row}: the Arabic was damaged"), open_rows(path, texts=2):
        pass


@pytest.mark.parametrize(
    ("texts", "row"),
    [
        (["?????", "????"], 2),
        ([A, "?????", B, "????", A, "???", "?????"], 3),
        ([*[A] * 300, "????", "?????", "????", B], 302),
        ([A, "??? iPhone 15 ??????", B], 3),
        ([A, "iPhone ???? 15 ?????", B], 3),
    ],
)
def test_single_words_and_mixed_text_that_became_marks(tmp_path, texts, row):
    write_rows(path := tmp_path / "a.csv", ["id", "word"], enumerate(texts))
    with pytest.raises(InputError, match=f"row {row}: .*question marks"):
        texts_of(path, 1)


def test_a_list_of_garbled_words_is_refused_but_not_a_stray_one(tmp_path):
    words = ["كتاب", "مدرسة", "في", "قلم", "باب"]
    garbled = list(map(misread("cp1256"), words))
    (path := tmp_path / "a.txt").write_text("\n".join([*words, garbled[2]]), "utf-8")
    assert len(texts_of(path, 1)) == 6
    path.write_text("\n".join([*words, *garbled[:3]]), "utf-8")
    with pytest.raises(InputError, match=r"row 6: .*UTF-8 was read"):
        texts_of(path, 1)


def test_a_file_joined_from_two_encodings_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(f"{A}\n".encode("cp1256") * 50 + B.encode())
    with pytest.raises(InputError, match=r"row 51: .*UTF-8 was read"):
        texts_of(path, 1)


def test_real_text_raises_no_alarm(tmp_path):
    texts = [
        *[
            "ماذا؟؟؟",
            "what???",
            "???",
            "what??? really??? why???",
            "ماذا ??? ???",
            "?????",
            "Quoi ??? Vraiment ???",
        ],
        *["Où est l'élève créée à Noël ? « Ça, déjà » ", "Größe, äußerst süß: ÄÖÜ äöüß", "AÇÃO, ÆØÅ, ÅÄÖ"],
        *["OÙ… OÙ ?", "Ø 25 mm", "þáði það", "ط،ظ،ع", "«فقط» و«حظ»…", "شكرا \ufffd\ufffd", "great ?? ??"],
    ]
    write_rows(path := tmp_path / "a.csv", ["text", "status"], ([text, "???"] for text in texts))
    assert texts_of(path, 1) == [(text.strip(),) for text in texts]


def test_public_data_raises_no_alarm(shared):
    paths = [path for path in (shared / "data").rglob("*") if path.is_file() and path.suffix != ".zip"]
    assert paths
    for path in paths:
        text = path.read_text("utf-8-sig")
        if path.suffix == ".json":
            text = json.dumps(json.loads(text), ensure_ascii=False, indent=0)
        lines = text.split("\n")
        rows = csv.reader(lines, delimiter="," if path.suffix == ".csv" else "\t", quoting=csv.QUOTE_NONE)
        assert sum(1 for _ in undamaged(path.name, enumerate(rows, 1))) == len(lines)


@pytest.mark.parametrize(("name", "texts"), [("mojibake.csv", 2), ("question-marks.csv", 1)])
def test_shared_cases(shared, name, texts):
    with pytest.raises(InputError, match="row 2: the Arabic was damaged when the file was saved"):
        texts_of(shared / "cases/awkward" / name, texts)
