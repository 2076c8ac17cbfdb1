"""Suggesting genres and doubting them, on points whose styles are known."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

from mixcore.classifier import confidence, regression
from mixcore.classifier.classifier import GenreClassifier
from mixcore.classifier.vocabulary import Vocabulary
from mixcore.errors import TooFewTracksError
from mixcore.points import unit
from mixcore.tags import Tags

NAMES = ["Rock", "Jazz", "Dub", "Folk"]


def library(*, artists=10, spread=0.4):
    """Points, tags and styles: each style has `artists`, with two albums of three tracks each."""
    rng, rows = np.random.default_rng(0), np.arange(len(NAMES) * artists * 6)
    artist, style = rows // 6, rows // (6 * artists)
    vectors = rng.normal(size=(len(NAMES), 24))[style] + rng.normal(0, 0.3, (len(rows), 24))
    vectors += rng.normal(0, spread, (artist.max() + 1, 24))[artist]
    points = np.pad(unit(vectors), [(0, 0), (0, 1)], constant_values=1).astype(np.float32)
    return points, Tags(1 + artist, 1 + rows // 3, 0 * rows), [[NAMES[s]] for s in style]


def guess_for(points, tags, genres, hidden, **options):
    shown = [[] if hide else names for names, hide in zip(genres, hidden, strict=True)]
    classifier = GenreClassifier(points, tags, shown, **options)
    return classifier.guess(np.flatnonzero(~classifier.tagged))


def test_scores_are_those_of_kernel_ridge_regression_without_the_fold():
    points, tags, genres = library(artists=4)
    directions, vocabulary = points[:, :-1], Vocabulary.of(genres)
    folds, weights = tags.artist % 5, np.linspace(0.5, 1, len(points))
    scores = regression.Regression.fit(directions, vocabulary, folds, weights).scores(
        directions, folds
    )
    # A large constant in the kernel is an intercept that is not shrunk.
    kernel = np.exp(regression._SHARPNESS * (directions @ directions.T - 1)).astype(float) + 1e5
    known = np.flatnonzero(folds != 2)
    oracle = KernelRidge(alpha=regression._RIDGE, kernel="precomputed")
    oracle.fit(kernel[known][:, known], vocabulary.marks(known), weights[known])
    np.testing.assert_allclose(
        scores[folds == 2], oracle.predict(kernel[folds == 2][:, known]), atol=1e-3
    )


def test_confidence_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    scores, sizes = rng.random((300, 4)), rng.integers(1, 9, 300)
    right, evidence = rng.random(300) < scores.max(axis=1), confidence._evidence(scores, sizes)
    oracle = LogisticRegression(C=1 / confidence._RIDGE, fit_intercept=False, tol=1e-8)
    np.testing.assert_allclose(
        confidence.Confidence.fit(scores, sizes, right).of(scores, sizes),
        oracle.fit(evidence, right).predict_proba(evidence)[:, 1],
        atol=1e-3,
    )


def test_confidence_is_calibrated_for_new_artists_in_styles_that_overlap():
    points, tags, genres = library(artists=150, spread=2.5)
    hidden = tags.artist % 2 == 0
    guesses = guess_for(points, tags, genres, hidden)
    right = np.array([guess.genre for guess in guesses]) == np.array(genres)[hidden, 0]
    assert 0.5 < right.mean() < 0.85
    assert np.mean([guess.confidence for guess in guesses]) == pytest.approx(right.mean(), abs=0.05)
    assert right[[guess.fits for guess in guesses]].mean() > 0.85


@pytest.mark.parametrize("albums", [False, True])
def test_a_new_artist_gets_the_commonest_spelling(albums):
    points, tags, genres = library()
    genres[60], genres[61] = [" JAZZ"], ["jazz", "Unknown"]
    guesses = guess_for(points, tags, genres, tags.artist == 15, albums=albums)
    assert [(guess.genre, guess.fits) for guess in guesses] == [("Jazz", True)] * (6 - 4 * albums)


@pytest.mark.parametrize("tagged_styles", [1, 3])
def test_a_style_that_has_no_genre_yet_gets_none(tagged_styles):
    points, tags, genres = library()
    guesses = guess_for(points, tags, genres, tags.artist > 10 * tagged_styles)
    assert guesses
    assert not any(guess.fits for guess in guesses)


def test_an_artist_who_is_tagged_wrongly_throughout_is_found():
    points, tags, genres = library()
    genres[:6] = [["Jazz", "Dub"]] * 6
    genres[6:12] = [["Jazz", "Rock"]] * 6
    classifier = GenreClassifier(points, tags, genres, albums=True)
    assert sorted(classifier.mismatched()) == [0, 1]
    assert classifier.guess(np.array([0]))[0].genre == "Rock"


def test_a_compilation_does_not_vote_for_itself():
    points, tags, genres = library()
    compilation = np.flatnonzero(tags.artist <= 10)[::2]
    tags.album[compilation] = 999
    retagged = [["Jazz"] if row in compilation else names for row, names in enumerate(genres)]
    honest, wrong = (GenreClassifier(points, tags, names) for names in (genres, retagged))
    assert set(wrong.mismatched()) >= set(compilation)
    np.testing.assert_allclose(
        np.sort(honest._scores(compilation)), np.sort(wrong._scores(compilation)), atol=1e-4
    )


def test_rare_genres_and_those_that_are_no_sound_are_not_doubted():
    points, tags, genres = library(artists=40)
    for row, artist in enumerate(tags.artist):
        if artist % 10 == 0:
            genres[row] = ["Soundtrack"]
        elif artist % 10 == 1:
            genres[row] = [f"Rare {artist}"]
        else:
            genres[row] = [*genres[row], f"Rare {row % 500}"]
    assert not len(GenreClassifier(points, tags, genres, albums=True).mismatched())


def test_one_artists_albums_are_enough_but_a_few_albums_are_not():
    points, tags, genres = library()
    alone = Tags(0 * tags.artist + 1, tags.album, tags.genre)
    assert guess_for(points, alone, genres, tags.album == 1, albums=True)[0].genre == "Rock"
    with pytest.raises(TooFewTracksError):
        guess_for(points, tags, genres, tags.album > 4)
