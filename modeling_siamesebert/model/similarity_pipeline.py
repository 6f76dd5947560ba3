"""The `sentence-similarity` pipeline."""

from transformers import Pipeline


class SentenceSimilarityPipeline(Pipeline):
    pass
