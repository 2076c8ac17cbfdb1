"""What the user is told when the import ends. Said earlier, it would land inside a prompt."""

from beets.importer import ImportTask
from beets.library import Item

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.tracks import warn_of_failure
from beetsplug.timbre.verdicts import Verdict
from mixcore.worker import Failed, Origin, Outcome


def describe(verdict: Verdict) -> str:
    fit = "unlike your library" if verdict.outside else "like your library"
    return f"{fit} (novelty {verdict.novelty:.2f}); {verdict.reason}"


def _name(task: ImportTask) -> str:
    """As `beet ls` would put it, or for untagged music, where it now is."""
    item = task.imported_items()[0]
    if task.is_album:
        return format(task.album) if item.album else str(item.filepath.parent)
    return format(item) if item.title else str(item.filepath)


class Summary:
    def __init__(self) -> None:
        self.modelled = 0
        self.doubt: str | None = None
        self._analysed = 0
        self._failures: list[tuple[bytes, Failed]] = []
        self._flagged: list[tuple[ImportTask, Verdict]] = []

    def add_outcome(self, item: Item, outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            self._failures.append((item.path, outcome))
        else:
            self.modelled += 1
            self._analysed += outcome.origin is Origin.ANALYSIS

    def add_flagged(self, task: ImportTask, verdict: Verdict) -> None:
        self._flagged.append((task, verdict))

    def show(self) -> None:
        for path, failure in self._failures:
            warn_of_failure(path, failure)
        if not self.modelled and not self._failures:
            return
        counts = [f"{plural(self._analysed, 'track')} analysed"]
        if reused := self.modelled - self._analysed:
            counts.append(f"{reused:,} modelled already")
        if self._failures:
            counts.append(f"{len(self._failures):,} failed")
        note(f"timbre: {', '.join(counts)}")
        for task, verdict in self._flagged:
            note(f"timbre: flagged {_name(task)}: {describe(verdict)}")
        if self.doubt:
            note(f"timbre: nothing {'more ' if self._flagged else ''}was flagged: {self.doubt}")
        if self._flagged:
            note("timbre: `beet novel` lists what is flagged, and `beet novel --accept` keeps it")
