import json
import threading

import numpy as np
import pytest

from footnoted_tools.local_models import loading
from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.local_models.minilm import EMBEDDER, load_minilm
from footnoted_tools.local_models.nli import NLI
from footnoted_tools.local_models.second_reranker import SECOND_RERANKER
from footnoted_tools.notes.vector_store import RECORD, packed, similarities
from footnoted_tools.ranking.reranker import load_reranker, load_second_reranker

ODD_TEXTS = ["", " ", "\ud800", "[SEP] [CLS]", "潮汐 🌊", "word " * 5000, "x" * 100_000]


@pytest.fixture(scope="module")
def embedder(model_download):
    return load_minilm(EMBEDDER, print)


@pytest.mark.parametrize(("load", "sure"), [(load_reranker, 5), (load_second_reranker, 2)])
def test_reranker_prefers_the_answer_and_reads_any_text(model_download, load, sure):
    reranker, query = load(print), "How high is the dam?"
    texts = ["The dam is 84 metres high.", "The dam was painted last year.", "Bread rises overnight."]
    answer, near, far = reranker.scores([(query, text) for text in texts])
    assert answer > sure > 0 > near > far
    assert reranker.scores([(query, texts[1])]) == [near]
    assert np.isfinite(reranker.scores([(text, text) for text in ODD_TEXTS])).all()


def test_the_models_that_share_a_tokenizer_have_the_same_one(model_download):
    one, other = (json.loads((source.folder / "tokenizer.json").read_bytes()) for source in (NLI, SECOND_RERANKER))
    (pieces, scores), (its_pieces, its_scores) = (zip(*each["model"]["vocab"], strict=True) for each in (one, other))
    assert pieces == its_pieces
    assert np.array_equal(np.float32(scores), np.float32(its_scores))
    assert [one[part] == other[part] for part in ("normalizer", "pre_tokenizer", "added_tokens")] == [True] * 3


def test_embeddings_keep_their_cosines_in_eight_bits(embedder):
    texts = ["The car was repaired.", "A mechanic fixed the automobile.", "Bread rises overnight.", *ODD_TEXTS]
    vectors = np.array([embedder.embed(text) for text in texts])
    exact = vectors @ vectors[0]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert exact[1] > 0.6 > 0.2 > exact[2]
    records = np.frombuffer(b"".join(map(packed, vectors)) * 100, RECORD)
    assert similarities(records, vectors[0]) == pytest.approx(np.tile(exact, 100), abs=0.003)


def test_failed_load_is_tried_again_later_and_only_then():
    outcomes, loaded = [ModelUnavailable("Offline."), "model"], threading.Event()

    def load(progress):
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        loaded.set()
        return outcome

    loader = loading.Loader(load, enabled=True)
    assert (loader.at_hand(), loader.at_hand(), loader.wait(), loader.problem) == (None, None, None, "Offline.")
    assert outcomes == ["model"]
    loader._next_attempt = 0
    loader.at_hand()
    assert loaded.wait(10)
    with loader._lock:
        assert (loader.loaded, loader.problem) == ("model", None)


def test_loader_that_is_off_loads_nothing():
    loader = loading.Loader(pytest.fail, enabled=False)
    assert (loader.at_hand(), loader.wait(), loader.problem) == (None, None, None)
