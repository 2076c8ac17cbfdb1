from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks.collection import measured_only
from mixcore import Detector, Space
from mixcore.analysis import ModelListener, listen
from mixcore.descriptors import read_description, vectors_of
from mixcore.descriptors.embedding import BEST, ESTIMATED
from mixcore.descriptors.estimator import SHIPPED, shipped
from mixcore.model import Fingerprint
from mixcore.network.embedding import DIMENSIONS, TAGS, Embedding
from mixcore.network.forward import Network
from mixcore.network.listener import EmbeddingListener
from mixcore.points import unit
from tests.support.vectors import cloud
from tests.support.weights import wheel
from training import estimator, perceptron

PRINT = Fingerprint(5, b"original")


def sounds():
    """Noise, a chord, and each of them in beats."""
    time = np.arange(5 * 22_050) / 22_050
    noise = np.random.default_rng(0).normal(size=len(time))
    chord = sum(
        np.sin(2 * np.pi * hertz * n * time) / n for hertz in (220, 277, 330) for n in (1, 2, 3)
    )
    beats = np.exp(-12 * (time % 0.5))
    return [(0.1 * s).astype(np.float32) for s in (noise, chord, noise * beats, chord * beats)]


def test_the_estimator_is_small():
    assert SHIPPED.stat().st_size < 500_000


def test_only_an_embedding_of_the_models_own_audio_replaces_the_estimate():
    model = listen(sounds()[:1], {0: ModelListener(PRINT)})[0].to_text()
    own = Embedding(np.linspace(-3, 3, DIMENSIONS), np.zeros(len(TAGS)), PRINT.digest)
    texts = None, own.to_text(), replace(own, digest=b"replaced").to_text(), own.to_text()[:-4]
    plain, measured, stale, damaged = vectors_of(
        [read_description({"timbre_model": model, "timbre_embedding": text}) for text in texts]
    )
    np.testing.assert_allclose(measured[BEST], shipped().coordinates(own.vector), atol=0.1)
    np.testing.assert_allclose(measured[: BEST.start], plain[: BEST.start], atol=1e-4)
    for vector in plain, stale, damaged:
        np.testing.assert_array_equal(vector[BEST], vector[ESTIMATED])


def test_each_estimate_is_nearest_to_what_the_network_hears_in_that_sound():
    network = Network.load(wheel())
    vectors = vectors_of(
        [
            listen(
                [s],
                {
                    "timbre_model": ModelListener(PRINT),
                    "timbre_embedding": EmbeddingListener(network, PRINT),
                },
            )
            for s in sounds()
        ]
    )
    estimated, measured = (
        unit(v - v.mean(axis=0)) for v in (vectors[:, ESTIMATED], vectors[:, BEST])
    )
    assert (estimated @ measured.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("share", "used"), [(0.1, False), (0.5, False), (0.9, True)])
def test_measured_embeddings_count_only_once_most_of_a_library_has_them(share, used):
    vectors, tags = cloud([0, 1], 10, 3)
    library = measured_only(vectors, np.arange(len(tags)) < share * len(tags))
    for fitted in Space.fit(library, tags), Detector.fit(library, tags):
        versions = [fitted.place(measured_only(vectors, measured)) for measured in (True, False)]
        if isinstance(fitted, Detector):
            versions = [fitted.judge(r, tags, fitted.place(library), tags).score for r in versions]
        assert np.allclose(*versions, atol=1e-3) != used


def test_the_perceptrons_gradients_are_those_of_its_error():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in [(3, 6), 6, (4, 2)]]
    x, y, kept = rng.normal(size=(9, 3)), rng.normal(size=(9, 2)), rng.integers(0, 2, (9, 4))

    def error(flat):
        inner, bias, outer = np.split(flat, [18, 24])
        sums = x @ inner.reshape(3, 6) + bias
        output = sums[:, :2] + np.maximum(sums[:, 2:], 0) * kept @ outer.reshape(4, 2)
        return np.sum((output - y) ** 2) / 2 / len(x)

    expected = approx_fprime(np.concatenate(weights, axis=None), error)
    found = np.concatenate(perceptron.gradients(weights, x, y, kept), axis=None)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_training_learns_from_the_marked_files_alone_and_aligning_keeps_distances(monkeypatch):
    monkeypatch.setattr(perceptron, "HIDDEN", 8)
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(900, 32))
    features, embeddings = (causes @ rng.normal(size=(32, width)) for width in (970, DIMENSIONS))
    heard = np.arange(900) < 800
    spoilt = np.where(heard[:, None], embeddings, np.nan)
    corpus = estimator.Corpus(np.arange(900), features.astype("f"), spoilt, causes[:, :2])
    learned = estimator.learn(corpus, heard)
    turned = estimator.aligned(learned, shipped(), embeddings)
    for one in learned, turned:
        assert np.mean((one.estimate(features) - one.coordinates(embeddings))[~heard] ** 2) < 0.1
    before, after = (one.coordinates(embeddings[:9]) for one in (learned, turned))
    np.testing.assert_allclose(after @ after.T, before @ before.T, atol=1e-3)
