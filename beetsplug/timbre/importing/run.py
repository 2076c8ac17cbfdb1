"""What the plugin does in one import, task by task."""

from collections.abc import Sequence

from beets.importer import Action, ImportSession, ImportTask
from beets.library import Item

from beetsplug.timbre import fields, verdicts
from beetsplug.timbre.console import note
from beetsplug.timbre.file_tags import keep_in_tags
from beetsplug.timbre.importing import history, waiting
from beetsplug.timbre.importing.backlog import Backlog
from beetsplug.timbre.importing.review import Review
from beetsplug.timbre.importing.summary import Summary, describe
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.storage import (
    Change,
    Statement,
    attribute_statements,
    commit,
    database_errors,
)
from beetsplug.timbre.tracks import Track, file_state
from mixcore.worker import Modelled, Outcome

# A commit is slow, and a stamp that is lost costs no more than a check of the file.
_STAMPS_PER_COMMIT = 500


class Run:
    def __init__(self, session: ImportSession, settings: Settings) -> None:
        self._session = session
        self._lib = session.lib
        self._settings = settings
        self._backlog = Backlog(session.lib, settings)
        self._review = Review(session, settings)
        self._summary = Summary()
        self._to_rescore: list[int] = []
        self._made_timid = False
        self._stamps: list[Statement] = []

    def start(self, task: ImportTask) -> None:
        """The task has been read from disk."""
        self._backlog.submit(task.items)
        try:
            self._review.take_reference()  # While the workers start.
        finally:
            self._backlog.catch_up()

    def show_verdict(self, task: ImportTask) -> None:
        """The user is about to choose, or beets to apply a strong match."""
        is_reimport = any(analysis.earlier for analysis in self._backlog.submit(task.items))
        if is_reimport or self._review.doubt():
            return
        if verdict := self._review.verdict(task, _models(self._outcomes(task.items))):
            note(f"timbre: {describe(verdict)}")
            timid = self._session.config["timid"]
            if verdict.outside and self._settings.on_novel == "ask" and not timid:
                # Lowering the task's recommendation would come too late for singletons in 2.12.
                timid.set(True)
                self._made_timid = True

    def hold_back(self, task: ImportTask) -> None:
        """The user has chosen. Waiting is safe here: nothing is in the database yet."""
        if self._made_timid:
            self._made_timid = False
            self._session.config["timid"].set(False)
        if not task.skip:
            self._outcomes(task.imported_items())
            if waiting.is_stopping():
                task.set_choice(Action.SKIP)

    def store(self, task: ImportTask) -> None:
        """The task is in the database, and its flag can still decide where its files go."""
        outcomes = self._outcomes(task.imported_items())
        changes: list[Change] = []
        for (item, outcome), analysis in zip(
            outcomes.items(), self._backlog.submit(list(outcomes)), strict=True
        ):
            changes += Track.from_item(item).changes(outcome, analysis.file)
            self._summary.add_outcome(item, outcome)
        album_changes: list[Change] = []
        try:
            if not waiting.is_stopping():
                self._judge(task, _models(outcomes), changes, album_changes)
        finally:  # Keep the models even without a verdict.
            statements = attribute_statements("item", changes)
            commit(self._lib, statements + attribute_statements("album", album_changes))

    def _judge(
        self,
        task: ImportTask,
        models: dict[Item, str],
        changes: list[Change],
        album_changes: list[Change],
    ) -> None:
        items = task.imported_items()
        predecessors = history.predecessors(self._lib, task)
        flag = history.shared_flag([*predecessors, *items])
        if predecessors:
            if history.were_scored(predecessors):
                self._to_rescore += [item["id"] for item in models]
        else:
            self._review.new_tracks += len(items)
            if verdict := self._review.verdict(task, models):
                novelties = zip(models, verdict.novelties, strict=True)
                changes += [(item["id"], fields.NOVELTY, novelty) for item, novelty in novelties]
                if task.is_album:
                    album_changes.append((task.album["id"], fields.ALBUM_NOVELTY, verdict.novelty))
                if verdict.outside and flag is None:
                    flag = True
                    self._summary.add_flagged(task, verdict)
            elif models:
                self._summary.doubt = self._review.doubt()

        for item in items:
            if flag is not None and history.shared_flag([item]) is None:
                changes.append((item["id"], fields.NOVEL, flag))
            # A re-import copies the album's fields to its tracks, where they would go stale.
            changes += [(item["id"], key, None) for key in fields.ALBUM_FIELDS]
        if task.is_album and flag is not None and fields.ALBUM_NOVEL not in task.album:
            album_changes.append((task.album["id"], fields.ALBUM_NOVEL, flag))

    def settle(self, task: ImportTask) -> None:
        """The files are in place and tagged, which has changed their size and time."""
        write = self._settings.write and self._session.config["write"].get(bool)
        for item in task.imported_items():
            if (outcome := self._backlog.finished(item)) is None:
                continue
            changes = Track.from_item(item).changes(outcome, file_state(item.path))
            stamps = [c for c in changes if c[1] == fields.STAMP and c[2] != item.get(fields.STAMP)]
            self._stamps += attribute_statements("item", stamps)
            if write and isinstance(outcome, Modelled):
                self._stamps += keep_in_tags(item["id"], item.path, outcome.text)
        if len(self._stamps) > _STAMPS_PER_COMMIT:
            self._save_stamps()

    def _save_stamps(self) -> None:
        stamps, self._stamps = self._stamps, []
        commit(self._lib, stamps)

    def finish(self) -> None:
        """The import has ended, other than by Ctrl-C or an error."""
        self._backlog.close()
        self._summary.show()
        self._save_stamps()
        with database_errors():
            if self._to_rescore:
                verdicts.score_tracks(self._lib, self._to_rescore, self._settings)
            if self._summary.modelled:
                verdicts.refresh(self._lib)

    def _outcomes(self, items: Sequence[Item]) -> dict[Item, Outcome]:
        """Waits for them. Some are missing if the import is stopping."""
        analyses = zip(items, self._backlog.submit(items), strict=True)
        outcomes = {item: waiting.result(analysis.outcome) for item, analysis in analyses}
        return {item: outcome for item, outcome in outcomes.items() if outcome}


def _models(outcomes: dict[Item, Outcome]) -> dict[Item, str]:
    return {item: found.text for item, found in outcomes.items() if isinstance(found, Modelled)}
