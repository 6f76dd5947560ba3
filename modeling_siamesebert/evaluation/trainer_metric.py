"""The same statistics as an `evaluate` metric, defined here because `evaluate.load` needs the Hub."""

import datasets
import evaluate
import numpy as np

from modeling_siamesebert.evaluation.metrics import statistics_for


class SimilarityMetric(evaluate.Metric):
    """
    Example:
        >>> SimilarityMetric(keep_in_memory=True).compute(predictions=[1, 2, 4], references=[0, 3, 5])
    """

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Pearson, Spearman and mean squared error; ROC-AUC for binary labels.",
            citation="",
            features=datasets.Features(
                {"predictions": datasets.Value("float64"), "references": datasets.Value("float64")}
            ),
        )

    def _compute(
        self, predictions: list[float], references: list[float], binary: bool = False
    ) -> dict[str, float]:
        scores, gold = np.array(predictions), np.array(references)
        return {name: float(statistic(scores, gold)) for name, statistic in statistics_for(binary).items()}
