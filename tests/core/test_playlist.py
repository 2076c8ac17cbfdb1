from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from mixcore.errors import MixcoreError
from mixcore.playlist import bridges
from mixcore.playlist.bundles import Bundles
from mixcore.playlist.candidates import Candidates
from mixcore.playlist.draft import Draft
from mixcore.playlist.mix import mix
from mixcore.playlist.ordering import Shape, by_energy, smoothest
from mixcore.playlist.path import path
from mixcore.playlist.pool import Corpus, Pool
from mixcore.playlist.pruning import examine
from mixcore.playlist.radio import continue_radio
from mixcore.playlist.rules import MAX_TRACKS, Length, Refusal, Rules
from mixcore.playlist.songs import Songs, Track
from mixcore.playlist.spacing import spread
from mixcore.playlist.styles import find_styles
from mixcore.points import blend, distances, unit
from mixcore.tags import Tags

TWENTY = Length(20)


def pool_of(vectors, artists, *, allowed=None, track=None):
    factors = np.random.default_rng(0).uniform(1, 1.1, len(vectors))
    points = np.column_stack([unit(vectors), factors]).astype("f4")
    allowed = np.ones(len(points), dtype=bool) if allowed is None else allowed
    deviations = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 0.01)
    deviations /= vectors.shape[1] ** 0.5
    track = track or (lambda row: Track(row, 200.0))
    return Pool(
        Corpus(points, Tags(artists, artists, 0 * artists)),
        allowed,
        lambda rows: [[track(row)] for row in rows.tolist()],
        deviations.__getitem__,
    )


def make_pool(sizes, *, seed=0, per_artist=3, **options):
    """Styles of these sizes as clouds of points, with a smaller cloud for each artist."""
    rng = np.random.default_rng(seed)
    styles = np.repeat(np.arange(len(sizes)), sizes)
    artists = np.concatenate([np.arange(size) // per_artist for size in sizes]) + 1000 * styles + 1
    width = 32
    vectors = 5 * rng.normal(size=(len(sizes), width))[styles]
    vectors += 0.5 * rng.normal(size=(artists.max() + 1, width))[artists]
    vectors += rng.normal(size=vectors.shape)
    return pool_of(vectors, artists, **options), styles


def winding_pool(size, **options):
    """Music that changes gradually from the first row to the last, far from the straight line."""
    corners = np.eye(32)[:5]
    along = np.linspace(0, 4, size)
    vectors = np.maximum(1 - np.abs(along[:, None] - np.arange(5)), 0) @ corners
    vectors += 0.04 * np.random.default_rng(0).normal(size=vectors.shape)
    return pool_of(vectors, np.arange(size) // 3 + 1, **options)


def near(pool, seeds, rules, **options):
    return mix(pool, np.array(seeds), rules, **options)


def walk(pool, seeds, rules, **options):
    return near(pool, seeds, rules, walk=True, **options)


def to_last(pool, seeds, rules):
    return path(pool, [np.array(seeds), np.array([len(pool.points) - 1])], rules)


def rows_of(mode, pool, seeds, length=TWENTY, **rules):
    return mode(pool, seeds, Rules(length, **rules)).rows


def steps_of(points):
    return np.diagonal(distances(points, points), 1)


def smallest_gap(labels):
    last, gaps = {}, [len(labels)]
    for place, label in enumerate(labels):
        gaps += [place - last[label] - 1] if label in last else []
        last[label] = place
    return min(gaps)


def test_without_rules_the_list_is_the_nearest_in_order():
    pool, _ = make_pool([40, 40])
    naive = np.argsort(distances(pool.points[[7]], pool.points)[0])[:20]
    assert rows_of(near, pool, [7], tolerance=None) == naive.tolist()


@pytest.mark.parametrize("mode", [near, walk, to_last])
@pytest.mark.parametrize("seed", range(4))
def test_every_rule_holds_in_every_mode(mode, seed):
    rng = np.random.default_rng(seed)
    songs, missing = rng.integers(150, size=240), rng.random(240) < 0.1
    seconds, allowed = rng.uniform(100, 400, 240), rng.random(240) < 0.8

    def track(row):
        return Track(row, seconds[row], missing[row], f"song {songs[row]}")

    pool, _ = make_pool([80, 80, 80], seed=seed, allowed=allowed, track=track)
    rules = {"artist_gap": 3, "album_gap": 4, "variety": seed or None}
    rows = rows_of(mode, pool, [5, 90], Length(seconds=5400), **rules)
    assert 0 <= 5400 - seconds[rows].sum() < seconds[rows].max()
    assert allowed[rows].all()
    assert not missing[rows].any()
    assert len(set(songs[rows])) == len(rows)
    assert smallest_gap(pool.corpus.tags.artist[rows]) >= 4


@pytest.mark.parametrize("mode", [near, walk])
@pytest.mark.parametrize("sizes", [[5, 200], [6, 60, 60, 60], [10] * 4, [5] * 10])
def test_a_rare_style_gives_a_short_list(mode, sizes):
    pool, styles = make_pool(sizes)
    playlist = mode(pool, [0], Rules(TWENTY, 3, 5))
    assert sorted(playlist.rows) == list(range(sizes[0]))
    assert playlist.is_short
    assert playlist.outliers
    assert styles[list(playlist.outliers)].all()
    assert len(rows_of(mode, pool, [0], tolerance=None)) == 20


def test_a_style_beyond_the_librarys_edge_is_not_filled_up_from_that_edge():
    pool, _ = make_pool([100, 100], per_artist=1)
    rare = np.argsort(distances(pool.points[:1], pool.points)[0])[:6]
    factors = np.where(np.isin(np.arange(200), rare), 3, 1)[:, None]
    further = replace(pool, deviations=lambda rows: pool.deviations(rows) * factors[rows])
    assert len(rows_of(near, pool, [0])) == 20
    assert set(rows_of(near, further, [0])) == set(rare)


def test_untagged_copies_do_not_make_every_other_track_an_outlier():
    pool, _ = make_pool([60, 60, 60])
    twice = replace(
        pool,
        corpus=Corpus(np.tile(pool.points, (2, 1)), Tags.unknown(360)),
        allowed=np.arange(360) < 180,
        deviations=lambda rows: pool.deviations(rows % 180),
    )
    assert len(rows_of(near, twice, [0])) == 20


@pytest.mark.parametrize("sizes", [[20, 20], [25] * 4, [200]])
def test_a_pure_list_is_not_trimmed(sizes):
    pool, styles = make_pool(sizes)
    rows = rows_of(near, pool, [0], artist_gap=3)
    assert styles[rows].tolist() == [0] * 20


@pytest.mark.parametrize("mode", [near, walk])
@pytest.mark.parametrize(
    ("seeds", "weights", "places"),
    [
        ([0, 60], None, [10, 10]),
        ([*range(30), *range(60, 68), 120, 121], None, [15, 4, 1]),
        ([*range(59), 60], None, [20]),
        ([0, 60], [1, 3], [5, 15]),
    ],
)
def test_each_style_among_the_seeds_gets_its_share(mode, seeds, weights, places):
    pool, styles = make_pool([60, 60, 60, 60])
    playlist = mode(pool, seeds, Rules(TWENTY, 3), weights=weights and np.array(weights, float))
    assert np.bincount(styles[playlist.rows]).tolist() == places


def test_many_seeds_are_played_about_as_often_as_other_music():
    pool, _ = make_pool([40] * 7, per_artist=1)
    seeds = np.arange(0, 280, 14)
    assert np.isin(rows_of(near, pool, seeds), seeds).sum() <= 4


def test_one_outlier_among_rows_that_were_played_does_not_end_the_search():
    pool, seeds = winding_pool(400), np.array([0])
    order = np.argsort(distances(pool.points[seeds], pool.points)[0]).tolist()
    odd = order.pop(50)
    draft = Draft(pool, Rules(TWENTY), seeds, after=order[:200])
    [style] = find_styles(pool.corpus, seeds)
    candidates = Candidates(draft, style, np.zeros(400), lambda rows: 2.0 * (rows == odd))
    assert candidates.best([], crowded=False)[:5].tolist() == order[200:205]


@pytest.mark.parametrize("mode", [near, walk])
def test_missing_files_are_replaced_by_their_like_and_never_by_far_music(mode):
    whole = winding_pool(200)
    few = winding_pool(200, track=lambda row: Track(row, 200.0, missing=row in (98, 103)))
    assert len(rows_of(mode, few, [100])) == 20
    region = range(84, 116)
    assert set(rows_of(mode, whole, [100])) <= set(region)
    offline = winding_pool(200, track=lambda row: Track(row, 200.0, missing=row in region))
    playlist = mode(offline, [100], Rules(TWENTY))
    assert len(playlist.rows) < 3
    assert playlist.is_short
    assert set(playlist.refused.values()) == {Refusal.MISSING}
    assert rows_of(mode, offline, [100], keep_missing=True) == rows_of(mode, whole, [100])


@pytest.mark.parametrize("mode", [near, walk, to_last])
@pytest.mark.parametrize("usual", [30, 240, 900])
def test_tracks_far_shorter_or_longer_than_the_seeds_are_left_out(mode, usual):
    seconds = np.tile([usual, 2, 1.5 * usual, 11 * usual, 0.6 * usual], 20)
    pool, _ = make_pool([100], track=lambda row: Track(row, seconds[row]))
    rows = rows_of(mode, pool, [0])
    assert len(rows) == 20
    assert set(seconds[rows]) == {usual, 1.5 * usual, 0.6 * usual}
    assert {2, 11 * usual} & set(seconds[rows_of(mode, pool, [0], any_duration=True)])


def test_a_gap_is_kept_beyond_an_artist_with_very_many_tracks():
    vectors = np.random.default_rng(0).normal(size=(700, 32)) + 5
    vectors[:600] = (vectors[:600] + vectors[0]) / 2
    pool = pool_of(vectors, np.maximum(np.arange(700) - 598, 1))
    rows = rows_of(near, pool, [0], artist_gap=3)
    assert smallest_gap(pool.corpus.tags.artist[rows]) == 3


@pytest.mark.parametrize("mode", [near, walk, to_last])
def test_a_long_list_reads_few_more_rows_than_it_takes(mode):
    read = []
    pool = winding_pool(6_000, track=lambda row: read.append(row) or Track(row, 200.0))
    assert len(set(rows_of(mode, pool, [0], Length(400), artist_gap=3))) == 400
    assert len(read) < 5 * 400
    with pytest.raises(MixcoreError, match=f"at most {MAX_TRACKS:,}"):
        rows_of(mode, pool, [0], Length(10_000_000))


def test_a_walk_takes_shorter_steps_and_stays_in_its_style():
    pool, styles = make_pool([150, 150], per_artist=1)
    nearest, walked = (rows_of(mode, pool, [0]) for mode in (near, walk))
    assert steps_of(pool.points[walked]).mean() < steps_of(pool.points[nearest]).mean()
    assert not styles[walked].any()


def test_a_path_crosses_once_and_passes_by_other_styles():
    pool, styles = make_pool([60, 60, 60])
    playlist = to_last(pool, [0], Rules(TWENTY, 3))
    rows = playlist.rows
    assert playlist.leaps == np.flatnonzero(np.diff(styles[rows])).tolist()
    assert (rows[0], rows[-1], len(rows)) == (0, 179, 20)
    assert styles[rows].tolist() == sorted(styles[rows])
    assert set(styles[rows]) == {0, 2}
    assert min(Counter(styles[rows]).values()) >= 6


def test_a_path_from_a_sample_is_about_as_smooth_as_one_from_all_rows(monkeypatch):
    rng = np.random.default_rng(0)
    pool = pool_of(rng.normal(size=(3000, 12)) * np.linspace(1, 0.3, 12), np.arange(3000) + 1)
    pairs = rng.choice(3000, (6, 2, 1), replace=False)

    def longest_steps():
        paths = (path(pool, stops, Rules(TWENTY)).rows for stops in pairs)
        return np.array([steps_of(pool.points[rows]).max() for rows in paths])

    sampled = longest_steps()
    monkeypatch.setattr(bridges, "_SEARCHED_WHOLE", 3000)
    assert (sampled < 1.1 * longest_steps()).all()


def least_longest_step(pool, steps):
    between = distances(pool.points, pool.points)
    between[pool.corpus.artists[:, None] == pool.corpus.artists] = np.inf
    longest = between[0]
    for _ in range(steps - 1):
        longest = np.minimum(longest, np.maximum(longest[:, None], between).min(axis=0))
    return longest[-1]


@pytest.mark.parametrize("searched_whole", [1_200, 0])
@pytest.mark.parametrize("count", [6, 12, 20])
def test_a_path_is_nearly_the_best_bridge(monkeypatch, searched_whole, count):
    monkeypatch.setattr(bridges, "_SEARCHED_WHOLE", searched_whole)
    monkeypatch.setattr(bridges, "_SAMPLE", 40)
    pool = winding_pool(600)
    playlist = to_last(pool, [0], Rules(Length(count), 3, 5))
    assert (playlist.rows[0], playlist.rows[-1], len(playlist.rows)) == (0, 599, count)
    assert steps_of(pool.points[playlist.rows]).max() < 1.3 * least_longest_step(pool, count - 1)
    assert count < 12 or not playlist.leaps


def test_a_path_passes_its_stops_in_order():
    pool = winding_pool(300)
    rows = path(pool, [np.array([row]) for row in (150, 0, 299)], Rules(Length(30), 3)).rows
    assert (rows[0], rows[-1], len(rows)) == (150, 299, 30)
    assert max(rows[1 : rows.index(0)]) < 160
    assert steps_of(pool.points[rows]).max() < 0.3


def listen(pool, seeds, count, **feedback):
    played = []
    while len(played) < count:
        played += continue_radio(
            pool, np.array(seeds), Rules(Length(3), 2), played=played, **feedback
        ).rows
    return played[:count]


def test_a_radio_repeats_nothing_until_its_style_is_used_up_and_then_the_oldest():
    pool, styles = make_pool([45, 100])
    played = listen(pool, [0], 120)
    assert not styles[played].any()
    assert sorted(played[:45]) == list(range(45))
    assert smallest_gap(played) >= 22
    assert smallest_gap(pool.corpus.tags.artist[played[:36]]) >= 2


def test_a_radio_shares_its_time_among_the_styles_of_its_seeds():
    pool, styles = make_pool([100, 100, 100])
    heard = styles[listen(pool, [0, 1, 2, 100], 80)]
    assert 15 <= np.count_nonzero(heard == 1) <= 25
    assert np.count_nonzero(np.diff(heard)) < 16


def test_likes_and_skips_steer_a_radio():
    pool = winding_pool(400)
    plain = np.mean(listen(pool, [150], 20))
    assert np.mean(listen(pool, [150], 20, skipped=[143])) > plain + 1
    assert listen(pool, [150], 20, skipped=[0]) == listen(pool, [150], 20)
    assert np.mean(listen(pool, [150], 20, liked=[135])) < plain - 3


POINT, OTHER_POINT = np.eye(3, dtype="f4")[:2, None] + [0, 0, 1]
SONG = Track(1, 200, album="studio", song="title", point=POINT, recording="id")


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        (Track(2, 90, recording="id"), True),
        (Track(2, 300, album="tour", song="title", version="live", point=OTHER_POINT), True),
        (Track(2, 203, album="hits", song="title", point=POINT), True),
        (Track(2, 203, album="hits", song="title", point=POINT, recording="other"), False),
        (Track(2, 203, album="studio", song="title", point=POINT), False),
        (Track(2, 203, album="other", song="title", point=OTHER_POINT), False),
        (Track(2, 300, album="other", song="title", point=POINT), False),
        (Track(2, 200, song="another", version="live", point=POINT), False),
    ],
)
def test_songs_are_told_apart_by_title_last(other, is_same):
    assert (other in Songs([SONG])) is (SONG in Songs([other])) is is_same


@pytest.mark.parametrize("seed", range(8))
def test_the_smoothest_order_is_about_the_best_of_all(seed):
    points = pool_of(np.random.default_rng(seed).normal(size=(7, 4)), np.arange(7)).points
    costs = distances(points, points) ** 2
    orders = np.array(list(permutations(range(7))))
    order = smoothest(points)
    assert sorted(order) == list(range(7))
    best = costs[orders[:, :-1], orders[:, 1:]].sum(axis=1).min()
    assert costs[order[:-1], order[1:]].sum() <= 1.1 * best


def test_energies_take_their_shape():
    energies = np.array([4, 0, 6, 2, 5, 1, 3])
    shaped = {shape.value: energies[by_energy(energies, shape)].tolist() for shape in Shape}
    assert shaped == {
        "rising": [0, 1, 2, 3, 4, 5, 6],
        "falling": [6, 5, 4, 3, 2, 1, 0],
        "arc": [0, 2, 3, 5, 6, 4, 1],
    }


def test_unlike_pushes_away():
    pool, _ = make_pool([200, 50], per_artist=1)
    plain = rows_of(near, pool, [0])
    pushed = rows_of(near, pool, [0], unlike=np.array([plain[3]]))
    away = distances(pool.points[[plain[3]]], pool.points)[0]
    assert away[pushed].mean() > away[np.delete(plain, 3)].mean()


def test_variety_is_repeatable_and_keeps_the_seed_and_the_style():
    pool, styles = make_pool([100, 100])
    first, again, other = (rows_of(near, pool, [0], variety=n) for n in (1, 1, 2))
    assert first == again
    assert set(first) != set(other)
    assert first[0] == other[0] == 0
    assert not styles[first + other].any()


def test_gaps_give_way_no_more_than_the_pool_forces():
    pool, _ = make_pool([20, 40], per_artist=10)
    rows = rows_of(near, pool, [0], artist_gap=3)
    assert len(rows) == 20
    assert smallest_gap(pool.corpus.tags.artist[rows]) == 1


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
@pytest.mark.parametrize("mode", [near, walk, to_last])
def test_a_tiny_pool_gives_what_it_has(mode, size):
    pool, _ = make_pool([size])
    rows = rows_of(mode, pool, [0], artist_gap=3, tolerance=None)
    assert sorted(rows) == list(range(size))
    assert rows_of(mode, pool, [0])[0] == 0


def test_an_album_is_the_blend_of_its_tracks_and_a_singleton_stands_alone():
    pool, _ = make_pool([200], per_artist=2)
    labels = np.where(np.arange(200) < 4, 0, pool.corpus.tags.album)
    albums = Bundles.gather(pool.corpus, labels)
    assert len(albums.corpus.points) == 98 + 4
    for track in 0, 5, 199:
        members = (albums.of_track == albums.of_track[track])[None]
        assert members.sum() == (1 if track == 0 else 2)
        expected = blend(pool.points, members.astype("f4"))[0]
        np.testing.assert_allclose(
            albums.corpus.points[albums.of_track[track]], expected, atol=1e-4
        )
