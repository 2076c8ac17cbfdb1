import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from mixcore import search as search_module
from mixcore.likelihood import SAMPLES, likelihood_distances
from mixcore.mixture.gaussian import Mixture
from mixcore.search import NO_TRACK, Search


def mixtures(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Mixture(rng.dirichlet(np.ones(k)), rng.normal(0, 2, (k, 20)), rng.uniform(0.5, 3, (k, 20)))
        for k in rng.integers(1, 12, count)
    ]


def naive_density(mixture, frames):
    logs = norm.logpdf(frames[:, None], mixture.means, np.sqrt(mixture.variances)).sum(axis=2)
    return logsumexp(logs, b=mixture.weights, axis=1)


def test_log_likelihood_is_the_naive_formula_even_far_away():
    frames = np.random.default_rng(1).normal(size=(50, 20)) * np.logspace(0, 3, 50)[:, None]
    for mixture in mixtures(5):
        assert mixture.log_likelihood(frames) == pytest.approx(naive_density(mixture, frames))


def test_samples_have_the_mixtures_moments():
    mixture = mixtures(1)[0]
    frames = mixture.sample(40_000, np.random.default_rng(1))
    mean = mixture.weights @ mixture.means
    variance = mixture.weights @ (mixture.variances + (mixture.means - mean) ** 2)
    assert frames.mean(axis=0) == pytest.approx(mean, abs=0.06)
    assert frames.var(axis=0) == pytest.approx(variance, rel=0.05)


def test_distance_is_equation_3_negated():
    a, b = mixtures(2)
    from_a, from_b = (m.sample(SAMPLES, np.random.default_rng(0)) for m in (a, b))
    crossed = naive_density(b, from_a) + naive_density(a, from_b)
    own = naive_density(a, from_a) + naive_density(b, from_b)
    assert likelihood_distances([a], [b])[0, 0] == pytest.approx((own - crossed).mean(), rel=1e-4)


def test_distance_of_two_gaussians_is_near_their_symmetric_divergence():
    a, b = (Mixture(np.ones(1), np.full((1, 20), mean), np.ones((1, 20))) for mean in (0.0, 1.0))
    assert likelihood_distances([a], [b])[0, 0] == pytest.approx(20, rel=0.05)


def test_distances_are_symmetric_zero_for_copies_and_independent_of_company():
    some = mixtures(6)
    whole = likelihood_distances(some, some)
    assert np.array_equal(whole, likelihood_distances(some, list(some)))
    assert np.array_equal(whole[:, 2:4], likelihood_distances(some, some[2:4]))
    assert np.array_equal(whole > 0, ~np.eye(6, dtype=bool))
    assert likelihood_distances([], some).shape == (0, 6)


def test_search_bars_the_track_itself_and_its_label_but_not_unknown_labels():
    line = np.arange(5.0)
    search = Search.of_matrix(abs(line[:, None] - line), apart=np.array([7, 7, 0, 0, 7]))
    tracks, distances = search.nearest(np.array([0, 3]), np.arange(5), 3)
    assert tracks[0].tolist() == [2, 3, NO_TRACK]
    assert distances[0].tolist() == [2, 3, np.inf]
    assert set(tracks[1]) == {1, 2, 4}


@pytest.mark.parametrize("shortlist", [4, 50])
def test_search_reranks_the_shortlist_by_likelihood(monkeypatch, shortlist):
    monkeypatch.setattr(search_module, "SHORTLIST", shortlist)
    monkeypatch.setattr(search_module, "_RERANKED_AT_ONCE", 5)
    monkeypatch.setattr(search_module, "_READ_AT_ONCE", 5)
    some, everyone = mixtures(12), np.arange(12)
    rough = np.random.default_rng(0).random((12, 12)) + np.diag(np.full(12, np.inf))
    search = Search(
        Search.of_matrix(rough).distances, mixtures=lambda rows: [some[r] for r in rows]
    )
    tracks, distances = search.nearest(everyone, everyone, 3)
    exact = likelihood_distances(some, some)
    for query in everyone:
        listed = np.argsort(rough[query])[: min(shortlist, 11)]
        assert tracks[query].tolist() == sorted(listed, key=exact[query].__getitem__)[:3]
        assert distances[query] == pytest.approx(exact[query, tracks[query]])
