"""The default head: how far apart two texts are, measured several ways and mapped to six ordered levels.

Every distance is symmetric and zero for identical texts, and its weight is positive. So no training can
make the order of the texts matter, or make a text differ from itself.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, normalize, pad, softplus

from .configuration_siamesebert import LEVELS, SiameseBertConfig
from .lexicon import CONFLICTS, PROBE_GAIN, Lexicon, conflicts
from .spelling import Letters, Spelling, compare_trigrams, text_hashes, trigram_sets
from .thesaurus import Thesaurus, match_words, trade_places
from .words import Words, read_words

# The part of the head that each distance belongs to, and its log weight before training.
_DISTANCES = (
    ("pooled", -1.0),
    ("alignment", -1.2),  # The side that is covered less.
    ("alignment", -1.2),  # The side that is covered more.
    ("worst_token", -3.0),
    ("characters", -3.0),  # Trigrams.
    ("characters", -4.0),  # Trigrams, stretched to tell a little overlap from none.
    ("thesaurus", -1.0),  # The words that have no synonym, by how far each lies: the side that has more.
    ("thesaurus", -1.0),  # The side that has less.
    ("thesaurus", -3.0),  # The same words, however far they lie.
)
_REGISTERS = 3  # Standard text, dialect, and a pair in two scripts each weigh the distances their own way.
_NEAR_ZERO = 1e-4
_RESPELLED = 0.05
_TRIGRAMS_A_WORD = 14  # What an unmatched word of full weight counts as, where trigrams cannot tell.
_SENTENCE_TRIGRAMS = 500  # Of both texts together. In a longer pair, one word counts for less.


class AlignedTexts(NamedTuple):
    """All that the head needs of S texts. It does not depend on what they are compared with."""

    mask: Tensor  # (S, L)
    vectors: Tensor  # (S, L, H), unit length
    pooled: Tensor  # (S, H), unit length
    spelling: Tensor  # (S,) a hash
    trigrams: Tensor  # (S, C)
    word_vectors: Tensor  # (S, W, H), unit length
    word_weights: Tensor  # (S, W), 0 for padding
    senses: Tensor  # (S, W, SENSES)
    joins: Tensor  # (S, W)
    mentions: Tensor  # (S, M), from the lexicon
    register: Tensor  # (S, 2): the log-odds of dialect, and the share of Arabic letters


class AlignedHead(nn.Module):
    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.config = config
        self.spelling = Spelling(config)
        self.lexicon = Lexicon(config)
        self.thesaurus = Thesaurus(config)
        self.dialect_probe = nn.Linear(config.encoder_config.hidden_size, 1)
        self.sharpness = nn.Parameter(torch.empty(1))
        self.log_weights = nn.Parameter(torch.empty(_REGISTERS, len(_DISTANCES)))
        self.conflict_weights = nn.Parameter(torch.empty(CONFLICTS))
        self.conflict_reach = nn.Parameter(torch.empty(CONFLICTS))
        self.cut_gaps = nn.Parameter(torch.empty(LEVELS - 2))
        self.steepness = nn.Parameter(torch.empty(1))

    def initial_values(self) -> list[tuple[Tensor, float | list[float]]]:
        return [
            (self.dialect_probe.weight, 0.0),
            (self.dialect_probe.bias, -0.2),
            (self.lexicon.negator_probe.weight, 0.0),
            (self.lexicon.negator_probe.bias, -0.3),
            (self.sharpness, 2.5),
            (self.log_weights, [weight for _, weight in _DISTANCES]),
            (self.conflict_weights, -1.0),
            (self.conflict_reach, 3.0),
            (self.cut_gaps, -0.3),
            (self.steepness, 0.3),
        ]

    def prepare(self, ids: Tensor, states: Tensor) -> AlignedTexts:
        mask = ids != self.config.pad_token_id
        vectors = normalize(states, dim=2, eps=_NEAR_ZERO)  # The usual eps is zero in float16.
        pooled = normalize((mask[:, None].to(states.dtype) @ states)[:, 0], dim=1)
        letters = self.spelling(ids)
        words = read_words(letters.codes)
        meanings = self.thesaurus(words)
        roles = self.lexicon.look_up(letters, words, meanings.fronts)
        # The encoder gives one vector to all characters that it lacks, which would make them alike.
        is_known = ids < self.config.known_tokens
        spelled = words.lengths.sum(1).clamp(min=1)
        arabic = ((letters.codes >= 0x0600) & (letters.codes <= 0x06FF)).sum(1) / spelled
        dialect = self.dialect_probe(pooled.detach())[:, 0] * PROBE_GAIN
        return AlignedTexts(
            mask,
            vectors,
            pooled,
            text_hashes(letters.codes),
            trigram_sets(letters.codes),
            _word_vectors(letters, words, vectors * is_known[..., None]),
            meanings.weights.to(states.dtype),
            meanings.senses,
            roles.joins,
            self.lexicon(letters, roles, vectors),
            torch.stack([dialect, arabic.to(dialect.dtype)], 1),
        )

    def probe_loss(self, ids: Tensor, vectors: Tensor) -> Tensor:
        letters = self.spelling(ids)
        words = read_words(letters.codes)
        roles = self.lexicon.look_up(letters, words, self.thesaurus(words).fronts)
        return self.lexicon.probe_loss(words, roles, vectors)

    def forward(self, a: AlignedTexts, b: AlignedTexts) -> tuple[Tensor, Tensor]:
        """Return log-probabilities (N, 6) and how each token of `a` attends to `b` (N, La, Lb)."""
        gaps = (1 - a.vectors @ b.vectors.transpose(1, 2)).clamp(min=0)
        # Attention falls with a power of the gap, so an exact match takes all of it.
        energy = -(3 + self.sharpness.exp()) * (gaps + _NEAR_ZERO).log()
        a_to_b = energy.masked_fill(~b.mask[:, None, :], -torch.inf).softmax(2)
        b_to_a = energy.masked_fill(~a.mask[:, :, None], -torch.inf).softmax(1)
        mean_a, worst_a = _uncovered((a_to_b * gaps).sum(2), a.mask)
        mean_b, worst_b = _uncovered((b_to_a * gaps).sum(1), b.mask)
        unshared, total = (counts.to(gaps.dtype) for counts in compare_trigrams(a.trigrams, b.trigrams))
        trigrams = unshared / total.clamp(min=1)
        sentences = (total / _SENTENCE_TRIGRAMS).clamp(min=1)
        matched = match_words(a.senses, b.senses)
        words_a, words_b, unmatched = _uncovered_words(a, b, matched)
        distances = [
            (1 - (a.pooled * b.pooled).sum(1)).clamp(min=0),
            torch.maximum(mean_a, mean_b),
            torch.minimum(mean_a, mean_b),
            (worst_a + worst_b) / 2 / sentences,
            trigrams,
            -(1 - 0.95 * trigrams).log(),
            torch.maximum(words_a, words_b),
            torch.minimum(words_a, words_b),
            unmatched / (a.word_weights.sum(1) + b.word_weights.sum(1) + _NEAR_ZERO),
        ]
        mixed = (a.register[:, 1] - b.register[:, 1]).abs()
        distance = (self._distance_weights(a, b, mixed) * torch.stack(distances, 1)).sum(1)

        # Two scripts share no trigrams, so there the words tell how much differs.
        differing = torch.where(mixed > 0.5, unmatched * _TRIGRAMS_A_WORD, unshared)
        distance = distance + self._conflict_penalty(a, b, matched, differing) / sentences**2
        # The encoder reads مدرسه and مدرسة as different words; people do not.
        respelled = (a.spelling == b.spelling) & (total > 0) & self.config.uses("characters")
        return self._levels(torch.where(respelled, distance * _RESPELLED, distance)), a_to_b

    def _conflict_penalty(
        self, a: AlignedTexts, b: AlignedTexts, matched: Tensor, differing: Tensor
    ) -> Tensor:
        """A conflict is decisive between near copies, and says little where much else differs too."""
        nearness = (-((differing[:, None] / self.conflict_reach.exp()) ** 3)).exp()
        swapped = trade_places(matched, a.joins, b.joins).to(nearness.dtype) * self.config.uses("word_order")
        reads = self.config.uses("lexicon")
        found = conflicts(a.mentions * reads, b.mentions * reads, swapped)
        return (self.conflict_weights.exp() * found * nearness).sum(1)

    def _distance_weights(self, a: AlignedTexts, b: AlignedTexts, mixed: Tensor) -> Tensor:
        # The probe learns from dialect labels alone. Left to the scores, it learns to spot corpora.
        dialect = (a.register[:, 0] + b.register[:, 0]).sigmoid().detach() * self.config.uses("dialect_gate")
        shares = torch.stack([(1 - dialect) * (1 - mixed), dialect * (1 - mixed), mixed], 1)
        used = shares.new_tensor([self.config.uses(part) for part, _ in _DISTANCES])
        return shares @ self.log_weights.exp() * used

    def _levels(self, distance: Tensor) -> Tensor:
        """Ordinal logistic regression on the log of the distance."""
        gaps = softplus(self.cut_gaps) + 0.01
        cuts = -2.0 + pad(gaps.cumsum(0), (1, 0)).flip(
            0
        )  # A level above k needs a log distance below cuts[k].
        steepness = 2 + self.steepness.exp()
        above = steepness * (cuts - (distance[:, None] + _NEAR_ZERO).log())  # (N, 5) log-odds
        widths = (1 - (-steepness * gaps.flip(0)).exp()).log()
        return pad(logsigmoid(above), (1, 0)) + pad(logsigmoid(-above), (0, 1)) + pad(widths, (1, 1))


def _uncovered(gaps: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of each token's gap to the other text, and the worst: (N,) twice."""
    gaps = gaps * mask
    return gaps.sum(1) / mask.sum(1), gaps.amax(1)


def _word_vectors(letters: Letters, words: Words, vectors: Tensor) -> Tensor:
    """Each token counts by the letters that it gives the word."""
    texts, tokens = vectors.shape[:2]
    shares = vectors.new_zeros(texts, (words.lengths.shape[1] + 1) * tokens)
    places = words.owners * tokens + letters.tokens
    shares = shares.scatter_add(1, places, torch.ones_like(places, dtype=vectors.dtype))
    return normalize(shares.view(texts, -1, tokens)[:, 1:] @ vectors, dim=2, eps=_NEAR_ZERO)


def _uncovered_words(a: AlignedTexts, b: AlignedTexts, matched: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each side's mean gap, and the weight of the words that have no synonym: (N,) each.

    A word with a synonym on the other side has no gap. For the rest, the encoder says how far they lie.
    """
    gaps = (1 - a.word_vectors @ b.word_vectors.transpose(1, 2)).clamp(0, 1).masked_fill(matched, 0)
    total_a, total_b = a.word_weights.sum(1), b.word_weights.sum(1)
    # Against a text that has words, one that has none is as far off as can be.
    wordless = ((total_a > 0) != (total_b > 0)).to(gaps.dtype)
    mean_a = (gaps.amin(2) * a.word_weights).sum(1) / (total_a + _NEAR_ZERO)
    mean_b = (gaps.amin(1) * b.word_weights).sum(1) / (total_b + _NEAR_ZERO)
    unmatched = (a.word_weights * ~matched.any(2)).sum(1) + (b.word_weights * ~matched.any(1)).sum(1)
    return torch.maximum(mean_a, wordless), torch.maximum(mean_b, wordless), unmatched
