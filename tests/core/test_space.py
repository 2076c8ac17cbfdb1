from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import eigh, logm
from scipy.spatial.distance import cdist

from mixcore import Space, Tags, distances, embed, metric, nearest, search
from mixcore.descriptors.embedding import ESTIMATED
from mixcore.descriptors.logarithm import log_covariances
from mixcore.evaluation.retrieval import hubness
from mixcore.matrices import log_covariance
from mixcore.mixture.gaussian import Mixture
from mixcore.model import Fingerprint, TrackModel
from mixcore.points import directions, unit
from mixcore.sampling import spread_sample
from mixcore.search import Search
from mixcore.tags import UNKNOWN, group_means, groups, label
from mixcore.texture.groups import TEXTURE_LENGTH
from tests.support.vectors import cloud


def other_artists(points, tags, k):
    everyone = np.arange(len(points))
    return Search.of_points(points, apart=tags.artist).nearest(everyone, everyone, k)[0]


def precision(points, tags):
    return np.mean(tags.genre[other_artists(points, tags, 10)] == tags.genre[:, None])


def test_embedding_holds_the_moments_of_the_mixtures_frames():
    rng = np.random.default_rng(0)
    mixture = Mixture(np.array([0.7, 0.3]), rng.normal(size=(2, 20)), rng.uniform(1, 2, (2, 20)))
    texture = rng.normal(size=TEXTURE_LENGTH)
    frames = mixture.sample(200_000, rng)
    spread = logm(np.cov(frames.T))[np.triu_indices(20)]
    (vector,) = embed([TrackModel(mixture, texture, Fingerprint(1, bytes(8)))])
    np.testing.assert_allclose(
        vector[: ESTIMATED.start], [*frames.mean(axis=0), *spread, *texture], atol=0.03
    )


@pytest.mark.parametrize(("scale", "rank"), [(0, 20), (0.01, 20), (1, 40), (3, 3), (1e6, 60)])
def test_logarithms_by_squaring_are_those_by_eigenvalues(scale, rank):
    factors = scale * np.random.default_rng(rank).normal(size=(5, 20, rank))
    covariances = factors @ factors.mT / rank
    floors = 1e-5 * np.linalg.norm(covariances, axis=(1, 2), keepdims=True) * np.eye(20)
    expected = log_covariance(covariances + floors)
    np.testing.assert_allclose(log_covariances(covariances), expected, atol=0.005)


def test_discriminant_solves_the_generalised_eigenproblem():
    rng = np.random.default_rng(0)
    total, noise = (np.cov(rng.normal(size=(60, 200))) for _ in range(2))
    shrunk = 0.55 * noise * 1_000 / np.trace(noise) + 0.45 * np.eye(60)
    expected = eigh(total, shrunk)[1][:, -metric.AXES :]
    found = metric._discriminant(total, noise, emphasis=0)
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-4)


def test_artist_tags_teach_the_space_what_to_ignore():
    vectors, tags = cloud([0, 1, 2, 3], 12, 6, mastering=0.5)
    plain = np.column_stack([unit(vectors), np.ones(len(vectors))])
    assert precision(plain, tags) < 0.6
    assert precision(Space.fit(vectors, tags).place(vectors, tags), tags) > 0.9


@pytest.mark.parametrize("names", [[""], ["Various Artists", ""], ["One Band"]])
def test_useless_artist_tags_do_no_harm(names):
    vectors, tags = cloud([0, 1, 2], 10, 5)
    given = Tags.from_names(np.resize(names, len(vectors)))
    assert precision(Space.fit(vectors, given).place(vectors, given), tags) > 0.95


def test_a_placeholder_in_any_language_does_not_overrule_the_sound():
    vectors, tags = cloud([0, 1, 2, 3], 50, 1)
    unrelated, unnamed = np.arange(0, 200, 25), Space.fit(vectors, tags).place(vectors)
    tags.artist[unrelated] = label("Unbekannter Künstler")
    named = Space.fit(vectors, tags).place(vectors)
    np.testing.assert_allclose(distances(named, named), distances(unnamed, unnamed), atol=0.05)


def test_genre_tags_do_not_change_the_distance():
    vectors, tags = cloud([0, 1], 5, 4)
    spaces = [Space.fit(vectors, given) for given in (tags, replace(tags, genre=tags.artist))]
    np.testing.assert_array_equal(*(space.place(vectors) for space in spaces))


def test_a_track_in_the_middle_of_a_style_is_not_everyones_neighbour():
    vectors, tags = cloud([0, 1, 2], 25, 4, style_gap=0.2)
    vectors[0] = vectors[tags.genre == 1].mean(axis=0)
    points = Space.fit(vectors, tags).place(vectors, tags)
    uncorrected = np.column_stack([directions(points), np.ones(len(points))])
    before, after = (other_artists(these, tags, 5) for these in (uncorrected, points))
    assert (after == 0).sum() < (before == 0).sum() / 2
    assert hubness(after) < 0.5 < hubness(before)


def test_a_point_depends_on_no_other_track_and_survives_saving():
    vectors, tags = cloud([0, 1], 6, 4)
    space = Space.fit(vectors, tags)
    alone = Space.from_arrays(space.to_arrays()).place(vectors[7:8], tags[7:8])
    np.testing.assert_allclose(alone[0], space.place(vectors, tags)[7], atol=1e-4)


@pytest.mark.parametrize("count", [1, 2, 3, 9, 30])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_and_uniform_libraries_give_proper_distances(count, spread):
    vectors = spread * cloud([0], count, 1)[0]
    points = Space.fit(vectors, Tags.unknown(count)).place(vectors)
    found = distances(points, points)
    assert (found >= 0).all()
    np.testing.assert_allclose(found, found.T, atol=1e-5)
    np.testing.assert_allclose(found.diagonal(), 0, atol=1e-4)


def test_nearest_agrees_with_sorting_all_distances(monkeypatch):
    monkeypatch.setattr(search, "_CELLS_AT_ONCE", 500)
    vectors, tags = cloud([0, 1], 10, 5)
    points = Space.fit(vectors, tags).place(vectors, tags)
    factors = points[:, -1]
    expected = cdist(points[:, :-1], points[:, :-1], "cosine") * np.outer(factors, factors)
    rows, found = nearest(points, points, 7)
    np.testing.assert_allclose(found, np.take_along_axis(expected, rows, axis=1), atol=1e-5)
    np.testing.assert_allclose(found, np.sort(expected)[:, :7], atol=1e-5)


@pytest.mark.parametrize("width", [1, 7, 700, 2_565])
@pytest.mark.parametrize("k", [0, 1, 10])
def test_the_smallest_of_long_rows_with_ties_and_gaps_are_those_of_sorting(width, k):
    values = np.random.default_rng(width).integers(0, width, (30, width)).astype(np.float32)
    values[0], values[1, :-1] = np.inf, np.inf
    columns, found = search.smallest(values, k)
    np.testing.assert_array_equal(found, np.sort(values)[:, :k])
    np.testing.assert_array_equal(found, np.take_along_axis(values, columns, axis=1))
    assert all(len(set(row)) == len(row) for row in columns)


@pytest.mark.parametrize("named", [True, False])
def test_a_sample_changes_little_when_the_library_does(named):
    albums = np.random.default_rng(0).integers(1, 2_000, 21_000)
    tags = Tags(named * (albums // 3 + 1), albums, albums)
    before, after = spread_sample(tags[:20_000], 3_000), spread_sample(tags, 3_000)
    assert np.isin(after, before).mean() > 0.92


def test_a_sample_gives_small_artists_their_turn():
    tags = Tags.from_names(["Prolific"] * 1000 + [f"Band {n // 5}" for n in range(100)])
    rows = spread_sample(tags, 63)
    assert np.bincount(groups(tags.artist[rows])).tolist() == [3] * 21
    np.testing.assert_array_equal(rows, spread_sample(tags, 63))


def test_labels_ignore_case_and_never_join_unknown_artists():
    assert label("Björk") == label(" BJO\u0308RK ") != label("Bjork")
    assert label("Various Artists") == label("") == UNKNOWN
    assert len(set(groups(Tags.from_names(["", "", "A", "a"]).artist))) == 3
    means = group_means(np.array([[1.0, 0], [5, 5], [3, 2]]), np.array([0, 1, 0]))
    assert means.tolist() == [[2, 1], [5, 5]]
