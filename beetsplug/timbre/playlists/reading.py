"""Finds the tracks of a playlist file in the library."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from beets.dbcore.pathutils import normalize_path_for_db
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import m3u, selection
from beetsplug.timbre.console import note
from beetsplug.timbre.playlists.request import Request

_STRANGERS_NAMED = 100


@dataclass(frozen=True)
class Source:
    """A playlist file's entries, and the id of each, or None where it is not in the library."""

    file: Path
    entries: list[m3u.Entry]
    ids: list[int | None]


def read_playlist(request: Request, name: str) -> Source:
    """Read a playlist from here or from `playlist_dir`, and name the entries that are strangers."""
    file = Path(name) if name and os.path.exists(name) else request.playlist_path(name)  # noqa: PTH110
    entries = m3u.read(file)
    if not entries:
        raise UserError(f"the playlist {file} has no entries")
    locator = _Locator(request.lib, request.style, file.absolute().parent)
    found = {
        location: locator.find(location) for location in dict.fromkeys(e.location for e in entries)
    }
    strangers = [location for location, id_ in found.items() if id_ is None]
    for location in strangers[:_STRANGERS_NAMED]:
        hint = (
            " (is the playlist saved as UTF-8?)" if re.search("[\udc80-\udcff]", location) else ""
        )
        note(f"Not in the library: {location}{hint}")
    if len(strangers) > _STRANGERS_NAMED:
        note(f"Not in the library: {len(strangers) - _STRANGERS_NAMED:,} more.")
    return Source(file, entries, [found[entry.location] for entry in entries])


class _Locator:
    """A relative line may start at the playlist, at `relative_to`, or at the music, as MPD's do."""

    def __init__(self, lib: Library, style: m3u.Style, folder: Path) -> None:
        self._style = style
        folders = str(folder), style.relative_to, os.fsdecode(lib.directory)
        self._folders = [folder for folder in folders if folder]
        self._by_path = dict(selection.select(lib, "SELECT CAST(path AS BLOB), id FROM items"))

    def find(self, location: str) -> int | None:
        if (id_ := self._style.item_id(location)) and id_ in self._ids:
            return id_
        readings = list(dict.fromkeys(m3u.readings(location, self._folders, self._style.prefix)))
        for search in self._exactly, self._by_another_name:
            for path in readings:
                with suppress(OSError, ValueError):  # No file can have such a name.
                    if id_ := search(os.fsdecode(path.encode(errors="surrogateescape"))):
                        return id_
        return None

    def _exactly(self, path: str) -> int | None:
        encoded = os.fsencode(path)
        return self._by_path.get(normalize_path_for_db(encoded)) or self._by_path.get(encoded)

    def _by_another_name(self, path: str) -> int | None:
        """The same file through a link, in another case, or with its accents stored apart."""
        for spelling in dict.fromkeys(normalize(form, path) for form in ("NFC", "NFD")):
            if id_ := self._exactly(spelling):
                return id_
        if Path(path).exists():
            for stored in self._by_name.get(_plain_name(path), []):
                with suppress(OSError):
                    if Path(path).samefile(os.fsdecode(selection.full_path(stored))):
                        return self._by_path[stored]
        return None

    @cached_property
    def _ids(self) -> set[int]:
        return set(self._by_path.values())

    @cached_property
    def _by_name(self) -> dict[str, list[bytes]]:
        names = defaultdict(list)
        for stored in filter(None, self._by_path):
            names[_plain_name(os.fsdecode(stored))].append(stored)
        return names


def _plain_name(path: str) -> str:
    return normalize("NFC", os.path.basename(path)).casefold()  # noqa: PTH119
