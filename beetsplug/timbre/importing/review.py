"""Whether an import may flag, and its verdicts."""

import threading
from concurrent.futures import Future
from weakref import WeakKeyDictionary

from beets.importer import ImportSession, ImportTask
from beets.library import Item

from beetsplug.timbre import verdicts
from beetsplug.timbre.importing import waiting
from beetsplug.timbre.settings import Settings
from mixcore.model import TrackModel


class Review:
    def __init__(self, session: ImportSession, settings: Settings) -> None:
        self._session = session
        self._settings = settings
        self._taking: Future[verdicts.Reference] | None = None
        self._reference: verdicts.Reference | None = None
        self._given: WeakKeyDictionary[ImportTask, tuple[set[Item], verdicts.Verdict]]
        self._given = WeakKeyDictionary()
        self._judging = threading.Lock()
        self.new_tracks = 0

    def take_reference(self) -> None:
        """Remember the library as it stands, before the first task is added to it."""
        only_reimports = self._session.query is not None
        if self._taking is None and not only_reimports and not self._is_resumed():
            lib, settings = self._session.lib, self._settings
            self._taking = waiting.in_background(lambda: verdicts.take_reference(lib, settings))
            self._reference = waiting.result(self._taking)

    def _is_resumed(self) -> bool:
        return any(map(self._session.is_resuming, self._session.paths))

    def doubt(self) -> str | None:
        """Why a verdict given now could not be trusted."""
        if self._is_resumed():
            return "this import resumes an interrupted one"
        if self._reference is None:
            return "the library could not be read"
        if self._reference.doubt:
            return self._reference.doubt
        if self.new_tracks > self._reference.size:
            return "this import has outgrown the library that it is compared with"
        return None

    def verdict(self, task: ImportTask, models: dict[Item, str]) -> verdicts.Verdict | None:
        """The verdict on the task's modelled tracks. What the prompt has shown still holds."""
        if not models or self._reference is None or self.doubt():
            return None
        with self._judging:
            if task not in self._given or self._given[task][0] != set(models):
                parsed = [TrackModel.from_text(text) for text in models.values()]
                self._given[task] = set(models), self._reference.judge(parsed, list(models))
            return self._given[task][1]
