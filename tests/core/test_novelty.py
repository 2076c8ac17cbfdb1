from dataclasses import replace

import numpy as np
import pytest

from mixcore import Detector, Tags, TooFewTracksError, outside
from mixcore.novelty.calibration import Calibration
from mixcore.novelty.verdicts import NEIGHBORS
from mixcore.tags import UNKNOWN, group_means
from tests.support.vectors import cloud


@pytest.fixture(scope="module")
def library():
    vectors, tags = cloud([0, 1, 2], 20, 4)
    detector = Detector.fit(vectors, tags)
    return detector, detector.place(vectors), tags


def arriving(library, vectors, tags):
    detector, *reference = library
    return detector.judge(detector.place(vectors), tags, *reference)


def test_a_foreign_style_is_flagged_and_new_artists_of_known_ones_rarely(library):
    foreign = arriving(library, *cloud([7], 20, 4, seed=1))
    familiar = arriving(library, *cloud([0, 1, 2], 50, 4, seed=2))
    assert outside(foreign.album_novelty, 0.05).all()
    assert outside(familiar.album_novelty, 0.05).mean() < 0.1


def test_the_reason_is_the_nearest_known_music(library):
    verdicts = arriving(library, *cloud([1], 5, 2, seed=3))
    assert (library[2].genre[verdicts.neighbors] == 2).all()


def test_an_album_shares_one_verdict_and_singletons_do_not(library):
    vectors, tags = cloud([0], 1, 6, seed=4)
    album = arriving(library, vectors, tags)
    singletons = arriving(library, vectors, Tags.unknown(6))
    assert len(set(album.album_score)) == 1 < len(set(album.score))
    np.testing.assert_allclose(singletons.album_novelty, album.novelty)


def test_a_misfit_that_the_detector_learned_from_still_stands_out():
    vectors, tags = cloud([0, 1, 2], 20, 4)
    vectors[:4] = cloud([7], 1, 4, seed=1)[0]
    detector = Detector.fit(vectors, tags)
    rows = detector.place(vectors)
    verdicts = detector.judge(rows, tags, rows, tags)
    assert verdicts.album_score.argmax() < 4
    assert outside(verdicts.album_novelty[0], 0.05)
    assert (tags.album[verdicts.neighbors] != tags.album[:, None]).all()


def test_accepted_music_makes_its_style_familiar_but_does_not_calibrate(library):
    vectors, tags = cloud([0, 1, 2, 7], 20, 4)
    vectors, tags = vectors[:248], tags[:248]
    detector = Detector.fit(vectors, tags, calibrating=tags.genre != 8)
    arrival = cloud([7], 1, 4, seed=2)
    after = arriving((detector, detector.place(vectors), tags), *arrival)
    assert after.album_score[0] < 0.7 * arriving(library, *arrival).album_score[0]
    highest = [
        one.calibration.track_quantiles[-1] for one in (detector, Detector.fit(vectors, tags))
    ]
    assert highest[0] < highest[1]


@pytest.mark.parametrize("size", [1, 10])
def test_false_alarms_are_as_set_for_tracks_and_for_albums(size):
    rng = np.random.default_rng(size)

    def log_scores(albums):
        return 0.3 * rng.normal(size=albums[-1] + 1)[albums] + 0.5 * rng.normal(size=len(albums))

    albums = np.repeat(np.arange(3000), 10)
    scores = log_scores(albums)
    calibration = Calibration.fit(scores, albums, group_means(scores, albums))
    levels = log_scores(np.repeat(np.arange(5000), size)).reshape(-1, size).mean(axis=1)
    flagged = outside(calibration.novelty(levels, np.full(5000, size)), 0.05)
    assert flagged.mean() == pytest.approx(0.05, abs=0.015)


def mean_novelty(vectors, tags):
    """Of new artists' tracks in the known styles. One half means a true calibration."""
    detector = Detector.fit(vectors, tags)
    library = detector, detector.place(vectors), tags
    return arriving(library, *cloud([0, 1, 2], 40, 2, seed=2, artist_gap=0.8)).novelty.mean()


@pytest.mark.parametrize("named", [True, False])
def test_compilations_keep_the_calibration_true_with_or_without_artists(named):
    vectors, tags = cloud([0, 1, 2], 20, 4, artist_gap=0.8)
    albums = np.random.default_rng(0).permutation(len(tags)) // 10 + 1
    mixed = Tags(tags.artist if named else np.full(len(tags), UNKNOWN), albums, tags.genre)
    assert mean_novelty(vectors, mixed) == pytest.approx(mean_novelty(vectors, tags), abs=0.08)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_untagged_copies_change_no_verdict_and_share_their_originals(library, noise):
    vectors, tags = cloud([0, 1, 2], 20, 4)
    copies = vectors + noise * np.random.default_rng(0).normal(size=vectors.shape).astype("f")
    vectors = np.vstack([vectors, copies])
    doubled = Tags(*(np.append(labels, np.zeros_like(labels)) for labels in vars(tags).values()))
    detector = Detector.fit(vectors, doubled)
    rows = detector.place(vectors)
    expected = library[0].judge(*library[1:], *library[1:]).novelty
    for novelty in np.split(detector.judge(rows, doubled, rows, doubled).novelty, 2):
        assert np.abs(novelty - expected).mean() < 0.08
    arrival = cloud([0, 1, 2], 20, 2, seed=2)
    found = arriving((detector, rows, doubled), *arrival).novelty
    assert np.abs(found - arriving(library, *arrival).novelty).mean() < 0.05


def test_neighbours_are_close_enough_to_name_only_for_familiar_music(library):
    assert arriving(library, *cloud([1], 20, 2, seed=3)).close.any(axis=1).mean() > 0.6
    assert not arriving(library, *cloud([7], 20, 2, seed=3)).close.any()


def test_a_saved_detector_gives_the_same_verdicts(library):
    detector, *reference = library
    reloaded = Detector.from_arrays(detector.to_arrays()), *reference
    arrival = cloud([0, 7], 2, 2, seed=5)
    np.testing.assert_equal(vars(arriving(reloaded, *arrival)), vars(arriving(library, *arrival)))


def test_a_library_of_one_album_can_be_judged_but_four_tracks_cannot():
    vectors, tags = cloud([0], 1, 6)
    detector = Detector.fit(vectors, tags)
    rows = detector.place(vectors)
    alone = detector.judge(rows, tags, rows, tags)
    assert alone.neighbors.tolist() == [[-1] * NEIGHBORS] * 6
    assert np.isfinite(alone.score).all()
    assert (
        detector.judge(rows, replace(tags, album=tags.album + 1), rows, tags).neighbors >= 0
    ).all()
    with pytest.raises(TooFewTracksError):
        Detector.fit(vectors[:4], tags[:4])
