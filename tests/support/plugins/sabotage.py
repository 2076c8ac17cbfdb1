"""Makes the functions named in the setting `sabotage` raise an error, as a bug would."""

import pkgutil

from beets import config
from beets.plugins import BeetsPlugin


def _bug(*arguments, **options):
    raise RuntimeError("a bug")


class SabotagePlugin(BeetsPlugin):
    def __init__(self):
        super().__init__()
        self.register_listener("import_begin", self.strike)

    def strike(self):
        for target in config["sabotage"].as_str_seq():
            owner, name = target.rsplit(".", 1)
            found = pkgutil.resolve_name(owner)
            assert hasattr(found, name), target
            setattr(found, name, _bug)
