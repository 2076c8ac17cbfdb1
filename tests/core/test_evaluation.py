from functools import partial

import numpy as np
import pytest
import soundfile
from scipy.spatial.distance import cdist
from scipy.stats import linregress, skew
from sklearn.neighbors import KNeighborsClassifier

from mixcore.errors import AudioError, TooFewTracksError
from mixcore.evaluation import complexity, excerpt, rejection
from mixcore.evaluation.retrieval import hubness, retrieval
from mixcore.evaluation.trials import MAX_GENRES, table_3
from mixcore.features import FRAME_LENGTH, SAMPLE_RATE
from mixcore.sampling import assign_folds
from mixcore.search import Search

ARTISTS = np.repeat(np.arange(1, 31), 4)
GENRE = ARTISTS % 3
GENRES = [[("Dub", "Folk", "Rock")[genre]] for genre in GENRE]
NOBODY = np.zeros_like(ARTISTS)
PLACES = np.random.default_rng(0).normal(size=(120, 6)) + 2.5 * np.eye(6)[GENRE]
MATRIX = cdist(PLACES, PLACES)


def test_retrieval_counts_other_artists_only():
    order = np.where(ARTISTS[:, None] == ARTISTS, np.inf, MATRIX).argsort(axis=1)
    hits = GENRE[order[:, :10]] == GENRE[:, None]
    found = retrieval(Search.of_matrix(MATRIX, apart=ARTISTS), GENRES)
    assert found.precision == pytest.approx(hits.mean())
    assert found.first_precision == pytest.approx(hits[:, 0].mean())
    assert found.hubness == pytest.approx(skew(np.bincount(order[:, :5].ravel(), minlength=120)))


def test_one_artist_has_no_precision_and_a_ring_has_no_hubs():
    with pytest.raises(TooFewTracksError):
        retrieval(Search.of_matrix(MATRIX, apart=NOBODY + 1), GENRES)
    assert hubness(np.roll(np.arange(5), 1)[:, None]) == 0


def test_folds_keep_artists_whole_and_unknown_artists_apart():
    folds = assign_folds(ARTISTS, 5)
    assert np.ptp(folds.reshape(30, 4), axis=1).max() == 0
    assert np.bincount(folds).tolist() == [24] * 5
    assert np.bincount(assign_folds(NOBODY, 10)).tolist() == [12] * 10


def test_table_3_tests_every_known_track_once_for_each_held_out_genre():
    trials = table_3(GENRES, ARTISTS)
    assert len(trials) == 30
    for trial in trials:
        assert sorted([*trial.train, *trial.queries]) == list(range(120))
        assert len(set(GENRE[trial.new])) == 1
        assert not set(GENRE[trial.new]) & set(GENRE[[*trial.train, *trial.test]])
        assert not set(ARTISTS[trial.train]) & set(ARTISTS[trial.test])
    assert set(np.bincount(np.concatenate([trial.test for trial in trials]))) == {2}
    assert len(table_3(GENRES, ARTISTS, thinned=True)) == 12


def test_table_3_with_several_genres_and_with_very_many():
    genres = [["Music", "dub" if track % 2 else "DUB"] for track in range(60)] + [["Music"]] * 60
    assert {tuple(trial.new) for trial in table_3(genres, NOBODY)} == {tuple(range(60))}
    assert len(table_3([[str(a)] for a in ARTISTS], NOBODY, folds=2)) == 2 * MAX_GENRES


def test_the_rates_of_knn_reject_match_scikit_learns_classifier():
    trials = table_3(GENRES, NOBODY, folds=4)
    judge = partial(rejection.paper_rules, Search.of_matrix(MATRIX), GENRES)
    rates = {(r.rule, r.setting): r for r in rejection.evaluate(trials, judge, GENRES)}
    for k in 1, 3, 20:
        cells = []
        for trial in trials:
            oracle = KNeighborsClassifier(k).fit(PLACES[trial.train], GENRE[trial.train])
            new, test = (
                oracle.predict_proba(PLACES[t]).max(1) < 1 for t in (trial.new, trial.test)
            )
            kept = trial.test[~test]
            cells.append([new.mean(), test.mean(), oracle.score(PLACES[kept], GENRE[kept])])
        found = rates["knn", k]
        assert [found.novel_rejected, found.known_rejected, found.accuracy] == pytest.approx(
            np.mean(cells, axis=0)
        )
    caught = [rates["ratio", s].novel_rejected for s in rejection.S_VALUES]
    assert caught == sorted(set(caught))
    assert rates["ratio", 0].auc > 0.6


def test_a_rule_that_rejects_everything_has_no_accuracy():
    def judge(trial):
        count = len(trial.queries)
        neighbors = np.full((count, 1), trial.train[0])
        return [rejection.Judgement("all", np.zeros(count), neighbors, {1: np.ones(count, bool)})]

    assert rejection.evaluate(table_3(GENRES, NOBODY), judge, GENRES) == [
        rejection.Rates("all", 1, 1.0, 1.0, None, 0.5, 30)
    ]


def test_the_study_matches_scipy():
    table = np.random.default_rng(0).integers(1, 30, (40, 4))
    zcr, centroid, mfcc, clusters = table.T
    study = complexity.study([complexity.Counts(*row) for row in table])
    line = linregress(clusters, mfcc)
    assert (study.slope, study.intercept, study.r_bsas_mfcc) == pytest.approx(line[:3])
    assert study.r_zcr_centroid == pytest.approx(linregress(zcr, centroid).rvalue)
    assert study.r_zcr_mfcc == pytest.approx(linregress(zcr, mfcc).rvalue)
    assert sum(study.distribution.values()) == 40


def test_equal_songs_have_no_correlation_and_no_line():
    study = complexity.study([complexity.Counts(1, 1, 1, 1)] * 3)
    assert (study.r_bsas_mfcc, study.slope, study.distribution) == (None, None, {1: 3})


def test_steady_noise_needs_one_component_for_its_whole_numbered_crossings(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 40 * SAMPLE_RATE)
    soundfile.write(tmp_path / "noise.wav", noise, SAMPLE_RATE)
    counts = complexity.count_file(tmp_path / "noise.wav")
    assert (counts.zcr, counts.bsas) == (1, 1)


def test_the_excerpt_is_the_middle_or_all_of_a_short_file(tmp_path):
    hertz = np.repeat([500, 2000, 4000], np.array([25, 10, 25]) * SAMPLE_RATE)
    path = tmp_path / "steps.wav"
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * hertz.cumsum() / SAMPLE_RATE), SAMPLE_RATE)
    found = excerpt.middle(path, 800)
    assert found.mfccs.shape == (800, 20)
    assert found.centroids * SAMPLE_RATE / FRAME_LENGTH == pytest.approx(2000, abs=20)
    assert len(excerpt.middle(path, 9000).mfccs) == pytest.approx(60 * SAMPLE_RATE / 256, abs=20)
    with pytest.raises(AudioError):
        excerpt.em_mixture(tmp_path / "gone.wav")
