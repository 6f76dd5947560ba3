"""Synonyms, word order and the words that turn a near copy into another statement, on an untrained model."""

import pytest

from modeling_siamesebert import SiameseBert


@pytest.fixture(scope="module")
def penalty(tiny_folder):
    """How far a part of the head lowers a pair's score."""
    whole, plain = (SiameseBert(tiny_folder, dtype="float32") for _ in range(2))

    def penalty(part, pair):
        plain.config.without = [part]
        return (plain.predict([pair]) - whole.predict([pair]))[0]

    return penalty


@pytest.mark.parametrize(
    "pair",
    [
        ("فهمت الدرس", "مافهمتش الدرس"),
        ("عرفت الطريق", "معرفتش الطريق"),
        ("غرفة للمدخنين", "غرفة لغير المدخنين"),
        ("قدم الحساء ساخنا", "قدم الحساء باردا"),
        ("القهوة مفيدة", "القهوة مضرة"),
        ("زاد السعر وزاد الطلب", "زاد السعر وانخفض الطلب"),
        ("نصف كوب حليب", "ربع كوب حليب"),
        ("وصلت فاتورتان", "وصلت ثلاث فواتير"),
        ("نلتقي عالتسعة", "نلتقي عالعشرة"),
        ("بدي قهوة", "ما بدي قهوة"),
        ("يمكنني الحضور", "لايمكنني الحضور"),
        ("جاء ويعمل", "جاء ولايعمل"),
        ("كان الدرس صعبا", "كان الدرس سهلا"),
    ],
)
def test_a_conflict_lowers_the_score(penalty, pair):
    assert penalty("lexicon", pair) > 0.05


@pytest.mark.parametrize(
    "pair",
    [
        ("سافر إلى فاس", "سافر إلى مراكش"),
        ("لم أفهم الدرس", "مافهمتش الدرس"),
        ("ارتفع السعر", "صعد السعر"),
        ("غرفة لستة ضيوف", "غرفة لـ6 ضيوف"),
        ("بلغ الستين", "بلغ 60"),
        ("جاء هو", "جاء غيره"),
        ("لايمكن الحجز", "لا يمكن الحجز"),
        ("لايزال هنا", "لا يزال هنا"),
        ("جاء لايقاف الحرب", "جاء لوقف الحرب"),
        ("ارتفع السعر ثم انخفض", "ارتفع السعر"),
    ],
)
def test_a_lookalike_or_synonym_does_not(penalty, pair):
    assert penalty("lexicon", pair) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    "pair",
    [
        ("اشترى منزلا", "ابتاع بيتا"),
        ("وبسيارتهم", "المركبات"),
        ("سنغادر", "يرحلون"),
        ("علاش", "لماذا"),
        ("3 سيارات", "ثلاث مركبات"),
        ("زمردوخ", "وزمردوخ"),
    ],
)
def test_the_thesaurus_covers_synonyms_in_any_form(penalty, pair):
    assert penalty("thesaurus", pair) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    "pair", [("اشترى منزلا", "اشترى حصانا"), ("وصل زمردوخ", "وصل قنطروش"), ("ذهب إلى السوق", "ذهب من السوق")]
)
def test_it_leaves_other_words_uncovered(penalty, pair):
    assert penalty("thesaurus", pair) > 0.005


def test_it_covers_english_too(real):
    pair = ("الأطفال يركضون", "Children running")
    whole = real.predict([pair])
    plain = SiameseBert(dtype="float32")
    plain.config.without = ["thesaurus"]
    assert whole == pytest.approx(plain.predict([pair]), abs=0.01)


@pytest.mark.parametrize(
    ("english", "same", "different"),
    [
        ("The store is not open today", "المتجر ليس مفتوحا اليوم", "المتجر مفتوح اليوم"),
        ("The bus arrived early", "وصلت الحافلة مبكرا", "لم تصل الحافلة مبكرا"),
        ("I bought three books", "اشتريت ثلاثة كتب", "اشتريت خمسة كتب"),
    ],
)
def test_conflicts_count_across_scripts(real, english, same, different):
    agreeing, conflicting = real.predict([(english, same), (english, different)])
    assert agreeing > 4 > conflicting


@pytest.mark.parametrize("wordless", [".", "؟", "..."])
def test_punctuation_is_close_to_no_sentence(real, wordless):
    assert real.predict([(wordless, "كيف ألغي اشتراكي؟"), ("نعم", wordless)]).max() < 1.5


def test_a_rare_word_counts_for_more_than_a_grammar_word(penalty):
    assert penalty("thesaurus", ("رجل يمشي", "رجل يمشي بعكاز")) > penalty(
        "thesaurus", ("رجل يمشي", "هذا رجل يمشي")
    )


@pytest.mark.parametrize(
    ("pair", "swapped"),
    [
        (("رحلة من جدة إلى الرياض", "رحلة من الرياض إلى جدة"), True),
        (("الأسد يطارد النمر", "النمر يلاحق الأسد"), True),
        (("رحلة من جدة إلى الرياض", "رحلة إلى الرياض من جدة"), False),
        (("تريد لحما أم سمكا", "تريد سمكا أم لحما"), False),
        (("زرت قطر وعمان والكويت", "زرت الكويت وعمان وقطر"), False),
        (("وصل القطار أمس", "أمس وصل القطار"), False),
    ],
)
def test_word_order_counts_only_where_two_words_trade_places(penalty, pair, swapped):
    assert (penalty("word_order", pair) > 0.05) == swapped


def test_an_opposite_and_a_swap_cancel_out(penalty):
    assert penalty("word_order", ("سمير أطول من عادل", "عادل أقصر من سمير")) < -0.05
