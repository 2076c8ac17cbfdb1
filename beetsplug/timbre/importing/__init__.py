"""The hooks into `beet import`. Whatever goes wrong in them, the import goes on."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from beets.ui import UserError

from beetsplug.timbre import flags, settings
from beetsplug.timbre.console import Console, note
from beetsplug.timbre.reporting import log

if TYPE_CHECKING:
    from beets.importer import ImportSession, ImportTask
    from beets.library import Album, Item, Library
    from beets.plugins import BeetsPlugin

    from beetsplug.timbre.importing.run import Run


def attach(plugin: BeetsPlugin) -> None:
    hooks = _Hooks()
    listeners: dict[Any, Any] = {
        "import_begin": hooks.begin,
        "import_task_created": hooks.created,
        "before_choose_candidate": hooks.prompting,
        "import_task_choice": hooks.chosen,
        "import_task_files": hooks.placed,
        "album_imported": hooks.imported,
        "item_imported": hooks.imported,
        "import": hooks.end,
        "database_change": hooks.edited,
    }
    for event, listener in listeners.items():
        plugin.register_listener(event, listener)
    plugin.import_stages = [hooks.stage]


class _Hooks:
    """In the order in which beets calls them. It passes arguments by these names."""

    def __init__(self) -> None:
        self._importing = False
        self._flags = flags.Reconciler()
        self._run: Run | None = None
        self._placed: ImportTask | None = None
        self._reported: set[str] = set()

    def begin(self, session: ImportSession) -> None:
        self._importing, self._run = True, None
        with self._harmless():
            if settings.value_of("auto") and not session.config["pretend"]:
                from beetsplug.timbre.importing.run import Run
                from beetsplug.timbre.service import Service

                self._run = Run(session, Service(session.lib, settings.load(), Console()))

    def created(self, task: ImportTask) -> None:
        with self._harmless():
            if self._run:
                self._run.start(task)

    def prompting(self, task: ImportTask) -> None:
        with self._harmless():
            if self._run:
                self._run.show_verdict(task)

    def chosen(self, task: ImportTask) -> None:
        with self._harmless():
            if self._run:
                self._run.hold_back(task)

    def stage(self, session: ImportSession, task: ImportTask) -> None:
        with self._harmless():
            if self._run:
                self._run.store(task)

    def placed(self, task: ImportTask) -> None:
        # Other plugins may still scrub or change the files on this event, so wait for the next.
        self._placed = task

    def imported(self) -> None:
        task, self._placed = self._placed, None
        with self._harmless():
            if self._run and task:
                self._run.settle(task)

    def end(self) -> None:
        run, self._run, self._importing = self._run, None, False
        with self._harmless():
            if run:
                run.finish()

    def edited(self, lib: Library, model: Item | Album) -> None:
        if not self._importing:  # An import sets both flags itself.
            self._flags.stored(lib, model)

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.debug("{}", traceback.format_exc())
            cause = str(error) if isinstance(error, UserError) else f"unexpected {error!r}"
            if cause not in self._reported:
                self._reported.add(cause)
                note(f"timbre: {cause}; the import goes on, and `beet timbre` can catch up")
