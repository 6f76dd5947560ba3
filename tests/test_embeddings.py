"""`encode`, and the same vectors through sentence-transformers and LangChain."""

import numpy as np
import pytest
from conftest import SAMPLE
from huggingface_hub import ModelCard
from sentence_transformers import SentenceTransformer

from modeling_siamesebert import InputError, SiameseBert, export_embeddings, export_model

TEXTS = [
    *(row[0] for row in SAMPLE[:6]),
    "ذَهَبَ الطــالبُ إلى المدرسة ٥ مرات. ثم عاد إلى البيت مسرعا. ونام بعد ذلك مبكرا.",
    "ﺍﻟﺴﻼﻡ 𓀀 </s> [SEP] Hello",
]


def test_vectors_have_unit_length_whatever_their_batch(tiny):
    texts = [*TEXTS, TEXTS[0], TEXTS[1] * 40]
    vectors = tiny.encode(iter(texts))
    assert (vectors.shape, vectors.dtype) == ((len(texts), 32), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.stack([tiny.encode(text) for text in texts]) == pytest.approx(vectors, abs=1e-5)
    assert tiny.encode([]).shape == (0, 32)
    with pytest.raises(InputError, match=r"texts\[1\] is empty"):
        tiny.encode([TEXTS[0], " "])


def test_the_end_of_a_long_text_counts(tiny):
    opening = f"{TEXTS[0]} " * 60
    assert tiny.encode(opening + TEXTS[1] * 60) @ tiny.encode(opening) < 0.999


@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_sentence_transformers_gives_the_same_vectors(cli, tiny_folders, tmp_path, name):
    assert cli("export", tmp_path, "--embeddings", "--model", tiny_folders[name]).status == 0
    expected = SiameseBert(tiny_folders[name], dtype="float32").encode(TEXTS)
    assert SentenceTransformer(str(tmp_path)).encode(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert not list(tmp_path.rglob("*.py"))
    assert "new or empty folder" in cli("export", tmp_path, "--embeddings").err


def test_the_default_model_s_vectors_through_langchain(real, tmp_path):
    from langchain_huggingface import HuggingFaceEmbeddings

    before = real.signature()
    export_embeddings(real, tmp_path)
    assert real.signature().matches(before)
    embeddings = HuggingFaceEmbeddings(model_name=str(tmp_path))
    assert np.array(embeddings.embed_documents(TEXTS)) == pytest.approx(real.encode(TEXTS), abs=1e-5)
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.library_name, card.data.license) == ("sentence-transformers", "apache-2.0")
    assert "ArBanking77" in card.text


def test_langchain_reranks_with_an_ordinary_export(tiny, tmp_path):
    from langchain_classic.retrievers.document_compressors import CrossEncoderReranker
    from langchain_community.cross_encoders import HuggingFaceCrossEncoder
    from langchain_core.documents import Document

    export_model(tiny, tmp_path)
    scorer = HuggingFaceCrossEncoder(model_name=str(tmp_path), model_kwargs={"trust_remote_code": True})
    query, texts = TEXTS[0], TEXTS[:6]
    pairs = [(query, text) for text in texts]
    assert scorer.score(pairs) == pytest.approx(tiny.predict(pairs), abs=1e-4)
    best = CrossEncoderReranker(model=scorer, top_n=3).compress_documents(list(map(Document, texts)), query)
    assert [found.page_content for found in best] == [
        texts[h["corpus_id"]] for h in tiny.rank(query, texts, 3)
    ]
