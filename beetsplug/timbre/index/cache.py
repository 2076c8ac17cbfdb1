"""Named bundles of arrays in a folder for each library. Any of them may be lost at any time."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from beets.library import Library
from platformdirs import user_cache_path

from beetsplug.timbre.console import log
from mixcore.model import PREFIX
from mixcore.space import REVISION

VERSION = f"3 {PREFIX} {REVISION}"
_ABANDONED_AFTER_SECONDS = 3600

Arrays = Mapping[str, Any]
T = TypeVar("T")


def database_file(lib: Library) -> Path | None:
    """The library's file, or None for a library in memory."""
    path = Path(os.fsdecode(lib.path))
    return path.resolve() if path.is_file() else None


def folder(lib: Library) -> Path | None:
    """Where the library's caches are: beside its database, or else among the user's caches."""
    if (database := database_file(lib)) is None:
        return None
    beside = database.with_name(f"{database.name}.timbre-cache")
    if os.access(beside if os.access(beside, os.F_OK) else database.parent, os.W_OK):
        return beside
    name = blake2b(os.fsencode(database), digest_size=8).hexdigest()
    return user_cache_path("beets-timbre", appauthor=False) / name


def load(lib: Library, name: str, build: Callable[[Arrays], T]) -> T | None:
    """What `build` makes of the bundle, or None if it is missing, outdated or damaged."""
    if (parent := folder(lib)) is None:
        return None
    try:
        with (parent / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
            return build(arrays) if arrays["version"] == VERSION else None
    # The archive has checksums, but zipfile and numpy report damage in a dozen ways.
    except Exception as error:
        log.debug("rebuilding the {} cache: {}", name, error)
        return None


def save(lib: Library, name: str, arrays: Arrays) -> None:
    """Replace the bundle atomically, if that can be done."""
    if (parent := folder(lib)) is None:
        return
    draft = parent / f"{name}.{uuid4().hex}.tmp"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _sweep(parent)
        with draft.open("xb") as file:
            np.savez(file, version=VERSION, **arrays)
        draft.replace(parent / f"{name}.npz")
    except OSError as error:
        log.debug("cannot keep the {} cache: {}", name, error)
    finally:
        with suppress(OSError):
            draft.unlink()


def _sweep(parent: Path) -> None:
    """Delete the drafts of processes that were killed."""
    for draft in parent.glob("*.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
