"""Groups of texts that likely say the same, for a person to review."""

from collections import defaultdict

from modeling_siamesebert.inference.labels import MATCH, label_name
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.search.matching import Listed, Matcher
from modeling_siamesebert.search.respellings import find_respellings
from modeling_siamesebert.search.stored_pairs import check_threshold

THRESHOLD = 4.0  # From benchmarks/search.py.
# A newcomer to a larger group is held against its first so many members, or the work would grow squarely.
_MOST_CHECKED = 32

Groups = tuple[tuple[int, ...], ...]


def find_groups(model: SiameseBert, listed: Listed, threshold: float | None) -> Groups:
    """The places of each group's texts, in order. Any two of them match, so no chain makes a group."""
    check_threshold(threshold)
    own = model.config.threshold if label_name(model.config) == MATCH else None
    copies: dict[int, list[int]] = defaultdict(list)
    for place, original in (respelt := find_respellings(listed.texts, None)).items():
        copies[original].append(place)
    distinct = listed.encode(model.scorer, (place for place in listed.texts if place not in respelt))
    matcher = Matcher(model.scorer, distinct, distinct, threshold or own or THRESHOLD)

    stars = {number: [number] for number in range(len(distinct.texts))}
    for number, (_, first) in sorted(matcher.match_earlier().items()):
        stars[first] += stars.pop(number)
    groups = (
        sorted(each for n in clique for place in distinct.places[n] for each in (place, *copies[place]))
        for clique in _cliques(matcher, list(stars.values()))
    )
    return tuple(sorted(tuple(group) for group in groups if len(group) > 1))


def _cliques(matcher: Matcher, stars: list[list[int]]) -> list[list[int]]:
    """Each star's texts match its first. Those that do not match one another start a group of their own."""
    # For each star: the members so far, those that wait, and those that were turned away.
    growing = [(star[:2], star[:1:-1], list[int]()) for star in stars]
    cliques = []
    # All stars take a step together, so that their pairs are scored in one batch.
    while growing:
        cliques += [members for members, waiting, _ in growing if not waiting]
        restarted = [
            (away[:1], away[:0:-1], list[int]()) for _, waiting, away in growing if away and not waiting
        ]
        growing = [star for star in growing if star[1]]
        asked = {waiting[-1]: members[:_MOST_CHECKED] for members, waiting, _ in growing}
        admitted = matcher.matching_all(asked)
        for members, waiting, away in growing:
            (members if waiting[-1] in admitted else away).append(waiting.pop())
        growing += restarted
    return cliques
