"""`beet timbre --forget`."""

from collections.abc import Sequence

from beets import ui
from beets.library import Library

from beetsplug.timbre import fields
from beetsplug.timbre.console import note, plural
from beetsplug.timbre.selection import among, select
from beetsplug.timbre.storage import commit


def forget(lib: Library, ids: Sequence[int], *, pretend: bool, ask: bool) -> None:
    """Remove the plugin's fields from the tracks, and from albums that have no other tracks."""
    # beets copies an album's attributes to its tracks, so look for every field in both tables.
    keys = fields.ITEM_FIELDS + fields.ALBUM_FIELDS
    ours = f"key IN ({','.join('?' * len(keys))})"
    of_tracks = f"item_attributes WHERE {ours} AND {among('entity_id', ids)}"
    of_albums = f"""album_attributes WHERE {ours} AND entity_id IN (
        SELECT album_id FROM items GROUP BY album_id HAVING min({among("id", ids)})
    )"""
    tracks, albums = (
        select(lib, f"SELECT count(DISTINCT entity_id) FROM {rows}", keys)[0][0]
        for rows in (of_tracks, of_albums)
    )
    what = f"the models, scores and flags of {plural(tracks, 'track')}"
    what += f" and {plural(albums, 'album')}" if albums else ""
    if not tracks and not albums:
        note("there is nothing to forget")
    elif pretend:
        note(f"{what} would be removed")
    elif not ask or ui.input_yn(f"Really remove {what} (y/n)?", require=True):
        commit(lib, [(f"DELETE FROM {rows}", [keys]) for rows in (of_tracks, of_albums)])
        note(f"Removed {what}.")
