"""Tables as people save them read as a clean one does, or are refused with the cause."""

import argparse
import csv
import io
import json
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modeling_siamesebert.data.options import ReadOptions, add_read_arguments
from modeling_siamesebert.data.reading import open_rows, read_corpus
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.errors import InputError

PAIRS = [
    ("أين أقرب صيدلية؟", "هل توجد صيدلية قريبة؟", 4.5),
    ('قال "انتظر", ثم خرج', "خرج بعد أن طلب الانتظار", 3.5),
    ("السماء صافية اليوم", "اشتريت حذاء جديدا", 0.0),
]
HEADER = ("sentence1", "sentence2", "score")
A, B = PAIRS[0][:2]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


CLEAN = delimited([HEADER, *PAIRS])


@pytest.fixture
def save(tmp_path):
    def save(content, name="pairs.csv"):
        path = tmp_path / name
        if isinstance(content, dict):
            book = openpyxl.Workbook(write_only=True)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def table(path, texts=2, **options):
    with open_rows(path, ReadOptions(**options), texts=texts) as rows:
        return rows.header, list(rows)


def texts_of(path, texts=2, **options):
    return [row.texts for row in table(path, texts, **options)[1]]


SAVED = {
    "clean.csv": CLEAN,
    "CAPITALS.CSV": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1256"),
    "unicode.txt": delimited([HEADER, *PAIRS], delimiter="\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\r\n", "\r"),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "hint.csv": "sep=;\n" + delimited([HEADER, *PAIRS], delimiter=";"),
    "decimal-comma.csv": delimited(PAIRS, delimiter=";").replace(".", ","),
    "spaced.csv": "".join(delimited([row], quoting=csv.QUOTE_ALL) for row in [HEADER, *PAIRS])
    .replace('","', '", "')
    .replace('"score"', '"Score "'),
    "title.tsv": "تقرير\n\n" + delimited([HEADER, PAIRS[0], [], *PAIRS[1:], ["", "", ""]], delimiter="\t"),
    "title-no-header.csv": "تقرير\n\n" + delimited(PAIRS, delimiter=";"),
    "groups.csv": "texts,texts,gold\n" + CLEAN,
    "arabic.csv": delimited([("النصّ الاول", "النص الثاني", "درجة التشابه"), *PAIRS]),
    "unknown-names.csv": delimited([("before", "after", "my mark"), *PAIRS]),
    "reversed.csv": delimited(row[::-1] for row in [HEADER, *PAIRS]),
    "pandas.csv": delimited([("", 0, 1, 2), *((index, *pair) for index, pair in enumerate(PAIRS))]),
    "ids-like-names.csv": delimited((f"q{index}", *pair) for index, pair in enumerate(PAIRS, 1)),
    "category.csv": delimited((index, "أخبار", *pair) for index, pair in enumerate(PAIRS, 1)),
    "scored.csv": delimited([(*HEADER, "similarity"), *((*pair, 1) for pair in PAIRS)]),
    "one-cell.csv": delimited(
        [("PairID", "Text", "Score"), *(("x-1", f"{a}\n {b}", s) for a, b, s in PAIRS)]
    ),
    "bare.txt": "".join(f"{a}\t{b}\t{score}\n" for a, b, score in PAIRS),
    "pairs.jsonl": "\n\n".join(json.dumps(dict(zip(HEADER, pair, strict=True))) for pair in PAIRS),
    "array.json": json.dumps([dict(zip(HEADER, pair, strict=True)) for pair in PAIRS], indent=2),
    "array.jsonl": "\n " + json.dumps([dict(zip(HEADER, pair, strict=True)) for pair in PAIRS]),
    "book.xlsx": {"Read me": [["Pairs to check"]], "Empty": [], "Pairs": [["تقرير"], [], HEADER, *PAIRS]},
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_a_clean_one(save, name):
    assert read_corpus(save(SAVED[name], name)).pairs == PAIRS


def test_parquet(tmp_path):
    pq.write_table(pa.table(list(zip(*PAIRS, strict=True)), names=HEADER), tmp_path / "pairs.parquet")
    assert read_corpus(tmp_path / "pairs.parquet").pairs == PAIRS


def test_every_shared_case_reads_as_the_clean_one(shared):
    clean = read_corpus(shared / "cases/files/clean.csv")
    assert clean.scores == [4.6, 3.4, 0.0, 3.8, 1.2, 5.0]
    for path in (shared / "cases/files").iterdir():
        assert read_corpus(path).pairs == clean.pairs, path.name


@pytest.mark.parametrize(
    ("name", "count", "first_score"),
    [
        ("semeval2017/train/ar.STS.MSRpar.txt", 510, 4.0),
        ("semeval2017/train/ar.STS.MSRvid.txt", 368, 0.25),
        ("semeval2017/train/ar.STS.SMTeuroparl.txt", 203, 4.8),
        ("semrel2024/arq_train.csv", 1261, 3.1),
        ("semrel2024/arq_dev_with_labels.csv", 97, 2.5),
        ("semrel2024/ary_dev_with_labels.csv", 71, 2.2),
        ("stsb/sts-train.csv", 5749, 5.0),
        ("stsb/sts-dev.csv", 1500, 5.0),
        ("nsurl2019/train.csv", 11997, 0.0),
    ],
)
def test_public_files_read_as_they_are(shared, name, count, first_score):
    corpus = read_corpus(shared / "data" / name)
    assert (len(corpus), corpus.scores[0], corpus.binary) == (count, first_score, "nsurl" in name)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("semeval2017/test/STS.input.track1.ar-ar.txt", 250),
        ("semeval2017/test/STS.input.track2.ar-en.txt", 250),
        ("semrel2024/ary_train.csv", 924),
        ("semrel2024/arq_test_with_labels.csv", 583),
        ("semrel2024/ary_test_with_labels.csv", 426),
    ],
)
def test_public_files_have_all_their_pairs(shared, name, count):
    assert sum(map(all, texts_of(shared / "data" / name))) == count


def test_the_sts_benchmark_keeps_its_quotes(shared):
    path = shared / "data/stsb/sts-train.csv"
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    assert texts_of(path) == [tuple(text.strip() for text in line.split("\t")[5:7]) for line in lines]


def test_bare_quotes_in_a_tab_separated_file_never_swallow_rows(save):
    chance = random.Random(0)
    shapes = ["{}", "{}", "{}", '"{}', '{}"', '"{0}" و {0}', '{0}, "{0}", {0}']
    for _ in range(300):
        rows = [
            tuple(chance.choice(shapes).format(text) for text in (A, B)) for _ in range(chance.randint(1, 5))
        ]
        # One ordinary row shows the table's width; the next test is of a file that has none.
        rows.insert(chance.randint(0, len(rows)), (A, B))
        path = save("".join(f"{a}\t{b}\n" for a, b in rows), chance.choice(["a.txt", "a.tsv", "a.csv"]))
        assert texts_of(path) == rows


def test_quotes_that_can_be_read_both_ways_are_refused(save):
    with pytest.raises(InputError, match="which two columns"):
        texts_of(save(f'{A}\t"{B}\n{A}"\t{B}\n', "a.tsv"))


def test_a_spreadsheets_quoted_line_break_is_one_cell_and_one_row(save):
    rows = [(f"{A}\n{B}\n{A}", B), (A, f'{B}\t"{A}"')]
    for delimiter in ",;\t":
        _, found = table(save(delimited([HEADER[:2], *rows], delimiter=delimiter), "a.txt"))
        assert [(row.number, row.texts) for row in found] == [(2, rows[0]), (3, rows[1])]


def test_cells_stay_as_typed_and_empty_sides_stay(save):
    header, rows = table(save(f"id,sentence1,sentence2,note\n007, {A} ,NA,1.50\n\n008,,{B}\n"))
    assert header == ["id", "sentence1", "sentence2", "note"]
    assert rows == [(2, ["007", f" {A} ", "NA", "1.50"], (A, "NA")), (4, ["008", "", B, None], ("", B))]


def test_a_first_row_with_an_empty_side_is_not_a_title(save):
    assert texts_of(save(f"{A},\n{A},{B}\n{B},{A}\n")) == [(A, ""), (A, B), (B, A)]


def test_a_data_row_that_looks_like_names_does_not_end_a_title(save):
    assert len(texts_of(save(f"{A},{B}\nسؤال,جملة\n{B},{A}\n"))) == 3


def test_a_file_without_a_header_gets_names_that_read_back(save):
    assert table(save(f"x#1\t4.5\t{A}\t{B}\n", "a.txt"))[0] == ["column1", "score", "sentence1", "sentence2"]


def test_a_late_json_key_and_an_unnamed_column_are_kept(save):
    lines = [{"q1": A, "q2": B}] * 300 + [{"q2": B, "q1": None, "tags": ["x"]}]
    header, rows = table(save("\n".join(map(json.dumps, lines)), "a.jsonl"))
    assert (header, rows[-1]) == (["q1", "q2", "tags"], (301, [None, B, ["x"]], ("", B)))
    header, rows = table(save({"S": [HEADER[:2], *[(A, B)] * 300, (A, B, 7)]}, "a.xlsx"))
    assert (header, rows[-1].cells) == ([*HEADER[:2], ""], [A, B, 7])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1256"])
@pytest.mark.parametrize("padding", ["", "x"])
def test_a_large_file_is_decoded_wherever_the_sample_ends(save, encoding, padding):
    lines = [padding + "ب" * 70, *[A + B] * 7000]
    assert texts_of(save("\n".join(lines).encode(encoding), "a.txt"), 1) == [(line,) for line in lines]


LINES = ["مرحبا, كيف حالك", "أهلا, ما الأخبار", "صباح الخير, يا صديقي"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("list.txt", "\n".join(LINES), LINES),
        ("list.txt", f'"{A}\n\ntext\n{B}"\n{A}\t{B}', [f'"{A}', "text", f'{B}"', f"{A}\t{B}"]),
        ("quoted.csv", delimited([line] for line in ["النص", *LINES]), LINES),
        ("no-header.csv", delimited([line] for line in LINES), LINES),
        ("unquoted.csv", "\n".join(["text", *LINES]), LINES),
        ("few-commas.csv", f"{A}\n{LINES[0]}\n{B}", [A, LINES[0], B]),
        ("title.csv", f"تقرير الشهر\n\ntext\n{A}\n{B}", [A, B]),
        ("export.csv", f"# Exported: 2024-01-05\n# Rows: 2\ntext\n{A}\n{B}", [A, B]),
        ("trailing.csv", f"text,\n{A},\n{B},", [A, B]),
        ("faq.csv", f"id,question,answer\n1,{A},{B}\n", [A]),
        ("ids.csv", f"1,{A}\n2,5 {B}\n3,{B} 7\n", [A, f"5 {B}", f"{B} 7"]),
        ("labelled.csv", f"{A},positive,1\n{B},negative,0\n", [A, B]),
        ("tags.jsonl", json.dumps({"text": A, "tags": ["a b"], "meta": {"by": "x"}}), [A]),
        ("brackets.txt", f'[موسيقى]\n["نعم"] {A}', ["[موسيقى]", f'["نعم"] {A}']),
        ("signs.csv", 'text\n"""A1"\n";A1نص+\t"\n', ['"A1', ";A1نص+"]),
        ("apostrophe.txt", "'=1 نص", ["'=1 نص"]),
        ("ids.txt", f"1\t{A}\n2\t{B}\n", [A, B]),
    ],
)
def test_lists(save, name, content, expected):
    assert texts_of(save(content, name), 1) == [(text,) for text in expected]


@pytest.mark.parametrize(
    "lines",
    [
        ["ثمن الغسالة 3,200", "ثمن الثلاجة 4,750"],
        ["ثمن الشقة ١,٢٠٠,٠٠٠", "ثمن الأرض ٢,٥٠٠,٠٠٠"],
        ["1,500 دينار للشهر", "2,500 دينار للسنة"],
        ["the rent is $1,200", "the fee is $2,300", "no fee at all"],
        ["نعم, أريد تجديد الاشتراك", "لا, أريد تجديد الاشتراك"],
        ["وصل الطلب رقم 12, شكرا", "وصل الطلب رقم 12, متأخرا"],
        ["مرحبا,كيف حالك اليوم", "عفوا,أين أقرب فرع"],
        ["Hello, how are you", "Sorry, where is it, please", "Well, it is 2,000"],
    ],
)
def test_commas_that_may_belong_to_the_texts_are_asked_about(save, lines):
    path = save("\n".join(lines))
    with pytest.raises(InputError, match=r"commas.*--delimiter none"):
        texts_of(path, 1)
    assert texts_of(path, 1, delimiter="none") == [(line,) for line in lines]


def test_a_stated_column_settles_the_commas(save):
    assert texts_of(save(f"أخبار,{A}\nرياضة,{B}"), 1, text_columns=["2"]) == [(A,), (B,)]


@pytest.mark.parametrize("nested", [{"ar": B}, [B], [{"text": B}], [1, 2]], ids=str)
@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_a_list_or_an_object_is_never_a_text(tmp_path, suffix, nested):
    write_rows(path := tmp_path / f"a{suffix}", ["q1", "q2"], [*[[A, None]] * 300, [A, nested]])
    with pytest.raises(InputError, match="row 301: the column 'q2' holds a list or an object"):
        texts_of(path)


def test_a_json_array_has_a_size_limit(save, monkeypatch):
    monkeypatch.setattr("modeling_siamesebert.data.reading.textfiles._JSON_ARRAY_MEGABYTES", 1)
    with pytest.raises(InputError, match="1 MB; save it as JSON Lines"):
        texts_of(save(json.dumps([{"text": A}] * 20_000), "a.json"), 1)


def test_the_awkward_shared_cases(shared, tmp_path):
    folder = shared / "cases/awkward"
    assert [row.cells[0] for row in table(folder / "array.json", 1)[1]] == [1, 2, 3]
    for name, texts, message in [
        ("commas-in-one-column.csv", 1, "commas.*--delimiter none"),
        ("nested.jsonl", 2, "column 'sentence1' holds a list or an object"),
    ]:
        with pytest.raises(InputError, match=message):
            table(folder / name, texts)
    header, rows = table(folder / "leading-signs.csv", 1)
    write_rows(tmp_path / "out.csv", header, [row.cells for row in rows])
    assert table(tmp_path / "out.csv", 1) == (header, rows)
    assert read_corpus(folder / "word-labels.csv", ReadOptions(positive_label="entails")).scores == [
        5,
        0,
        5,
        0,
    ]


REFUSED = [
    ("a.json", '[{"a": "x", "b": "y"},]', "not valid JSON .*line 1"),
    ("a.json", '[{"a": "x", "b": "y"}, "z"]', "row 2: not a JSON object"),
    ("a.json", r'[{"a": "x \ud83d", "b": "y"}]', "row 1: .* is half a character"),
    ("a.json", json.dumps([{"translation": {"ar": A, "en": "a b"}}]), "'translation' holds a list"),
    ("a.csv", delimited([HEADER, (A, [A, B], 3)]), "'sentence2' holds a list"),
    ("a.csv", "", "is empty"),
    ("a.csv", ",".join(HEADER), "no rows"),
    ("a.csv", CLEAN + f"{A}, {A},{B},3", "row 5: 4 cells where the table has 3"),
    ("a.tsv", f"{A}\t{B}\t3\n" * 2 + f"{A}\t{A}\t{B}\t3", "row 3: 4 cells"),
    ("a.csv", CLEAN + f'"{A},{B},3\n{A},{B},3\n', "row 5: a cell opens with a quote"),
    ("a.csv", CLEAN + f"{A},,3", "row 5: a text is missing in the column 'sentence2'"),
    ("a.csv", f"{A},{B},high\n" + delimited(PAIRS), "row 1: .* --header or --no-header"),
    ("a.csv", f"رجل يغني,رجل يعزف,n/a\n{delimited(PAIRS)}", "row 1: the label 'n/a'"),
    ("a.csv", delimited([*PAIRS, HEADER, *PAIRS]), "row 4: the label 'score'"),
    ("a.csv", f"{A},{B},{A},3", "which two columns.*--text-columns"),
    ("a.csv", f"sentence2,notes,score\n{A},{B},3", "only one text.*--text-columns"),
    ("a.csv", f"q1,q2,score,label\n{A},{B},3,1", "several columns.*--score-column"),
    ("a.csv", f"id,q1,q2\n0,{A},{B}\n1,{A},{B}", "no column of labels"),
    ("a.csv", f'Text,Score\n"{A}\n{B}",1\n"{A}\n{B}\n{A}",0', "row 3: the text cell has 3 lines"),
    ("a.csv", b"x,y\n" * 70_000 + CLEAN.encode("cp1256"), "--encoding"),
    ("a.jsonl", '{"a": "x", "b": "y"}\n{"a": ', "row 2: not a JSON object"),
    ("a.jsonl", r'{"a": "x \ud83d", "b": "y"}', "row 1: .* half a character"),
    ("a.xlsx", CLEAN, "not a readable workbook"),
    ("a.xlsx", {"Train": [HEADER, *PAIRS], "Test": [HEADER, *PAIRS]}, "'Train', 'Test'.*--sheet"),
    ("a.parquet", CLEAN, "not a readable Parquet"),
    ("a.xls", CLEAN, "save the table as .xlsx"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_a_refusal_is_one_line_with_the_file_and_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_corpus(save(content, name))
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


def test_options_settle_what_the_file_does_not(save):
    rows = [("note", "new", "old", "x", "y"), *((A, b, a, 1, score) for a, b, score in PAIRS)]
    path = save({"Other": [HEADER, PAIRS[0]], "Mine": rows}, "a.xlsx")
    for texts, score, sheet in [(["Old", "new"], "y", "mine"), (["3", "2"], "5", "2")]:
        assert (
            read_corpus(path, ReadOptions(text_columns=texts, score_column=score, sheet=sheet)).pairs == PAIRS
        )
    with pytest.raises(InputError, match=r"no column 'odl'.*3 'old'"):
        read_corpus(path, ReadOptions(text_columns=["odl", "new"], sheet="Mine"))

    path = save(f"الأصل~البديل\n{A}~{B}\n".encode("iso-8859-6"))
    stated = {"encoding": "iso-8859-6", "delimiter": "~"}
    with pytest.raises(InputError, match="--header"):
        table(path, **stated)
    assert texts_of(path, header=True, **stated) == [(A, B)]
    assert texts_of(path, header=False, **stated) == [("الأصل", "البديل"), (A, B)]
    assert texts_of(save("\n".join(LINES)), 1, delimiter="none") == [(line,) for line in LINES]


@pytest.mark.parametrize(
    "flags",
    ["--text-columns a b --score-column 3 --no-header", "--text_columns a,b --score_column 3 --no_header"],
)
def test_flags_have_both_spellings(flags):
    parser = argparse.ArgumentParser()
    add_read_arguments(parser)
    assert ReadOptions.from_arguments(parser.parse_args([])) == ReadOptions()
    options = ReadOptions.from_arguments(parser.parse_args(flags.split()))
    assert options == ReadOptions(text_columns=("a", "b"), score_column="3", header=False)
