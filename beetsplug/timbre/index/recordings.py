"""Which of the library's tracks are one recording: a cache that regroups only what has changed."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from beetsplug.timbre import fields
from beetsplug.timbre.index import Index
from beetsplug.timbre.index.cache import Cache
from beetsplug.timbre.index.tracks import ABSENT, find_rows
from beetsplug.timbre.store.database import Store
from mixcore.arrays import Ints, from_fields
from mixcore.copies import REVISION, group_recordings, may_be_copies, summaries_of
from mixcore.errors import ModelError
from mixcore.model import read_fingerprint
from mixcore.signature import Signature

_NAME = "recordings"


@dataclass(frozen=True)
class Groups:
    """An entry for each modelled track that seems to have a signature, in order of id."""

    ids: Ints
    keys: Ints  # They change with the signature, and with the model that it must belong to.
    summaries: Ints
    firsts: Ints  # The lowest id among the track and its copies.

    @classmethod
    def empty(cls) -> Self:
        none = np.zeros(0, np.int64)
        return cls(none, none, summaries_of([]).astype(np.int8), none)


def current_groups(store: Store, index: Index) -> Groups:
    cache, tracks = Cache(store.file), index.tracks()
    cached = cache.load(_NAME)
    is_usable = cached and cached["revision"] == REVISION
    groups = from_fields(Groups, cached) if cached and is_usable else Groups.empty()
    signed = tracks[tracks.signatures != ABSENT]
    keys = signed.checksums << 31 ^ signed.signatures
    if not (np.array_equal(groups.ids, signed.ids) and np.array_equal(groups.keys, keys)):
        groups = _update(store, groups, signed.ids, keys)
        cache.save(_NAME, vars(groups) | {"revision": REVISION})
    return groups


def _update(store: Store, old: Groups, ids: Ints, keys: Ints) -> Groups:
    """Group the new tracks afresh, with all that they may join and all that has lost a copy."""
    sources = find_rows(old.ids, ids)
    kept = sources >= 0
    kept[kept] = old.keys[sources[kept]] == keys[kept]
    signatures = _read(store, ids[~kept])
    new_summaries = summaries_of([signatures.get(id_) for id_ in ids[~kept]])
    summaries = np.empty((len(ids), old.summaries.shape[1]), np.float32)
    summaries[kept], summaries[~kept] = old.summaries[sources[kept]], new_summaries
    firsts = ids.copy()
    firsts[kept] = old.firsts[sources[kept]]

    joined = firsts[kept][may_be_copies(summaries[kept], new_summaries)]
    left = np.delete(old.firsts, sources[kept])
    touched = ~kept | np.isin(firsts, np.append(joined, left))
    signatures |= _read(store, ids[touched & kept])
    firsts[touched] = ids[touched][group_recordings([signatures.get(i) for i in ids[touched]])]
    return Groups(ids, keys, summaries.astype(np.int8), firsts)


def _read(store: Store, ids: Ints) -> dict[int, Signature]:
    rows = store.read(ids, fields.MODEL, fields.SIGNATURE)
    return {row.id: signature for row in rows if (signature := stored_signature(row))}


def stored_signature(row: Any) -> Signature | None:
    """The signature in a row of the store, if it is valid and of the audio that the model is of."""
    with suppress(ModelError):
        signature = Signature.from_text(getattr(row, fields.SIGNATURE))
        if signature.fingerprint == read_fingerprint(getattr(row, fields.MODEL)):
            return signature
    return None
