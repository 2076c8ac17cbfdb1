"""The data of the map's page."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from beets.library import Album, Item
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.service import Service, novelty
from beetsplug.timbre.store.database import Kind
from beetsplug.timbre.store.matching import Terms
from mixcore import layout
from mixcore.tags import fold_name

MAX_TRACKS = 150_000  # Beyond this, the page is too heavy for a browser.
NEIGHBORS = 8
_TAGS = "path", "artist", "albumartist", "title", "album", "album_id", "genres"


def library_map(service: Service, query: Terms) -> dict[str, Any]:
    """The modelled matches as columns, the names of their genres, and what is flagged among them.

    A track is referred to by its row in the columns.
    """
    matches = service.matching(query)
    if len(matches) > MAX_TRACKS:
        limit = f"a map holds up to {MAX_TRACKS:,} tracks"
        raise UserError(f"{limit}, so narrow these {len(matches):,} with a query")
    space = service.index.space()
    rows = service.modelled_rows(space.tracks, matches)
    ids, points = space.tracks.ids[rows].tolist(), space.rows[rows]
    tracks = list(service.store.read(ids, *_TAGS, fields.ENERGY, fields.BPM))
    if len(tracks) < len(ids):
        raise UserError("tracks were removed while the map was being made; try again")
    allowed = ~space.tracks.mask(service.excluded())[rows]
    novelties = novelty.novelties(service, ids)
    inbox = _inbox(service, tracks, np.flatnonzero(space.tracks.flagged[rows]).tolist())
    genre_names, genres = _number_genres([track.genres for track in tracks])
    with service.reporter.counter("Laying out", layout.STEPS) as advance:
        x, y = layout.lay_out(points, advance=advance).astype(float).round(5).T
    with service.reporter.counter("Finding neighbours", len(points)) as advance:
        neighbors = layout.neighbor_lists(points, NEIGHBORS, allowed, advance=advance)
    columns = {
        "id": ids,
        "url": [_path(track).as_uri() for track in tracks],
        "artist": [track.artist for track in tracks],
        "title": list(map(_title, tracks)),
        "album": list(map(_album, tracks)),
        "genres": genres,
        "x": x.tolist(),
        "y": y.tolist(),
        "novelty": [novelties.get(id_) for id_ in ids],
        "energy": [_number(track.timbre_energy) for track in tracks],
        "bpm": [_number(track.timbre_bpm) or None for track in tracks],
        "neighbors": neighbors,
    }
    return {"tracks": columns, "genres": genre_names, "inbox": inbox}


def _inbox(service: Service, tracks: list[Any], flagged: list[int]) -> list[dict[str, Any]]:
    """The albums and singletons of the flagged rows, most novel first, each with its verdict."""
    rows_by_id: dict[Kind, dict[int, list[int]]] = {Album: {}, Item: {}}
    for row in flagged:
        album = tracks[row].album_id
        rows_by_id[Album if album else Item].setdefault(album or tracks[row].id, []).append(row)
    releases = []
    for kind, rows in rows_by_id.items():
        for finding in novelty.stored(service, list(rows), novelty.Request(kind)) if rows else ():
            first, is_album = tracks[rows[finding.id][0]], kind is Album
            release = {
                "id": finding.id,
                "isAlbum": is_album,
                "artist": (is_album and first.albumartist) or first.artist,
                "title": _album(first) if is_album else _title(first),
                "novelty": finding.novelty,
                "reason": finding.reason,
                "rows": rows[finding.id],
            }
            releases.append(release)
    return sorted(releases, key=lambda release: -(release["novelty"] or 0))


def _path(track: Any) -> Path:
    return Path(os.fsdecode(track.path)).absolute()


def _title(track: Any) -> str:
    return track.title or _path(track).name


def _album(track: Any) -> str:
    """Untagged music goes by its folder. A tagged singleton needs no album."""
    is_tagged_singleton = track.artist and not track.album_id
    return track.album or ("" if is_tagged_singleton else _path(track).parent.name)


def _number(text: str) -> float | None:
    """An attribute's value, unless it is absent or has been edited into nonsense."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _number_genres(genres: Sequence[Sequence[str]]) -> tuple[list[str], list[list[int]]]:
    """The genres in their usual spelling, and the numbers of each track's.

    Those that most tracks have as their first, and are coloured by, get the lowest numbers.
    """
    spellings = Counter(genre for own in genres for genre in own)
    folded = {spelling: fold_name(spelling) for spelling in spellings}
    usual = {folded[spelling]: spelling for spelling, _ in reversed(spellings.most_common())}
    keys = [list(dict.fromkeys(folded[genre] for genre in own if folded[genre])) for own in genres]
    firsts = Counter(own[0] for own in keys if own)
    ranking = sorted(filter(None, usual), key=lambda key: (-firsts[key], key))
    number = {key: rank for rank, key in enumerate(ranking)}
    return [usual[key] for key in ranking], [[number[key] for key in own] for own in keys]
