"""From the alignment of tokens to the alignment of words."""

import re
from dataclasses import dataclass

import numpy as np
from transformers import TokenizersBackend


@dataclass(frozen=True)
class Alignment:
    """How the words of one text attend to those of another.

    Attributes:
        words_a: The words of the first text, as typed.
        words_b: The words of the second.
        weights: (words_a, words_b); each row sums to 1.
        score: The pair's score, from 0 to 5.
        probabilities: The chance of each of the six levels.
    """

    words_a: list[str]
    words_b: list[str]
    weights: np.ndarray
    score: float
    probabilities: np.ndarray


def word_membership(tokenizer: TokenizersBackend, text: str, tokens: int) -> tuple[list[str], np.ndarray]:
    """The words that a text's first `tokens` tokens cover, and which token is in which: (words, tokens)."""
    words = list(re.finditer(r"\S+", text))
    spans = tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).offsets[:tokens]
    # A token's span may start at the space before its word, so its end places it.
    owners = np.searchsorted([word.end() for word in words], [end for _, end in spans]).clip(
        max=len(words) - 1
    )
    covered = np.unique(owners)
    return [words[index].group() for index in covered], (covered[:, None] == owners).astype(np.float32)


def word_weights(attention: np.ndarray, members_a: np.ndarray, members_b: np.ndarray) -> np.ndarray:
    """Sum token attention by word. Attention that went to special tokens is left out."""
    weights = members_a @ (attention + 1e-30) @ members_b.T
    return weights / weights.sum(1, keepdims=True)
