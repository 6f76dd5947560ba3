"""The words that turn a near copy into another statement, on an untrained model."""

import pytest

from modeling_siamesebert import SiameseBert


@pytest.fixture(scope="module")
def penalty(tiny_folder):
    """How far the lexicon lowers a pair's score."""
    whole, plain = (SiameseBert(tiny_folder, dtype="float32") for _ in range(2))
    plain.config.without = ["lexicon"]
    return lambda *pair: (plain.predict([pair]) - whole.predict([pair]))[0]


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
    ],
)
def test_a_conflict_lowers_the_score(penalty, pair):
    assert penalty(*pair) > 0.05


@pytest.mark.parametrize(
    "pair",
    [
        ("سافر إلى فاس", "سافر إلى مراكش"),
        ("لم أفهم الدرس", "مافهمتش الدرس"),
        ("ارتفع السعر", "صعد السعر"),
        ("ارتفع السعر ثم انخفض", "ارتفع السعر"),
    ],
)
def test_a_lookalike_or_synonym_does_not(penalty, pair):
    assert penalty(*pair) == pytest.approx(0, abs=1e-4)
