"""Replacing a file so that it is whole at every moment, whatever happens to the process."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl

# Both the dot and the tilde are in beets' default `ignore`, so a draft is never imported.
_DRAFT = ".timbre-{}.tmp~"
_ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def replacing(
    target: Path, *, sync: bool = True, rename: Callable[[Path, Path], object] = os.replace
) -> Iterator[Path]:
    """An empty draft to write to, which becomes the target if the block succeeds.

    A symlink is followed. Of several writers, the last wins. Without `sync`, a power cut may
    damage the target.
    """
    target = Path(os.path.realpath(target))
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(_DRAFT.format(secrets.token_hex(8)))
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        with locked(draft):
            yield draft
            with draft.open("r+b") as file:
                with suppress(FileNotFoundError):
                    _copy_permissions(target, draft)
                if sync:
                    os.fsync(file.fileno())
            rename(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[int | None]:
    """Hold an advisory lock on a file. Gives its descriptor, or None where there are no locks."""
    if sys.platform == "win32" or _is_remote(path.stat().st_dev):
        yield None
        return
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            descriptor = file.fileno()
        except OSError:
            descriptor = None
        yield descriptor


@cache
def _is_remote(device: int) -> bool:
    """On a network share, Linux's locks can shut out their own holder."""
    mounts = Path("/proc/self/mountinfo")
    share = rb" %d:%d .* - (nfs|cifs|smb|9p)" % (os.major(device), os.minor(device))
    return mounts.exists() and bool(re.search(share, mounts.read_bytes()))


def _copy_permissions(target: Path, draft: Path) -> None:
    old = target.stat()
    with suppress(PermissionError):  # FAT has no modes or owners, and only root gives files away.
        shutil.copymode(target, draft)
        if sys.platform != "win32":
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)


@lru_cache(maxsize=1024)  # Listing a large folder once for each of its files would be quadratic.
def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            state = draft.stat()
            with locked(draft, wait=False) as lock:
                # An empty draft may be so new that its writer has not locked it yet.
                unused = lock is not None and state.st_size > 0
            if unused or time.time() - state.st_ctime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
