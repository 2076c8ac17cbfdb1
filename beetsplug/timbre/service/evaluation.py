"""Flexer's experiment and Balkema's, on a sample of the library."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index.tracks import Tracks
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.store.matching import Terms
from beetsplug.timbre.workers import Workers
from mixcore.descriptors import vectors_of
from mixcore.errors import TooFewTracksError
from mixcore.evaluation import rejection
from mixcore.evaluation.retrieval import Retrieval, retrieval
from mixcore.evaluation.trials import FOLDS, Trial, table_3
from mixcore.genres import genre_labels
from mixcore.likelihood import likelihood_distances
from mixcore.mixture.gaussian import Mixture
from mixcore.sampling import spread_sample
from mixcore.search import Search
from mixcore.tags import Tags
from mixcore.worker import Experiment, Failed

if TYPE_CHECKING:  # It brings the decoder and the compiler along.
    from mixcore.evaluation.complexity import Study

MIN_TRACKS = 10


@dataclass(frozen=True)
class Request:
    """`mixture` is em or figueiredo. `distance` is that under Flexer's rules."""

    query: Terms
    size: int
    folds: int = FOLDS
    mixture: str | None = None
    distance: str = "likelihood"


@dataclass(frozen=True)
class Result:
    """A kind of mixture under a distance, and how it did. `rates` has an entry for each split."""

    mixture: str
    distance: str
    tracks: int
    median_components: float
    rates: dict[str, list[rejection.Rates]]
    retrieval: Retrieval | None

    @property
    def name(self) -> str:
        is_default = self.distance == "default"
        return "Default distance" if is_default else f"Likelihood, {self.mixture} mixtures"


def balkema(service: Service, request: Request) -> "Study":
    """The study of component counts."""
    from mixcore.evaluation import complexity

    sample = _draw(service, request, need_genres=False)
    return complexity.study(_analyse(service, sample, complexity.count_file)[1])


def flexer(service: Service, request: Request) -> list[Result]:
    """The rates of each reject rule, and the quality of the neighbours."""
    sample, fitted = _draw(service, request, need_genres=True), {}
    genres = _checked_genres(service, sample)
    if request.mixture:
        from mixcore.evaluation import excerpt

        analysis = excerpt.em_mixture if request.mixture == "em" else excerpt.figueiredo_mixture
        sample, fitted[request.mixture] = _analyse(service, sample, analysis)
        genres = _checked_genres(service, sample)
    tags, descriptions = sample.tags, service.index.complete_descriptions(sample.ids)
    stored = [description[fields.MODEL].mixture for description in descriptions]

    def run(
        name: str,
        distance: str,
        mixtures: Sequence[Mixture],
        search: Search,
        rules: rejection.Rules,
    ) -> Result:
        rates = {}
        for split, artists in ("track", np.zeros_like(tags.artist)), ("artist", tags.artist):
            trials = table_3(genres, artists, folds=request.folds, thinned=distance == "default")
            steps = service.reporter.progress(trials, f"{distance} distance, split by {split}")
            if found := rejection.evaluate(steps, rules, genres):
                rates[split] = found
        try:
            neighbors = retrieval(replace(search, apart=tags.artist), genres)
        except TooFewTracksError:
            neighbors = None
        components = float(np.median(list(map(len, mixtures))))
        return Result(name, distance, len(mixtures), components, rates, neighbors)

    def default_rules(trial: Trial) -> list[rejection.Judgement]:
        judged = rejection.default_rule(vectors, tags, trial, false_alarms)
        if request.distance != "default":
            return judged
        search = rejection.learned_search(vectors, tags, trial.train)
        return rejection.paper_rules(search, genres, trial) + judged

    results = []
    for name, mixtures in {"stored": stored, **fitted}.items():
        if request.distance != "default":
            watch = partial(service.reporter.progress, task=f"Comparing {name} mixtures")
            search = Search.of_matrix(likelihood_distances(mixtures, mixtures, watch=watch))
            rules = partial(rejection.paper_rules, search, genres)
            results.append(run(name, "likelihood", mixtures, search, rules))
    vectors = vectors_of(descriptions)
    false_alarms = sorted({*rejection.FALSE_ALARMS, service.settings.false_alarms})
    search = rejection.learned_search(vectors, tags, np.arange(len(tags)))
    results.append(run("stored", "default", stored, search, default_rules))
    if not any(result.rates for result in results):
        raise UserError("there are too few different tracks to evaluate")
    return [result for result in results if result.rates]


def _draw(service: Service, request: Request, *, need_genres: bool) -> Tracks:
    """At most `size` of the analysed matches."""
    tracks, warn = service.index.space().tracks, service.reporter.warn
    tracks = tracks[service.modelled_rows(tracks, service.matching(request.query))]
    if need_genres:
        rows = service.store.read(tracks.ids, "genres")
        tagged = tracks.rows_of(id_ for id_, genres in rows if genre_labels(genres))
        if not len(tagged):
            raise UserError("the evaluation needs genre tags, and no matching track has one")
        if len(tagged) < len(tracks):
            warn(f"Leaving out {plural(len(tracks) - len(tagged), 'track')} without a genre.")
        tracks = tracks[tagged]
    if len(tracks) > request.size:
        warn(f"Sampling {request.size:,} of {plural(len(tracks), 'track')}; --sample changes that.")
    # With one track an artist, a split by track would be the same as a split by artist.
    each_turn = min(max(request.size // 50, 1), 10)
    return tracks[spread_sample(tracks.tags, request.size, each_turn=each_turn)]


def _checked_genres(service: Service, sample: Tracks) -> list[list[str]]:
    stored = dict(service.store.read(sample.ids, "genres"))
    genres = [stored.get(id_, []) for id_ in sample.ids]
    if len(sample) < MIN_TRACKS or not table_3(genres, Tags.unknown(len(sample)).artist):
        raise UserError(f"the evaluation needs at least {MIN_TRACKS} tracks in two genres or more")
    return genres


def _analyse(
    service: Service, sample: Tracks, analysis: Callable[[bytes], Any]
) -> tuple[Tracks, list[Any]]:
    """The tracks whose files can be read, and their results. The others are named."""
    paths, results = service.store.locations(sample.ids), {}
    jobs = {id_: Experiment(path, analysis) for id_, path in paths.items()}
    with Workers(service.settings) as workers:
        for id_, result in service.reporter.progress(workers.map(jobs), "Fitting", len(jobs)):
            if isinstance(result, Failed):
                service.reporter.warn(f"Leaving out {os.fsdecode(paths[id_])}: {result.reason}")
            else:
                results[id_] = result
    if not results:
        raise UserError("none of the files can be read")
    return sample[sample.rows_of(results)], list(results.values())
