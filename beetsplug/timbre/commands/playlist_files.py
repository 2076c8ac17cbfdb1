"""Where `beet simplaylist` reads a list from, and how it prints or writes one."""

import os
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

_UNCLEAR_NAMED = 100
_MEANINGS_NAMED = 3


class PlaylistFiles:
    def __init__(self, service: Service, options: Values) -> None:
        self._service, self._options = service, options
        self._source_folder = Path.cwd()
        self._target = None if options.file in (None, "-") else self._path(options.file)
        if self._target:
            check_output(self._target, "a playlist", m3u.SUFFIXES, self._target_is_playlist)

    def read(
        self, name: str, *, may_be_empty: bool = False
    ) -> tuple[m3u.Playlist, list[int | None]]:
        """A playlist from here or from `playlist_dir`, and its ids: None outside the library."""
        file = Path(name) if name == "-" or os.access(name, os.F_OK) else self._path(name)
        playlist = m3u.read(None) if name == "-" else self._read_file(file)
        self._source_folder = file.absolute().parent
        if not (playlist.entries or may_be_empty):
            raise UserError(f"the playlist {file} has no entries")
        found = self._locate(playlist, file)
        unclear = [location for location, ids in found.items() if len(ids) != 1]
        for location in unclear[:_UNCLEAR_NAMED]:
            note(self._doubt(location, found[location]))
        if len(unclear) > _UNCLEAR_NAMED:
            note(f"Not in the library, or ambiguous: {len(unclear) - _UNCLEAR_NAMED:,} more.")
        meanings = (found[entry.location] for entry in playlist.entries)
        return playlist, [ids[0] if len(ids) == 1 else None for ids in meanings]

    def ids(self, names: list[str] | None, *, may_be_empty: bool = False) -> list[int]:
        """The library's tracks in any of these playlists."""
        lists = (self.read(name, may_be_empty=may_be_empty)[1] for name in names or ())
        return sorted({id_ for ids in lists for id_ in ids if id_})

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

    def _style(self, folder: Path) -> m3u.Style:
        """How paths are written in a playlist that lies in this folder."""
        settings = self._service.settings
        named = {"playlist": str(folder), "library": os.fsdecode(self._service.store.lib.directory)}
        start = settings.relative_to and _absolute(
            named.get(settings.relative_to, settings.relative_to)
        )
        return m3u.Style(
            start, settings.prefix, settings.forward_slash, settings.urlencode, settings.uri_format
        )

    def _locate(self, playlist: m3u.Playlist, file: Path) -> dict[str, list[int]]:
        return Locator(self._service, self._style(file.absolute().parent), file).find_all(playlist)

    def _doubt(self, location: str, ids: list[int]) -> str:
        if not ids:
            return f"Not in the library: {location}"
        paths = map(os.fsdecode, self._service.store.locations(ids[:_MEANINGS_NAMED]).values())
        some = " or ".join(paths)
        return f"Ambiguous: {location} could be any of {len(ids):,} tracks, such as {some}"

    def _read_file(self, file: Path) -> m3u.Playlist:
        database = self._service.store.file
        # Merely opening and closing the database would drop SQLite's locks on it.
        if database and os.access(file, os.F_OK) and file.samefile(database):
            raise UserError(f"{file} is the library's database, not a playlist")
        return m3u.read(file)

    def _target_is_playlist(self) -> bool:
        """Almost any text can be read as M3U, so it must be empty or list only known tracks."""
        assert self._target
        try:
            ids = self._locate(self._read_file(self._target), self._target)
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
        style = self._style(folder)
        entries = [self._entry(item, entry, folder, style) for item, entry in pairs]
        keeps_comments = old.has_comments and not self._options.output
        extended = self._service.settings.output == "extm3u" or keeps_comments
        return m3u.render(replace(old, entries=entries), extended=extended)

    def _entry(
        self, item: Item | None, old: m3u.Entry, folder: Path, style: m3u.Style
    ) -> m3u.Entry:
        """A pruned list keeps its comments, and its lines too where they still lead to the file."""
        if item is None:
            moved = self._source_folder / old.location
            if self._source_folder == folder or not os.path.exists(moved):  # noqa: PTH110
                return old
            return replace(old, location=m3u.Style().location(0, os.path.normpath(moved)))
        path = os.fsdecode(item.path)
        holds = style == m3u.Style() and os.path.normpath(folder / old.location) == path
        name = " - ".join(filter(None, [item.artist, item.title])) or Path(path).stem
        location = old.location if holds else style.location(item["id"], path)
        return m3u.Entry(location, old.comments or (m3u.info_line(item.length, name),))


def _absolute(folder: str) -> str:
    return os.path.abspath(os.path.expanduser(folder))  # noqa: PTH100, PTH111


def _print_bytes(data: bytes) -> None:
    """beets' own printing would replace the bytes of a file name that are not text."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
