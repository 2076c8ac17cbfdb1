"""Works out what a `sounds_like:` term matches."""

from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import selection, settings
from beetsplug.timbre.console import note
from beetsplug.timbre.playlists.shelf import Shelf, excluded_ids
from mixcore.playlist.modes import Near
from mixcore.playlist.programme import Length
from mixcore.playlist.sequencer import Rules, sequence


def similarities(lib: Library, seed_query: str, *, albums: bool, exclude: bool) -> dict[int, float]:
    """The matches by id, each with a similarity from 1 at a seed toward 0."""
    config = settings.load()
    barred = excluded_ids(lib, config.exclude) if exclude else []
    try:
        shelf = Shelf(lib, barred=barred, albums=albums)
        seed_ids = shelf.modelled(selection.matching_ids(lib, seed_query), repr(seed_query))
    except UserError as error:
        # One saved playlist whose seed is gone must not stop the others from being written.
        note(f"sounds_like matches nothing: {error}")
        return {}
    mode = Near(shelf.pool, shelf.rows(seed_ids), config.sounds_like)
    # Without a gap, an artist's many tracks would match nothing but each other.
    rules = Rules(Length(config.sounds_like), 0 if mode.plays_seeds else config.artist_gap)
    rows = [pick.row for pick in sequence(mode, rules).picks]
    found = zip(shelf.ids[rows].tolist(), mode.distances_to_seeds(rows).tolist(), strict=True)
    return {id_: round(1 / (1 + distance), 7) for id_, distance in found}
