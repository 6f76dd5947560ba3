"""Arabic normalisation, built from `tokenizers` parts so that it is saved inside the tokenizer.

The patterns are Oniguruma's. A replacement is plain text, so `\\K` marks where the replaced part starts.
Each one is a pass over the text, so rules with the same replacement share a pattern.
"""

from typing import Literal

from tokenizers import Regex, normalizers

# All of it; diacritics and tatweel, with or without Western digits; or nothing.
Normalization = Literal["full", "marks", "marks+digits", "none"]

# Direction controls, joiners, soft hyphens, byte order marks and variation selectors.
_INVISIBLE = r"[\p{Cf}\x{034F}\x{FE00}-\x{FE0F}]"
# NFKC turns these forms of the vowels into a space and a mark, which would split the word.
_SHAPED_VOWELS = r"[\x{FC5E}-\x{FC63}\x{FCF2}-\x{FCF4}\x{FE70}-\x{FE7F}]"
# Short vowels and Quranic marks.
_VOWELS = (
    r"[\x{0610}-\x{061A}\x{064B}-\x{0652}\x{0656}-\x{065E}\x{0670}\x{06D6}-\x{06ED}"
    r"\x{0898}-\x{089F}\x{08CA}-\x{08FF}" + _SHAPED_VOWELS + "]"
)
_TATWEEL, _FATHA, _KASRA, _SHADDA = "\u0640", "\u064e", "\u0650", "\u0651"
_MADDA, _HAMZA, _DAGGER, _SUKUN = "\u0653", "\u0654", "\u0670", "[\u0652\u06e1]"
_LOOSE_HAMZA = r"[\x{0653}-\x{0655}\x{065F}]"
_LETTER = r"[\p{Arabic}&&\p{Lo}]"
_MARKS = rf"[\p{{Mn}}{_TATWEEL}]{{0,4}}"
_DIGITS = {str(digit): chr(0x0660 + digit) + chr(0x06F0 + digit) for digit in range(10)}
_SUPERSCRIPTS = "⁰¹²³⁴-⁹⁺⁻"
_FRACTIONS = "¼-¾⅐-⅞"

# Other keyboards' shapes of the same letter, digit or sign. Letters with a sound of their own
# (پ چ ڤ گ ڨ) are not variants and stay.
_VARIANTS = {
    "ي": "یےۍې",
    "ك": "کڪ",
    "ه": "ھہەۀۂ",
    "ة": "ۃ",
    "ا": "ٱ",
    "أ": "ٲ",
    "إ": "ٳ",
    "؟": "⸮",
    ".": "٫۔",
    ",": "٬",
    "%": "٪",
    "-": "−",
    "/": "⁄",
    **_DIGITS,
    # The common word ligatures that NFKC leaves.
    " بسم الله الرحمن الرحيم ": "\ufdfd",
    " سبحانه وتعالى ": "\ufdfe",
    " عز وجل ": "\ufdff",
    " رحمه الله ": "\ufd40",
    " رضي الله عنه ": "\ufd41",
    " رضي الله عنها ": "\ufd42",
    " رضي الله عنهم ": "\ufd43",
    " عليه السلام ": "\ufd47",
}

# What comes before and after a dagger alef that the usual spelling leaves out too: هذا، ذلك، لكن، الرحمن.
_UNWRITTEN_ALEF = "|".join(
    f"(?<=(?:{before}){_MARKS}){_DAGGER}{_MARKS}(?:{after})"
    for before, after in [
        ("ه", f"[ذؤ]|ك{_MARKS}ذ"),
        ("ذ", f"ل{_MARKS}ك"),
        ("ل", f"ه|ك{_MARKS}ن"),
        (f"ح{_MARKS}م", "ن"),
        (f"و{_MARKS}ل", "ئ"),
        (r"\bط", rf"ه{_MARKS}\b"),
        (f"[ىه]|{_LETTER}{_MARKS}{_LETTER}{_MARKS}ي", r"\b"),
        ("[اآ]", ""),
        ("", "[اى]"),
    ]
)
# Uthmani spelling is known by its marks, so a text without them is left alone.
_UTHMANI = {
    # ءَامَنُوا and بِـَٔايَة, but not قِرَاءَات, نُبُوءَات or سَيِّـَٔات.
    "آ": rf"(?=[ء{_TATWEEL}])(?<![اآو]|و{_SUKUN}|[زي]{_MARKS})"
    rf"(?:ء{_FATHA}|{_TATWEEL}{_FATHA}{_HAMZA})ا(?={_LETTER})",
    # فِى, شَىْء, عَلَىَّ
    "ي": f"ى(?:(?<={_KASRA}{_SHADDA}?ى)|(?={_SUKUN}|{_FATHA}{_SHADDA}))",
    # صَلَوٰة, هَدَىٰهُم, عَٰلَمِين, and the madda of سَمَآء and ضَآلِّين.
    "ا": rf"و{_DAGGER}(?:ا|(?=ة))|ى{_DAGGER}{_MADDA}?(?={_MARKS}{_LETTER})"
    rf"|(?={_DAGGER})(?!{_UNWRITTEN_ALEF}){_DAGGER}{_MADDA}?"
    rf"|آ(?<={_FATHA}{_SHADDA}?آ)(?=[ءئؤ]|\b|{_LETTER}{_MARKS}{_SHADDA})",
}
_RESPELLINGS = {
    plain: "|".join(filter(None, [*_VARIANTS.get(plain, ""), _UTHMANI.get(plain)]))
    for plain in _VARIANTS | _UTHMANI
}
# Where two things would run together once they are spelt out: 1½, محمدﷺ, يَٰقَوْمِ.
_SEAMS = (
    rf"\d\K(?=[{_FRACTIONS}])|[{_FRACTIONS}{_SUPERSCRIPTS}]\K(?=[\d{_FRACTIONS}])|\w\K(?=[ﷺﷻ])|[ﷺﷻ]\K(?=\w)"
    rf"|{_DAGGER}(?<=\b(?:[وف]{_FATHA})?ي{_MARKS}{_DAGGER}){_MADDA}?\K"
)
# A link is passed over. Otherwise the sign, and then each underscore that follows the last match.
_HASHTAG = rf"(?:://|www\.)[^\s\p{{Cc}}]*\K|#(?<![A-Za-z#]#)#*(?=\w*{_LETTER})|\G(?<=[#_])\w*?\K_"
_DETACHED_WAW = rf"و(?<![\p{{L}}\p{{M}}]و)و*\K (?={_LETTER})"
# All but one of a run, or all but two where the article meets a lam. تتتبع is a word.
_STRETCH = (
    rf"(?=(.)\1\1)(?!تتت(?:ا?بع|ال))"
    rf"(?:(?<=\b[وفبكي]?ا)لل\Kل++(?={_LETTER})|\bلل\Kل(?!ل)(?={_LETTER}{{2}}|ه)|{_LETTER}\K\1+)"
)


def arabic_normalizer(extent: Normalization = "full") -> normalizers.Normalizer:
    """Fold the ways in which one Arabic text can be typed. Idempotent; keeps every word and digit.

    >>> arabic_normalizer().normalize_str("کِتـــابٌ  جمييييل ٥")
    'كتاب جميل 5'
    """
    marks = _replace(f"[{_VOWELS}{_TATWEEL}]", "")
    if extent != "full":
        digits = [_replace(f"[{others}]", digit) for digit, others in _DIGITS.items()]
        return normalizers.Sequence({"none": [], "marks": [marks], "marks+digits": [marks, *digits]}[extent])
    return normalizers.Sequence(
        [
            # The ligature of الله has an alef of its own.
            _replace(f"[{_INVISIBLE}{_SHAPED_VOWELS}]|[اٱﺍﺎ](?={_MARKS}ﷲ)", ""),
            _replace(_SEAMS, " "),
            _replace(rf"(?=[{_SUPERSCRIPTS}])(?<=[^\s^{_SUPERSCRIPTS}])", "^"),
            normalizers.NFKC(),
            *(_replace(pattern, plain) for plain, pattern in _RESPELLINGS.items()),
            # Quranic spelling seats a hamza on a tatweel.
            _replace(f"{_TATWEEL}{_VOWELS}*{_HAMZA}", "ئ"),
            marks,
            normalizers.NFC(),
            _replace(_LOOSE_HAMZA, ""),
            normalizers.NFC(),
            _replace(_HASHTAG, " "),
            _replace(r"[\s\p{Cc}]{2,}|[\s\p{Cc}&&[^ ]]", " "),
            _replace(_DETACHED_WAW, ""),
            _replace(_STRETCH, ""),
            normalizers.Strip(),
        ]
    )


def _replace(pattern: str, replacement: str) -> normalizers.Normalizer:
    return normalizers.Replace(Regex(pattern), replacement)
