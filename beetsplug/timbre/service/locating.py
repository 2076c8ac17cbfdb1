"""Finding the tracks of a playlist file in the library."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from beetsplug.timbre import m3u
from beetsplug.timbre.service import Service


class Locator:
    """A relative line may start at the playlist, at `relative_to`, or at the music, as MPD's do."""

    def __init__(self, service: Service, style: m3u.Style, playlist: Path) -> None:
        self._style = style
        music = os.fsdecode(service.store.lib.directory)
        folders = str(playlist.absolute().parent), style.relative_to, music
        self._folders = [folder for folder in folders if folder]
        self._by_path = {os.fsdecode(path): id_ for path, id_ in service.store.paths().items()}
        self._ids = set(self._by_path.values())

    def find_all(self, playlist: m3u.Playlist) -> dict[str, int | None]:
        """The id for each line, or None if it is not in the library."""
        return {
            line: self._find(line) for line in dict.fromkeys(e.location for e in playlist.entries)
        }

    def _find(self, location: str) -> int | None:
        if (id_ := self._style.item_id(location)) in self._ids:
            return id_
        readings = list(dict.fromkeys(m3u.readings(location, self._folders, self._style.prefix)))
        for search in self._by_path.get, self._by_another_name:
            for path in readings:
                with suppress(OSError, ValueError):  # No file can have such a name.
                    if id_ := search(os.fsdecode(path.encode(errors="surrogateescape"))):
                        return id_
        return None

    def _by_another_name(self, path: str) -> int | None:
        """The same file through a link, in another case, or with its accents stored apart."""
        for form in "NFC", "NFD":
            if id_ := self._by_path.get(normalize(form, path)):
                return id_
        for known in self._by_name.get(_plain_name(path), []) if Path(path).exists() else []:
            with suppress(OSError):
                if Path(path).samefile(known):
                    return self._by_path[known]
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in filter(None, self._by_path):
            names[_plain_name(path)].append(path)
        return names


def _plain_name(path: str) -> str:
    return normalize("NFC", os.path.basename(path)).casefold()  # noqa: PTH119
