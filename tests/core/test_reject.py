import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mixcore.errors import TooFewTracksError
from mixcore.genres import agreed_genre
from mixcore.novelty import reject
from mixcore.novelty.reject import KnnRule, RatioRule, disagreement
from mixcore.search import NO_TRACK, Search


def cloud(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 8))


def ratio_rule(reference, queries):
    places = np.concatenate([reference, queries])
    rule = RatioRule.fit(Search.of_matrix(cdist(places, places)), np.arange(len(reference)))
    return rule, rule.ratios(np.arange(len(reference), len(places)))


def test_ratio_rule_is_equations_4_and_5():
    reference, queries = cloud(80), cloud(10, seed=1)
    within = cdist(reference, reference) + np.diag(np.full(80, np.inf))

    def naive(distances):
        return distances.min(axis=1) / within.min(axis=1)[distances.argmin(axis=1)]

    rule, ratios = ratio_rule(reference, queries)
    assert ratios == pytest.approx(naive(cdist(queries, reference)))
    assert rule.threshold(3) == pytest.approx(naive(within).mean() + 3 * naive(within).std())
    assert rule.novelty(ratios) == pytest.approx((naive(within) < ratios[:, None]).mean(axis=1))


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_copies_in_the_reference_change_no_ratio(jitter):
    reference, queries = cloud(60), cloud(10, seed=1) * 2
    plain_rule, plain = ratio_rule(reference, queries)
    rule, ratios = ratio_rule(np.tile(reference, (3, 1)) + jitter * cloud(180, seed=2), queries)
    assert ratios == pytest.approx(plain, rel=0.02)
    assert rule.threshold() == pytest.approx(plain_rule.threshold(), rel=0.02)


def test_a_heap_of_copies_leaves_the_ratios_finite_and_a_copy_is_never_novel():
    reference = np.concatenate([cloud(30), np.zeros((40, 8))])
    rule, ratios = ratio_rule(reference, np.array([[0.0] * 8, [0.01] * 8, [50.0] * 8]))
    assert ratios[0] == 0
    assert ratios[1] < rule.threshold() < ratios[2] < np.inf


@pytest.mark.parametrize("reference", [cloud(0), cloud(1), np.zeros((5, 8))])
def test_a_reference_without_two_different_tracks_is_refused(reference):
    with pytest.raises(TooFewTracksError):
        ratio_rule(reference, cloud(1))


def test_a_large_reference_is_sampled_but_searched_whole(monkeypatch):
    whole_rule, whole = ratio_rule(cloud(400), cloud(5, seed=1))
    monkeypatch.setattr(reject, "SAMPLE_SIZE", 150)
    rule, ratios = ratio_rule(cloud(400), cloud(5, seed=1))
    assert len(rule.own_ratios) == 150
    assert np.array_equal(ratios, whole)
    assert rule.threshold() == pytest.approx(whole_rule.threshold(), rel=0.05)


def test_knn_rejects_neighbors_with_no_genre_common_to_all():
    genres = [["Rock"], ["rock ", "Pop"], ["POP"], ["Jazz"]]
    neighbors = np.array([[0, 1, NO_TRACK], [1, 2, NO_TRACK], [0, 1, 2], [3, 0, 1]])
    assert disagreement(neighbors, genres) == pytest.approx([0, 0, 1 / 3, 2 / 3])


def test_knn_uses_only_tracks_with_genres():
    genres = [[], ["Unknown"], ["Dub"], [""]]
    search = Search.of_matrix(np.ones((4, 4)))
    assert KnnRule(search, np.arange(4), genres).reference.tolist() == [2]
    for reference in np.array([0, 1, 3]), np.arange(0):
        with pytest.raises(TooFewTracksError, match="genre tags"):
            KnnRule(search, reference, genres)


@pytest.mark.parametrize(
    ("neighbors", "nearest", "agreed"),
    [
        ([], None, None),
        ([[], ["unknown"]], None, None),
        ([["Jazz"], ["Rock"], ["Rock"]], "Jazz", None),
        ([[], ["Jazz"], [], ["JAZZ"]], "Jazz", "Jazz"),
        ([["Pop", "Rock"], ["rock"], ["Pop"], ["Pop"]], "Pop", "Rock"),
    ],
)
def test_classification(neighbors, nearest, agreed):
    assert agreed_genre(neighbors) == nearest
    assert agreed_genre(neighbors, k=2) == agreed
