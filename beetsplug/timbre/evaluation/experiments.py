"""Runs Flexer's experiment or Balkema's on a sample of the library."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from optparse import Values

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre.console import note, progress
from beetsplug.timbre.evaluation import report, roc
from beetsplug.timbre.evaluation.report import Method
from beetsplug.timbre.evaluation.sample import Sample, analyse, draw
from beetsplug.timbre.index import read_models
from beetsplug.timbre.settings import Settings
from mixcore.arrays import Floats
from mixcore.descriptors import embed
from mixcore.errors import TooFewTracksError
from mixcore.evaluation import rejection
from mixcore.evaluation.retrieval import Retrieval, retrieval
from mixcore.evaluation.trials import FOLDS, Trial, table_3
from mixcore.likelihood import likelihood_distances
from mixcore.mixture.gaussian import Mixture
from mixcore.search import Search
from mixcore.tags import Tags

MIN_TRACKS = 10


def run_balkema(lib: Library, query: Sequence[str], options: Values, settings: Settings) -> None:
    """Print the study of component counts."""
    from mixcore.evaluation import complexity

    sample = draw(lib, query, options.sample, need_genres=False)
    _, counts = analyse(lib, sample, complexity.count_file, settings.threads)
    report.print_study(complexity.study(counts), as_json=options.json)


def run_flexer(lib: Library, query: Sequence[str], options: Values, settings: Settings) -> None:
    """Print the rates of each reject rule and the quality of the neighbours."""
    picture = None if options.output is None else roc.checked_path(options.output)
    sample = _big_enough(draw(lib, query, options.sample, need_genres=True))
    fitted = {}
    if options.mixture:
        from mixcore.evaluation import excerpt

        analysis = excerpt.em_mixture if options.mixture == "em" else excerpt.figueiredo_mixture
        sample, fitted[options.mixture] = analyse(lib, sample, analysis, settings.threads)
    models = read_models(lib, _big_enough(sample).ids)
    stored = [model.mixture for model in models]

    experiment = _Experiment(sample, options.folds or FOLDS)
    if options.distance != "default":
        for name, mixtures in {"stored": stored, **fitted}.items():
            experiment.run_likelihood(_method(name, "likelihood", mixtures), mixtures)
    experiment.run_default(
        _method("stored", "default", stored),
        embed(models),
        sorted({*rejection.FALSE_ALARMS, settings.false_alarms}),
        with_paper_rules=options.distance == "default",
    )
    if not experiment.methods:
        raise UserError("there are too few different tracks to evaluate")
    if not any("artist" in method.rates for method in experiment.methods):
        note("There are too few artists to split by artist.")
    report.print_methods(experiment.methods, settings.false_alarms, as_json=options.json)
    if picture:
        roc.draw(experiment.methods, picture)


def _big_enough(sample: Sample) -> Sample:
    if len(sample) < MIN_TRACKS or not table_3(sample.genres, Tags.unknown(len(sample)).artist):
        raise UserError(f"the evaluation needs at least {MIN_TRACKS} tracks in two genres or more")
    return sample


def _method(mixture: str, distance: str, mixtures: Sequence[Mixture]) -> Method:
    return Method(mixture, distance, len(mixtures), float(np.median(list(map(len, mixtures)))))


@dataclass
class _Experiment:
    sample: Sample
    folds: int
    methods: list[Method] = field(default_factory=list)

    def run_likelihood(self, method: Method, mixtures: Sequence[Mixture]) -> None:
        watch = partial(progress, description=f"Comparing {method.mixture} mixtures", unit="row")
        search = Search.of_matrix(likelihood_distances(mixtures, mixtures, watch=watch))
        judge = partial(rejection.paper_rules, search, self.sample.genres)
        self._run(method, search, judge, thinned=False)

    def run_default(
        self, method: Method, vectors: Floats, false_alarms: list[float], *, with_paper_rules: bool
    ) -> None:
        tags, genres = self.sample.tags, self.sample.genres

        def judge(trial: Trial) -> list[rejection.Judgement]:
            judged = rejection.default_rule(vectors, tags, trial, false_alarms)
            if not with_paper_rules:
                return judged
            search = rejection.learned_search(vectors, tags, trial.train)
            return rejection.paper_rules(search, genres, trial) + judged

        # Precision is judged by the genres, so the distance must not be learned from them.
        blind = replace(tags, genre=np.zeros_like(tags.genre))
        search = rejection.learned_search(vectors, blind, np.arange(len(tags)))
        self._run(method, search, judge, thinned=True)

    def _run(
        self, method: Method, search: Search, judge: rejection.Judge, *, thinned: bool
    ) -> None:
        genres, rates = self.sample.genres, {}
        splits = {"track": Tags.unknown(len(genres)), "artist": self.sample.tags}
        for split, tags in splits.items():
            trials = table_3(genres, tags.artist, folds=self.folds, thinned=thinned)
            steps = progress(trials, f"{method.name}, split by {split}", unit="trial")
            if found := rejection.evaluate(steps, judge, genres):
                rates[split] = found
        if rates:
            self.methods.append(replace(method, rates=rates, retrieval=self._retrieval(search)))

    def _retrieval(self, search: Search) -> Retrieval | None:
        try:
            return retrieval(replace(search, apart=self.sample.tags.artist), self.sample.genres)
        except TooFewTracksError:
            return None
