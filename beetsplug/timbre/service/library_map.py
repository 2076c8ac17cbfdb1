"""The data of the map's page."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.service import Service, novelty
from beetsplug.timbre.store.matching import Terms
from mixcore import layout
from mixcore.tags import fold_name

MAX_TRACKS = 150_000  # Beyond this, the page is too heavy for a browser.
NEIGHBORS = 8


def library_map(service: Service, query: Terms) -> dict[str, Any]:
    """Columns with an entry for each modelled match, and the names of the genres."""
    matches = service.matching(query)
    if len(matches) > MAX_TRACKS:
        limit = f"a map holds up to {MAX_TRACKS:,} tracks"
        raise UserError(f"{limit}, so narrow these {len(matches):,} with a query")
    space = service.index.space()
    rows = service.modelled_rows(space.tracks, matches)
    ids, points = space.tracks.ids[rows].tolist(), space.rows[rows]
    tracks = list(service.store.read(ids, "path", "artist", "title", "album", "genres"))
    if len(tracks) < len(ids):
        raise UserError("tracks were removed while the map was being made; try again")
    paths = [Path(os.fsdecode(track.path)).absolute() for track in tracks]
    names, numbers = _number_genres([next(iter(track.genres), "") for track in tracks])
    novelties = novelty.novelties(service, ids)
    with service.reporter.counter("Laying out", layout.STEPS) as advance:
        x, y = layout.lay_out(points, advance=advance).astype(float).round(5).T
    with service.reporter.counter("Finding neighbours", len(points)) as advance:
        neighbors = layout.neighbor_lists(points, NEIGHBORS, advance=advance)
    return {
        "id": ids,
        "url": [path.as_uri() for path in paths],
        "artist": [track.artist for track in tracks],
        "title": [track.title or path.name for track, path in zip(tracks, paths, strict=True)],
        "album": [track.album for track in tracks],
        "genre": numbers,
        "genres": names,
        "x": x.tolist(),
        "y": y.tolist(),
        "novelty": [novelties.get(id_) for id_ in ids],
        "neighbors": neighbors.tolist(),
        "flagged": np.flatnonzero(space.tracks.flagged[rows]).tolist(),
    }


def _number_genres(genres: Sequence[str]) -> tuple[list[str], list[int]]:
    """The genres, commonest first and in their usual spelling, and each track's number or -1."""
    spellings = Counter(genres)
    folded = {spelling: fold_name(spelling) for spelling in spellings}
    usual = {folded[spelling]: spelling for spelling, _ in reversed(spellings.most_common())}
    ranking = Counter(folded[genre] for genre in genres if folded[genre]).most_common()
    rank = {genre: number for number, (genre, _) in enumerate(ranking)}
    return [usual[genre] for genre in rank], [rank.get(folded[genre], -1) for genre in genres]
