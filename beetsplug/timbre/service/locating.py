"""Finding the tracks of a playlist file in the library, wherever the list was made."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path
from unicodedata import normalize

from beetsplug.timbre import m3u
from beetsplug.timbre.service import Service

# A path that ends in the same artist, album and file is the same track. Less could be chance.
_SURE_ENDING = 3


class Locator:
    """A relative line may start at the playlist, at `relative_to`, or at the music, as MPD's do."""

    def __init__(self, service: Service, style: m3u.Style, playlist: Path) -> None:
        self._style = style
        self._music = os.fsdecode(service.store.lib.directory)
        beside = str(playlist.absolute().parent), str(Path(os.path.realpath(playlist)).parent)
        self._folders = list(dict.fromkeys(filter(None, [*beside, style.relative_to, self._music])))
        self._by_path = {os.fsdecode(path): id_ for path, id_ in service.store.paths().items()}
        self._ids = set(self._by_path.values())

    def find_all(self, playlist: m3u.Playlist) -> dict[str, list[int]]:
        """The ids that each line may mean: none if it is not in the library, or several."""
        lines = dict.fromkeys(entry.location for entry in playlist.entries)
        sure = {line: self._by_place(line) or self._by_ending(line, _SURE_ENDING) for line in lines}
        # A list from a copy with other folders has shorter endings in common. They count only if
        # they explain much of the list, since any two libraries share an "01 Intro.mp3".
        for enough in range(_SURE_ENDING, 0, -1):
            found = {line: ids or self._by_ending(line, enough) for line, ids in sure.items()}
            if 2 * sum(map(bool, found.values())) >= len(found):
                return found
        return sure

    def _by_place(self, location: str) -> list[int]:
        if (id_ := self._style.item_id(location)) and id_ in self._ids:
            return [id_]
        readings = list(dict.fromkeys(m3u.readings(location, self._folders, self._style.prefix)))
        for search in self._by_path.get, self._through_links:
            for path in readings:
                with suppress(OSError, ValueError):  # No file can have such a name.
                    if id_ := search(os.fsdecode(path.encode(errors="surrogateescape"))):
                        return [id_]
        return []

    def _through_links(self, path: str) -> int | None:
        for known in self._by_name.get(_plain(Path(path).name), []) if Path(path).exists() else []:
            with suppress(OSError):
                if Path(path).samefile(known):
                    return self._by_path[known]
        return None

    def _by_ending(self, location: str, enough: int) -> list[int]:
        """The tracks whose paths share the most with the end of a line, in any letter case.

        That must be `enough` names, or all of the line, or all that is below the music folder.
        """
        shared: dict[int, int] = {}
        for names in filter(None, map(_names, m3u.spellings(location, self._style.prefix))):
            for path in self._by_name.get(names[0], []):
                count = sum(takewhile(bool, map(eq, names, _names(path))))
                below_music = _names(path.removeprefix(self._music + os.sep))
                if count >= min(enough, len(names), len(below_music)):
                    shared[self._by_path[path]] = max(count, shared.get(self._by_path[path], 0))
        most = max(shared.values(), default=0)
        return [id_ for id_, count in shared.items() if count == most]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in filter(None, self._by_path):
            paths[_plain(os.path.basename(path))].append(path)  # noqa: PTH119 (Path is slower)
        return paths


def _names(path: str) -> list[str]:
    """The names in a path, from the file upward, without a drive."""
    names = re.sub(r"^[a-z]:(?=/)", "", _plain(path).replace(os.sep, "/")).split("/")
    return [name for name in reversed(names) if name not in ("", ".", "..")]


def _plain(text: str) -> str:
    return normalize("NFC", text).casefold()
