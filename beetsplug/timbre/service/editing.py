"""Pruning and reordering a playlist that exists.

A list is given as track ids, with None for an entry outside the library. Each function returns the
new list, and the position that each of its entries had.
"""

from collections.abc import Sequence

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.playlist import Playlist, Request, energies, prepare
from beetsplug.timbre.service.pool import Selection
from mixcore.playlist.contents import Contents
from mixcore.playlist.ordering import by_energy, smoothest
from mixcore.playlist.pruning import examine
from mixcore.playlist.rules import MAX_TRACKS, Refusal, Rules
from mixcore.playlist.spacing import spread
from mixcore.points import steps
from mixcore.tags import UNKNOWN, Tags

MAX_PRUNED = 20_000  # Every member is compared with every other.

Entries = Sequence[int | None]


def prune(service: Service, ids: Entries, request: Request) -> tuple[Playlist, list[int]]:
    """The list less what breaks a rule. What cannot be judged stays, and so do missing files."""
    selection, rules = prepare(service, request)
    known = _members(service, selection, ids, MAX_PRUNED, "--prune")
    rows = selection.tracks.rows_of(known)
    assessments = examine(selection.pool(likelihood=request.likelihood), rows, rules)
    judged = dict(zip(selection.ids[rows].tolist(), assessments, strict=True))
    tracks = selection.read(known)
    permitted = dict(zip(known, selection.permitted(known), strict=True))
    contents = Contents(rules.length, rules.avoid)

    def refusal(id_: int) -> Refusal | None:
        if not permitted[id_]:
            return Refusal.BARRED
        if id_ in judged and judged[id_].reason:
            return judged[id_].reason
        if not contents.new_songs([tracks[id_]]):
            return contents.refused[id_]
        return Refusal.NO_ROOM if contents.is_full or not contents.admit([tracks[id_]]) else None

    playlist, kept = Playlist(), []
    for place, id_ in enumerate(ids):
        if id_ is None or id_ not in tracks or not (why := refusal(id_)):
            kept.append(place)
            continue
        playlist.refused.append((id_, why))
        if why is Refusal.OUTLIER:
            playlist.outliers[id_] = judged[id_].misfit
    if request.order:
        kept = _ordered(service, selection, ids, kept, request)
    kept = _spaced(selection, ids, kept, rules)
    distances: dict[int | None, float | None] = {id_: one.distance for id_, one in judged.items()}
    playlist.tracks = [(ids[place], distances.get(ids[place])) for place in kept]
    return playlist, kept


def reorder(service: Service, ids: Entries, request: Request) -> tuple[Playlist, list[int]]:
    """The whole list in its smoothest order, with each track's distance from the one before."""
    selection, rules = prepare(service, request)
    _members(service, selection, ids, MAX_TRACKS, "--reorder")
    places = _ordered(service, selection, ids, list(range(len(ids))), request)
    places = _spaced(selection, ids, places, rules)
    rows = selection.tracks.find(ids[place] or 0 for place in places)
    away: list[float | None] = [None, *steps(selection.corpus.points[rows]).tolist()]
    is_measured = (rows >= 0) & (np.roll(rows, 1) >= 0)
    tracks = [(ids[place], away[i] if is_measured[i] else None) for i, place in enumerate(places)]
    return Playlist(tracks), places


def _members(
    service: Service, selection: Selection, ids: Entries, limit: int, option: str
) -> list[int]:
    known = sorted(set(filter(None, ids)))
    if len(known) > limit:
        raise UserError(f"the playlist has more than the {limit:,} tracks that {option} takes")
    if unmodelled := [
        id_ for id_, row in zip(known, selection.tracks.find(known), strict=True) if row < 0
    ]:
        count = plural(len(unmodelled), "track")
        service.reporter.warn(
            f"Cannot judge {count} without a model; {service.remedy(unmodelled)}."
        )
    return known


def _ordered(
    service: Service, selection: Selection, ids: Entries, places: list[int], request: Request
) -> list[int]:
    """Repeats, and entries whose sound is not known, go last in the order that they had."""
    rows = selection.tracks.find(ids[place] or 0 for place in places)
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    firsts = firsts[rows[firsts] >= 0]
    if request.order:
        heard = selection.ids[rows[firsts]].tolist()
        known = energies(service, heard)
        order = by_energy(np.array([known.get(id_, 0) for id_ in heard]), request.order)
    else:
        order = smoothest(selection.corpus.points[rows[firsts]])
    return [places[i] for i in (*firsts[order], *np.setdiff1d(np.arange(len(places)), firsts))]


def _spaced(selection: Selection, ids: Entries, places: list[int], rules: Rules) -> list[int]:
    rows = selection.tracks.find(ids[place] or 0 for place in places)
    tags = Tags(
        *(np.where(rows < 0, UNKNOWN, of[rows]) for of in vars(selection.corpus.tags).values())
    )
    return [places[i] for i in spread(tags, rules.artist_gap, rules.album_gap)]
