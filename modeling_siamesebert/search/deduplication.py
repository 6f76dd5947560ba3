"""Removes texts that repeat an earlier one or, given a threshold, say what it says."""

from collections.abc import Callable, Iterable
from dataclasses import InitVar, dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.search.groups import Groups, find_groups
from modeling_siamesebert.search.matching import Listed, Matcher
from modeling_siamesebert.search.respellings import find_respellings
from modeling_siamesebert.search.stored_pairs import check_threshold


class Duplicate(NamedTuple):
    """A dropped text's place, and the place of the kept (or reference) text that it matches."""

    corpus_id: int
    match_id: int
    score: float


@dataclass(frozen=True)
class Deduplication:
    """
    Attributes:
        kept: The places of the texts that stay.
        dropped: The others, each with its match.
    """

    kept: tuple[int, ...]
    dropped: tuple[Duplicate, ...]
    # No field, since it holds the model, which `asdict` and a pickle would then copy.
    group_finder: InitVar[Callable[[], Groups] | None] = None

    def __post_init__(self, group_finder: Callable[[], Groups] | None) -> None:
        vars(self)["_find_groups"] = group_finder

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_find_groups": None}

    @cached_property
    def groups(self) -> Groups:
        """The places of texts that likely say the same, for review. They are found on first use.

        Any two texts of a group score the threshold or more, with no difference. Without a threshold
        that is 4, or a calibrated model's own. A reference takes no part.
        """
        if (find := vars(self)["_find_groups"]) is None:
            raise InputError("a copy of a result has no model; read `groups` before copying or pickling it")
        return find()


def deduplicate(
    model: SiameseBert,
    texts: Iterable[str],
    threshold: float | None = None,
    *,
    reference: Iterable[str] | None = None,
) -> Deduplication:
    """Keep the first of each group of duplicates. Empty texts are kept.

    Args:
        model: Scores each dropped text against its match and, with a threshold, finds paraphrases.
        texts: Taken in order.
        threshold: By default a text goes only if it has the same words, numbers and signs as a kept
            one, however they are typed. With a threshold, it also goes if it scores that against one
            and `explain` finds no difference.
        reference: If given, a text goes if it matches one of these, and `texts` are not compared with
            each other.

    Example:
        >>> deduplicate(SiameseBert(), ["أين المدرسة؟", "ما سعر التذكرة؟", "اين المدرسه"]).kept
        (0, 1)
    """
    check_threshold(threshold)
    own = Listed.of(model, texts, "texts")
    targets = own if reference is None else Listed.of(model, reference, "reference")
    matches = find_respellings(own.texts, None if reference is None else targets.texts)
    scores = {}

    if threshold is not None:
        rest = own.encode(model.scorer, (place for place in own.texts if place not in matches))
        others = rest if reference is None else targets.encode(model.scorer, targets.texts)
        matcher = Matcher(model.scorer, rest, others, threshold)
        found = matcher.match_earlier() if reference is None else matcher.match_all()
        for number, (score, match) in found.items():
            for place in rest.places[number]:
                matches[place], scores[place] = others.places[match][0], score
        if reference is None:
            # The copies of a dropped paraphrase follow it to the text that is kept.
            matches = {place: matches.get(match, match) for place, match in matches.items()}

    scores |= {place: 5.0 for place, match in matches.items() if own.tokens[place] == targets.tokens[match]}
    unscored = [place for place in matches if place not in scores]
    pairs = [(own.texts[place], targets.texts[matches[place]]) for place in unscored]
    scores.update(zip(unscored, model.predict(pairs).tolist(), strict=True))
    return Deduplication(
        tuple(place for place in range(len(own.tokens)) if place not in matches),
        tuple(Duplicate(place, matches[place], scores[place]) for place in sorted(matches)),
        partial(find_groups, model, own, threshold),
    )
