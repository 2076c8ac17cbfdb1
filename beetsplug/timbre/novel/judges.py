"""The judge that the options of `beet novel` ask for."""

from collections.abc import Sequence
from contextlib import suppress
from optparse import Values

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.index import NothingAnalysedError, open_index
from beetsplug.timbre.index.catalog import Catalog, read_catalog
from beetsplug.timbre.novel.calibrated import CalibratedJudge
from beetsplug.timbre.novel.rules import RuleJudge
from beetsplug.timbre.novel.scores import Judge, track_ids, whole_albums
from beetsplug.timbre.novel.stored import store_scores
from beetsplug.timbre.novel.trust import too_little_analysed, too_small
from beetsplug.timbre.selection import Kind, matching_ids
from beetsplug.timbre.settings import Settings
from mixcore.arrays import Ints, Mask
from mixcore.errors import TooFewTracksError
from mixcore.sampling import SAMPLE_SIZE


def choose_judge(
    lib: Library, catalog: Catalog, options: Values, settings: Settings, wanted: Ints | None = None
) -> Judge:
    """A judge that knows at least the `wanted` item ids. Raises TooFewTracksError."""
    if not len(catalog):
        raise NothingAnalysedError(catalog.library_size)
    judge: Judge
    if options.rule:
        index = open_index(lib)
        members = _members(lib, index.catalog, options.against)
        likelihood = options.distance == "likelihood"
        judge = RuleJudge(lib, index, members, options.rule, options.s, options.k, likelihood)
    elif options.against is not None:
        members = _members(lib, catalog, options.against)
        needed = members.copy()
        needed[whole_albums(catalog, catalog.ids if wanted is None else wanted)] = True
        judge = CalibratedJudge.against(
            lib, catalog[needed], catalog[members], settings.false_alarms
        )
    else:
        judge = CalibratedJudge.of_library(lib, catalog, settings.false_alarms)
    _warn_if_rough(catalog if options.against is not None else judge.tracks, judge)
    return judge


def rescan(lib: Library, terms: Sequence[str], kind: Kind, settings: Settings) -> None:
    """Refresh the stored novelty of the matches and of the rest of their albums."""
    catalog = read_catalog(lib)
    if not len(catalog):
        raise NothingAnalysedError(catalog.library_size)
    # The user asks for today's scores, so fit anew unless a sample would hide the change anyway.
    judge = CalibratedJudge.of_library(lib, catalog, settings.false_alarms, SAMPLE_SIZE)
    keys = matching_ids(lib, terms, kind) if terms else None
    ids = judge.tracks.ids if keys is None else track_ids(judge.tracks, keys, kind)
    if not len(ids):
        raise UserError("nothing that has been analysed matches the query")
    _warn_if_rough(judge.tracks, judge)
    rows = whole_albums(judge.tracks, ids)
    store_scores(lib, judge, rows)
    read_catalog(lib)  # Spares the next query a scan.
    note(f"Scored {plural(len(rows), 'track')}.")


def relearn(lib: Library, settings: Settings) -> None:
    """Fit anew after a review: a style is only familiar once the metric has met it.

    A larger library has met most styles, and would make the user wait.
    """
    catalog = read_catalog(lib)
    if len(catalog) <= SAMPLE_SIZE:
        with suppress(TooFewTracksError):
            CalibratedJudge.of_library(lib, catalog, settings.false_alarms, SAMPLE_SIZE)


def _members(lib: Library, catalog: Catalog, against: str | None) -> Mask:
    members = ~catalog.flagged
    if against is not None:
        members &= np.isin(catalog.ids, matching_ids(lib, against))
        if not members.any():
            raise UserError("--against matches no analysed music outside the inbox")
    return members


def _warn_if_rough(analysed: Catalog, judge: Judge) -> None:
    if doubt := too_little_analysed(analysed) or too_small(judge.tracks[judge.members]):
        note(f"The threshold is rough: {doubt}.")
