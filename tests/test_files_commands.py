"""What the commands say about the columns that they read."""

import pytest
from conftest import SAMPLE, write_csv

from modeling_siamesebert.training.recipe import parse_settings

A, B, C = (row[0] for row in SAMPLE[:3])


@pytest.fixture
def run(cli, tiny_folder):
    return lambda *arguments: cli(*arguments, "--model", tiny_folder)


def test_each_command_names_its_columns_once(run, tmp_path):
    rows = [[first, second, "same" if float(score) > 3 else "other"] for first, second, score in SAMPLE[:30]]
    pairs = write_csv(tmp_path / "pairs.csv", [["premise", "hypothesis", "label"], *rows])
    faq = write_csv(tmp_path / "faq.csv", [["question", "answer"], [A, B], [A, C]])
    both = "comparing columns 'premise' and 'hypothesis'"
    for arguments, notice in [
        (["score", "--input", pairs], both),
        (["evaluate", pairs, "--positive-label", "same"], f"{both}, with the labels in column 'label'"),
        (["search", A, faq], "faq.csv: comparing column 'question'"),
        (["dedup", faq, "--text-columns", "2"], "faq.csv: comparing column 'answer'"),
    ]:
        result = run(*arguments)
        assert (result.status, result.err.count("comparing")) == (0, 1), result.err
        assert f"{notice}\n" in result.err


@pytest.mark.parametrize(("name", "cells"), [("title", ["الجواز", "الدوام"]), ("other", [B, C])])
def test_dedup_asks_before_it_drops_other_running_text(run, tmp_path, name, cells):
    source = write_csv(tmp_path / "in.csv", [[name, "text"], *([cell, A] for cell in cells)])
    reference = write_csv(tmp_path / "old.csv", [["text", name], [A, cells[0]]])
    for flags in ([], ["--reference", reference]):
        result = run("dedup", source, *flags)
        assert (result.status, result.out) == (2, "")
        assert "row 3 matches row 2" in result.err
        assert f"differs in {name!r}; say which column to compare with --text-columns" in result.err
    assert "Kept 1 of 2" in run("dedup", source, "--text-columns", "text").err


def test_dedup_does_not_ask_where_no_running_text_is_lost(run, tmp_path):
    rows = [
        [1, "سامي حداد", "5 Jan 2024 10:00", B, A],
        [2, "ليلى عمر", "6 Jan 2024 11:00", B, A],
        [3, "", "", "", A],
    ]
    source = write_csv(tmp_path / "in.csv", [["id", "author", "date", "title", "text"], *rows])
    assert "Kept 1 of 3" in run("dedup", source).err


def test_the_positive_label_is_a_recipe_key(tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("model: default\ntrain_data: [a.csv]\npositive_label: entails\n")
    assert parse_settings(["--recipe", str(recipe)]).read.positive_label == "entails"
