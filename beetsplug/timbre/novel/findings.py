"""The lines of `beet novel`: one per track or album, most novel first."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from optparse import Values
from typing import Any

import numpy as np
from beets import ui
from beets.library import Album, Item, Library

from beetsplug.timbre.console import one_line, print_json
from beetsplug.timbre.novel.reasons import Reason, Reasoner
from beetsplug.timbre.novel.scores import Scores
from beetsplug.timbre.novel.stored import FLAG_FIELD, NOVELTY_FIELD
from mixcore.arrays import Ints


@dataclass(frozen=True, slots=True)
class Finding:
    key: int  # An item's or album's id, or a position among the files.
    novelty: float | None
    score: float | None  # None without a model.
    outside: bool
    album_outside: bool  # Today, whatever is stored.
    neighbors: Ints  # A row of item ids per track.

    @property
    def rank(self) -> tuple[float, float, int]:
        novelty, score = (-np.inf if x is None else x for x in (self.novelty, self.score))
        return -novelty, -score, self.key


def findings_of(scores: Scores, keys: Ints, *, albums: bool) -> dict[int, Finding]:
    """One finding for each distinct key, of which there is one per track."""
    ratings = scores.album if albums else scores.track
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    first = order[starts]
    columns = (
        distinct.tolist(),
        ratings.novelty[first].tolist(),
        ratings.score[first].tolist(),
        ratings.outside[first].tolist(),
        scores.album.outside[first].tolist(),
        np.split(scores.neighbors[order], starts[1:]),
    )
    return {values[0]: Finding(*values) for values in zip(*columns, strict=True)}


def show(
    lib: Library,
    findings: Sequence[Finding],
    music: Iterable[tuple[int, Item | Album]],
    options: Values,
) -> None:
    """Print the findings in the order of `music`, which has the object for each key."""
    if not findings:
        return
    kind = Album if options.album else Item
    by_key = {finding.key: finding for finding in findings}
    neighbors = np.concatenate([finding.neighbors.ravel() for finding in findings])
    reasoner = Reasoner(lib, neighbors, options.k)
    for key, one in music:
        finding = by_key[key]
        if finding.novelty is not None:
            # In memory only, so that a format shows the novelty that the line is ranked by.
            one[NOVELTY_FIELD[kind]] = finding.novelty
        if options.format and not options.json:
            ui.print_(format(one, options.format))
            continue
        flagged = bool(one._values_flex.get(FLAG_FIELD[kind]))  # `get` would load the album.
        outside = finding.outside or (flagged and finding.album_outside)
        reason = reasoner.explain(finding.neighbors, outside=outside)
        if options.json:
            print_json(_record(finding, one, reason, flagged))
        else:
            novelty = "   ?" if finding.novelty is None else f"{finding.novelty:.2f}"
            name = format(one, "$path" if options.files else "")
            why = "not analysed" if finding.score is None else reason
            ui.print_(one_line(f"{novelty}  {name}  [{why}]"))


def _record(finding: Finding, music: Item | Album, reason: Reason, flagged: bool) -> dict[str, Any]:
    return {
        "id": music.id,
        "path": os.fsdecode(music.path),
        "novelty": finding.novelty,
        "outside": finding.outside,
        "score": finding.score,
        "flagged": flagged,
        "genre": reason.genre,
        "fits": reason.fits,
        "nearest": [{"id": track.id, "name": track.name} for track in reason.nearest],
    }
