from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from mixcore.playlist.albums import Albums
from mixcore.playlist.modes import Near, Path, Walk
from mixcore.playlist.pool import Pool, Track
from mixcore.playlist.programme import Length, Refusal
from mixcore.playlist.pruning import examine
from mixcore.playlist.sequencer import Rules, sequence
from mixcore.playlist.spacing import spread
from mixcore.points import blend, distances, unit
from mixcore.tags import Tags

TWENTY = Length(20)


def make_pool(sizes, *, seed=0, per_artist=3, allowed=None, tracks=None):
    """Styles of these sizes as clouds of points, with a smaller cloud for each artist."""
    rng = np.random.default_rng(seed)
    styles = np.repeat(np.arange(len(sizes)), sizes)
    artists = np.concatenate([np.arange(size) // per_artist for size in sizes]) + 1000 * styles + 1
    width = 32
    vectors = 5 * rng.normal(size=(len(sizes), width))[styles]
    vectors += 0.5 * rng.normal(size=(artists.max() + 1, width))[artists]
    vectors += rng.normal(size=vectors.shape)
    tags = Tags(artists, artists, np.zeros_like(artists))
    points = np.column_stack([unit(vectors), rng.uniform(1, 1.1, len(styles))]).astype("f4")
    allowed = np.ones(len(points), dtype=bool) if allowed is None else allowed
    deviations = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 0.01) / width**0.5
    tracks = tracks or (lambda row: [Track(row, 200.0)])
    return Pool(points, tags, allowed, tracks, deviations.__getitem__), styles


def rows_of(mode, length=TWENTY, **rules):
    return [pick.row for pick in sequence(mode, Rules(length, **rules)).picks]


def mode_of(name, pool, seeds):
    seeds = np.array(seeds)
    if name is Path:
        return Path(pool, seeds, np.array([len(pool.points) - 1]))
    return name(pool, seeds, 20)


def smallest_gap(labels):
    last, gaps = {}, [len(labels)]
    for place, label in enumerate(labels):
        gaps += [place - last[label] - 1] if label in last else []
        last[label] = place
    return min(gaps)


def test_without_rules_the_list_is_the_nearest_in_order():
    pool, _ = make_pool([40, 40])
    naive = np.argsort(distances(pool.points[[7]], pool.points)[0])[:20]
    assert rows_of(mode_of(Near, pool, [7]), tolerance=None) == naive.tolist()


@pytest.mark.parametrize("mode", [Near, Walk, Path])
@pytest.mark.parametrize("seed", range(4))
def test_every_rule_holds_in_every_mode(mode, seed):
    rng = np.random.default_rng(seed)
    songs, missing = rng.integers(150, size=240), rng.random(240) < 0.1
    seconds, allowed = rng.uniform(100, 400, 240), rng.random(240) < 0.8

    def tracks(row):
        return [Track(row, seconds[row], frozenset([songs[row]]), missing[row])]

    pool, _ = make_pool([80, 80, 80], seed=seed, allowed=allowed, tracks=tracks)
    rules = {"artist_gap": 3, "album_gap": 4, "variety": seed or None}
    rows = rows_of(mode_of(mode, pool, [5, 90]), Length(seconds=5400), **rules)
    assert 0 <= 5400 - seconds[rows].sum() < seconds[rows].max()
    assert allowed[rows].all()
    assert not missing[rows].any()
    assert len(set(songs[rows])) == len(rows)
    assert smallest_gap(pool.tags.artist[rows]) >= 4


@pytest.mark.parametrize("mode", [Near, Walk])
@pytest.mark.parametrize("sizes", [[5, 200], [6, 60, 60, 60], [10] * 4, [5] * 10])
def test_a_rare_style_gives_a_short_list(mode, sizes):
    pool, styles = make_pool(sizes)
    playlist = sequence(mode_of(mode, pool, [0]), Rules(TWENTY, 3, 5))
    assert sorted(pick.row for pick in playlist.picks) == list(range(sizes[0]))
    assert playlist.is_short
    assert playlist.outliers
    assert styles[list(playlist.outliers)].all()
    assert len(rows_of(mode_of(mode, pool, [0]), tolerance=None)) == 20


def test_a_style_beyond_the_librarys_edge_is_not_filled_up_from_that_edge():
    pool, _ = make_pool([100, 100], per_artist=1)
    rare = np.argsort(pool.distances_from(0))[:6]
    further = replace(pool, deviation=lambda row: pool.deviation(row) * (3 if row in rare else 1))
    assert len(rows_of(mode_of(Near, pool, [0]))) == 20
    assert set(rows_of(mode_of(Near, further, [0]))) == set(rare)


def test_untagged_copies_do_not_make_every_other_track_an_outlier():
    pool, _ = make_pool([60, 60, 60])
    twice = replace(
        pool,
        points=np.tile(pool.points, (2, 1)),
        tags=Tags.unknown(360),
        allowed=np.arange(360) < 180,
        deviation=lambda row: pool.deviation(row % 180),
    )
    assert len(rows_of(mode_of(Near, twice, [0]))) == 20


@pytest.mark.parametrize("sizes", [[20, 20], [25] * 4, [200]])
def test_a_pure_list_is_not_trimmed(sizes):
    pool, styles = make_pool(sizes)
    rows = rows_of(mode_of(Near, pool, [0]), artist_gap=3)
    assert styles[rows].tolist() == [0] * 20


@pytest.mark.parametrize("mode", [Near, Walk])
@pytest.mark.parametrize("seeds", [[0, 60, 120], [*range(50), *range(60, 70), 120, 121]])
def test_seeds_in_several_styles_each_get_music(mode, seeds):
    pool, styles = make_pool([60, 60, 60, 60])
    rows = rows_of(mode_of(mode, pool, seeds), artist_gap=3)
    assert len(rows) == 20
    assert set(styles[rows]) == {0, 1, 2}


def test_a_walk_takes_shorter_steps_and_stays_in_its_style():
    pool, styles = make_pool([150, 150], per_artist=1)
    between = distances(pool.points, pool.points)
    near, walk = (rows_of(mode_of(mode, pool, [0])) for mode in (Near, Walk))
    assert between[walk[:-1], walk[1:]].mean() < between[near[:-1], near[1:]].mean()
    assert not styles[walk].any()


def test_a_path_crosses_once_and_passes_by_other_styles():
    pool, styles = make_pool([60, 60, 60])
    rows = rows_of(mode_of(Path, pool, [0]), artist_gap=3)
    assert (rows[0], rows[-1], len(rows)) == (0, 179, 20)
    assert styles[rows].tolist() == sorted(styles[rows])
    assert set(styles[rows]) == {0, 2}
    assert min(Counter(styles[rows]).values()) >= 6


def test_unlike_pushes_away():
    pool, _ = make_pool([200, 50], per_artist=1)
    plain = rows_of(mode_of(Near, pool, [0]))
    pushed = rows_of(mode_of(Near, pool, [0]), unlike=np.array([plain[3]]))
    away = distances(pool.points[[plain[3]]], pool.points)[0]
    assert away[pushed].mean() > away[np.delete(plain, 3)].mean()


def test_variety_is_repeatable_and_keeps_the_seed_and_the_style():
    pool, styles = make_pool([100, 100])
    first, again, other = (rows_of(mode_of(Near, pool, [0]), variety=n) for n in (1, 1, 2))
    assert first == again
    assert set(first) != set(other)
    assert first[0] == other[0] == 0
    assert not styles[first + other].any()


def test_gaps_give_way_no_more_than_the_pool_forces():
    pool, _ = make_pool([20, 40], per_artist=10)
    rows = rows_of(mode_of(Near, pool, [0]), artist_gap=3)
    assert len(rows) == 20
    assert smallest_gap(pool.tags.artist[rows]) == 1


@pytest.mark.parametrize("seed", range(20))
def test_spread_finds_a_spaced_order_where_trying_them_all_does(seed):
    artists = np.random.default_rng(seed).integers(1, 5, size=7)
    tags = Tags(artists, 0 * artists, 0 * artists)
    best = max(smallest_gap([artists[0], *rest]) for rest in set(permutations(artists[1:])))
    order = spread(tags, best, 0)
    assert sorted(order) == list(range(7))
    assert order[0] == 0
    assert smallest_gap(artists[order]) >= best


def test_untagged_tracks_are_not_one_artist():
    assert spread(Tags.unknown(5), 3, 5) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("members", "intruders"),
    [
        (range(0, 54, 3), []),
        (range(0, 54, 3), [70, 130]),
        (range(0, 54, 3), [70, 71]),
        ([0, 5, 10, 15], [70]),
        ([*range(0, 27, 3), *range(60, 87, 3)], [130]),
    ],
)
def test_pruning_removes_the_intruders_and_nothing_else(members, intruders):
    pool, _ = make_pool([60, 60, 60, 60])
    rows = np.array([*members, *intruders])
    assessments = examine(pool, rows, Rules(Length()))
    assert rows[[found.reason is Refusal.OUTLIER for found in assessments]].tolist() == intruders


def test_pruning_by_ratio_reject_follows_the_papers_formula():
    pool, _ = make_pool([60, 60], per_artist=1)
    rows = np.array([*range(18), 70])
    between = distances(pool.points[rows], pool.points[rows]) + np.diag([np.inf] * len(rows))
    ratios = between.min(axis=1) / between.min(axis=1)[between.argmin(axis=1)]
    assessments = examine(pool, rows, Rules(Length(), ratio_s=1.0))
    rejected = ratios > ratios.mean() + ratios.std()
    assert rejected[-1]
    assert [found.reason is Refusal.OUTLIER for found in assessments] == rejected.tolist()


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("mode", [Near, Walk, Path])
def test_a_tiny_pool_gives_what_it_has(mode, size):
    pool, _ = make_pool([size])
    rows = rows_of(mode_of(mode, pool, [0]), artist_gap=3, tolerance=None)
    assert sorted(rows) == list(range(size))
    assert rows_of(mode_of(mode, pool, [0]))[0] == 0


def test_an_album_is_the_blend_of_its_tracks_and_a_singleton_stands_alone():
    pool, _ = make_pool([200], per_artist=2)
    labels = np.where(np.arange(200) < 4, 0, pool.tags.album)
    albums = Albums.gather(pool.points, Tags(pool.tags.artist, labels, pool.tags.genre))
    assert len(albums.points) == 98 + 4
    for track in 0, 5, 199:
        members = (albums.of_track == albums.of_track[track])[None]
        assert members.sum() == (1 if track == 0 else 2)
        expected = blend(pool.points, members.astype("f4"))[0]
        np.testing.assert_allclose(albums.points[albums.of_track[track]], expected, atol=1e-4)
