"""The tracks that an experiment runs on, and the extra analysis of their files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import selection
from beetsplug.timbre.console import note, plural, progress
from beetsplug.timbre.index import open_index
from beetsplug.timbre.index.catalog import read_genres
from mixcore.arrays import Ints
from mixcore.errors import AudioError
from mixcore.genres import genre_labels
from mixcore.sampling import spread_sample
from mixcore.tags import Tags

Result = TypeVar("Result")


@dataclass(frozen=True)
class Sample:
    """One entry per track."""

    ids: Ints
    tags: Tags
    genres: list[list[str]]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints) -> "Sample":
        return Sample(self.ids[rows], self.tags[rows], [self.genres[row] for row in rows])


def draw(lib: Library, query: Sequence[str], size: int, *, need_genres: bool) -> Sample:
    """At most `size` of the analysed matches. Says what it leaves out."""
    index = open_index(lib)
    rows = index.rows_of_matches(selection.matching_ids(lib, query))
    stored = read_genres(lib, index.ids[rows])
    genres = [stored.get(id_, []) for id_ in index.ids[rows].tolist()]
    sample = Sample(index.ids[rows], index.tags[rows], genres)
    if need_genres:
        sample = _with_genres(sample)
    if len(sample) > size:
        note(f"Sampling {size:,} of {plural(len(sample), 'track')}; --sample changes that.")
    # With one track an artist, a split by track would be the same as a split by artist.
    return sample[spread_sample(sample.tags, size, each_turn=min(max(size // 50, 1), 10))]


def analyse(
    lib: Library, sample: Sample, analysis: Callable[[bytes], Result], threads: int
) -> tuple[Sample, list[Result]]:
    """The tracks whose files can be read, and their results. The others are named."""
    from joblib import Parallel, delayed

    from mixcore.evaluation.excerpt import attempt

    paths = selection.paths(lib, sample.ids)
    files = [paths[id_] for id_ in sample.ids.tolist()]
    pool = Parallel(min(threads, len(files)), return_as="generator")
    outcomes = pool(delayed(attempt)(analysis, path) for path in files)
    results = {}
    for row, outcome in enumerate(progress(outcomes, "Fitting mixtures", total=len(files))):
        if isinstance(outcome, AudioError):
            note(f"Leaving out {os.fsdecode(files[row])}: {outcome}")
        else:
            results[row] = outcome
    if not results:
        raise UserError("none of the files can be read")
    return sample[np.array(list(results))], list(results.values())


def _with_genres(sample: Sample) -> Sample:
    tagged = np.flatnonzero([bool(genre_labels(genres)) for genres in sample.genres])
    if not len(tagged):
        raise UserError("the evaluation needs genre tags, and no matching track has one")
    if len(tagged) < len(sample):
        note(f"Leaving out {plural(len(sample) - len(tagged), 'track')} without a genre.")
    return sample[tagged]
