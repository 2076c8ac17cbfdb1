"""What the commands share: opening the service, checking options, and writing files."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from optparse import Values
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import UserError

from beetsplug.timbre import settings
from beetsplug.timbre.console import Console
from beetsplug.timbre.store.database import database_errors
from mixcore.atomic import replacing
from mixcore.errors import MixcoreError

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service


@contextmanager
def open_service(
    lib: Library, *, long_running: bool = False, **options: Any
) -> Iterator["Service"]:
    """The service, with errors turned into sentences. Options that are given override settings."""
    from beetsplug.timbre.service import Service

    given = {key: value for key, value in options.items() if value is not None}
    console = Console(repeats=not long_running)
    try:
        with database_errors():
            yield Service(
                lib, replace(settings.load(), **given), console, long_running=long_running
            )
    except MixcoreError as error:
        raise UserError(str(error)) from None


def add_examples(command: ui.Subcommand, *examples: tuple[str, str]) -> None:
    """End the command's --help with command lines, and what each does."""
    text = "".join(f"  {line}\n      {effect}\n" for line, effect in examples)
    # optparse would rewrap an epilog.
    command.parser.format_epilog = lambda formatter: f"\nExamples:\n{text}"  # type: ignore[method-assign]


def add_format_options(command: ui.Subcommand) -> None:
    """beets' -a, -f and -p. Its own -p is shown as if it took an argument."""
    command.parser.add_album_option()
    command.parser.add_format_option()
    command.parser.add_option(
        "-p", "--path", action="store_const", dest="format", const="$path", help="print paths"
    )


def flag(name: str) -> str:
    """An option as the user types it."""
    return {"number": "-n", "s": "-s"}.get(name, f"--{name.replace('_', '-')}")


def refuse_together(options: Values, name: str, others: Sequence[str]) -> None:
    for other in others if getattr(options, name) is not None else ():
        if other != name and getattr(options, other) is not None:
            raise UserError(f"{flag(name)} does not go with {flag(other)}")


def print_formatted(one: Item | Album, template: str, distance: float | None) -> None:
    """Print in a beets format, which may use $distance. No tag can add a line."""
    one["distance"] = "" if distance is None else f"{distance:.4f}"
    text = format(one, template)
    ui.print_(text if "\n" in template else " ".join(text.splitlines()))


def check_output(
    file: Path, kind: str, suffixes: Sequence[str], is_of_kind: Callable[[], bool] = bool
) -> None:
    """Refuse a file that cannot be written, or that is of another kind, before any work is done.

    What counts is the file behind any links. With another suffix, `is_of_kind` decides.
    """
    target = Path(os.path.realpath(file))
    if os.path.isdir(target):  # noqa: PTH112 (Path's version raises for names that are too long)
        raise UserError(f"cannot write {file}: it is a folder")
    if os.path.isfile(target):  # noqa: PTH113
        if target.suffix.lower() not in suffixes and not is_of_kind():
            what = "exists and" if target.name == file.name else f"leads to {target}, which"
            raise UserError(f"{file} {what} is not {kind}; choose another name")
    elif os.access(file, os.F_OK):
        return  # A pipe or a device.
    folder = next(parent for parent in target.parents if os.access(parent, os.F_OK))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"cannot write {file}: {folder} is not a writable folder")


def write_output(file: Path, data: bytes) -> None:
    """Replace a checked file in one step, so that no reader sees half of it."""
    try:
        if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
            file.write_bytes(data)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise UserError(f"cannot write {file}: {error.strerror}") from error
