"""What the default model reads in a pair: `explain`, and the score that goes with it."""

import csv
import io
import json

import pytest
from conftest import SAMPLE, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_siamesebert import InputError, SiameseBert, deduplicate

FILLER = " ".join(f"{row[0].rstrip('.؟')}." for row in SAMPLE[:30])
DIFFERENT = [
    ("فهمت الدرس", "مافهمتش الدرس", ("negation", "فهمت", "مافهمتش")),
    ("فهمت الدرس كله", "ما فهمتش الدرس كله", ("negation", "فهمت", "ما فهمتش")),
    ("عرفت الطريق", "معرفتش الطريق", ("negation", "عرفت", "معرفتش")),
    ("غرفة للمدخنين", "غرفة لغير المدخنين", ("negation", "للمدخنين", "لغير المدخنين")),
    ("بدي قهوة", "ما بدي قهوة", ("negation", "بدي", "ما بدي")),
    ("وصل الطرد أمس", "ما وصل الطرد أمس", ("negation", "وصل", "ما وصل")),
    ("يمكنني الحضور", "لايمكنني الحضور", ("negation", "يمكنني", "لايمكنني")),
    ("جاء ويعمل", "جاء ولايعمل", ("negation", "ويعمل", "ولايعمل")),
    ("الشقة واسعة", "الشقة مششش واسعة", ("negation", "واسعة", "مششش واسعة")),
    ("ما الدول التي تطلب تأشيرة؟", "ما الدول التي لا تطلب تأشيرة؟", ("negation", "تطلب", "لا تطلب")),
    ("لا، أريد الحذف", "لا أريد الحذف", ("negation", "أريد", "لا أريد")),
    ("The bus arrived early", "لم تصل الحافلة مبكرا", ("negation", "arrived", "لم تصل")),
    ("قدم الحساء ساخنا", "قدم الحساء باردا", ("opposite", "ساخنا", "باردا")),
    ("القهوة مفيدة", "القهوة مضرة", ("opposite", "مفيدة", "مضرة")),
    ("زاد السعر وزاد الطلب", "زاد السعر وانخفض الطلب", ("opposite", "زاد", "وانخفض")),
    ("كان الدرسُ صعبًا", "كان الدرسُ سهلًا", ("opposite", "صعبًا", "سهلًا")),
    ("أرسل المال إلى حسابي", "أرسل المال من حسابي", ("opposite", "إلى", "من")),
    ("نصف كوب حليب", "ربع كوب حليب", ("quantity", "نصف كوب", "ربع كوب")),
    ("وصلت فاتورتان", "وصلت ثلاث فواتير", ("quantity", "فاتورتان", "ثلاث")),
    ("تناول قرصين بعد العشاء", "تناول قرصا بعد العشاء", ("quantity", "قرصين", "قرصا")),
    ("نلتقي عالتسعة", "نلتقي عالعشرة", ("quantity", "عالتسعة", "عالعشرة")),
    ("الحرارة الليلة -٣", "الحرارة الليلة ٣", ("quantity", "-٣", "٣")),
    ("الوزن 20 غراما", "الوزن 20 كيلوغراما", ("quantity", "20 غراما", "20 كيلوغراما")),
    ("I bought three books", "اشتريت خمسة كتب", ("quantity", "three", "خمسة")),
    ("سافر إلى فاس", "سافر إلى مراكش", ("name", "فاس", "مراكش")),
    ("الموعد يوم الخميس", "الموعد يوم السبت", ("name", "الخميس", "السبت")),
    ("الشيك باسم عبد الرحيم", "الشيك باسم عبدالرحمن", ("name", "عبد الرحيم", "عبدالرحمن")),
    ("وصل زمردوخ أمس", "وصل قنطروس أمس", ("name", "زمردوخ", "قنطروس")),
    ("فصيلة دمي A+", "فصيلة دمي A-", ("name", "A+", "A-")),
    ("رحلة من جدة إلى الرياض", "رحلة من الرياض إلى جدة", ("order", "جدة إلى الرياض", "الرياض إلى جدة")),
    ("الأسد يطارد النمر", "النمر يلاحق الأسد", ("order", "الأسد يطارد النمر", "النمر يلاحق الأسد")),
    (
        "The cat chased the dog",
        "The dog chased the cat",
        ("order", "cat chased the dog", "dog chased the cat"),
    ),
    ("سافر من جدة إلى مكة", "سافر إلى جدة من مكة", ("order", "من جدة إلى", "إلى جدة من")),
    ("Flight from Cairo to Dubai", "رحلة من دبي إلى القاهرة", ("order", "Cairo to Dubai", "دبي إلى القاهرة")),
    ("الطول 5 والعرض 3", "الطول 3 والعرض 5", ("order", "5 والعرض 3", "3 والعرض 5")),
    ("زاد الذهب ونقص النفط", "نقص الذهب وزاد النفط", ("order", "زاد الذهب ونقص", "نقص الذهب وزاد")),
    ("أثبت أن س > ص", "أثبت أن س < ص", ("quantity", ">", "<")),
    ("الرسوم 50 ريالا شهريا", "الرسوم 50 ريالا سنويا", ("quantity", "شهريا", "سنويا")),
    ("الفرن على 220 مئوية", "الفرن على 220 فهرنهايت", ("quantity", "220 مئوية", "220 فهرنهايت")),
    ("فيها 4 غرف و3 حمامات", "فيها 3 غرف و4 حمامات", ("order", "4 غرف و3", "3 غرف و4")),
    ("عندي نقص فيتامين د", "عندي نقص فيتامين ب", ("name", "د", "ب")),
    ("حول المبلغ إلى @ali", "حول المبلغ إلى @omar", ("name", "@ali", "@omar")),
    ("لم يحضر إلا خالد", "لم يحضر خالد", ("negation", "يحضر", "لم يحضر")),
    ("هزم الأهلي الزمالك", "هزم الزمالك الأهلي", ("order", "الأهلي الزمالك", "الزمالك الأهلي")),
    ("قرر أن يسافر غدا", "قرر ألا يسافر غدا", ("negation", "يسافر", "ألا يسافر")),
    ("النادي يرفض بيع اللاعب", "النادي يبيع اللاعب", ("negation", "يرفض بيع", "يبيع")),
    ("انتهى الحريق بوقوع إصابات", "انتهى الحريق دون وقوع إصابات", ("negation", "بوقوع", "دون وقوع")),
    ("وصلت البعثة المغربية", "وصلت البعثة التونسية", ("name", "المغربية", "التونسية")),
    ("عاصمة مصر هي القاهرة", "عاصمة مصر هي أسوان", ("name", "القاهرة", "أسوان")),
    ("ارتفعت صادرات القمح", "ارتفعت صادرات النحاس", ("name", "القمح", "النحاس")),
    ("النقابة تشيد بالقرار", "النقابة تستنكر القرار", ("opposite", "تشيد", "تستنكر")),
    ("ما مخاطر شرب الماء؟", "ما مخاطر عدم شرب الماء؟", ("negation", "شرب", "عدم شرب")),
]


@pytest.mark.parametrize(("a", "b", "difference"), DIFFERENT)
def test_a_difference_is_named_and_decides_a_near_copy(real, a, b, difference):
    explanation = real.explain(a, b)
    assert explanation.differences == [difference]
    assert 1.5 < explanation.score < 3.5
    assert explanation.score == pytest.approx(real.predict([(b, a)])[0], abs=1e-4)
    assert deduplicate(real, [a, b], threshold=1.1).kept == (0, 1)


@pytest.mark.parametrize(("a", "b", "difference"), DIFFERENT[::3])
def test_it_is_named_inside_a_long_text_too(real, a, b, difference):
    explanation = real.explain(*(f"{FILLER} في ذلك الحين {text}. {FILLER}" for text in (a, b)))
    assert [found.kind for found in explanation.differences] == [difference[0]]
    assert 4 < explanation.score < 4.9


@pytest.mark.parametrize(
    "pair",
    [
        ("لم أفهم الدرس", "مافهمتش الدرس"),
        ("ارتفع السعر", "صعد السعر"),
        ("جاء هو", "جاء غيره"),
        ("جاء لايقاف الحرب", "جاء لوقف الحرب"),
        ("ارتفع السعر ثم انخفض", "ارتفع السعر"),
        ("ما مخاطر التدخين؟", "مخاطر التدخين؟"),
        ("ما سعر التذكرة", "سعر التذكرة"),
        ("لم يحضر إلا خمسة أعضاء", "حضر خمسة أعضاء فقط"),
        ("الغرفة مش نظيفة", "الغرفة وسخة"),
        ("سمير أطول من عادل", "عادل أقصر من سمير"),
        ("رحلة من جدة إلى الرياض", "رحلة إلى الرياض من جدة"),
        ("تريد لحما أم سمكا", "تريد سمكا أم لحما"),
        ("زرت قطر وعمان والكويت", "زرت الكويت وعمان وقطر"),
        ("وصل القطار أمس", "أمس وصل القطار"),
        ("القطار وصل أمس", "أمس وصل القطار"),
        ("الطول 5 والعرض 3", "العرض 3 والطول 5"),
        ("فاز الهلال على النصر", "خسر النصر أمام الهلال"),
        ("غالبا ما يتأخر القطار", "يتأخر القطار غالبا"),
        ("لا شك أن الدواء آمن", "الدواء آمن"),
        ("غير المدير الموعد", "عدل المدير الموعد"),
        ("أنا ماشي للسوق", "أنا رايح للسوق"),
        ("ما يحتاجه الطفل هو النوم", "الطفل يحتاج النوم"),
        ("لا تنس إحضار الجواز", "تذكر إحضار الجواز"),
        ("رقمي 050 123 4567", "رقمي 0501234567"),
        ("شخص ما يطرق الباب", "شخص يطرق الباب"),
        ("اكتب ما تسمع", "اكتب الذي تسمع"),
        ("أرجو ألا يكون الطريق مغلقا", "أرجو أن لا يكون الطريق مغلقا"),
        ("اتصلت لأسألك عن الموعد", "اتصلت كي أسألك عن الموعد"),
        ("أطفال بدون أحذية يلعبون", "أطفال يلعبون"),
        ("لم تضحك؟", "لماذا تضحك؟"),
        ("بتمشي ولا بتركب", "بتمشي أو بتركب"),
        ("المصعد ما عم يشتغل", "المصعد مش بيشتغل"),
        ("القرية تفتقر إلى الماء", "القرية بلا ماء"),
        ("رفض المدير التوقيع", "لم يقبل المدير التوقيع"),
        ("The school is close to the park", "المدرسة قريبة من الحديقة"),
        ("A famous football player", "لاعب كرة مشهور"),
        ("Zumurdukh arrived", "زمردوخ وصل"),
        ("موسكو توقع الاتفاق", "روسيا توقع الاتفاق"),
        ("العامل يرفع الصندوق", "العامل يحمل الصندوق"),
        ("الحضور يتخطى 500 شخص", "الحضور أكثر من 500 شخص"),
        (
            "قال الوزير في وقت سابق إن المدارس ستفتح أبوابها للطلاب في المدن والقرى مع بداية الشهر",
            "قال الوزير إن المدارس ستفتح أبوابها للطلاب في المدن والقرى مع بداية الشهر اللاحق",
        ),
    ],
)
def test_a_lookalike_a_synonym_or_a_moved_phrase_is_no_difference(real, pair):
    assert real.explain(*pair).differences == []


@pytest.mark.parametrize(
    "pair",
    [
        ("غرفة لستة ضيوف", "غرفة ل6 ضيوف"),
        ("تستغرق الرحلة ساعتين", "تستغرق الرحلة 120 دقيقة"),
        ("I don't know", "I do not know"),
        ("لايزال هنا", "لا يزال هنا"),
        ("الخصم ثلاثون بالمئة", "الخصم ٣٠٪"),
        ("نسافر في حزيران", "نسافر في يونيو"),
        ("قسم شئون الطلاب", "قسم شؤون الطلاب"),
        ("وصل إلى بور سودان", "وصل الى بورسودان"),
        ("مساء الخير، متى يصل الطلب؟ شكرا جزيلا 🌹", "@shop متى يصل الطلب https://t.example/x1"),
    ],
)
def test_other_ways_to_write_one_thing_score_as_copies(real, pair):
    explanation = real.explain(*pair)
    assert (explanation.score > 4.5, explanation.differences) == (True, [])


@pytest.mark.parametrize(
    "pair",
    [
        ("اشترى منزلا", "ابتاع بيتا"),
        ("وبسيارتهم", "المركبات"),
        ("سنغادر", "يرحلون"),
        ("علاش", "لماذا"),
        ("3 سيارات", "ثلاث مركبات"),
        ("زمردوخ", "وزمردوخ"),
        ("الأطفال يركضون", "Children running"),
    ],
)
def test_synonyms_match_in_any_form(tiny, pair):
    matches = tiny.explain(*pair).matches
    assert [(a, b) for a, b, strength in matches if strength == 1] == list(
        zip(*map(str.split, pair), strict=True)
    )


@pytest.mark.parametrize(
    "pair",
    [
        ("He is notable", "He is not able"),
        ("هل لا حق له", "هل لاحق له"),
        ("ما معنى صباح الخير؟", "ما معنى شكرا؟"),
    ],
)
def test_a_space_or_a_quoted_greeting_can_matter(real, pair):
    assert real.predict([pair])[0] < 4
    assert deduplicate(real, pair).kept == (0, 1)


def test_the_words_without_a_match_are_listed_and_a_rare_one_counts_for_more(real):
    rare, grammar = real.explain("رجل يمشي", "رجل يمشي بعكاز"), real.explain("رجل يمشي", "هذا رجل يمشي")
    assert (rare.unmatched_a, rare.unmatched_b) == ([], ["بعكاز"])
    assert rare.score < grammar.score - 0.5


def test_align_shows_the_match_that_the_head_used(real):
    a, b = "اشترى الطالب كتابا جديدا من المكتبة", "ابتاع التلميذ من المكتبة كتابا حديثا"
    alignment = real.align(a, b)
    assert alignment.weights.argmax(1).tolist() == [0, 1, 4, 5, 2, 3]
    assert alignment.weights.max(1) == pytest.approx(1)
    assert alignment.strengths == pytest.approx(1)
    assert real.align("وصل القطار", "نامت الهرة").strengths.max() < 0.6


@pytest.mark.parametrize(("word", "denies"), [("لايكون", True), ("ولايفهم", True), ("لايميل", False)])
def test_a_joined_negator_is_told_from_a_preposition(real, word, denies):
    plain = word.replace("لا", "" if denies else "ا", 1)
    kinds = [found.kind for found in real.explain(f"الرد {word} المدير", f"الرد {plain} المدير").differences]
    assert kinds == ["negation"] * denies


@pytest.mark.parametrize("verb", ["اشتغلت", "استلمت"])
def test_a_wrapped_negator_may_swallow_the_verbs_alef(real, verb):
    for denied in (f"م{verb}ش", f"م{verb[1:]}ش"):
        assert [d.kind for d in real.explain(f"البطاقة {verb}", f"البطاقة {denied}").differences] == [
            "negation"
        ]


@pytest.mark.parametrize("wordless", [".", "؟", "..."])
def test_punctuation_is_close_to_no_sentence(real, wordless):
    assert real.predict([(wordless, "كيف ألغي اشتراكي؟"), ("نعم", wordless)]).max() < 1.5


def test_unrelated_texts_do_not_drift_up_with_length(real):
    def text(start, sentences):
        return " ".join(f"{row[0].rstrip('.؟')}." for row in SAMPLE[start : start + sentences])

    assert real.predict([(text(0, count), text(100, count)) for count in (1, 5, 25, 100)]).max() < 1.5


def test_shared_pairs(shared, real):
    for line in (shared / "cases/pairs.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        explanation = real.explain(case["a"], case["b"])
        if case["expect"] == "different":
            assert explanation.score < 4 and explanation.differences, case
        elif case["expect"] != "distinct":
            assert explanation.score >= {"same": 4.5, "close": 4}[case["expect"]], case
            assert not explanation.differences, case


def test_shared_paragraphs(shared, real):
    with (shared / "cases/paragraphs.csv").open(encoding="utf-8") as file:
        found = {
            row["case"]: real.explain(row["sentence1"], row["sentence2"]) for row in csv.DictReader(file)
        }
    for case, kind in (("copy + one negator", "negation"), ("copy + one digit", "quantity")):
        assert 3 <= found[case].score <= 4.5
        assert [difference.kind for difference in found[case].differences] == [kind]
    faithful = found["faithful translation"].score
    assert faithful >= 4
    for case in ("negated translation", "10x dose", "dose omitted"):
        assert found[case].score <= faithful - 0.3, case


WORDS = sorted(
    {word for a, b, _ in DIFFERENT for word in f"{a} {b}".split()} | {".", "؟", "،", "😀", "ﷺ", "½"}
)
mixed = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)


@settings(max_examples=150)
@given(common=mixed, first=mixed, second=mixed, place=st.integers(0, 8))
def test_explain_is_symmetric_and_quotes_the_texts(tiny, common, first, second, place):
    a, b = (" ".join([*common[:place], *own[:2], *common[place:]]) for own in (first, second))
    there, back = tiny.explain(a, b), tiny.explain(b, a)
    assert there.score == pytest.approx(back.score, abs=1e-4)
    assert sorted(there.differences) == sorted((kind, y, x) for kind, x, y in back.differences)
    for _, here, yonder in there.differences:
        assert all(part in a for part in here.split(" … ")) and all(part in b for part in yonder.split(" … "))
    assert tiny.explain(a, a).differences == []


@pytest.mark.parametrize("name", ["bert", "paper"])
def test_other_backbones_and_heads_explain_too(tiny_folders, name):
    model = SiameseBert(tiny_folders[name], dtype="float32")
    assert model.explain("السعر 2.5 ريال", "السعر 5.2 ريال").differences == [
        ("quantity", "2.5 ريال", "5.2 ريال")
    ]


def test_the_command_explains_a_pair_and_a_file(cli, tiny_folder, tmp_path):
    pair = "الجرعة 5 ملغ يوميا", "الجرعة 50 ملغ يوميا"
    assert (
        "differences: quantity: 5 ملغ / 50 ملغ\n"
        in cli("score", *pair, "--explain", "--model", tiny_folder).out
    )
    source = write_csv(
        tmp_path / "in.csv", [["sentence1", "sentence2"], pair, (pair[0], pair[0]), (pair[0], "")]
    )
    rows = csv.DictReader(
        io.StringIO(cli("score", "--input", source, "--explain", "--model", tiny_folder).out)
    )
    assert [row["differences"] for row in rows] == ["quantity: 5 ملغ / 50 ملغ", "", ""]


def test_a_unit_and_a_synonym_are_added_without_training(cli, tiny, tiny_folder, tmp_path):
    lists = tmp_path / "lists"
    lists.mkdir()
    (lists / "units.tsv").write_text("zanbil\t40000 gram\tزنبيل, زَنابيل\n", encoding="utf-8-sig")
    (lists / "thesaurus.tsv").write_text("طرمبيل\tcar\r\n", encoding="utf-8")
    assert cli("export", tmp_path / "out", "--model", tiny_folder, "--word-lists", lists).status == 0
    for model, knows in ((tiny, False), (SiameseBert(tmp_path / "out"), True)):
        assert bool(model.explain("اشترى 3 زنابيل", "اشترى 3 أطنان").differences) == knows
        assert (("طرمبيل", "سيارة", 1) in model.explain("طرمبيل", "سيارة").matches) == knows

    (lists / "thesaurus.tsv").write_text("طرمبيل car\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"thesaurus\.tsv, line 1"):
        SiameseBert(tiny_folder, word_lists=lists)
