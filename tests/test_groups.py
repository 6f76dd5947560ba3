"""Groups of likely paraphrases."""

import csv
import io
import json
import pickle
from dataclasses import asdict
from itertools import combinations

import pytest
from conftest import write_csv

from modeling_siamesebert import InputError, deduplicate

QUESTIONS = [
    "كيف أغير كلمة المرور؟",
    "ما ساعات عمل الفرع؟",
    "كيف يمكنني تغيير كلمة السر؟",
    "",
    "ما ساعات عمل الفرع",
    "الجرعة 5 ملغ يوميا",
    "الجرعة 50 ملغ يوميا",
]


def test_paraphrases_and_copies_are_grouped_but_near_copies_are_not(real):
    result = deduplicate(real, QUESTIONS)
    assert result.groups == ((0, 2), (1, 4))
    assert result.kept == (0, 1, 2, 3, 5, 6)


@pytest.mark.parametrize("threshold", [2.5, 3.5])
def test_any_two_texts_of_a_group_match_where_the_texts_form_a_chain(real, threshold):
    words = "تفاح برتقال كتاب قلم سيارة باب نافذة شجرة نهر جبل قمر ساعة مفتاح حقيبة طاولة مصباح"
    texts = [" ".join(words.split()[start : start + 8]) for start in (4, 2, 6, 3, 5, 0, 8, 1, 7)]
    groups = deduplicate(real, texts, threshold).groups
    assert max(map(len, groups)) > 2
    assert len(places := [place for group in groups for place in group]) == len(set(places))
    pairs = [(texts[a], texts[b]) for group in groups for a, b in combinations(group, 2)]
    assert real.predict(pairs).min() > threshold - 0.005


def test_a_result_is_stored_without_its_model(tiny):
    result = deduplicate(tiny, QUESTIONS)
    assert json.loads(json.dumps(asdict(result))).keys() == {"kept", "dropped"}
    with pytest.raises(InputError, match="before copying"):
        _ = pickle.loads(pickle.dumps(result)).groups
    groups = result.groups
    assert len(stored := pickle.dumps(result)) < 1000
    assert pickle.loads(stored).groups == groups


def test_the_command_numbers_the_groups_and_drops_nothing(cli, tmp_path):
    file = write_csv(tmp_path / "asked.csv", [["question", "group"], *([text, "x"] for text in QUESTIONS)])
    header, *rows = csv.reader(io.StringIO(cli("dedup", file, "--groups").out.removeprefix("\ufeff")))
    assert header == ["question", "group", "group_2"]
    assert [row[0] for row in rows] == QUESTIONS
    assert [row[2] for row in rows] == ["1", "2", "1", "", "2", "", ""]
    assert "drops nothing" in cli("dedup", file, "--groups", "--report", tmp_path / "report.csv").err
