"""Analysis that runs ahead of the import, but never far behind its reader.

An interrupted import leaves the tasks that wait in a stage in the database, with their files not
yet in place. So the waiting is done early, before beets has added anything.
"""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from beets import util
from beets.library import Item, Library

from beetsplug.timbre.importing import waiting
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.tracks import Track, file_state, tracks_by_path
from beetsplug.timbre.workers import Pool
from mixcore.worker import Job, Outcome

_JOBS_PER_WORKER = 2


@dataclass(frozen=True)
class Analysis:
    path: bytes
    file: str | None  # Its state before it was read.
    earlier: Track | None  # What the library had at this path, if this is a re-import.
    outcome: Future[Outcome]


class Backlog:
    def __init__(self, lib: Library, settings: Settings) -> None:
        self._lib = lib
        self._settings = settings
        self._pool = Pool(settings)
        # Items outlive their task when it is split, regrouped or merged.
        self._analyses: WeakKeyDictionary[Item, Analysis] = WeakKeyDictionary()
        self._recent: deque[Future[Outcome]] = deque()

    def submit(self, items: Sequence[Item]) -> list[Analysis]:
        """Each item's analysis, started now if it is new or a plugin has swapped its file."""
        new = [item for item in items if not self._has(item)]
        # Once an item has an id, the track at its path is that item itself.
        in_library = tracks_by_path(self._lib, [item.path for item in new if not item.id])
        for item in new:
            earlier = in_library.get(item.path)
            known = (earlier or Track.from_item(item)).model
            file = file_state(item.path)
            outcome = self._pool.submit(Job(util.syspath(item.path), self._settings.seconds, known))
            self._analyses[item] = Analysis(item.path, file, earlier, outcome)
            self._recent.append(outcome)
        return [self._analyses[item] for item in items]

    def _has(self, item: Item) -> bool:
        return item in self._analyses and self._analyses[item].path == item.path

    def catch_up(self) -> None:
        """Wait for all but the last few jobs, which keep the workers busy meanwhile."""
        with suppress(IndexError):  # The prompt's thread also creates tasks.
            while len(self._recent) > _JOBS_PER_WORKER * self._settings.threads:
                waiting.result(self._recent.popleft())

    def finished(self, item: Item) -> Outcome | None:
        """The outcome for the item, wherever its file has gone since."""
        analysis = self._analyses.get(item)
        return analysis.outcome.result() if analysis and analysis.outcome.done() else None

    def close(self) -> None:
        self._pool.close()
