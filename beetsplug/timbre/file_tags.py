"""`write: yes`: the one place where the plugin changes a music file."""

import os
from concurrent.futures import ThreadPoolExecutor

from beets import config, util
from mediafile import UnreadableFileError

from beetsplug.timbre import fields
from beetsplug.timbre.console import note
from beetsplug.timbre.storage import Statement, attribute_statements
from beetsplug.timbre.tracks import file_state, make_stamp
from mixcore.model_tag import write_tag


def keep_in_tags(item_id: int, path: bytes, model: str) -> list[Statement]:
    """Write the model to the file, or warn. Gives what the library must then be told."""
    file = util.syspath(path)
    try:
        before = int(os.path.getmtime(file))  # noqa: PTH204
        # In a thread that is waited for, so that Ctrl-C cannot leave the file half written.
        with ThreadPoolExecutor(1) as writer:
            writer.submit(write_tag, file, model, id3v23=config["id3v23"].get(bool)).result()
        after = int(os.path.getmtime(file))  # noqa: PTH204
    except (OSError, UnreadableFileError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.message
        note(f"timbre: cannot write the model to {util.displayable_path(path)}: {cause}")
        return []
    stamp = make_stamp(file_state(path), model, in_tags=True)
    return [
        *attribute_statements("item", [(item_id, fields.STAMP, stamp)]),
        # If beets was up to date with the file it still is, and `beet update` need not read it.
        ("UPDATE items SET mtime = ? WHERE id = ? AND mtime = ?", [(after, item_id, before)]),
    ]
