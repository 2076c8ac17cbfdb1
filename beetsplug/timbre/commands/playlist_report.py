"""What `beet simplaylist` tells the user about a list, on stderr."""

import math
import os
from collections import Counter
from collections.abc import Iterable

from beets.library import Album
from beets.ui import UserError

from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.playlist import Playlist, Request
from mixcore.playlist.rules import Refusal

_SEEDS_NAMED = 5
_LEAPS_NAMED = 3
_PRUNED_FOR = {
    Refusal.OUTLIER: "not fitting",
    Refusal.UNLIKE: "near the unwanted sound",
    Refusal.SAME_SONG: "repeating a song",
    Refusal.AVOIDED: "to be avoided",
    Refusal.BARRED: "excluded",
    Refusal.NO_ROOM: "beyond the length",
}


def built(service: Service, found: Playlist, request: Request, *, explain: bool) -> None:
    """Name the seeds, and say where a new list falls short. An empty one is an error."""
    seeds = found.seeds
    more = f"; and {len(seeds) - _SEEDS_NAMED:,} more" if len(seeds) > _SEEDS_NAMED else ""
    note(f"{plural(len(seeds), 'seed')}: {'; '.join(_names(service, seeds[:_SEEDS_NAMED]))}{more}")
    if found.stops and found.tracks:
        _describe_path(service, found, request)
    if explain:
        _explain(service, found, albums=request.albums)
    if missing := sum(why is Refusal.MISSING for _, why in found.refused):
        note(f"Left out {plural(missing, 'track')} whose file is gone.")
    if not found.tracks:
        raise UserError(f"the list is empty: {_shortage(found).replace(' else', '')}")
    length = request.length
    size = minutes = f"{found.seconds / 60:.1f} of {length.seconds / 60:g} minutes"
    if length.count < math.inf:
        noun = "album" if request.albums else "track"
        size = f"{found.count} of {plural(int(length.count), noun)}"
    if found.is_short:
        note(f"The list is short, {size}: {_shortage(found)}.")
    elif found.misses_time and request.albums:
        note(f"With whole albums, the list takes {minutes}.")
    if found.is_far:
        note("Nothing in the pool is close to the seeds; this is the nearest that it has.")


def edited(service: Service, found: Playlist, before: int, *, explain: bool) -> None:
    """Say what is left of a list of `before` entries."""
    if explain:
        _explain(service, found, albums=False)
    counts = Counter(why for _, why in found.refused)
    summary = ", ".join(f"{count:,} {_PRUNED_FOR[why]}" for why, count in counts.items())
    kept = f"Kept {len(found.tracks):,} of {plural(before, 'track')}"
    note(f"{kept}; left out {summary}." if counts else f"{kept}.")


def _describe_path(service: Service, found: Playlist, request: Request) -> None:
    stops = list(filter(None, found.stops))
    if len(stops) > 1 and not request.albums:
        note(f"From {' to '.join(_names(service, stops))}")
    if lost := len(found.stops) - len(stops):
        note(f"The path misses {lost} of its stops, for lack of room or of a track to play there.")
    for leap in found.leaps[:_LEAPS_NAMED]:
        before, after = _names(service, leap)
        note(f"Found no bridge from {before} to {after}, so the list jumps there.")
    if len(found.leaps) > _LEAPS_NAMED:
        note(f"It jumps in {len(found.leaps):,} places in all.")


def _shortage(found: Playlist) -> str:
    reasons = {why for _, why in found.refused}
    if Refusal.MISSING in reasons:
        return "the files of the music that fits are missing, as when a disk is offline"
    if Refusal.DURATION in reasons:
        return "nothing else that fits is about as long as the seeds; --any-length lets it in"
    if found.outliers:
        return "nothing else fits; --keep-outliers would fill it"
    return "nothing else is in the pool"


def _explain(service: Service, found: Playlist, *, albums: bool) -> None:
    misfits = {
        id_: f"{Refusal.OUTLIER.value} (misfit {misfit:.2f})"
        for id_, misfit in found.outliers.items()
    }
    reasons = {id_: why.value for id_, why in found.refused}
    if albums:
        for id_, artist, album in service.store.read(misfits, "albumartist", "album", kind=Album):
            note(f"Left out {artist} - {album}: {misfits[id_]}.")
    else:
        reasons |= misfits
    for name, reason in zip(_names(service, reasons), reasons.values(), strict=False):
        note(f"Left out {name}: {reason}.")
    if not reasons and not misfits:
        note("Nothing was left out.")


def _names(service: Service, ids: Iterable[int]) -> list[str]:
    tracks = service.store.read(ids, "artist", "title", "path")
    return [f"{one.artist} - {one.title}" if one.title else os.fsdecode(one.path) for one in tracks]
