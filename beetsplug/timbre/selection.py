"""From beets queries to ids and back, without building objects that nobody looks at."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from beets.dbcore import query as q
from beets.dbcore.pathutils import expand_path_from_db
from beets.dbcore.sort import NullSort
from beets.library import Album, Item, Library, parse_query_parts, parse_query_string
from beets.util import bytestring_path

Model = TypeVar("Model", Item, Album)
Kind = type[Item] | type[Album]
# A string is split as a shell would split it; a sequence is a command's own arguments.
Terms = str | Sequence[str]

_BATCH = 500


def parse(terms: Terms, kind: Kind = Item) -> tuple[q.Query, Any]:
    """The query and its sort. beets reports the InvalidQueryError of a bad one in a line."""
    try:
        if isinstance(terms, str):
            return parse_query_string(_with_apostrophes(terms), kind)
        return parse_query_parts(terms, kind)
    except q.InvalidQueryArgumentValueError as error:
        raise q.InvalidQueryError(terms, error) from error


def matching_ids(lib: Library, terms: Terms, kind: Kind = Item) -> list[int]:
    """The ids of the matches, ascending."""
    return sorted(_matches(lib, parse(terms, kind)[0], kind))


def listed_ids(lib: Library, terms: Terms, kind: Kind = Item) -> list[int]:
    """The ids of the matches, in the order of `beet ls`."""
    query, sort = parse(terms, kind)
    sort = sort or (lib.get_default_item_sort() if kind is Item else lib.get_default_album_sort())
    ids = _matches(lib, query, kind)
    order = sort.order_clause() or "id"
    if sort.is_slow() or f"{kind._relation._table}." in order:
        return [found["id"] for found in lib._fetch(kind, IdQuery(ids, kind), sort)]
    sql = f"SELECT id FROM {kind._table} WHERE {among('id', ids)} ORDER BY {order}"
    return [row[0] for row in select(lib, sql)]


def load(lib: Library, ids: Sequence[int], kind: type[Model]) -> Iterator[Model]:
    """The items or albums with these ids, in this order, a batch in memory at a time."""
    for start in range(0, len(ids), _BATCH):
        batch = [int(id_) for id_ in ids[start : start + _BATCH]]
        found = {one.id: one for one in lib._fetch(kind, IdQuery(batch, kind), NullSort())}
        yield from (found[id_] for id_ in batch if id_ in found)


def paths(lib: Library, ids: Iterable[int] | None = None) -> dict[int, bytes]:
    """The absolute paths of these items, or of all."""
    where = "1" if ids is None else among("id", ids)
    rows = select(lib, f"SELECT id, path FROM items WHERE {where}")
    return {id_: full_path(path) for id_, path in rows}


def full_path(stored: bytes | str | None) -> bytes:
    """A value of the `path` column as `item.path` would give it."""
    return expand_path_from_db(bytestring_path(stored or b""))


def select(lib: Library, sql: str, values: Sequence[Any] = ()) -> list[Any]:
    """The rows of one SELECT."""
    with lib.transaction() as transaction:
        return transaction.query(sql, values)


def among(column: str, ids: Iterable[int]) -> str:
    """An SQL condition. The ids are written out because SQLite limits bound values."""
    return f"{column} IN ({','.join(str(int(id_)) for id_ in ids)})"


class IdQuery(q.Query):
    """Matches any number of ids."""

    def __init__(self, ids: Iterable[int], kind: Kind = Item) -> None:
        self.ids = set(ids)
        self.table = kind._table

    def clause(self) -> tuple[str, Sequence[Any]]:
        return among(f"{self.table}.id", self.ids), ()

    def match(self, obj: Any) -> bool:
        return obj.id in self.ids


def _with_apostrophes(terms: str) -> str:
    """Where the quotes do not pair up, one that follows a letter is an apostrophe: title:Don't."""
    try:
        shlex.split(terms)
    except ValueError:
        return re.sub(r"(?<=\w)'", r"\\'", terms)
    return terms


def _matches(lib: Library, query: q.Query, kind: Kind) -> set[int]:
    """Answer each term by the cheapest means. After one slow term, beets would load everything."""
    where, values = query.clause()
    if where:
        join = kind.relation_join if query.field_names & kind.other_db_fields else ""
        sql = f"SELECT {kind._table}.id FROM {kind._table} {join} WHERE {where}"
        return {row[0] for row in select(lib, sql, values)}
    if isinstance(query, q.AndQuery):
        return set.intersection(*(_matches(lib, term, kind) for term in query.subqueries))
    if isinstance(query, q.OrQuery):
        return set.union(*(_matches(lib, term, kind) for term in query.subqueries))
    if isinstance(query, q.NotQuery):
        return _matches(lib, q.TrueQuery(), kind) - _matches(lib, query.subquery, kind)
    computed = {*kind._getters(), *Album._getters(), *kind._queries}
    if isinstance(query, q.FieldQuery) and query.field_name not in computed | kind.all_db_fields:
        return _attribute_matches(lib, query, kind)
    everything = sorted(_matches(lib, q.TrueQuery(), kind))
    return {one["id"] for one in load(lib, everything, kind) if query.match(one)}  # type: ignore[type-var]


def _attribute_matches(lib: Library, query: q.FieldQuery, kind: Kind) -> set[int]:
    """Try a flexible attribute's query once on each distinct value."""
    field = query.field_name
    values = _attribute_values(lib, field, kind)
    if kind is Item:  # A track inherits its album's attributes.
        inherited = _attribute_values(lib, field, Album)
        sql = f"SELECT id, album_id FROM items WHERE {among('album_id', inherited)}"
        values = {id_: inherited[album] for id_, album in select(lib, sql)} | values

    def passes(stored: Any) -> bool:
        attributes = {} if stored is None else {field: kind._type(field).from_sql(stored)}
        return query.match(kind(**attributes))

    passing = set(filter(passes, set(values.values())))
    found = {id_ for id_, stored in values.items() if stored in passing}
    return found | (_matches(lib, q.TrueQuery(), kind) - values.keys() if passes(None) else set())


def _attribute_values(lib: Library, field: str, kind: Kind) -> dict[int, Any]:
    # The inner SELECT reads only an index. A scan of the table would read every model.
    keyed = f"SELECT id FROM {kind._flex_table} WHERE key = ? COLLATE NOCASE"
    sql = f"SELECT entity_id, value FROM {kind._flex_table} WHERE id IN ({keyed})"
    return dict(select(lib, sql, [field]))
