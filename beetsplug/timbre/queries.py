"""The query term `sounds_like:SEEDQUERY`, and the field `similarity` to sort its matches by."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from beets.dbcore.query import FieldQuery, NumericQuery
from beets.library import Album, Item, Library
from beets.plugins import BeetsPlugin

from beetsplug.timbre import settings
from beetsplug.timbre.console import Console, note
from beetsplug.timbre.store import matching
from beetsplug.timbre.store.database import Kind

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service

TERM = "sounds_like"
FIELD = "similarity"
_ANSWERS_KEPT = 256

# Each thread has its own, so that the requests of `beet web` do not see each other's.
_similarities: ContextVar[dict[tuple[type, int], float]] = ContextVar("similarities")
_last_term: ContextVar["TracksSoundingLike"] = ContextVar("last_term")
_within_term = ContextVar("within_term", default=False)


class _Answers:
    """What this process's terms have matched. beets gives a query no library of its own."""

    def __init__(self) -> None:
        self.lib: Library | None = None
        self.importing = False
        self._known: dict[tuple[type, str], tuple[tuple[int, int], dict[int, float]]] = {}

    def get(self, kind: Kind, pattern: str, *, own_writes_count: bool) -> dict[int, float]:
        """The matches of a term, worked out again if the library has changed."""
        if self.lib is None:
            return {}
        service = _service(self.lib)
        version = service.store.version()
        then, found = self._known.get((kind, pattern), (None, {}))
        if then is None or then[0] != version[0] or (own_writes_count and then != version):
            found = _work_out(service, kind, pattern)
            if len(self._known) > _ANSWERS_KEPT:
                self._known.clear()
            if not _within_term.get():
                self._known[kind, pattern] = version, found
        _similarities.set(similarities := _similarities.get({}))
        similarities.update({(kind, id_): value for id_, value in found.items()})
        return found


_answers = _Answers()


class TracksSoundingLike(FieldQuery[str]):
    kind: ClassVar[Kind] = Item

    def __init__(self, field_name: str, pattern: str, fast: bool = True) -> None:
        super().__init__(field_name, pattern, fast)
        matching.parse(pattern)  # A mistake shows now, where smartplaylist expects it.
        _last_term.set(self)

    def clause(self) -> tuple[str, Sequence[Any]]:
        found = _answers.get(self.kind, self.pattern, own_writes_count=True)
        return matching.IdQuery(found, self.kind).clause()

    def match(self, obj: Any) -> bool:
        if _answers.importing:  # New music is not in the index yet.
            return matching.unknown()
        if not isinstance(obj, self.kind):
            return False
        # `beet move` asks about each track between its own writes, which change no answer.
        return obj.id in _answers.get(self.kind, self.pattern, own_writes_count=False)


class AlbumsSoundingLike(TracksSoundingLike):
    kind = Album


class TrackSimilarity(NumericQuery):
    """A range of `similarity`, on either side of the `sounds_like:` term that gives it values."""

    kind: ClassVar[Kind] = Item

    def clause(self) -> tuple[str, Sequence[Any]]:
        return matching.late_id_clause(self.kind, self._exceptions, negated=self._includes(0))

    def match(self, obj: Any) -> bool:
        if _answers.importing:
            return matching.unknown()
        if not _similarities.get({}) and (term := _last_term.get(None)):
            term.match(obj)  # It comes later in the query, and has not been asked yet.
        return self._includes(_similarity(obj))

    def _includes(self, value: float) -> bool:
        return super().match({self.field_name: value})  # type: ignore[arg-type]

    def _exceptions(self) -> list[int]:
        """The ids that do not share the fate of all the music whose similarity is 0."""
        known = _similarities.get({}).items()
        usual = self._includes(0)
        return [
            id_ for (kind, id_), one in known if kind is self.kind and self._includes(one) != usual
        ]


class AlbumSimilarity(TrackSimilarity):
    kind = Album


def attach(plugin: BeetsPlugin) -> None:
    """Give the plugin its query term and its sort field."""
    plugin.item_queries = {TERM: TracksSoundingLike, FIELD: TrackSimilarity}  # type: ignore[attr-defined]
    plugin.album_queries = {TERM: AlbumsSoundingLike, FIELD: AlbumSimilarity}  # type: ignore[attr-defined]
    plugin.template_fields[FIELD] = plugin.album_template_fields[FIELD] = _similarity
    plugin.register_listener(
        "library_opened", lambda **event: setattr(_answers, "lib", event["lib"])
    )
    plugin.register_listener("import_begin", lambda **_: setattr(_answers, "importing", True))
    plugin.register_listener("import", lambda **_: setattr(_answers, "importing", False))


@cache
def _service(lib: Library) -> "Service":
    from beetsplug.timbre.service import Service

    return Service(lib, settings.load(), Console())


def _work_out(service: "Service", kind: Kind, pattern: str) -> dict[int, float]:
    from beetsplug.timbre.index import NoMusicError
    from beetsplug.timbre.service.playlist import sounds_like

    is_nested, token = _within_term.get(), _within_term.set(True)
    try:
        # `exclude` may itself hold a term.
        return sounds_like(service, pattern, albums=kind is Album, exclude=not is_nested)
    except NoMusicError as error:
        # One saved playlist whose seed is gone must not stop the others from being written.
        note(f"sounds_like matches nothing: {error}")
        return {}
    finally:
        _within_term.reset(token)


def _similarity(one: Any) -> Any:
    return _similarities.get({}).get((type(one), one.id), 0.0)
