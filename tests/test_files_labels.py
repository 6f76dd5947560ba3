"""Labels reach the 0-5 scale, and a scale is never guessed."""

import pytest

from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.reading import read_corpus
from modeling_siamesebert.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(labels, scale=None, positive=None, name="label"):
        path = tmp_path / "labels.tsv"
        rows = "".join(f"جملة أولى هنا\tجملة ثانية هنا\t{label}\n" for label in labels.split(" "))
        path.write_text(f"sentence1\tsentence2\t{name}\n{rows}", encoding="utf-8")
        return read_corpus(path, ReadOptions(scale=scale, positive_label=positive))

    return read


@pytest.mark.parametrize(
    ("labels", "scale", "scores", "binary"),
    [
        ("0.5 4.6", None, [0.5, 4.6], False),
        ("٠٫٥ ۴٫۶ 3,5 \u200f2 1E+00", None, [0.5, 4.6, 3.5, 2, 1], False),
        ("0 0.94 1", None, [0, 4.7, 5], False),
        ("0 1.0 ١", None, [0, 5, 5], True),
        ("Yes no TRUE false نعم لا", None, [5, 0, 5, 0, 5, 0], True),
        ("0 1", "0-1", [0, 5], False),
        ("0 1", "0-5", [0, 1], False),
        ("1 3 5", "1-5", [0, 2.5, 5], False),
        ("1 3 5", "0-5", [1, 3, 5], False),
        ("-1 0 1", "-1-1", [0, 2.5, 5], False),
        ("20 100", "0-100", [1, 5], False),
    ],
)
def test_labels_map_to_scores(read, labels, scale, scores, binary):
    corpus = read(labels, scale)
    assert (corpus.scores, corpus.binary) == (scores, binary)


@pytest.mark.parametrize("labels", ["1 3 5", "0 2 4", "0 1 2", "0 7 10", "-1 1", "2.5"])
def test_a_scale_that_cannot_be_told_is_asked_for(read, labels):
    with pytest.raises(InputError, match="--scale"):
        read(labels)


@pytest.mark.parametrize(
    ("labels", "scale"),
    [
        *((f"0 5 {bad}", None) for bad in ("", "NaN", "inf", "1e999", "n/a", "4/5", "yes", "46")),
        ("0 5 6", "0-5"),
        ("1 5 0", "1-5"),
        ("0 1 0.5", "binary"),
    ],
)
def test_a_bad_label_names_its_file_and_row(read, labels, scale):
    with pytest.raises(InputError, match=r"labels\.tsv.*row 4"):
        read(labels, scale)


@pytest.mark.parametrize("scale", ["5", "5-0", "3-3", "likert"])
def test_a_bad_scale_is_refused(read, scale):
    with pytest.raises(InputError, match="is not a scale"):
        read("0 5", scale)


@pytest.mark.parametrize("name", ["label", "relation"])
@pytest.mark.parametrize(
    ("labels", "positive", "scores"),
    [
        ("entails not-entail Entails\xa0 NOT_ENTAIL", " ENTAILS", [5, 0, 5, 0]),
        ("not-entail entails", "Not  entail", [5, 0]),
        ("entailment neutral contradiction not_entailment", "entailment", [5, 0, 0, 0]),
        ("same close other", "same,close", [5, 5, 0]),
        ("متشابه مختلف", "متشابه", [5, 0]),
        ("related unrelated partly", "related", [5, 0, 0]),
        ("class_0 class_1 class_2", "class_1", [0, 5, 0]),
        ("+ -", "+", [5, 0]),
        ("2 0.0 1 0", "0", [0, 5, 0, 5]),
        ("yes no maybe", "True", [5, 0, 0]),
    ],
)
def test_a_positive_label_makes_the_labels_binary(read, labels, positive, scores, name):
    corpus = read(labels, positive=positive, name=name)
    assert (corpus.scores, corpus.binary) == (scores, True)


def test_labels_that_are_merged_are_named(read, caplog):
    read("entails neutral contradicts", positive="entails")
    assert "'neutral', 'contradicts' all count as no match" in caplog.text


@pytest.mark.parametrize("name", ["label", "relation"])
@pytest.mark.parametrize(
    ("labels", "positive", "scale", "message"),
    [
        ("entails neutral Entails", None, None, "are 'entails', 'neutral', so .*--positive-label"),
        ("entails neutral", "entials", None, "no row has .*'entials'; the labels are 'entails', 'neutral'"),
        ("entails neutral entials", "entails", None, "row 4: the label 'entials' looks like"),
        ("entails neutral -", "entails", None, "row 4: the label '-' looks like a missing label"),
        ("1 0 -1", "1", None, "row 4: the label '-1' looks like a missing label"),
        ("entails neutral ", "entails", None, "row 4: the label is empty"),
        ("entails neutral", "entails", "0-5", "leave out --scale"),
    ],
)
def test_doubtful_word_labels_are_refused(read, labels, positive, scale, message, name):
    with pytest.raises(InputError, match=message):
        read(labels, scale, positive, name)
