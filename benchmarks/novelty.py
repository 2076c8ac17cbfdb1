"""Novelty detection on libraries cut from a collection. All is fitted on the library alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score, roc_curve

from beetsplug.timbre.settings import DEFAULTS
from benchmarks.collection import Collection, in_parallel
from mixcore.evaluation.trials import Trial, table_3
from mixcore.novelty.detector import Detector
from mixcore.novelty.verdicts import Verdicts, outside
from mixcore.sampling import assign_folds
from mixcore.search import smallest
from mixcore.tags import Tags, alike, group_means, groups

NARROW_GENRES = 3
MIN_LIBRARY = 200
_TRUE_FIVE = "... caught where just 5% of those are, %"
_LARGE = "albums of 4 tracks and up"
Trials = dict[str, list[Trial]]


def make_trials(collection: Collection, *, quick: bool) -> Trials:
    names, artists = collection.genre_names, collection.tags.artist
    step = 1 if quick else 3  # Musly takes seconds to fit on each library.
    return {
        "paper": table_3(names, np.zeros_like(artists), thinned=quick)[::step],
        "new artists": table_3(names, artists, thinned=quick)[::step],
        "narrow": [narrow(collection, seed) for seed in range(30 if quick else 100)],
    }


def narrow(collection: Collection, seed: int) -> Trial:
    """A library of a few random genres, with a fifth of their artists held out."""
    genres = np.unique(collection.genres)
    chosen = np.random.default_rng(seed).permutation(genres)[: min(NARROW_GENRES, len(genres) - 1)]
    is_known = np.isin(collection.genres, chosen)
    known = np.flatnonzero(is_known)
    held = assign_folds(collection.tags.artist[known], 5, seed=seed) == 0
    return Trial(known[~held], known[held], np.flatnonzero(~is_known))


def separation(trials: Trials, score: Callable[[Trial], np.ndarray]) -> dict[str, float]:
    """The AUCs of any method that scores a trial's queries."""
    scores = {name: list(map(score, runs)) for name, runs in trials.items()}
    return _separation(trials, scores)


def _separation(trials: Trials, scores: dict[str, list[np.ndarray]]) -> dict[str, float]:
    figures = {}
    for name, runs in trials.items():
        truths = [np.arange(len(trial.queries)) >= len(trial.test) for trial in runs]
        cases = list(zip(truths, scores[name], strict=True))
        figures[f"Novelty AUC, {name}"] = np.mean([roc_auc_score(*case) for case in cases])
        if name == "paper":
            caught = [_caught(*case, false_alarms=0.19) for case in cases]
            figures["... novel tracks caught at 19% false alarms, %"] = np.mean(caught)
    return figures


def _caught(is_novel: ArrayLike, scores: ArrayLike, *, false_alarms: float) -> float:
    """The percentage of novel music past the threshold that flags this share of the rest."""
    return 100 * np.interp(false_alarms, *roc_curve(is_novel, scores)[:2])


def measure(collection: Collection, trials: Trials, tags: Tags) -> dict[str, float]:
    """The detector's AUCs, and what its calibrated threshold flags at the default setting."""
    work = partial(judge, collection.vectors, tags)
    found = iter(in_parallel(work, [trial for runs in trials.values() for trial in runs]))
    verdicts = {name: [next(found) for _ in runs] for name, runs in trials.items()}
    figures = _separation(trials, {name: [v.score for v in vs] for name, vs in verdicts.items()})
    cases = {name: list(zip(trials[name], verdicts[name], strict=True)) for name in trials}
    familiar, foreign = (_novelties(cases["narrow"], tags, part) for part in ("test", "new"))
    figures["Foreign albums caught at the default 5%, narrow, %"] = flagged(foreign["albums"])
    figures["... familiar albums flagged there, %"] = flagged(familiar["albums"])
    figures[_TRUE_FIVE] = _at_true_five(familiar["albums"], foreign["albums"])
    if _LARGE in familiar and _LARGE in foreign:
        figures[f"... of {_LARGE}, %"] = _at_true_five(familiar[_LARGE], foreign[_LARGE])
    pooled = [c for c in cases["narrow"] + cases["new artists"] if len(c[0].train) >= MIN_LIBRARY]
    for kind, novelties in _novelties(pooled, tags, "test").items():
        figures[f"False alarms, {kind}, %"] = flagged(novelties)
    return figures


def _at_true_five(familiar: list[float], foreign: list[float]) -> float:
    is_foreign = [False] * len(familiar) + [True] * len(foreign)
    return _caught(is_foreign, familiar + foreign, false_alarms=0.05)


def five_nearest(distances: np.ndarray) -> np.ndarray:
    """The novelty score of a peer that only has distances."""
    return smallest(distances, 5)[1].mean(axis=1)


def peer_scores(matrix: np.ndarray, trial: Trial) -> np.ndarray:
    return five_nearest(matrix[np.ix_(trial.queries, trial.train)])


def albums_caught_by(matrix: np.ndarray, trials: list[Trial], tags: Tags) -> dict[str, float]:
    """For such a peer. An album's mean score is ranked among the library's, by other artists."""
    matrix = np.where(alike(groups(tags.artist) + 1, groups(tags.artist) + 1), np.inf, matrix)
    familiar, foreign = [], []
    for trial in trials:
        usual = np.sort(five_nearest(matrix[np.ix_(trial.train, trial.train)]))
        for novelties, rows in (familiar, trial.test), (foreign, trial.new):
            scores = five_nearest(matrix[np.ix_(rows, trial.train)])
            levels = group_means(scores, groups(tags.album[rows]))
            novelties.extend(np.searchsorted(usual, levels) / len(usual))
    return {_TRUE_FIVE: _at_true_five(familiar, foreign)}


def judge(vectors: np.ndarray, tags: Tags, trial: Trial) -> Verdicts:
    known, library = vectors[trial.train], tags[trial.train]
    detector = Detector.fit(known, library)
    # Fresh labels, or a split by track would hide a track's own album from it.
    arriving = replace(
        Tags.unknown(len(trial.queries)), album=groups(tags.album[trial.queries]) + 1
    )
    rows = detector.place(vectors[trial.queries])
    return detector.judge(rows, arriving, detector.place(known), library)


def _novelties(cases: list[tuple[Trial, Verdicts]], tags: Tags, part: str) -> dict[str, list]:
    """Those of the trials' `test` or `new` music, pooled."""
    singletons, albums, large_albums = [], [], []
    for trial, verdicts in cases:
        rows = np.flatnonzero(np.isin(trial.queries, getattr(trial, part)))
        members = groups(tags.album[trial.queries[rows]])
        _, first, sizes = np.unique(members, return_index=True, return_counts=True)
        singletons.extend(verdicts.novelty[rows])
        albums.extend(verdicts.album_novelty[rows[first]])
        large_albums.extend(verdicts.album_novelty[rows[first[sizes >= 4]]])
    kinds = {"singletons": singletons, "albums": albums, _LARGE: large_albums}
    return {kind: novelties for kind, novelties in kinds.items() if novelties}


def flagged(novelties: ArrayLike) -> float:
    return 100 * outside(np.array(novelties), DEFAULTS["false_alarms"]).mean()
