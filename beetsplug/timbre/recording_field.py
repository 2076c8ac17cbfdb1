"""The computed field `timbre_recording`: the lowest id among a track or album and its copies.

It is never empty. `beet duplicates` drops an empty value from its keys, and would then match
tracks by their other keys alone.
"""

import math
import time
from typing import TYPE_CHECKING

from beets.library import Album, Item, Library
from beets.plugins import BeetsPlugin
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.commands.common import open_service
from beetsplug.timbre.console import Console
from beetsplug.timbre.reporting import plural

if TYPE_CHECKING:
    from beetsplug.timbre.service.recordings import Copies

# `beet duplicates --delete` asks again after each of its own writes, so an answer outlives a write.
# It expires for the sake of programs that stay open, such as `beet web`.
_KEPT_SECONDS = 60


def attach(plugin: BeetsPlugin) -> None:
    field = _Field()
    plugin.template_fields[fields.RECORDING] = field.value
    plugin.album_template_fields[fields.RECORDING] = field.value
    plugin.register_listener("library_opened", field.opened)


class _Field:
    """Nothing is worked out until a command asks for a value."""

    def __init__(self) -> None:
        self._lib: Library | None = None
        self._copies: Copies | None = None
        self._expires = -math.inf
        self._console = Console(repeats=False)

    def opened(self, lib: Library) -> None:
        self._lib, self._expires = lib, -math.inf

    def value(self, music: Item | Album) -> int | None:
        if self._lib is None or music.id is None:
            return music.id
        if time.monotonic() > self._expires:
            self._copies = self._find(self._lib)
            self._expires = time.monotonic() + _KEPT_SECONDS
        if self._copies is None:
            return music.id
        firsts = self._copies.albums if isinstance(music, Album) else self._copies.tracks
        return firsts.get(music.id, music.id)

    def _find(self, lib: Library) -> "Copies | None":
        from beetsplug.timbre.service.recordings import Copies

        try:
            with open_service(lib) as service:
                copies = Copies(service)
        except UserError as error:  # `beet export` and `beet info` ask for every field.
            self._console.warn(f"timbre: nothing can be checked for copies: {error}")
            return None
        if copies.unchecked:
            tracks = plural(copies.unchecked, "track")
            self._console.warn(
                f"timbre: {tracks} cannot be checked for copies until you run `beet timbre`"
            )
        return copies
