"""The results in a model's provenance, as the card's tables and its `model-index`."""

from collections import Counter
from typing import Any

from huggingface_hub import EvalResult

from modeling_siamesebert.evaluation.report import METRIC_NAMES, markdown_table

Result = dict[str, Any]

_HUB_METRICS = {"pearson": "pearsonr", "spearman": "spearmanr"}
_STS17 = "mteb/sts17-crosslingual-sts"
_HUB_DATASETS = {"sts17-ar-ar": (_STS17, "ar-ar"), "sts17-ar-en": (_STS17, "en-ar")}
# Test pairs that share a sentence with the official training split.
_SEMREL_OVERLAP = {"arq": 171, "ary": 208}


def results_table(results: list[Result]) -> str:
    """Markdown, with a column for each metric that any of the results has."""
    metrics = [name for name in METRIC_NAMES if any(name in result["metrics"] for result in results)]
    rows = (
        [
            f"`{result['dataset']}`",
            f"{result['pairs']:,}",
            *(_cell(result["metrics"].get(name)) for name in metrics),
        ]
        for result in results
    )
    return markdown_table(["data", "pairs", *map(METRIC_NAMES.__getitem__, metrics)], rows) if results else ""


def caveats(results: list[Result], trained_on: set[str]) -> list[str]:
    """What a reader must know before comparing these figures with others."""
    tested = {result["dataset"] for result in results if result["split"] == "test"}
    notes = [
        f"The figures on `semrel-{language}-test` are supervised: the model was trained on "
        f"`semrel-{language}-train`, with which {count} of the test pairs share a sentence."
        for language, count in _SEMREL_OVERLAP.items()
        if f"semrel-{language}-test" in tested and f"semrel-{language}-train" in trained_on
    ]
    notes += [
        f"`{name}` is in the training data too, so its test figures overstate the model."
        for name in sorted(tested & trained_on - {"custom"})
    ]
    measured = {result["dataset"] for result in results}
    notes += [
        f"The figures on `{name}` are in-domain: the model was trained on `{sibling}`."
        for name in sorted(measured)
        if name.endswith("-dev") and (sibling := name.removesuffix("-dev") + "-train") in trained_on
    ]
    if any(name.startswith("semrel") for name in measured):
        notes.append("SemRel labels relatedness, not similarity, so its Spearman says more than its MSE.")
    if "stsb-train" in trained_on and any(name.startswith("semeval2017") for name in measured):
        notes.append(
            "The `semeval2017` pairs are translations of English ones that `stsb-train` also draws on, "
            "so their figures may be optimistic."
        )
    return notes


def model_index(results: list[Result]) -> list[EvalResult]:
    """The test results; or, where there are none, the dev results, marked as such."""
    entries, seen = [], Counter[str]()
    for result in [result for result in results if result["split"] == "test"] or results:
        name = result["dataset"]
        dataset, config = _HUB_DATASETS.get(name, (name, None))
        seen[name] += 1
        entries += [
            EvalResult(
                task_type="sentence-similarity",
                dataset_type=dataset,
                dataset_name=name,
                # Or two of a user's files, both called `custom`, would be merged into one.
                dataset_config=config if seen[name] == 1 else f"{name}-{seen[name]}",
                dataset_split=result["split"],
                metric_type=_HUB_METRICS.get(metric, metric),
                metric_name=METRIC_NAMES[metric],
                metric_value=round(estimate["value"], 4),
            )
            for metric, estimate in result["metrics"].items()
            if estimate["value"] is not None
        ]
    return entries


def _cell(estimate: dict[str, float | None] | None) -> str:
    if estimate is None:
        return ""
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    if value is None:
        return "undefined"
    return f"{value:.3f}" + ("" if low is None or high is None else f" [{low:.3f}, {high:.3f}]")
