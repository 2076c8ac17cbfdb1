from dataclasses import replace

import numpy as np
import pytest

from mixcore import Detector, Tags, TooFewTracksError, outside
from mixcore.novelty.calibration import Albums, Calibration
from mixcore.novelty.verdicts import NEIGHBORS
from mixcore.tags import group_means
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
    np.testing.assert_allclose(album.album_score, np.exp(np.log(album.score).mean()))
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
    assert detector.calibration.mean_score < Detector.fit(vectors, tags).calibration.mean_score


@pytest.mark.parametrize("size", [1, 4, 15])
def test_false_alarms_are_as_set_whatever_the_albums_size(size):
    rng = np.random.default_rng(size)

    def scored(members):
        noise = 0.5 * rng.normal(size=len(members))
        scores, sizes = (
            0.3 * rng.normal(size=members[-1] + 1)[members] + noise,
            np.bincount(members),
        )
        variety = 0.5**2 / (0.3**2 + 0.5**2) * (1 - 1 / sizes)
        return scores, members, Albums(group_means(scores, members), sizes, variety)

    calibration = Calibration.fit(*scored(np.repeat(np.arange(2000), rng.integers(1, 9, 2000))))
    flagged = outside(calibration.novelty(scored(np.repeat(np.arange(5000), size))[2]), 0.05)
    assert flagged.mean() == pytest.approx(0.05, abs=0.015)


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
