"""How many hard pairs score as they should, by kind. They are model-labelled: a check, never the judge.

python benchmarks/cases.py [FILE] [--model FOLDER] [--failures]
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from modeling_siamesebert import Explanation, SiameseBert, deduplicate
from modeling_siamesebert.evaluation.report import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument("--model")
    parser.add_argument("--failures", action="store_true", help="print each pair that fails")
    arguments = parser.parse_args()
    model, results = SiameseBert(arguments.model), defaultdict(list)
    for line in arguments.file.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        explanation = model.explain(case["a"], case["b"])
        is_right = passes(
            case["expect"], explanation, len(deduplicate(model, [case["a"], case["b"]]).kept) == 2
        )
        results[case["expect"]].append(is_right)
        if arguments.failures and not is_right:
            print(*case.values(), f"{explanation.score:.2f}", *explanation.differences, sep=" | ")
    results["all"] = [result for kind in list(results.values()) for result in kind]
    print(markdown_table(["expected", "pairs", "right"], ([k, len(r), sum(r)] for k, r in results.items())))


def passes(expect: str, explanation: Explanation, keeps_both: bool) -> bool:
    return {
        "same": explanation.score >= 4.5 and not explanation.differences,
        "close": explanation.score >= 4,
        "different": explanation.score < 4 and bool(explanation.differences) and keeps_both,
        "distinct": keeps_both,
    }[expect]


if __name__ == "__main__":
    main()
