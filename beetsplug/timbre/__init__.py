"""The beets plugin. Every `beet` command loads it, so heavy modules are imported late."""

from beets.plugins import BeetsPlugin
from beets.ui import Subcommand

from beetsplug.timbre import commands, fields, importing, queries
from beetsplug.timbre.settings import DEFAULTS


class TimbrePlugin(BeetsPlugin):
    item_types = fields.ITEM_TYPES
    album_types = fields.ALBUM_TYPES

    def __init__(self) -> None:
        super().__init__("timbre")
        self.config.add(DEFAULTS)
        importing.attach(self)
        queries.attach(self)

    def commands(self) -> list[Subcommand]:
        return commands.all_commands()
