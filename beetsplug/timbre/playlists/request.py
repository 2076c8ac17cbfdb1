"""One run of `beet simplaylist`: its options, settled against the configuration."""

import math
import os
from collections.abc import Iterable
from optparse import Values
from pathlib import Path
from typing import Any

from beets.library import Item, Library
from beets.ui import UserError

from beetsplug.timbre import m3u, selection, settings
from beetsplug.timbre.console import note
from beetsplug.timbre.playlists.shelf import Shelf, excluded_ids
from mixcore.novelty.reject import DEFAULT_S
from mixcore.playlist.programme import Length
from mixcore.playlist.sequencer import Rules


class Request:
    def __init__(self, lib: Library, options: Values) -> None:
        self.lib, self.options, self.settings = lib, options, settings.load()
        self.style = m3u.Style(
            self._folder("relative_to"),
            *map(self.setting, ("prefix", "forward_slash", "urlencode", "uri_format")),
        )
        unlike = None if options.unlike is None else selection.matching_ids(lib, options.unlike)
        only = None if options.pool is None else selection.matching_ids(lib, options.pool)
        self.shelf = Shelf(
            lib,
            barred=[*excluded_ids(lib, self.settings.exclude), *(unlike or ())],
            only=only,
            albums=bool(options.album),
            likelihood=options.distance == "likelihood",
        )
        if only is not None:
            self.shelf.modelled(only, "--from")
        self._unlike = None if unlike is None else self.shelf.modelled(unlike, "--unlike")

    def setting(self, key: str) -> Any:
        """An option's value, or else that of the setting of the same name."""
        given = getattr(self.options, key)
        return getattr(self.settings, key) if given is None else given

    def rules(self, default_count: float, variety: int | None = None) -> Rules:
        options = self.options
        count = options.number or (math.inf if options.time else default_count)
        tolerance = 1.0 if options.tolerance is None else options.tolerance
        return Rules(
            Length(count, 60 * (options.time or math.inf)),
            self.setting("artist_gap"),
            self.setting("album_gap"),
            tolerance=None if options.keep_outliers else tolerance,
            ratio_s=options.ensure_value("s", DEFAULT_S) if options.rule else options.s,
            unlike=None if self._unlike is None else self.shelf.rows(self._unlike),
            variety=variety,
        )

    def playlist_path(self, name: str) -> Path:
        """Where a playlist of this name belongs."""
        if not name:
            raise UserError("the name of a playlist file cannot be empty")
        return Path(self._folder("playlist_dir") or "", os.path.expanduser(name))  # noqa: PTH111

    def names(self, item_ids: Iterable[int]) -> list[str]:
        """The tracks as messages name them."""
        return [
            f"{item.artist} - {item.title}" if item.title else os.fsdecode(item.path)
            for item in selection.load(self.lib, list(item_ids), Item)
        ]

    def explain(self, reasons: dict[int, str]) -> None:
        """Say why each of these tracks was left out, if the user asked."""
        if self.options.explain:
            for name, reason in zip(self.names(reasons), reasons.values(), strict=False):
                note(f"Left out {name}: {reason}.")
            if not reasons:
                note("Nothing was left out.")

    def _folder(self, key: str) -> str | None:
        folder = self.setting(key)
        return os.path.abspath(os.path.expanduser(folder)) if folder else None  # noqa: PTH100, PTH111
