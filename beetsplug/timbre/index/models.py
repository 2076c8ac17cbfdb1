"""Models by SQL, which is fifty times faster than through beets' items."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.selection import among, select
from mixcore.arrays import Floats, Ints
from mixcore.descriptors import embed
from mixcore.errors import ModelError
from mixcore.model import TrackModel

CHUNK = 2_000


def valid_models(lib: Library, ids: Iterable[int]) -> dict[int, TrackModel]:
    """The models of those tracks that have an undamaged one, by id."""
    sql = f"""
        SELECT entity_id, CAST(value AS BLOB) FROM item_attributes
        WHERE {among("entity_id", ids)} AND key = ? AND value NOT NULL ORDER BY entity_id
    """
    models = {}
    for id_, text in select(lib, sql, [fields.MODEL]):
        with suppress(ModelError):
            models[id_] = TrackModel.from_text(text.decode(errors="replace"))
    return models


def valid_vectors(lib: Library, ids: Ints) -> Iterator[tuple[Ints, Floats]]:
    """The ids and vectors of those tracks that have an undamaged model, a chunk at a time."""
    for start in range(0, len(ids), CHUNK):
        if models := valid_models(lib, ids[start : start + CHUNK]):
            yield np.array(list(models)), embed(list(models.values()))


def read_models(lib: Library, ids: Iterable[int]) -> list[TrackModel]:
    """The model of each of these tracks of the index, in the same order."""
    ids = [int(id_) for id_ in ids]
    models = valid_models(lib, ids)
    try:
        return [models[id_] for id_ in ids]
    except KeyError as error:
        raise UserError(
            f"the model of the track with id {error} is gone or damaged; run `beet timbre`"
        ) from None
