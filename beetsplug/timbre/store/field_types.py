"""The types of the plugin's attributes, with queries that search them in SQL."""

from collections.abc import Sequence
from typing import Any

from beets.dbcore import query, types

from beetsplug.timbre.fields import (
    ALBUM_FIELDS,
    ALBUM_NOVEL,
    ALBUM_NOVELTY,
    BPM,
    COMPONENTS,
    ENERGY,
    MOODS,
    NOVEL,
    NOVELTY,
    RECORDING,
    TRUE_WORDS,
)

Clause = tuple[str, Sequence[Any]]


class _AttributeQuery(query.FieldQuery):
    """beets matches flexible attributes in Python, which is slow and defeats `-l`."""

    key: str
    owner: str  # The column with the id that the attribute belongs to.

    def __init__(self, field_name: str, pattern: Any, fast: bool = True) -> None:
        super().__init__(self.key, pattern, fast)

    def condition(self) -> Clause:
        """The test, in SQL, of the attribute's `value`."""
        raise NotImplementedError

    def clause(self) -> Clause:
        condition, values = self.condition()
        table = "album_attributes" if self.key in ALBUM_FIELDS else "item_attributes"
        owners = f"SELECT entity_id FROM {table} WHERE key = ? AND {condition}"
        # A singleton's album is NULL, which would match neither the query nor its negation.
        return f"ifnull({self.owner}, 0) IN ({owners})", [self.key, *values]


class _NumberQuery(_AttributeQuery, query.NumericQuery):
    def condition(self) -> Clause:
        low, high = (self.rangemin, self.rangemax) if self.point is None else (self.point,) * 2
        return "CAST(value AS REAL) BETWEEN ? AND ?", [
            float("-inf" if low is None else str(low)),
            float("inf" if high is None else str(high)),
        ]


class _FlagQuery(_AttributeQuery, query.BooleanQuery):
    def condition(self) -> Clause:
        return f"(lower(value) IN {TRUE_WORDS}) = ?", [self.pattern]


class _WordQuery(_AttributeQuery, query.SubstringQuery):
    def condition(self) -> Clause:
        return "instr(lower(value), ?)", [self.pattern.lower()]


class _AnyTrackQuery(_AttributeQuery):
    """Matches an album if any of its tracks does, as beets' own track fields do with `-a`."""

    def clause(self) -> Clause:
        tracks, values = super().clause()
        return f"albums.id IN (SELECT ifnull(album_id, 0) FROM items WHERE {tracks})", values

    def match(self, obj: Any) -> bool:
        return any(map(super().match, obj.items()))


def _searchable(field: types.Type, kind: type, key: str, owner: str) -> types.Type:
    """beets tells a query class nothing about its table, so each field gets a class of its own."""
    field.query = type(kind.__name__, (kind,), {"key": key, "owner": owner})
    return field


def _score(key: str, owner: str) -> types.Type:
    return _searchable(types.Float(2), _NumberQuery, key, owner)


def _flag(key: str, owner: str) -> types.Type:
    return _searchable(types.Boolean(), _FlagQuery, key, owner)


def _of_any_track(field: types.Type, kind: type, key: str) -> types.Type:
    return _searchable(field, type(kind.__name__, (_AnyTrackQuery, kind), {}), key, "items.id")


ITEM_TYPES = {
    COMPONENTS: _searchable(types.Integer(), _NumberQuery, COMPONENTS, "items.id"),
    BPM: _searchable(types.Integer(), _NumberQuery, BPM, "items.id"),
    ENERGY: _score(ENERGY, "items.id"),
    RECORDING: types.Integer(),
    NOVELTY: _score(NOVELTY, "items.id"),
    NOVEL: _flag(NOVEL, "items.id"),
    ALBUM_NOVELTY: _score(ALBUM_NOVELTY, "items.album_id"),
    ALBUM_NOVEL: _flag(ALBUM_NOVEL, "items.album_id"),
}
# With `-a`, the tracks' names search the album's fields rather than find nothing.
ALBUM_TYPES = {
    BPM: _of_any_track(types.Integer(), _NumberQuery, BPM),
    ENERGY: _of_any_track(types.Float(2), _NumberQuery, ENERGY),
    MOODS: _of_any_track(types.String(), _WordQuery, MOODS),
    RECORDING: types.Integer(),
    **dict.fromkeys([ALBUM_NOVELTY, NOVELTY], _score(ALBUM_NOVELTY, "albums.id")),
    **dict.fromkeys([ALBUM_NOVEL, NOVEL], _flag(ALBUM_NOVEL, "albums.id")),
}
