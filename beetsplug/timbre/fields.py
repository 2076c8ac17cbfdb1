"""The plugin's flexible attributes, and the queries that search them in SQL."""

from collections.abc import Sequence
from typing import Any

from beets.dbcore import query, types

MODEL = "timbre_model"
COMPONENTS = "timbre_components"
ERROR = "timbre_error"
STAMP = "timbre_stamp"
NOVELTY = "novelty"
NOVEL = "novel"
ALBUM_NOVELTY = "album_novelty"
ALBUM_NOVEL = "album_novel"

ITEM_FIELDS = MODEL, COMPONENTS, ERROR, STAMP, NOVELTY, NOVEL
ALBUM_FIELDS = ALBUM_NOVELTY, ALBUM_NOVEL

# What beets reads as true. It stores "1", but keeps the user's word when the plugin is off.
SQL_IS_TRUE = "lower(value) IN ('1', 'true', 'yes', 't', 'y')"

Clause = tuple[str, Sequence[Any]]


class _AttributeQuery(query.FieldQuery):
    """beets matches flexible attributes in Python, which is slow and defeats `-l`."""

    owner: str  # The column with the id that the attribute belongs to.
    attributes: str  # The table that holds it.

    def condition(self) -> Clause:
        """The test, in SQL, of the attribute's `value`."""
        raise NotImplementedError

    def clause(self) -> Clause:
        condition, values = self.condition()
        owners = f"SELECT entity_id FROM {self.attributes} WHERE key = ? AND {condition}"
        # A singleton's album is NULL, which would match neither the query nor its negation.
        return f"ifnull({self.owner}, 0) IN ({owners})", [self.field_name, *values]


class _NumberQuery(_AttributeQuery, query.NumericQuery):
    def condition(self) -> Clause:
        low, high = (self.rangemin, self.rangemax) if self.point is None else (self.point,) * 2
        return "CAST(value AS REAL) BETWEEN ? AND ?", [
            float("-inf" if low is None else str(low)),
            float("inf" if high is None else str(high)),
        ]


class _FlagQuery(_AttributeQuery, query.BooleanQuery):
    def condition(self) -> Clause:
        return f"({SQL_IS_TRUE}) = ?", [self.pattern]


def _searchable(field: types.Type, kind: type, owner: str, attributes: str) -> types.Type:
    """beets tells a query class nothing about its table, so each field gets a class of its own."""
    field.query = type(kind.__name__, (kind,), {"owner": owner, "attributes": attributes})
    return field


def _album_types(owner: str) -> dict[str, types.Type]:
    return {
        ALBUM_NOVELTY: _searchable(types.Float(2), _NumberQuery, owner, "album_attributes"),
        ALBUM_NOVEL: _searchable(types.Boolean(), _FlagQuery, owner, "album_attributes"),
    }


ALBUM_TYPES = _album_types("albums.id")
ITEM_TYPES = {
    COMPONENTS: _searchable(types.Integer(), _NumberQuery, "items.id", "item_attributes"),
    NOVELTY: _searchable(types.Float(2), _NumberQuery, "items.id", "item_attributes"),
    NOVEL: _searchable(types.Boolean(), _FlagQuery, "items.id", "item_attributes"),
    **_album_types("items.album_id"),
}
