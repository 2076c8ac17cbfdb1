"""Flexer's evaluation of a reject rule: what it rejects, and how well the rest is classified."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.errors import TooFewTracksError
from mixcore.evaluation.trials import Trial
from mixcore.genres import Genres, agreed_genre, genre_labels
from mixcore.novelty.detector import Detector
from mixcore.novelty.reject import RatioRule, disagreement
from mixcore.novelty.verdicts import outside
from mixcore.search import NO_TRACK, Search, look_up
from mixcore.space import Space
from mixcore.tags import Tags

# The points of Flexer's figures 1 and 2. k = 1 rejects nothing.
S_VALUES = 5, 3, 2, 1, 0
K_VALUES = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20
FALSE_ALARMS = 0.01, 0.05, 0.1, 0.2, 0.5


@dataclass(frozen=True)
class Judgement:
    """What one rule makes of a trial's queries. `rejected` has a mask for each of its settings."""

    rule: str
    scores: Floats
    neighbors: Ints
    rejected: Mapping[float, Mask]


@dataclass(frozen=True)
class Rates:
    """Means over the trials. `accuracy` is None if no known track was ever kept."""

    rule: str
    setting: float
    novel_rejected: float
    known_rejected: float
    accuracy: float | None
    auc: float
    trials: int


Rules = Callable[[Trial], list[Judgement]]


def paper_rules(search: Search, genres: Sequence[Genres], trial: Trial) -> list[Judgement]:
    """Ratio-reject at each s, and knn-reject at each k."""
    neighbors, distances = search.nearest(trial.queries, trial.train, max(K_VALUES))
    rule = RatioRule.fit(search, trial.train)
    ratios = rule.ratios_from(neighbors, distances)
    shares = {k: disagreement(neighbors[:, :k], genres) for k in K_VALUES}
    return [
        Judgement("ratio", ratios, neighbors, {s: ratios > rule.threshold(s) for s in S_VALUES}),
        Judgement("knn", shares[K_VALUES[-1]], neighbors, {k: shares[k] > 0 for k in K_VALUES}),
    ]


def learned_search(vectors: Floats, tags: Tags, train: Ints) -> Search:
    """The default distance between all tracks, learned from the training tracks alone."""
    return Search.of_points(Space.fit(vectors[train], tags[train]).place(vectors, tags))


def default_rule(
    vectors: Floats, tags: Tags, trial: Trial, false_alarms: Iterable[float] = FALSE_ALARMS
) -> list[Judgement]:
    """The calibrated detector, which meets each query as a singleton without a genre tag."""
    known, train = vectors[trial.train], tags[trial.train]
    detector = Detector.fit(known, train)
    asked = replace(Tags.unknown(len(trial.queries)), artist=tags.artist[trial.queries])
    rows = detector.place(vectors[trial.queries])
    verdicts = detector.judge(rows, asked, detector.place(known), train)
    neighbors = look_up(trial.train, verdicts.neighbors)
    rejected = {share: outside(verdicts.novelty, share) for share in false_alarms}
    return [Judgement("default", verdicts.score, neighbors, rejected)]


def evaluate(trials: Iterable[Trial], rules: Rules, genres: Sequence[Genres]) -> list[Rates]:
    """The body of Flexer's Table 3. Trials with too little music for the rules are left out."""
    from sklearn.metrics import roc_auc_score

    cells = defaultdict(list)
    for trial in trials:
        known = len(trial.test)
        with suppress(TooFewTracksError):
            for judged in rules(trial):
                right = _classified_rightly(trial.test, judged.neighbors[:known], genres)
                auc = roc_auc_score(np.arange(len(judged.scores)) >= known, judged.scores)
                for setting, rejected in judged.rejected.items():
                    kept = right[~rejected[:known]]
                    accuracy = kept.mean() if len(kept) else None
                    cell = rejected[known:].mean(), rejected[:known].mean(), accuracy, auc
                    cells[judged.rule, setting].append(cell)
    return [_mean_rates(rule, setting, found) for (rule, setting), found in cells.items()]


def _classified_rightly(tracks: Ints, neighbors: Ints, genres: Sequence[Genres]) -> Mask:
    given = [agreed_genre([genres[n] for n in row[row != NO_TRACK]]) or "" for row in neighbors]
    pairs = zip(given, tracks, strict=True)
    return np.array([bool(genre_labels([name]) & genre_labels(genres[t])) for name, t in pairs])


def _mean_rates(rule: str, setting: float, cells: list[tuple]) -> Rates:
    novel, known, accuracies, auc = zip(*cells, strict=True)
    measured = [accuracy for accuracy in accuracies if accuracy is not None]
    accuracy = float(np.mean(measured)) if measured else None
    novel_rejected, known_rejected, mean_auc = np.mean([novel, known, auc], axis=1).tolist()
    return Rates(rule, setting, novel_rejected, known_rejected, accuracy, mean_auc, len(cells))
