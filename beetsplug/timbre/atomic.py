"""Writing the files that users ask for."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from beets.ui import UserError


def replace_file(file: Path, data: bytes, what: str) -> None:
    """Replace the file in one step, so that no reader sees half of it. `what` is for the error."""
    target = Path(os.path.realpath(file))
    draft = target.parent / f".timbre-{secrets.token_hex(6)}.tmp"
    try:
        if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
            file.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise UserError(f"cannot write {what} {file}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
