"""Named data sets, their download, splits and the paper's classes."""

import functools
import http.server
import re
import threading
import zipfile
from statistics import mean
from urllib.parse import unquote

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from modeling_siamesebert import InputError
from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.data.corpora import downloads
from modeling_siamesebert.data.corpora.catalogue import CATALOGUE, load_corpus
from modeling_siamesebert.data.corpora.groups import GROUPS
from modeling_siamesebert.data.corpora.splitting import sentence_key, split_corpus
from modeling_siamesebert.data.pairs import Corpus, Pair
from modeling_siamesebert.training.discretization import fit_levels

SIZES = {
    "semeval2017-train": 1081,
    "semeval2017-msrvid": 368,
    "sts17-ar-ar": 250,
    "sts17-ar-en": 250,
    "semrel-arq-train": 1261,
    "semrel-ary-dev": 71,
    "semrel-ary-test": 426,
    "stsb-train": 5749,
    "nsurl2019": 11997,
}


def sentences(*corpora):
    return {sentence_key(text) for corpus in corpora for pair in corpus.texts for text in pair}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server of an empty folder, in place of the public addresses, and an empty cache."""
    served = tmp_path / "served"
    served.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SIAMESEBERT_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("SIAMESEBERT_DATA", raising=False)
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "cache"))
        yield served, server
        server.shutdown()


def publish(served, address, name, content):
    path = served / unquote(address)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".zip" or name.endswith(".zip"):
        path.write_bytes(content)
        return
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(f"inner/{name.rpartition('/')[2]}", content)


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_named_data_from_a_folder(shared, monkeypatch, caplog, name, size):
    monkeypatch.setenv("SIAMESEBERT_DATA", str(shared / "data"))
    corpus = load_corpus(name)
    assert len(corpus) == size
    assert min(corpus.scores) < 1 < 4 < max(corpus.scores) <= 5
    assert not caplog.text


@pytest.mark.parametrize("name", GROUPS)
def test_groups_hold_arabic_texts_and_english_translations(shared, caplog, name):
    groups = GROUPS[name].read(shared / "data")
    texts, english = [text for group in groups for text in group.texts], [group.english for group in groups]
    assert len(texts) > 1000
    assert mean(bool(re.search("[ء-ي]", text)) for text in texts) > 0.95
    assert not any(english) or mean(bool(re.search("[a-z]", text)) for text in english) > 0.95
    assert not caplog.text


def test_the_real_files_download_and_are_cached(shared, mirror):
    served, server = mirror
    for name, address, _ in bundled_rows("sources.tsv"):
        publish(served, address, name, (shared / "data" / name).read_bytes())
    names = ["semeval2017-msrvid", "sts17-ar-en", "semrel-ary-dev"]
    expected = [load_corpus(name, shared / "data") for name in names]
    assert [load_corpus(name) for name in names] == expected
    assert GROUPS["tico19"].read(None) == GROUPS["tico19"].read(shared / "data")
    server.shutdown()
    server.server_close()
    assert [load_corpus(name) for name in names] == expected


def test_a_download_is_checked(mirror, monkeypatch, tmp_path):
    publish(mirror[0], "repo/commit/a.txt", "a.txt", b"abc")
    right = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    sources = [["good/a.txt", "repo/commit/a.txt", right], ["bad/a.txt", "repo/commit/a.txt", "0" * 64]]
    monkeypatch.setattr(downloads, "bundled_rows", lambda _: sources)
    path = downloads.public_file("good/a.txt")
    assert path.is_relative_to(tmp_path)
    path.write_bytes(b"damaged")
    assert downloads.public_file("good/a.txt").read_bytes() == b"abc"
    with pytest.raises(InputError, match="checksum"):
        downloads.public_file("bad/a.txt")
    assert not list(tmp_path.rglob("bad"))


def test_without_a_network_the_error_says_what_to_fetch(mirror):
    mirror[1].shutdown()
    mirror[1].server_close()
    with pytest.raises(
        InputError, match=r"fetch \S+/ar.STS.MSRvid.txt, save it as FOLDER/semeval2017/train/.*--data_dir"
    ):
        load_corpus("semeval2017-msrvid")


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60), st.booleans()), min_size=1), st.integers(0, 9)
)
def test_a_split_shares_no_sentence(links, seed):
    pairs = [Pair(f"أمر {a}", f"{'امر' if typo else 'أَمر'} {b}.", 1.0) for a, b, typo in links]
    rest, held = split_corpus(Corpus("x", pairs), 0.2, seed)
    assert not sentences(rest) & sentences(held)
    assert set(rest.pairs + held.pairs) <= set(pairs)


def test_a_split_loses_no_pair_unless_all_are_linked():
    apart = Corpus("x", [Pair(f"أ {n}", f"ب {n}", 1.0) for n in range(100)])
    assert [len(part) for part in split_corpus(apart, 0.2)] == [80, 20]
    chained = Corpus("x", [Pair(f"أ {n}", f"أ {n + 1}", 1.0) for n in range(200)])
    assert all(len(part) >= 10 for part in split_corpus(chained, 0.1))


def test_the_papers_classes(shared):
    levels = fit_levels(load_corpus("semeval2017-train", shared / "data").scores)
    assert levels.edges == pytest.approx([1.10, 2.45, 3.1215, 3.883, 4.55], abs=1e-3)
    assert levels.values == pytest.approx([0.43, 1.845, 2.826, 3.50, 4.233, 4.814], abs=5e-3)


def test_binary_scores_fill_two_classes():
    assert fit_levels([0, 5, 5]) == ([2.5], [0, 5, 5, 5, 5, 5])


def test_written_training_data_holds_no_held_out_sentence(shared):
    written = sentences(*(load_corpus(name) for name in CATALOGUE if name.startswith(("written", "sample"))))
    for texts, english in GROUPS["written-translations"].read(None):
        written |= set(map(sentence_key, [*texts, english]))
    tests = [load_corpus(name, shared / "data") for name, data in CATALOGUE.items() if data.is_test]
    triples = [
        line
        for file in ROOT.glob("benchmarks/contrasts-*.tsv")
        for line in file.read_text("utf-8").splitlines()
    ]
    assert len(triples) >= 300
    assert not written & (
        sentences(*tests) | {sentence_key(text) for line in triples for text in line.split("\t")[1:]}
    )
