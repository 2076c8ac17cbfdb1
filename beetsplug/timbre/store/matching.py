"""From beets queries to ids and back, without building objects that nobody looks at."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from beets.dbcore import query as q
from beets.dbcore.sort import NullSort
from beets.library import Album, Item, parse_query_parts, parse_query_string

from beetsplug.timbre.store.database import Kind, Store, among, batches

# A string is split as a shell would split it; a sequence is a command's own arguments.
Terms = str | Sequence[str]


class IdQuery(q.Query):
    """Matches any number of ids."""

    def __init__(self, ids: Iterable[int], kind: Kind = Item) -> None:
        self.ids = set(ids)
        self.table = kind._table

    def clause(self) -> tuple[str, Sequence[Any]]:
        return among(f"{self.table}.id", self.ids), ()

    def match(self, obj: Any) -> bool:
        return obj.id in self.ids


class _LateIds:
    """sqlite3 asks an object for its value only when the statement runs."""

    def __init__(self, ids: Callable[[], list[int]]) -> None:
        self._ids = ids

    def __conform__(self, protocol: object) -> str:
        return json.dumps(self._ids())


def late_id_clause(
    kind: Kind, ids: Callable[[], list[int]], *, negated: bool
) -> tuple[str, Sequence[Any]]:
    """A clause for ids that are known only once all of a query's terms have made their clauses."""
    sql = f"{kind._table}.id {'NOT IN' if negated else 'IN'} (SELECT value FROM json_each(?))"
    return sql, [_LateIds(ids)]


def unknown() -> bool:
    """What a term's `match` returns to match nothing, even after `^`, like SQL's NULL.

    beets does not tell a term that it is negated. Only its caller shows that.
    """
    return isinstance(sys._getframe(2).f_locals.get("self"), q.NotQuery)


def parse(terms: Terms, kind: Kind = Item) -> tuple[q.Query, Any]:
    """The query and its sort. beets reports the InvalidQueryError of a bad one in a line."""
    try:
        if isinstance(terms, str):
            return parse_query_string(_with_apostrophes(terms), kind)
        return parse_query_parts(terms, kind)
    except q.InvalidQueryArgumentValueError as error:
        raise q.InvalidQueryError(terms, error) from error


def matching_ids(store: Store, terms: Terms, kind: Kind = Item, listed: bool = False) -> list[int]:
    """The ids of the matches: ascending, or if `listed` in the order of `beet ls`."""
    lib = store.lib
    with lib.music_dir_context():
        query, sort = parse(terms, kind)
        sort = sort or (lib.get_default_item_sort if kind is Item else lib.get_default_album_sort)()
        order = sort.order_clause() or "id"
        sorts_in_sql = not sort.is_slow() and f"{kind._relation._table}." not in order
        if not _can_split(query, kind) or (listed and not sorts_in_sql):
            ids = [one["id"] for one in lib._fetch(kind, query, sort)]
            return ids if listed else sorted(ids)
        found = _matches(store, query, kind)
    if not listed:
        return sorted(found)
    sql = f"SELECT id FROM {kind._table} WHERE {among('id', found)} ORDER BY {order}"
    return [id_ for (id_,) in store.select(sql)]


def load(store: Store, ids: Iterable[int], kind: Kind = Item) -> Iterator[Any]:
    """The items or albums with these ids, in this order, a batch in memory at a time."""
    for batch in batches(map(int, ids)):
        found = {one.id: one for one in store.lib._fetch(kind, IdQuery(batch, kind), NullSort())}
        yield from (found[id_] for id_ in batch if id_ in found)


def _with_apostrophes(terms: str) -> str:
    """Where the quotes do not pair up, one that follows a letter is an apostrophe: title:Don't."""
    try:
        shlex.split(terms)
    except ValueError:
        return re.sub(r"(?<=\w)'", r"\\'", terms)
    return terms


def _can_split(query: q.Query, kind: Kind) -> bool:
    """Is each term one for SQL, or one of beets' own on a flexible attribute?

    Another plugin's term may depend on which tracks it is shown, as the limit plugin's `<3` does.
    """
    if query.clause()[0]:
        return True
    if isinstance(query, q.CollectionQuery):
        return all(_can_split(term, kind) for term in query.subqueries)
    if isinstance(query, q.NotQuery):
        return _can_split(query.subquery, kind)
    others = {*kind._getters(), *Album._getters(), *kind._queries, *kind.all_db_fields}
    is_builtin = type(query).__module__ == q.__name__
    return is_builtin and isinstance(query, q.FieldQuery) and query.field_name not in others


def _matches(store: Store, query: Any, kind: Kind) -> set[int]:
    """Answer each term by the cheapest means. After one slow term, beets would load everything."""
    where, values = query.clause()
    if where:
        join = kind.relation_join if query.field_names & kind.other_db_fields else ""
        sql = f"SELECT {kind._table}.id FROM {kind._table} {join} WHERE {where}"
        return {id_ for (id_,) in store.select(sql, values)}
    if isinstance(query, q.CollectionQuery):
        combine = set.intersection if isinstance(query, q.AndQuery) else set.union
        return combine(*(_matches(store, term, kind) for term in query.subqueries))
    if isinstance(query, q.NotQuery):
        return _matches(store, q.TrueQuery(), kind) - _matches(store, query.subquery, kind)
    return _attribute_matches(store, query, kind)


def _attribute_matches(store: Store, query: q.FieldQuery, kind: Kind) -> set[int]:
    """Try a flexible attribute's query once on each distinct value."""
    field = query.field_name
    values = store.attribute(field, kind)
    if kind is Item:  # A track inherits its album's attributes.
        inherited = store.attribute(field, Album)
        tracks = store.album_tracks(inherited)
        values = {id_: inherited[album] for album in tracks for id_ in tracks[album]} | values

    def passes(stored: Any) -> bool:
        attributes = {} if stored is None else {field: kind._type(field).from_sql(stored)}
        return query.match(kind(**attributes))

    passing = set(filter(passes, set(values.values())))
    failing = {id_ for id_, stored in values.items() if stored not in passing}
    return (_matches(store, q.TrueQuery(), kind) if passes(None) else set(values)) - failing
