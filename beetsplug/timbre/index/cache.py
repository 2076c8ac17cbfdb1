"""Named bundles of arrays in a folder for each library. Any of them may be lost at any time."""

import os
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from beetsplug.timbre.reporting import log
from beetsplug.timbre.store.database import side_folder
from mixcore.atomic import replacing
from mixcore.descriptors import DESCRIPTORS
from mixcore.space import REVISION

VERSION = f"6 {''.join(descriptor.prefix for descriptor in DESCRIPTORS)} {REVISION}"

Arrays = Mapping[str, Any]


class Cache:
    """Beside the database, or else among the user's caches. A library in memory has none."""

    def __init__(self, database: Path | None) -> None:
        self.folder = database and _writable(side_folder(database))

    def load(self, name: str) -> Arrays | None:
        """The bundle, or None if it is missing, outdated or damaged."""
        if self.folder is None:
            return None
        try:
            with (self.folder / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
                return dict(arrays) if arrays["version"] == VERSION else None
        # The archive has checksums, but zipfile and numpy report damage in a dozen ways.
        except Exception as error:
            log.debug("rebuilding the {} cache: {}", name, error)
            return None

    def save(self, name: str, arrays: Arrays) -> None:
        """Replace the bundle in one step, if that can be done."""
        if self.folder is None:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            target = self.folder / f"{name}.npz"
            with replacing(target, sync=False) as draft, draft.open("wb") as file:
                np.savez(file, version=VERSION, **arrays)
        except OSError as error:
            log.debug("cannot keep the {} cache: {}", name, error)


def _writable(beside: Path) -> Path:
    if os.access(beside if os.access(beside, os.F_OK) else beside.parent, os.W_OK):
        return beside
    name = blake2b(os.fsencode(beside), digest_size=8).hexdigest()
    return user_cache_path("beets-timbre", appauthor=False) / name
