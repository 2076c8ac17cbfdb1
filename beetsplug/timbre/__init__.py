"""The beets plugin. Every `beet` command loads it, so heavy modules are imported late."""

from beets.plugins import BeetsPlugin
from beets.ui import Subcommand

from beetsplug.timbre import commands, importing, queries, recording_field, settings
from beetsplug.timbre.store import field_types
from beetsplug.timbre.store.journal import Journal


class TimbrePlugin(BeetsPlugin):
    item_types = field_types.ITEM_TYPES
    album_types = field_types.ALBUM_TYPES

    def __init__(self) -> None:
        super().__init__("timbre")
        settings.register(self.config)
        importing.attach(self)
        queries.attach(self)
        recording_field.attach(self)
        journal = Journal()
        self.register_listener("library_opened", lambda **event: journal.begin(event["lib"]))
        self.register_listener("cli_exit", lambda **_: journal.end())

    def commands(self) -> list[Subcommand]:
        return commands.all_commands()
