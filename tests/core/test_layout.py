import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from mixcore import layout
from mixcore.analysis import analyse_blocks
from mixcore.descriptors import embed
from mixcore.model import Fingerprint
from mixcore.points import blend, distances
from mixcore.space import Space
from mixcore.synth import synthesise
from mixcore.tags import Tags

STYLES = np.repeat(["rock", "techno", "folk", "ambient"], 25)


@pytest.fixture(scope="module")
def points():
    sounds = (synthesise(str(style), artist) for artist, style in enumerate(STYLES))
    vectors = embed([analyse_blocks([sound], Fingerprint(5, bytes(8))) for sound in sounds])
    tags = Tags.unknown(len(vectors))
    return Space.fit(vectors, tags).place(vectors, tags)


@pytest.mark.parametrize("landmarks", [100, 50])
def test_styles_lie_together(points, landmarks):
    positions = layout.lay_out(points, landmarks=landmarks)
    beside = NearestNeighbors(n_neighbors=3).fit(positions).kneighbors(return_distance=False)
    assert (STYLES[beside] == STYLES[:, None]).mean() > 0.85
    assert len(np.unique(positions, axis=0)) == len(points)
    assert (positions.min(), positions.max()) == (0, 1)


def test_the_layout_repeats_and_reports_without_printing(points, capsys):
    steps = []
    assert np.array_equal(layout.lay_out(points, advance=steps.append), layout.lay_out(points))
    assert layout.STEPS / 2 <= sum(steps) <= layout.STEPS
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("rows", [[0], [0, 1], [0, 1, 2], [0, 0], [0] * 10])
def test_few_or_identical_tracks(points, rows):
    positions = layout.lay_out(points[rows])
    assert positions.shape == (len(rows), 2)
    assert ((positions >= 0) & (positions <= 1)).all()
    assert np.shape(layout.neighbor_lists(points[rows], 8)) == (len(rows), min(8, len(rows) - 1))


def test_neighbors_are_the_nearest_others(points):
    points = np.concatenate([np.tile(points[:3], (400, 1)), points])
    lists, matrix = layout.neighbor_lists(points, 5), distances(points, points)
    np.fill_diagonal(matrix, np.inf)
    found = np.take_along_axis(matrix, np.array(lists), axis=1)
    np.testing.assert_allclose(found, np.sort(matrix)[:, :5], atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 3, 50])
def test_only_allowed_tracks_are_neighbors(points, count):
    allowed = np.random.default_rng(0).permutation(len(points)) < count
    ranked = distances(points, points).argsort(axis=1)
    others = [[row for row in rows if allowed[row] and row != n] for n, rows in enumerate(ranked)]
    assert layout.neighbor_lists(points, 5, allowed) == [rows[:5] for rows in others]


def test_few_candidates_find_most_neighbors(points):
    mixes = np.random.default_rng(0).dirichlet(np.full(len(points), 0.02), 3_000)
    many = blend(points, mixes)
    exact = np.array(layout.neighbor_lists(many, 5))
    quick = np.array(layout.neighbor_lists(many, 5, candidates=750))
    assert (exact[:, :, None] == quick[:, None]).any(axis=2).mean() > 0.85
