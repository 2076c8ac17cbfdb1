"""The snapshot of novelty that the flexible attributes hold."""

from collections.abc import Iterable

from beets.library import Album, Item, Library

from beetsplug.timbre import fields
from beetsplug.timbre.novel.scores import Judge
from beetsplug.timbre.selection import Kind, select
from beetsplug.timbre.storage import write_attributes
from mixcore.arrays import Ints
from mixcore.tags import UNKNOWN

NOVELTY_FIELD = {Item: fields.NOVELTY, Album: fields.ALBUM_NOVELTY}
FLAG_FIELD = {Item: fields.NOVEL, Album: fields.ALBUM_NOVEL}


def stored_novelties(lib: Library, kind: Kind) -> dict[int, float]:
    """By item or album id."""
    # The inner search is answered from an index, which spares reading every model.
    sql = f"""
        SELECT entity_id, CAST(value AS REAL) FROM {kind._flex_table}
        WHERE id IN (SELECT id FROM {kind._flex_table} WHERE key = ?)
        AND CAST(value AS REAL) BETWEEN 0 AND 1
    """
    return dict(select(lib, sql, [NOVELTY_FIELD[kind]]))


def store_scores(lib: Library, judge: Judge, rows: Ints) -> None:
    """Score whole albums of the judge's tracks, and store their novelties. Flags stay."""
    scores = judge.score_rows(rows)
    tracks = judge.tracks[rows]
    _store(lib, Item, zip(tracks.ids.tolist(), scores.track.novelty.tolist(), strict=True))
    albums = dict(zip(tracks.tags.album.tolist(), scores.album.novelty.tolist(), strict=True))
    albums.pop(UNKNOWN, None)
    _store(lib, Album, albums.items())


def _store(lib: Library, kind: Kind, novelties: Iterable[tuple[int, float]]) -> None:
    stored = stored_novelties(lib, kind)
    field = NOVELTY_FIELD[kind]
    changes = [(id_, field, str(new)) for id_, new in novelties if stored.get(id_) != new]
    write_attributes(lib, "item" if kind is Item else "album", changes)
