"""The computed field `timbre_recording`: the lowest id among a track or album and its copies.

It is never empty. `beet duplicates` drops an empty value from its keys, and would then match
tracks by their other keys alone.
"""

import time
from typing import TYPE_CHECKING

from beets.library import Album, Item, Library
from beets.plugins import BeetsPlugin

from beetsplug.timbre import fields
from beetsplug.timbre.commands.common import open_service
from beetsplug.timbre.console import note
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
        self._expires = 0.0

    def opened(self, lib: Library) -> None:
        self._lib, self._copies = lib, None

    def value(self, music: Item | Album) -> int | None:
        if self._lib is None or music.id is None:
            return music.id
        copies = self._current(self._lib)
        return (copies.albums if isinstance(music, Album) else copies.tracks).get(
            music.id, music.id
        )

    def _current(self, lib: Library) -> "Copies":
        if self._copies is None or time.monotonic() > self._expires:
            from beetsplug.timbre.service.recordings import Copies

            with open_service(lib) as service:
                copies = Copies(service)
            if copies.unchecked and self._copies is None:
                tracks = plural(copies.unchecked, "track")
                note(f"timbre: {tracks} cannot be checked for copies until you run `beet timbre`")
            self._copies, self._expires = copies, time.monotonic() + _KEPT_SECONDS
        return self._copies
