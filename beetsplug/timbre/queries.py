"""The query term `sounds_like:SEEDQUERY`, and the field `similarity` to sort its matches by."""

from collections.abc import Sequence
from typing import Any, ClassVar

from beets import config
from beets.dbcore.query import FieldQuery
from beets.library import Album, Item, Library
from beets.plugins import BeetsPlugin

from beetsplug.timbre import selection

TERM = "sounds_like"
FIELD = "similarity"


class _Answers:
    """What the terms of this process have matched. beets gives a query no library of its own."""

    def __init__(self) -> None:
        self.lib: Library | None = None
        self.importing = False
        self.similarity: dict[tuple[type, int], float] = {}
        self._known: dict[tuple[type, str], tuple[int, dict[int, float]]] = {}
        self._depth = 0

    def get(self, kind: selection.Kind, pattern: str, *, fresh: bool) -> dict[int, float]:
        """The matches of a term. `fresh`: work them out again if the library has changed."""
        from beetsplug.timbre.playlists.sounds_like import similarities

        if self.lib is None:
            return {}
        revision, found = self._known.get((kind, pattern), (None, {}))
        if revision is None or (fresh and revision != self.lib.revision):
            self._depth += 1
            try:  # A term within `exclude` cannot itself wait for `exclude`.
                found = similarities(
                    self.lib, pattern, albums=kind is Album, exclude=self._depth == 1
                )
            finally:
                self._depth -= 1
            if not self._depth:
                self._known[kind, pattern] = self.lib.revision, found
        return found


_answers = _Answers()


class TracksSoundingLike(FieldQuery[str]):
    kind: ClassVar[selection.Kind] = Item

    def __init__(self, field_name: str, pattern: str, fast: bool = True) -> None:
        super().__init__(field_name, pattern, fast)
        selection.parse(pattern)  # A mistake shows now, where smartplaylist expects it.

    def clause(self) -> tuple[str, Sequence[Any]]:
        found = _answers.get(self.kind, self.pattern, fresh=True)
        _answers.similarity.update({(self.kind, id_): value for id_, value in found.items()})
        return selection.IdQuery(found, self.kind).clause()

    def match(self, obj: Any) -> bool:
        if _answers.importing:
            # smartplaylist asks whether each new track concerns a playlist. Any may, and "yes"
            # puts the work off to the end of the import. It must not choose a track's folder.
            return not any(TERM in query for query in config["paths"].keys())  # noqa: SIM118
        found = _answers.get(self.kind, self.pattern, fresh=False)
        if obj.id in found:
            _answers.similarity[self.kind, obj.id] = found[obj.id]
        return obj.id in found


class AlbumsSoundingLike(TracksSoundingLike):
    kind = Album


def attach(plugin: BeetsPlugin) -> None:
    """Give the plugin its query term and its sort field."""
    plugin.item_queries = {TERM: TracksSoundingLike}  # type: ignore[attr-defined]
    plugin.album_queries = {TERM: AlbumsSoundingLike}  # type: ignore[attr-defined]
    plugin.template_fields[FIELD] = plugin.album_template_fields[FIELD] = _similarity
    plugin.register_listener("library_opened", _library_opened)
    plugin.register_listener("import_begin", _import_began)
    plugin.register_listener("import", _import_ended)


def _similarity(one: Any) -> Any:
    return _answers.similarity.get((type(one), one.id), 0.0)


def _library_opened(lib: Library) -> None:
    _answers.lib = lib


def _import_began(**_: Any) -> None:
    _answers.importing = True


def _import_ended(**_: Any) -> None:
    _answers.importing = False
