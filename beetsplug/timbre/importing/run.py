"""What the plugin does in one import, task by task, and what it says at the end."""

from collections import Counter

from beets.importer import Action, ImportSession, ImportTask
from beets.library import Item

from beetsplug.timbre import fields
from beetsplug.timbre.console import name_of, note
from beetsplug.timbre.importing.backlog import Backlog, is_stopping
from beetsplug.timbre.importing.copies import tell_of_copies
from beetsplug.timbre.importing.review import Review
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service, analysis, novelty
from beetsplug.timbre.service.stored import Stored, file_state
from beetsplug.timbre.store.database import Change, Kind
from mixcore.worker import Failed, Modelled, Origin

# A commit is slow, and a stamp that is lost costs no more than a check of the file.
_STAMPS_PER_COMMIT = 500


class Run:
    def __init__(self, session: ImportSession, service: Service) -> None:
        self._session, self._service = session, service
        self._backlog, self._review = Backlog(service), Review(session, service)
        self._made_timid = False
        self._stamps: list[Change] = []
        self._origins: Counter[Origin] = Counter()
        self._failures: list[str] = []
        self._new_ids: list[int] = []

    def start(self, task: ImportTask) -> None:
        """The task has been read from disk."""
        self._backlog.submit(task.items)
        try:
            self._review.take_reference()  # While the workers start.
        finally:
            self._backlog.catch_up()

    def show_verdict(self, task: ImportTask) -> None:
        """The user is about to choose, or beets to apply a strong match."""
        is_reimport = any(one.earlier for one in self._backlog.submit(task.items))
        if is_reimport or self._review.doubt():
            return
        if verdict := self._review.verdict(task, self._backlog.outcomes(task.items)):
            note(f"timbre: {_describe(verdict[0])}")
            timid = self._session.config["timid"]
            if verdict[0].outside and self._service.settings.on_novel == "ask" and not timid:
                # Lowering the task's recommendation would come too late for singletons in 2.12.
                timid.set(True)
                self._made_timid = True

    def hold_back(self, task: ImportTask) -> None:
        """The user has chosen. Waiting is safe here: nothing is in the database yet."""
        if self._made_timid:
            self._made_timid = False
            self._session.config["timid"].set(False)
        if not task.skip:
            self._backlog.outcomes(task.imported_items())
            if is_stopping():
                task.set_choice(Action.SKIP)

    def store(self, task: ImportTask) -> None:
        """The task is in the database, and its flag can still decide where its files go."""
        outcomes = self._backlog.outcomes(task.imported_items())
        self._new_ids += [item["id"] for item in outcomes if not task.replaced_items.get(item)]
        models: list[Change] = []
        for item, outcome in outcomes.items():
            [started] = self._backlog.submit([item])
            models += Stored.of_item(item).changes(outcome, started.file)
            if isinstance(outcome, Failed):
                self._failures.append(analysis.failure_message(item.path, outcome))
            else:
                self._origins[outcome.origin] += 1
        changes: dict[Kind, list[Change]] = {Item: []}
        try:
            if not is_stopping():
                changes = self._review.changes(task, outcomes)
        finally:  # Keep the models even without a verdict.
            self._service.store.write(changes | {Item: models + changes[Item]})

    def settle(self, task: ImportTask) -> None:
        """The files are in place and tagged, which has changed their size and time."""
        write = self._service.settings.write and self._session.config["write"].get(bool)
        for item in task.imported_items():
            if (outcome := self._backlog.finished(item)) is None:
                continue
            for id_, key, value in Stored.of_item(item).changes(outcome, file_state(item.path)):
                if key == fields.STAMP and value != item.get(key):
                    self._stamps.append((id_, key, value))
            if write and isinstance(outcome, Modelled):
                self._stamps += analysis.keep_in_tags(
                    self._service, item["id"], item.path, outcome.results
                )
        if len(self._stamps) > _STAMPS_PER_COMMIT:
            self._save_stamps()

    def _save_stamps(self) -> None:
        stamps, self._stamps = self._stamps, []
        self._service.store.write({Item: stamps})

    def finish(self) -> None:
        """The import has ended, other than by Ctrl-C or an error."""
        self._backlog.close()
        if self._origins or self._failures:
            self._sum_up()
        self._save_stamps()
        if self._review.to_rescore:
            novelty.score_if_possible(self._service, self._review.to_rescore)
        if self._origins:
            self._service.refresh()
            tell_of_copies(self._service, self._new_ids)

    def _sum_up(self) -> None:
        """Said any earlier, this would land inside a prompt."""
        for failure in self._failures:
            note(failure)
        counts = [f"{plural(self._origins[Origin.ANALYSIS], 'track')} analysed"]
        if reused := self._origins.total() - self._origins[Origin.ANALYSIS]:
            counts.append(f"{reused:,} modelled already")
        if self._failures:
            counts.append(f"{len(self._failures):,} failed")
        note(f"timbre: {', '.join(counts)}")
        flagged = self._review.flagged
        for task, finding in flagged:
            name = name_of(task.album if task.is_album else task.imported_items()[0])
            note(f"timbre: flagged {name}: {_describe(finding)}")
        if self._origins and (doubt := self._review.unjudged_because):
            note(f"timbre: nothing {'more ' if flagged else ''}was flagged: {doubt}")
        if flagged:
            note("timbre: `beet novel` lists what is flagged, and `beet novel --accept` keeps it")


def _describe(finding: novelty.Finding) -> str:
    fit = "unlike your library" if finding.outside else "like your library"
    return f"{fit} (novelty {finding.novelty:.2f}); {finding.reason}"
