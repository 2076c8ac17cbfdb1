"""Where `beet simplaylist` reads a list from, and how it prints or writes one."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from optparse import Values
from pathlib import Path

from beets.library import Item
from beets.ui import UserError

from beetsplug.timbre import m3u
from beetsplug.timbre.commands.common import check_output, print_formatted, write_output
from beetsplug.timbre.console import note, print_json
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.locating import Locator
from beetsplug.timbre.store.matching import load

_STRANGERS_NAMED = 100


class PlaylistFiles:
    def __init__(self, service: Service, options: Values) -> None:
        self._service, self._options, settings = service, options, service.settings
        self._style = m3u.Style(
            settings.relative_to and _absolute(settings.relative_to),
            settings.prefix,
            settings.forward_slash,
            settings.urlencode,
            settings.uri_format,
        )
        self._source_folder = Path.cwd()
        self._target = None if options.file in (None, "-") else self._path(options.file)
        if self._target:
            check_output(self._target, "a playlist", m3u.SUFFIXES, self._target_is_playlist)

    def read(self, name: str) -> tuple[m3u.Playlist, list[int | None]]:
        """A playlist from here or from `playlist_dir`, and its ids: None outside the library."""
        file = Path(name) if os.access(name, os.F_OK) else self._path(name)
        playlist, self._source_folder = m3u.read(file), file.absolute().parent
        if not playlist.entries:
            raise UserError(f"the playlist {file} has no entries")
        ids = Locator(self._service, self._style, file).find_all(playlist)
        strangers = [location for location, id_ in ids.items() if id_ is None]
        for location in strangers[:_STRANGERS_NAMED]:
            is_garbled = re.search("[\udc80-\udcff]", location)
            hint = " (is the playlist saved as UTF-8?)" if is_garbled else ""
            note(f"Not in the library: {location}{hint}")
        if len(strangers) > _STRANGERS_NAMED:
            note(f"Not in the library: {len(strangers) - _STRANGERS_NAMED:,} more.")
        return playlist, [ids[entry.location] for entry in playlist.entries]

    def deliver(
        self, tracks: Sequence[tuple[int | None, float | None]], old: m3u.Playlist | None = None
    ) -> None:
        """Print or write ids with their distances. `old` has a pruned list's entry for each."""
        options, ids = self._options, [id_ for id_, _ in tracks]
        loaded = {item.id: item for item in load(self._service.store, filter(None, ids))}
        items = [loaded.get(id_) for id_ in ids]
        old = old or m3u.Playlist([m3u.Entry("")] * len(ids))
        prints = options.json or options.path or options.format
        if options.file == "-" or (options.output and not self._target and not prints):
            return _print_bytes(self._render(items, old, Path.cwd()))
        if self._target:
            if not tracks:
                raise UserError(f"no track is left, so {self._target} was not written")
            write_output(self._target, self._render(items, old, self._target.absolute().parent))
            note(f"Wrote {plural(len(tracks), 'track')} to {self._target}")
        if prints or not self._target:
            for item, entry, (_, distance) in zip(items, old.entries, tracks, strict=True):
                self._print(item, entry, distance)
        return None

    def _path(self, name: str) -> Path:
        if not name:
            raise UserError("the name of a playlist file cannot be empty")
        folder = self._service.settings.playlist_dir
        return Path(_absolute(folder) if folder else "", os.path.expanduser(name))  # noqa: PTH111

    def _target_is_playlist(self) -> bool:
        """Almost any text can be read as M3U, so it must be empty or list only known tracks."""
        assert self._target
        try:
            ids = Locator(self._service, self._style, self._target).find_all(m3u.read(self._target))
        except UserError:
            return False
        return all(ids.values()) if ids else not self._target.stat().st_size

    def _print(self, item: Item | None, entry: m3u.Entry, distance: float | None) -> None:
        path = os.fsdecode(item.path) if item else entry.location
        if self._options.json:
            rounded = distance and round(distance, 7)
            print_json({"id": item.id if item else None, "path": path, "distance": rounded})
        elif item and not self._options.path:
            print_formatted(item, self._options.format or "", distance)
        else:
            line = m3u.Entry(m3u.Style().location(0, path) if item else path)
            _print_bytes(m3u.render(m3u.Playlist([line]), extended=False))

    def _render(self, items: list[Item | None], old: m3u.Playlist, folder: Path) -> bytes:
        pairs = zip(items, old.entries, strict=True)
        entries = [self._entry(item, entry, folder) for item, entry in pairs]
        keeps_comments = old.has_comments and not self._options.output
        extended = self._service.settings.output == "extm3u" or keeps_comments
        return m3u.render(replace(old, entries=entries), extended=extended)

    def _entry(self, item: Item | None, old: m3u.Entry, folder: Path) -> m3u.Entry:
        """A pruned list keeps its comments, and its lines too where they still lead to the file."""
        if item is None:
            moved = self._source_folder / old.location
            if self._source_folder == folder or not os.path.exists(moved):  # noqa: PTH110
                return old
            return replace(old, location=m3u.Style().location(0, os.path.normpath(moved)))
        path = os.fsdecode(item.path)
        holds = self._style == m3u.Style() and os.path.normpath(folder / old.location) == path
        name = " - ".join(filter(None, [item.artist, item.title])) or Path(path).stem
        location = old.location if holds else self._style.location(item["id"], path)
        return m3u.Entry(location, old.comments or (m3u.info_line(item.length, name),))


def _absolute(folder: str) -> str:
    return os.path.abspath(os.path.expanduser(folder))  # noqa: PTH100, PTH111


def _print_bytes(data: bytes) -> None:
    """beets' own printing would replace the bytes of a file name that are not text."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
