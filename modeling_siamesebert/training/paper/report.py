"""Writes the experiment's tables, as Markdown and JSON, and its learning curves."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from modeling_siamesebert.evaluation.metrics import Estimate, for_json
from modeling_siamesebert.evaluation.report import markdown_table
from modeling_siamesebert.storage import staged_folder
from modeling_siamesebert.training.paper.grid import (
    BACKBONES,
    CORPORA,
    DEFAULT,
    READINGS,
    Cell,
    Reading,
    cells,
    readings,
)
from modeling_siamesebert.training.paper.results import CORPUS_PARTS, FORMAT_VERSION, CellResult, Figures
from modeling_siamesebert.training.recipe import read_recipe

_CURVES = {"dev": "dev", "within": "held-out pairs", "sts17": "250 STS17 pairs"}


class Report:
    """Every cell that `output` holds, whichever command ran it, beside the paper's figures."""

    def __init__(self, output: Path) -> None:
        self._output = output
        found = (CellResult.read(cell, output) for cell in cells())
        self._results = {result.cell: result for result in found if result}
        self._trained = [result for cell, result in self._results.items() if cell.head != DEFAULT]
        self._by_corpus = {cell.corpus: result for cell, result in self._results.items()}
        self._cells = [cell for cell in cells() if cell.reported or cell in self._results]
        self._figures = {
            (cell, reading): result.figures(reading)
            for cell, result in self._results.items()
            for reading in readings()
        }

    def write(self) -> None:
        """Write results.md, results.json and curves.png."""
        sections = [
            "# The paper's experiment\n\nIntervals are 95% percentile bootstraps over the pairs.",
            self._runs(),
            self._corpora(),
            self._bounds(),
            *map(self.table, readings()),
        ]
        stored = {"format_version": FORMAT_VERSION, "cells": list(map(self._as_json, self._cells))}
        text = json.dumps(stored, indent=2, allow_nan=False)
        with staged_folder(self._output) as staging:
            (staging / "results.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
            (staging / "results.json").write_text(text + "\n", encoding="utf-8")
            if self._trained:
                _curves(self._trained).savefig(staging / "curves.png")

    def table(self, reading: Reading) -> str:
        """One reading's figures for every cell, as a Markdown section."""
        title = "; ".join(READINGS[name][choice] for name, choice in reading._asdict().items())
        header = ["backbone", "head", "corpus", "epoch", "Pearson", "MSE", "paper: Pearson / MSE"]
        rows = (
            [
                *_labels(cell, self._results.get(cell)),
                *self._measured(cell, reading),
                " / ".join(f"{value:.3f}" for value in (cell.reported or {}).values()),
            ]
            for cell in self._cells
        )
        return f"## On {title}\n\n{markdown_table(header, rows)}"

    def _measured(self, cell: Cell, reading: Reading) -> Sequence[object]:
        if cell not in self._results:
            return ["", "not finished" if (self._output / cell.name).exists() else "not run", ""]
        if (figures := self._figures[cell, reading]) is None:
            return ["", "trained on these pairs", ""]
        last = self._results[cell].epochs[-1]
        return [f"{figures.epoch:g} of {last:g}" if last else "", figures.pearson, figures.mse]

    def _runs(self) -> str:
        header = ["backbone", "head", "corpus", "epochs", "weights from", "precision", "seed"]
        rows = (
            [
                *_labels(result.cell, result),
                f"{result.epochs[-1]:g}",
                *(result.record["settings"][name] for name in ("backbone", "precision", "seed")),
                Estimate(result.training_fit, math.nan, math.nan),
            ]
            for result in self._trained
        )
        return f"## Runs\n\n{markdown_table([*header, 'last Pearson on the training pairs'], rows)}"

    def _corpora(self) -> str:
        header = ["corpus", "training pairs", "dev", "held out", "gold range", "gold variance"]
        rows = (
            [
                CORPORA[corpus],
                *(len(result.gold(part)) for part in CORPUS_PARTS),
                f"{result.corpus_gold.min():g} to {result.corpus_gold.max():g}",
                result.corpus_gold.var(),
                result.gold("sts17").var(),
            ]
            for corpus, result in self._by_corpus.items()
        )
        return f"## Corpora\n\n{markdown_table([*header, 'that of the 250 pairs'], rows)}"

    def _bounds(self) -> str:
        header = ["backbone", "head", "corpus", "Pearson", "MSE", "least MSE: 250 pairs", "whole corpus"]
        rows = []
        for cell in self._cells:
            if cell.reported and (result := self._by_corpus.get(cell.corpus)):
                unexplained = 1 - cell.reported["pearson"] ** 2
                least = (gold.var() * unexplained for gold in (result.gold("sts17"), result.corpus_gold))
                rows.append([*_labels(cell, None), *cell.reported.values(), *least])
        return f"## The least MSE that the paper's Pearson allows\n\n{markdown_table(header, rows)}"

    def _as_json(self, cell: Cell) -> dict[str, Any]:
        stored: dict[str, Any] = cell._asdict() | {"paper": cell.reported, "run": cell in self._results}
        if result := self._results.get(cell):
            stored["settings"] = result.record["settings"]
            stored["results"] = [
                reading._asdict() | _figures_as_json(figures)
                for reading in readings()
                if (figures := self._figures[cell, reading])
            ]
        if result and cell.head != DEFAULT:
            stored["training_fit"] = for_json(result.training_fit)
            stored["curves"] = {"epoch": result.epochs, "loss": result.losses}
            stored["curves"] |= {part: list(map(for_json, result.curve(part))) for part in _CURVES}
        return stored


def _labels(cell: Cell, result: CellResult | None) -> list[str]:
    backbone = BACKBONES[cell.backbone] if cell.backbone else "its own"
    if cell.backbone and result:
        backbone += "" if result.record["settings"]["backbone"] == _hub_name(cell.backbone) else " (custom)"
    return [backbone, cell.head, CORPORA[cell.corpus]]


@cache
def _hub_name(backbone: str) -> str:
    return read_recipe(f"paper-{backbone}")["backbone"]


def _figures_as_json(figures: Figures) -> dict[str, Any]:
    return {"epoch": figures.epoch, "pearson": figures.pearson.to_dict(), "mse": figures.mse.to_dict()}


def _curves(results: list[CellResult]) -> Figure:
    """A panel for each cell: Pearson of the expected value, and the training loss."""
    rows = list(dict.fromkeys((result.cell.backbone, result.cell.head) for result in results))
    columns = [corpus for corpus in CORPORA if any(result.cell.corpus == corpus for result in results)]
    figure = Figure(figsize=(1.5 + 3.5 * len(columns), 0.5 + 2.4 * len(rows)), dpi=100, layout="constrained")
    panels = figure.add_gridspec(len(rows), len(columns))
    for result in results:
        cell = result.cell
        axes = figure.add_subplot(panels[rows.index((cell.backbone, cell.head)), columns.index(cell.corpus)])
        lines = [axes.plot(result.epochs, result.curve(part), ".-")[0] for part in _CURVES]
        axes.axhline(0, color="lightgrey", linewidth=1, zorder=0)
        axes.set(title=", ".join(_labels(cell, result)), xlabel="Epoch", ylabel="Pearson", ylim=(-0.5, 1))
        loss = axes.twinx()
        lines += loss.plot(result.epochs, np.array(result.losses, dtype=float), "--", color="grey")
        loss.update_datalim([(result.epochs[0], 0)])
        loss.autoscale_view()
        loss.set(ylabel="Loss", ylim=(0, None))
    labels = [*_CURVES.values(), "training loss"]
    figure.legend(lines, labels, loc="outside lower center", ncols=2 * len(columns))
    return figure
