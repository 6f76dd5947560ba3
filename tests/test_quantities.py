import pickle
from itertools import pairwise

import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_siamesebert.model.orthography import fold
from modeling_siamesebert.model.quantities import QuantityReader, agree
from modeling_siamesebert.model.words import rows_of


def rows(name):
    return rows_of((ROOT / "modeling_siamesebert/text/lists" / name).read_text("utf-8"))


READER = QuantityReader(rows("numbers.tsv"), rows("units.tsv"))


def find(text):
    return READER.find(fold(text))


def only(text):
    [quantity] = find(text)
    return quantity


@pytest.mark.parametrize(
    ("value", "unit", "texts"),
    [
        (
            "1100",
            "",
            ["ألف ومائة", "1,100", "1،100", "one thousand one hundred", "ألف و مية", "eleven hundred"],
        ),
        (
            "100000",
            "",
            ["مائة ألف", "100 ألف", "100k", "a hundred thousand", "ميت ألف", "100 000", "100.000"],
        ),
        ("300", "", ["ثلاث مئة", "ثلاثمائة", "تلتمية", "بثلاثمئة", "ب300", "three hundred"]),
        ("103", "", ["مئة وثلاث", "one hundred and three"]),
        ("25", "", ["خمسة وعشرون", "twenty-five", "الخامس والعشرين", "25th", "twenty-fifth"]),
        ("21", "", ["واحد وعشرون", "الواحد والعشرين", "twenty-first"]),
        ("15", "", ["خمسة عشر", "خمسطعش", "خمستاشر", "الخامسة عشرة"]),
        ("11", "", ["أحد عشر", "إحدى عشرة", "الحادي عشر"]),
        ("12", "", ["اثنا عشر", "الثاني عشر", "الاثني عشر"]),
        ("1984", "", ["ألف وتسعمائة وأربعة وثمانون"]),
        ("125000", "", ["مائة وخمسة وعشرون ألفا", "one hundred twenty-five thousand"]),
        (
            "2500000",
            "",
            [
                "2.5 مليون",
                "2,5 مليون",
                "مليونان ونصف",
                "2 مليون و500 ألف",
                "2.500.000",
                "2.500.000,00",
                "اثنان فاصلة خمسة مليون",
            ],
        ),
        ("1500000", "", ["مليون ونصف", "مليون ونصف المليون", "one and a half million"]),
        ("2", "", ["فاتورتان", "بفاتورتين", "رجلان اثنان", "02"]),
        ("1", "", ["غرفة واحدة", "الفصل الأول", "one room"]),
        ("6", "", ["ست غرف"]),
        ("0.5", "", ["1/2", "1⁄2", "0.50", "0,5", ".5", "نصف"]),
        ("0.75", "litre", ["ثلاثة أرباع لتر", "3/4 لتر"]),
        ("1.5", "hour", ["ساعة ونصف", "ساعة ونص", "1 1/2 ساعة", "ساعة و30 دقيقة", "an hour and a half"]),
        ("2.5", "hour", ["ساعتان ونصف", "ساعتين ونصف الساعة", "two and a half hours"]),
        ("1", "year", ["سنة واحدة", "لعام واحد", "one year", "1-year"]),
        ("-5", "", ["-5", "الحرارة 5-", "سالب خمسة", "خمسة تحت الصفر", "(−5)", "minus five"]),
        ("-1", "", ["سالب واحد"]),
        ("-750", "eur", ["الرصيد 750- يورو", "-€750", "-750 eur"]),
        ("19", "", ["covid-19", "كوفيد-19", "- 19 طالبا", "19- افتح الباب", "مرحبا يا رقم 19!"]),
        ("1-2", "", ["1-2", "1 - 2", "من 1 إلى 2", "بين 1 و2", "من واحد إلى اثنين", "between one and two"]),
        ("5-10", "kilometre", ["5-10 كم", "من 5 كم إلى 10 كم", "بين خمسة وعشرة كيلومترات"]),
        ("2000-3000", "", ["بين ألفين وثلاثة آلاف", "من 2 إلى 3 آلاف"]),
        ("500000-2000000", "", ["بين 500 ألف و2 مليون"]),
        ("1990-1995", "", ["من عام 1990 إلى عام 1995", "بين عامي 1990 و1995", "1990-95"]),
        ("7:30", "", ["07:30", "السابعة والنصف", "الساعة 7 ونص", "السابعة وثلاثين دقيقة", "half past seven"]),
        ("6:45", "pm", ["السابعة إلا ربع مساء", "6:45 pm", "6.45 p.m."]),
        ("5/3/2024", "", ["05/03/2024", "5-3-2024", "5.3.2024", "2024-03-05"]),
        ("0501234567", "", ["0501234567"]),
        (">18", "year", ["> 18 سنة", "أكثر من 18 عاما", "over 18 years"]),
        ("≥5", "", ["خمسة أشخاص على الأقل", "ما لا يقل عن 5", ">= 5", "5+", "at least five"]),
        ("50", "percent", ["خصم 50%!", "%50", "خمسون بالمئة", "50 في المائة", "fifty per cent"]),
        ("5000000", "eur", ["€5m", "5 ملايين يورو", "EUR 5 million"]),
        ("8*2", "", ["8*2", "8 × 2"]),
        ("5!", "", ["5!", "احسب 5!"]),
        ("90", "square metre", ["90 م^2", "تسعون مترا مربعا"]),
        ("300", "bc", ["300 ق.م", "300 قبل الميلاد"]),
    ],
)
def test_an_amount_has_one_reading_however_written(value, unit, texts):
    read = {text: [(found.value, found.unit) for found in find(text)] for text in texts}
    assert read == {text: [(value, unit)] for text in texts}


@pytest.mark.parametrize(
    "pair",
    [
        "ساعتان|120 دقيقة",
        "1 كم|1000 متر",
        "نصف ساعة|30 دقيقة",
        "half an hour|نص ساعة",
        "سنة ونصف|18 شهرا",
        "1-2 كم|1000-2000 م",
        "5|5 كغ",
        "5 م|5 أمتار",
        "1990 م|1990 ميلادية",
        "7 م|19:00",
        "الساعة 7 ونصف م|19:30",
        "الواحدة ظهرا|13:00",
        "من سبعة لتمانية|7-8",
        "7 م|السابعة مساء",
        "7:00|السابعة",
        "7:00 صباحا|7 ص",
        "12 ص|00:00",
        "من 9:00 إلى 11:00|9-11",
        "40 ريالا|SAR 40",
        "$40|أربعون دولارا",
        "50%|نصف",
    ],
)
def test_amounts_that_can_be_the_same_agree(pair):
    a, b = map(only, pair.split("|"))
    assert agree(a, b) and agree(b, a)


@pytest.mark.parametrize(
    "pair",
    [
        "1/2|1-2",
        "1:3|1-3",
        "10:11|10/11",
        "3/4/2024|4/3/2024",
        "2/4|1/2",
        "120/80|80/120",
        "8*2|8/2",
        "10^2|102",
        "10^2|10^-2",
        "5!|5",
        "-5|5",
        "> 18|< 18",
        "> 18|18",
        "20%|20",
        "40€|40$",
        "5 ملغ|5 مل",
        "3 أشهر|3 سنوات",
        "500 ميجا|500 جيجا",
        "1300 ه|1300 م",
        "7 ص|7 م",
        "7 ص|19:00",
        "07:30|19:30",
        "7:00 ص|7:00 م",
        "ساعتان|120",
        "يومان|شهران",
        "5 ريال قطري|5 ريال سعودي",
        "ملعقتان صغيرتان|ملعقتان كبيرتان",
        "0501234567|501234567",
    ],
)
def test_different_amounts_do_not_agree(pair):
    a, b = map(only, pair.split("|"))
    assert not agree(a, b) and not agree(b, a)


@pytest.mark.parametrize(
    "text",
    [
        "جاءت الست أم أحمد",
        "هي ست البيت",
        "لست متأكدا",
        "لم يأت أحد",
        "نلتقي يوم الاثنين",
        "واحد قال لي",
        "كل واحد حر",
        "حاول مرة ثانية",
        "ألف الكاتب رواية",
        "ألف مبروك",
        "عايز مية ساقعة",
        "كمية كبيرة",
        "في تشرين الأول",
        "من كانون الثاني",
        "أول مرة",
        "في أحد أيام الصيف",
        "الأحد صباحا",
        "ثاني يوم",
        "أكلت التين",
        "وجدوه ميتا في بيته",
        "ما ثمن كيلو اللحم",
        "نص القانون",
        "انتظرت ساعة",
        "آلاف الناس",
        "no one knows",
        "wait a second",
    ],
)
def test_lookalikes_are_no_quantities(text):
    assert find(text) == []


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("اشتريته ب50 ريالا وبعته بأكثر من مئة ريال.", ["ب50 ريالا", "بأكثر من مئة ريال"]),
        ("الخطوات 1- افتح 2- أغلق", ["1", "2"]),
        ("الأرقام 1,2,3", ["1", "2", "3"]),
        ("من 9 صباحا إلى 5 مساء", ["9 صباحا", "5 مساء"]),
        ("ثلاثة وأربعة", ["ثلاثة", "وأربعة"]),
    ],
)
def test_spans_hold_the_whole_expression(text, spans):
    assert [text[found.start : found.end] for found in find(text)] == spans


def test_a_unit_is_one_more_row():
    reader = QuantityReader(
        rows("numbers.tsv"), [*rows("units.tsv"), ["league", "4000 metre", "فرسخ", "فرسخان"]]
    )
    assert agree(*reader.find("فرسخان اي 8 كم"))


def test_a_reader_can_be_pickled_with_its_model():
    assert pickle.loads(pickle.dumps(READER)).find("5 كم") == find("5 كم")


PIECES = (
    "0|1|2|7|12|000|30|007|-|/|:|.|,|،|^|!|%|$|>|م|و|ب|من|بين|الي|الا|ونصف|نصف|ارباع|الف|مليون|مايه|واحد|صفر"
    "|عشر|وعشرون|السابعه|الساعه|ساعه|دقيقه|يومان|مساء|سالب|and|point|twenty|one|th|m|٣|²|⁄| | | "
)
TEXTS = st.text() | st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES.split("|")))
)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(TEXTS)
def test_any_text_gives_ordered_spans_and_symmetric_agreement(text):
    found = READER.find(text)
    edges = [0, *(edge for quantity in found for edge in (quantity.start, quantity.end)), len(text)]
    assert edges == sorted(edges)
    assert all(a.start < a.end and agree(a, a) for a in found)
    assert all(agree(a, b) == agree(b, a) for a in found for b in found)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**15))
def test_separators_keep_the_value(number):
    assert only(f"{number:,}").value == only(f"{number:,}".replace(",", "،")).value == str(number)


@pytest.mark.parametrize("piece", ["9", "1,", "111,", "111.", "1-", "1/", "1+", "الف ", "ونصف ", "$", "5! "])
def test_a_long_run_is_read_in_order(piece):
    spans = [quantity[:2] for quantity in READER.find("1" + piece * 2000)]
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
