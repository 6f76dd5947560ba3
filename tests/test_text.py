"""Arabic as people type it, and texts of any length."""

import json
import re
import unicodedata

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from modeling_siamesebert import InputError, SiameseBert, from_backbone
from modeling_siamesebert.model.orthography import fold
from modeling_siamesebert.text.normalization import arabic_normalizer
from modeling_siamesebert.training.recipe import parse_settings

normalize = arabic_normalizer().normalize_str

BLOCKS = [(0x20, 0x17F), (0x300, 0x36F), (0x600, 0x6FF), (0x750, 0x77F), (0x8A0, 0x8E1), (0x2000, 0x206F)]
BLOCKS += [(0xFB50, 0xFDFF), (0xFE70, 0xFEFF), (0x1F600, 0x1F64F)]
typed = st.text(st.one_of(*(st.characters(min_codepoint=a, max_codepoint=b) for a, b in BLOCKS)), max_size=12)
hamza_heavy = st.text("اويیۀهـَّٕٓٔ\u200d e\u0301", max_size=8)
pieces = [*"وولتاءآىه#_ 1²½⁻aـﷲﷺ﷽\u0670\u064e\u0653\u0654\x01", "ووو", "للل", "تتت", "بع", "://", "www."]
rule_heavy = st.lists(st.sampled_from(pieces), max_size=10).map("".join)

SAME = [
    ("بِسْمِ ٱللَّهِ ٱلرَّحْمَٰنِ ۚ ۝", "بسم الله الرحمن"),
    ("لَا رَيْبَ ۛ فِيهِۦ", "لا ريب فيه"),
    ("\u202bنص\u202c \u2067معزول\u2069 \u061cهنا\ufeff", "نص معزول هنا"),
    ("ﻻ ﺃﻋﺮﻑ", "لا أعرف"),
    ("سا\u0654ل", "سأل"),
    ("ر\u06cc\u0654يس", "رئيس"),
    ("مد\u00adرسة\u00a0جديدة\r\n", "مدرسة جديدة"),
    ("٢٫٥٪ و۱۲", "2.5% و12"),
    ("كت\ufe77اب", "كتاب"),
    ("جمييييل جدااااا لاااا للللا مششش حـلـوووو", "جميل جدا لا لا مش حلو"),
    ("واللللله الللغة لللاتينية قالللل الللل", "والله اللغة للاتينية قال ال"),
    ("و قال خبز و\nحليب وَ وجد", "وقال خبز وحليب ووجد"),
    ("اﷲ واﷲ ﷲ", "الله والله الله"),
    ("﷽قال محمدﷺعن عمر\ufd41", "بسم الله الرحمن الرحيم قال محمد صلى الله عليه وسلم عن عمر رضي الله عنه"),
    ("#لا_للتدخين#رؤية_2030 #2030_رؤية #خبز_و_ملح a_b", "لا للتدخين رؤية 2030 2030 رؤية خبز وملح a_b"),
    ("ٱلْعَٰلَمِينَ ٱلصَّٰبِرِينَ ٱلْإِنسَٰنَ ٱلسَّمَٰوَٰتِ", "العالمين الصابرين الإنسان السماوات"),
    ("ٱلصَّلَوٰةَ عَلَىٰ هَدَىٰهُمْ لَفِى شَىْءٍ", "الصلاة على هداهم لفي شيء"),
    ("ءَامَنُوا ٱلْقُرْءَانَ بِـَٔايَٰتِنَا شَيْـًٔا", "آمنوا القرآن بآياتنا شيئا"),
    ("يَٰٓأَيُّهَا وَيَٰقَوْمِ ٱلْمَلَٰٓئِكَةِ ٱلسَّمَآءِ ٱلضَّآلِّينَ", "يا أيها ويا قوم الملائكة السماء الضالين"),
    ("هٰذا ذٰلك لٰكن الرحمٰن إلٰه أولٰئك اللّٰه هَـٰٓؤُلَآءِ طٰهٰ", "هذا ذلك لكن الرحمن إله أولئك الله هؤلاء طه"),
    ("قِرَاءَات نُبُوءَات جُزْءَانِ مَآثِر هُدًى", "قراءات نبوءات جزءان مآثر هدى"),
    ("10² م² 10⁻³ 2¹⁰ 1½ ١¾ ½", "10^2 م^2 10^-3 2^10 1 1/2 1 3/4 1/2"),
]


@pytest.fixture(scope="module", params=["bert", "xlmr"])
def tokenizer(request, tiny_folders):
    return AutoTokenizer.from_pretrained(tiny_folders[request.param], trust_remote_code=True)


@pytest.mark.parametrize(("text", "plain"), SAME)
def test_the_saved_tokenizer_folds_variants(tokenizer, text, plain):
    assert normalize(text) == plain
    assert tokenizer(text, plain) == tokenizer(plain, text)


def test_shared_same_text_cases(shared, real, tokenizer):
    for line in (shared / "cases/same-text.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        assert tokenizer(case["typed"]) == tokenizer(case["plain"]), case["kind"]
        a, b = real.predict([(case["typed"], "الطالب في المدرسة"), (case["plain"], "الطالب في المدرسة")])
        assert a == pytest.approx(b, abs=1e-4), case["kind"]


@settings(max_examples=600)
@given(st.one_of(typed, hamza_heavy, rule_heavy, st.text(max_size=12)))
def test_normalisation_is_idempotent(text):
    assert normalize(normalize(text)) == normalize(text)


@settings(max_examples=600)
@given(typed)
def test_normalisation_keeps_letters_and_digits(text):
    letters_only = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text)))
    assume(not re.search(r"(.)\1\1|االله", letters_only))

    def count(string):
        # Unicode files tatweel and the small Quranic signs under "modifier letter".
        kinds = [unicodedata.category(c) for c in unicodedata.normalize("NFKD", string)]
        return sum(kind in ("Lu", "Ll", "Lo") for kind in kinds), kinds.count("Nd")

    (letters, digits), (letters_before, digits_before) = count(normalize(text)), count(text)
    assert letters >= letters_before
    assert digits == digits_before


@pytest.mark.parametrize("text", ["ڨال ڤيديو چاي پاريس گاع", "سعيد 😀", "اشتريت iPhone 15"])
def test_dialect_letters_emoji_and_english_stay(text):
    assert normalize(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "الله ممتاز تتكلم تتتبع ووجد للغة",
        "1000 www Hmmm!!!",
        "@user_88 @أبو_علي C# snake_case #5 #tag_name",
        "https://ar.example/wiki/مصر_القديمة#تاريخ_مصر",
        "هو قال أو سكت، الفقرة (و) و 5",
    ],
)
def test_what_only_looks_like_a_habit_stays(text):
    assert normalize(text) == text


def test_spelt_out_text_keeps_its_offsets(tokenizer):
    text = "﷽ 10² 1½ #رجل_يقرأ و ولد www.a.b رجل"
    start, stop = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True).offset_mapping[-1]
    assert (text[start:stop].strip(), stop) == ("رجل", len(text))


@given(st.text("أإآةىئؤİΣßAب "))
def test_the_fold_keeps_each_character_in_place(text):
    assert len(fold(text)) == len(text)
    assert fold(fold(text)) == fold(text)


def test_the_fold_takes_case_and_the_usual_slips():
    assert fold("أإآةىئؤ ء PDF") == "اااهييو ء pdf"


@pytest.mark.parametrize("literal", ["[SEP]", "[CLS]", "[PAD]", "</s>", "<s>", "<pad>", "<unk>", "＜/s＞"])
def test_a_literal_special_token_is_plain_text(tokenizer, real, literal):
    for current in (tokenizer, real.tokenizer):
        ids = current(f"قال {literal} ثم{literal}سكت", "نعم").input_ids
        assert sum(token in current.all_special_ids for token in ids) == 4


@pytest.mark.parametrize(("a", "b"), [("ݢݢݢ", "ݣݣݣ"), ("🫠", "🫡"), ("ⴰⵣⵓⵍ", "ⵜⴰⵏⵎⵉⵔⵜ")])
def test_different_unknown_words_are_not_identical(real, tiny_folders, a, b):
    for model in (real, SiameseBert(tiny_folders["bert"], dtype="float32")):
        same, different = model.predict([(a, a), (a, b)])
        assert same >= 4.9
        assert different < 4


def automodel_score(model, a, b, **options):
    with torch.no_grad():
        return model.model(**model.tokenizer(a, b, return_tensors="pt", **options)).scores.item()


def test_the_last_sentence_of_a_long_text_counts(real, pairs):
    body = " ".join(text for pair in pairs for text in pair) * 2
    a, b = f"{body} وافق المجلس على خطة بناء المطار.", f"{body} طبخت جدتي حساء العدس مساء أمس."
    assert len(real.tokenizer(body).input_ids) > 512
    same, different = real.predict([(a, a), (a, b)])
    assert different < same - 0.05
    assert automodel_score(real, a, b) == pytest.approx(different, abs=1e-3)


@pytest.mark.parametrize("tokens", [125, 126, 127, 252, 253, 4096])
def test_every_token_reaches_the_head(tiny, tokens):
    text = " ".join(["رجل"] * tokens)
    assert len(tiny.tokenizer(text, add_special_tokens=False).input_ids) == tokens
    assert tiny.align(text, "رجل").weights.shape == (tokens, 1)
    assert automodel_score(tiny, text, "رجل يقرأ") == pytest.approx(
        tiny.predict([(text, "رجل يقرأ")])[0], abs=1e-3
    )


def test_past_the_limit_is_refused_even_when_the_caller_truncates(tiny):
    long = "رجل " * 9000
    with pytest.raises(InputError, match=r"pairs\[1\]\[0\] has 9,000 tokens; the limit is 4,096"):
        tiny.predict([("أ", "ب"), (long, "ب")])
    with pytest.raises(InputError, match="50,000,000 characters"):
        tiny.predict([("ب" * 50_000_000, "ب")])
    for options in ({}, {"truncation": True}):
        with pytest.raises(ValueError, match="the limit is 4,096"):
            automodel_score(tiny, long, long, **options)


def test_a_paper_model_keeps_128_tokens_and_says_so(backbones, caplog):
    model = SiameseBert.from_model(*from_backbone(backbones["bert"], head="paper", truncate=True))
    kept, longer = "رجل " * 126, "رجل " * 126 + "يقرأ"
    with pytest.warns(UserWarning, match="128 tokens"):
        cut = automodel_score(model, longer, "ولد")
    assert cut == pytest.approx(model.predict([(kept, "ولد")])[0], abs=1e-5)
    assert not caplog.text
    model.predict([(longer, "ولد")])
    assert "128 tokens" in caplog.text


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("paper-arabert", "كتاب 5 ی"),
        ("paper-camelbert", "كتاب ٥ ی"),
        ("paper-arabicbert", "كِتـابٌ ٥ ی"),
        ("paper-mbert", "كِتـابٌ ٥ ی"),
    ],
)
def test_each_paper_recipe_prepares_text_as_its_backbone_expects(backbones, recipe, expected):
    extent = parse_settings(["--recipe", recipe]).recipe.normalize
    _, tokenizer = from_backbone(backbones["bert"], normalize=extent, head="paper")
    assert tokenizer.backend_tokenizer.normalizer.normalize_str("كِتـابٌ ٥ ی") == expected
