"""Arabic normalisation, built from `tokenizers` parts so that it is saved inside the tokenizer."""

from typing import Literal

from tokenizers import Regex, normalizers

# All of it; diacritics and tatweel, with or without Western digits; or nothing.
Normalization = Literal["full", "marks", "marks+digits", "none"]

# Direction controls, joiners, soft hyphens, byte order marks and variation selectors.
_INVISIBLE = r"[\p{Cf}\x{034F}\x{FE00}-\x{FE0F}]"
# Short vowels and Quranic marks. NFKC turns their presentation forms into a space and a mark, which
# would split the word, so these go first.
_VOWELS = (
    r"[\x{0610}-\x{061A}\x{064B}-\x{0652}\x{0656}-\x{065E}\x{0670}\x{06D6}-\x{06ED}"
    r"\x{0898}-\x{089F}\x{08CA}-\x{08FF}\x{FC5E}-\x{FC63}\x{FCF2}-\x{FCF4}\x{FE70}-\x{FE7F}]"
)
_TATWEEL = "\u0640"
_LOOSE_HAMZA = r"[\x{0653}-\x{0655}\x{065F}]"
_DIGITS = {str(digit): chr(0x0660 + digit) + chr(0x06F0 + digit) for digit in range(10)}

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
    **_DIGITS,
}


def arabic_normalizer(extent: Normalization = "full") -> normalizers.Normalizer:
    """Fold the ways in which one Arabic text can be typed. Idempotent; keeps every letter and digit.

    >>> arabic_normalizer().normalize_str("کِتـــابٌ  ٥")
    'كتاب 5'
    """
    if extent != "full":
        marks = [_replace(f"{_VOWELS}|{_TATWEEL}", "")]
        steps = {"none": [], "marks": marks, "marks+digits": marks + _folds(_DIGITS)}
        return normalizers.Sequence(steps[extent])
    return normalizers.Sequence(
        [
            _replace(f"{_INVISIBLE}|{_VOWELS}", ""),
            normalizers.NFKC(),
            _replace(_VOWELS, ""),
            # Quranic spelling seats a hamza on a tatweel.
            _replace(f"{_TATWEEL}\u0654", "ئ"),
            _replace(_TATWEEL, ""),
            *_folds(_VARIANTS),
            normalizers.NFC(),
            _replace(_LOOSE_HAMZA, ""),
            normalizers.NFC(),
            _replace(r"[\s\p{Cc}]+", " "),
            normalizers.Strip(),
        ]
    )


def _folds(variants: dict[str, str]) -> list[normalizers.Normalizer]:
    return [_replace(f"[{others}]", plain) for plain, others in variants.items()]


def _replace(pattern: str, replacement: str) -> normalizers.Normalizer:
    return normalizers.Replace(Regex(pattern), replacement)
