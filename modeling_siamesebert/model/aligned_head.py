"""The default head: how well each text covers the other, in its words, its gist and its letters.

Every part is symmetric and is 1 for identical texts, and the parts' shares add up to 1. So no training
can make the order of the texts matter, or make a text differ from itself.
"""

from math import comb
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from .configuration_siamesebert import LEVELS, SiameseBertConfig
from .differences import CLASH_PARTS
from .token_reader import PairArrays, TextArrays, TokenReader, load_reader, pair_arrays, text_arrays

NOISE_DIRECTIONS = 3
_TOP = LEVELS - 1
_TINY = 1e-6
# What a conflict takes off a score of 5. It takes less off a lower one, and nothing below a floor.
_CONFLICT_COST = 2.8
# Texts of 8 words have the first floor. Those of 16 have the second, since they still share much.
_SHORT_FLOOR, _LONG_FLOOR, _SHORT_WORDS = 1.5, 2.5, 8
# A sentence has a counterpart if their cosine is above the second figure, and none below the first.
_UNRELATED, _COUNTERPART = 0.35, 0.6
_MANY_SENTENCES = 4


class AlignedTexts(NamedTuple):
    """All that the head needs of S texts. It does not depend on what they are compared with."""

    words: Tensor  # (S, W, H): unit vectors, less their noise
    weights: Tensor  # (S, W), 0 for padding
    gist: Tensor  # (S, H): the unit vector of all words, less its noise
    noise: Tensor  # (S, D): that noise
    sentences: Tensor  # (S, K, H): unit vectors, 0 for padding
    texts: Any  # A list of what was read.


class AlignedHead(nn.Module):
    """
    Attributes:
        lists: The word lists and the tokenizer's pieces, as the bytes of a JSON text.
        noise: (D, H) the directions in which the encoder puts text that it does not understand.
    """

    lists: Tensor
    noise: Tensor

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("lists", torch.zeros(config.list_bytes, dtype=torch.uint8))
        self.register_buffer("noise", torch.zeros(NOISE_DIRECTIONS, config.encoder_config.hidden_size))
        self.log_shares = nn.Parameter(torch.empty(3))
        self.across_scripts = nn.Parameter(torch.empty(1))
        self.midpoint = nn.Parameter(torch.empty(1))
        self.log_slope = nn.Parameter(torch.empty(1))
        self._reader: tuple[Tensor, int, TokenReader] | None = None

    def initial_values(self) -> list[tuple[Tensor, float | list[float]]]:
        return [
            (self.log_shares, [0.0, -1.1, -1.1]),  # Three fifths, a fifth and a fifth.
            (self.across_scripts, 0.0),
            (self.midpoint, 0.35),
            (self.log_slope, 1.0),
        ]

    @property
    def reader(self) -> TokenReader:
        """Made anew when loading, or `set_lists`, has changed the lists."""
        version = 0 if self.lists.is_inference() else self.lists._version
        if self._reader is None or self._reader[0] is not self.lists or self._reader[1] != version:
            self._reader = self.lists, version, load_reader(self.lists.cpu().numpy().tobytes())
        return self._reader[2]

    def prepare(self, ids: Tensor, states: Tensor) -> AlignedTexts:
        lengths = (ids != self.config.pad_token_id).sum(1).tolist()
        read = self.reader.read
        texts = [read(row[:length]) for row, length in zip(ids.tolist(), lengths, strict=True)]
        arrays = TextArrays(*(torch.from_numpy(array).to(ids.device) for array in text_arrays(texts)))
        return self.embed(ids, states, arrays)._replace(texts=texts)

    def forward(self, a: AlignedTexts, b: AlignedTexts, ceiling: bool = False) -> tuple[Tensor, Tensor]:
        """Return log-probabilities (N, 6), and how well each word of `a` matches each of `b` (N, Wa, Wb).

        The `ceiling` leaves out the search for clashes, which is slow and can only lower the score.
        """
        without = CLASH_PARTS if ceiling else self.config.without
        arrays = pair_arrays(a.texts, b.texts, (a.words.shape[1], b.words.shape[1]), without)
        return self.compare(a, b, PairArrays(*(torch.from_numpy(x).to(a.words.device) for x in arrays)))

    def embed(self, ids: Tensor, states: Tensor, arrays: TextArrays) -> AlignedTexts:
        places = torch.arange(ids.shape[1], device=ids.device)
        members = (arrays.spans[..., :1] <= places) & (places < arrays.spans[..., 1:])  # (S, W, L)
        # The encoder gives one vector to all characters that it lacks, which would make them alike.
        members = members & (ids < self.config.known_tokens)[:, None]
        words = normalize(members.float() @ states.float(), dim=2, eps=_TINY)
        sentences = arrays.sentences @ words
        gist = normalize(sentences.sum(1), dim=1, eps=_TINY)
        sentences = normalize(self.cleaned(sentences), dim=2, eps=_TINY)
        return AlignedTexts(
            self.cleaned(words),
            arrays.weights,
            self.cleaned(gist),
            gist @ self._directions.T,
            sentences,
            None,
        )

    def compare(self, a: AlignedTexts, b: AlignedTexts, pair: PairArrays) -> tuple[Tensor, Tensor]:
        uses = self.config.uses
        cosines = (a.words @ b.words.transpose(1, 2)).clamp(0, 1) * uses("alignment")
        matches = torch.maximum(cosines, pair.synonyms.float() * uses("thesaurus"))
        # Squared, since any two words in like sentences have a middling cosine.
        covered = _mean(matches.amax(2) ** 2, a.weights), _mean(matches.amax(1) ** 2, b.weights)
        coverage = torch.minimum(*covered)
        # Two scripts share no letters, so there the words stand in for them.
        letters = torch.lerp(pair.letters, self.across_scripts.float().sigmoid() * coverage, pair.mixed)
        # As far as the encoder sees only noise in both texts, the letters speak for it.
        gist = (a.gist * b.gist).sum(1) + (a.noise * b.noise).sum(1) * letters

        shares = self.log_shares.float().exp() * gist.new_tensor([1, uses("gist"), uses("characters")])
        similarity = (torch.stack([coverage, gist, letters], 1) * shares).sum(1) / shares.sum()
        similarity = torch.maximum(similarity * self._support(a, b), pair.likeness)
        score = _TOP * self._scaled(similarity)
        words = (a.weights.sign().sum(1) + b.weights.sign().sum(1)) / 2
        floor = _SHORT_FLOOR + (_LONG_FLOOR - _SHORT_FLOOR) * (words / _SHORT_WORDS - 1).clamp(0, 1)
        score = (
            score - (_CONFLICT_COST * pair.conflict / (_TOP - floor)).clamp(max=1) * (score - floor).relu()
        )
        return _levels(score), matches

    def cleaned(self, vectors: Tensor) -> Tensor:
        return vectors - vectors @ self._directions.T @ self._directions

    @property
    def _directions(self) -> Tensor:
        return self.noise.float() * self.config.uses("noise")

    def _support(self, a: AlignedTexts, b: AlignedTexts) -> Tensor | float:
        """Long texts share many words by chance, so they count as far as their sentences pair off."""
        if not self.config.uses("sentences"):
            return 1.0
        cosines = a.sentences @ b.sentences.transpose(1, 2)
        paired = ((cosines - _UNRELATED) / (_COUNTERPART - _UNRELATED)).clamp(0, 1)
        in_a, in_b = (texts.sentences.abs().amax(2).sign() for texts in (a, b))
        support = torch.minimum(_mean(paired.amax(2), in_a), _mean(paired.amax(1), in_b))
        is_long = ((torch.minimum(in_a.sum(1), in_b.sum(1)) - 1) / (_MANY_SENTENCES - 1)).clamp(0, 1)
        return 1 - is_long * (1 - support)

    def _scaled(self, similarity: Tensor) -> Tensor:
        """An S-curve from (0, 0) to (1, 1)."""

        def curve(x: Tensor | float) -> Tensor:
            return (self.log_slope.float().exp() * (x - self.midpoint.float())).sigmoid()

        return (curve(similarity) - curve(0.0)) / (curve(1.0) - curve(0.0))


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(1) / weights.sum(1).clamp(min=_TINY)


def _levels(score: Tensor) -> Tensor:
    """The binomial distribution over the six levels whose mean is the score, as logarithms."""
    chance = (score[:, None] / _TOP).clamp(_TINY, 1 - _TINY)
    level = torch.arange(LEVELS, device=score.device)
    ways = score.new_tensor([comb(_TOP, k) for k in range(LEVELS)])
    return ways.log() + level * chance.log() + (_TOP - level) * (-chance).log1p()
