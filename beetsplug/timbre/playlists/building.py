"""Builds a playlist from seeds."""

import math
import secrets
from collections import Counter
from collections.abc import Sequence

import numpy as np
from beets.library import Album
from beets.ui import UserError

from beetsplug.timbre import selection
from beetsplug.timbre.console import note, plural
from beetsplug.timbre.playlists.output import Line, deliver
from beetsplug.timbre.playlists.reading import read_playlist
from beetsplug.timbre.playlists.request import Request
from mixcore.playlist.modes import Near, Path, Walk, places_in
from mixcore.playlist.outliers import nothing_is_close
from mixcore.playlist.programme import Length, Refusal
from mixcore.playlist.sequencer import Playlist, sequence

DEFAULT_ALBUMS = 5
_SEEDS_NAMED = 5


def build(request: Request, query: Sequence[str]) -> None:
    """Build the list that the options ask for, and print or write it."""
    options = request.options
    seeds = _seeds(request, query)
    default_count = DEFAULT_ALBUMS if options.album else request.settings.playlist_length
    rules = request.rules(default_count, _random_seed(request))
    mode = _mode(request, seeds, rules.length)
    playlist = sequence(mode, rules)
    _report(request, playlist, rules.length)
    rows = [pick.row for pick in playlist.picks]
    if options.pool and nothing_is_close(mode.pool, np.array(rows), request.shelf.rows(seeds)):
        note("Nothing in the pool is close to the seeds; this is the nearest that it has.")
    distances = mode.distances_to_seeds(rows)
    lines = [
        Line(track.id, float(distance))
        for pick, distance in zip(playlist.picks, distances, strict=True)
        for track in pick.tracks
    ]
    deliver(request, lines)


def _seeds(request: Request, query: Sequence[str]) -> list[int]:
    ids = set(selection.matching_ids(request.lib, query) if query else ())
    if request.options.seeds is not None:
        ids.update(id_ for id_ in read_playlist(request, request.options.seeds).ids if id_)
    seeds = request.shelf.modelled(sorted(ids), "the query" if query else "the playlist")
    named = "; ".join(request.names(seeds[:_SEEDS_NAMED]))
    more = f"; and {len(seeds) - _SEEDS_NAMED:,} more" if len(seeds) > _SEEDS_NAMED else ""
    note(f"{plural(len(seeds), 'seed')}: {named}{more}")
    return seeds


def _random_seed(request: Request) -> int | None:
    if request.options.random_seed is not None or not request.options.variety:
        return request.options.random_seed
    seed = secrets.randbelow(1_000_000)
    note(f"To repeat this list, add --random-seed {seed}")
    return seed


def _mode(request: Request, seed_ids: list[int], length: Length) -> Near:
    shelf, options = request.shelf, request.options
    seeds = shelf.rows(seed_ids)
    if options.to is None:
        mode = Walk if options.walk else Near
        return mode(shelf.pool, seeds, places_in(length, shelf.pool, seeds))
    destination = shelf.modelled(selection.matching_ids(request.lib, options.to), "--to")
    path = Path(shelf.pool, seeds, shelf.rows(destination))
    if not options.album:
        start, end = request.names(shelf.ids[path.ends])
        note(f"From {start} to {end}")
    return path


def _report(request: Request, playlist: Playlist, length: Length) -> None:
    shelf = request.shelf
    outliers = {
        int(shelf.ids[row]): f"{Refusal.OUTLIER.value} (misfit {misfit:.2f})"
        for row, misfit in playlist.outliers.items()
    }
    refused = {id_: reason.value for id_, reason in playlist.refused.items()}
    if shelf.albums and request.options.explain:
        for album in selection.load(request.lib, list(outliers), Album):
            note(f"Left out {album.albumartist} - {album.album}: {outliers[album['id']]}.")
    if not shelf.albums:
        request.explain({**outliers, **refused})
    elif refused or not outliers:
        request.explain(refused)

    if missing := Counter(playlist.refused.values())[Refusal.MISSING]:
        note(f"Left out {plural(missing, 'track')} whose file is gone.")
    cause = "nothing else is in the pool"
    if outliers:
        cause = "nothing else fits; --keep-outliers would fill it"
    if not playlist.picks:
        raise UserError(f"the list is empty: {cause.replace(' else', '')}")
    if playlist.is_short:
        note(f"The list is short, {_size(playlist, length, bool(shelf.albums))}: {cause}.")
    elif playlist.misses_time:
        note(f"With whole albums, the list takes {_minutes(playlist, length)}.")


def _size(playlist: Playlist, length: Length, albums: bool) -> str:
    if length.count < math.inf:
        return (
            f"{len(playlist.picks)} of {plural(int(length.count), 'album' if albums else 'track')}"
        )
    return _minutes(playlist, length)


def _minutes(playlist: Playlist, length: Length) -> str:
    seconds = sum(track.seconds for pick in playlist.picks for track in pick.tracks)
    return f"{seconds / 60:.1f} of {length.seconds / 60:g} minutes"
