"""The experiments' results, as tables or as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING

from beets.ui import print_

from beetsplug.timbre.console import plural, print_json
from mixcore.evaluation.rejection import Rates
from mixcore.evaluation.retrieval import Retrieval

if TYPE_CHECKING:  # It brings the decoder and the compiler along.
    from mixcore.evaluation.complexity import Study

_SETTING_NAMES = {"ratio": "s", "knn": "k", "default": "false_alarms"}
_COLUMNS = "novel", "known", "accuracy", "AUC"
_LABEL_WIDTH = 30
_BAR_WIDTH = 40


@dataclass(frozen=True)
class Method:
    """A kind of mixture under a distance, and how it did. `rates` has an entry for each split."""

    mixture: str
    distance: str
    tracks: int
    median_components: float
    rates: dict[str, list[Rates]] = field(default_factory=dict)
    retrieval: Retrieval | None = None

    @property
    def name(self) -> str:
        if self.distance == "default":
            return "Default distance"
        return f"Likelihood, {self.mixture} mixtures"


def print_methods(methods: Sequence[Method], false_alarms: float, *, as_json: bool) -> None:
    """Flexer's rates for each method, then precision and hubness. Marks the user's setting."""
    if as_json:
        for method in methods:
            _print_records(method)
        return
    print_(f"Each genre of {plural(methods[0].tracks, 'track')} is held out in turn. In percent:")
    print_("novel and known tracks rejected, and genre accuracy on the known tracks kept.")
    for method in methods:
        _print_rates(method, false_alarms)
    print_()
    print_(f"{'Neighbours by other artists':<33}precision at 10  at 1  hubness  components")
    for method in methods:
        if found := method.retrieval:
            print_(
                f"{method.name:<33}{100 * found.precision:15.1f}{100 * found.first_precision:6.1f}"
                f"{found.hubness:9.2f}{method.median_components:12g}"
            )


def print_study(study: "Study", *, as_json: bool) -> None:
    """Balkema's distribution, correlations and line, beside those of the paper."""
    if as_json:
        print_json({"experiment": "complexity", **asdict(study)})
        return
    print_(f"Best component count of {plural(study.tracks, 'track')}, median {study.median:g}")
    scale = min(1, _BAR_WIDTH / max(study.distribution.values()))
    for count in range(min(study.distribution), max(study.distribution) + 1):
        tracks = study.distribution.get(count, 0)
        print_(f"{count:4}{tracks:6} {'#' * round(tracks * scale)}".rstrip())
    print_()
    print_(f"{'Correlation of the counts':<32}yours  paper")
    for name, found, published in (
        ("zero crossings and centroid", study.r_zcr_centroid, 0.39),
        ("zero crossings and MFCCs", study.r_zcr_mfcc, 0.27),
        ("BSAS and MFCCs", study.r_bsas_mfcc, 0.78),
    ):
        print_(f"  {name:<30}{'-' if found is None else f'{found:.2f}':>5}{published:7}")
    print_()
    line = "none" if study.slope is None else f"{study.slope:.2f} * BSAS {study.intercept:+.1f}"
    print_(f"Fitted line: {line} (paper: 1.50 * BSAS -12.0)")


def _print_records(method: Method) -> None:
    head = {"mixture": method.mixture, "distance": method.distance, "tracks": method.tracks}
    for split, rates in method.rates.items():
        for rate in rates:
            print_json({"experiment": "rejection", **head, "split": split, **asdict(rate)})
    found = {one.name: getattr(method.retrieval, one.name, None) for one in fields(Retrieval)}
    print_json({"experiment": "retrieval", **head, **found, "components": method.median_components})


def _print_rates(method: Method, false_alarms: float) -> None:
    print_()
    _print_row(method.name, [f"by {split}".center(25) for split in method.rates])
    _print_row("", [_cells(*_COLUMNS)] * len(method.rates))
    for row in zip(*method.rates.values(), strict=True):
        rule, setting = row[0].rule, row[0].setting
        yours = " *" if (rule, setting) == ("default", false_alarms) else ""
        _print_row(f"  {rule} {_SETTING_NAMES[rule]}={setting:g}{yours}", list(map(_figures, row)))
    if method.distance == "default":
        print_("  * your setting")


def _print_row(label: str, groups: list[str]) -> None:
    print_(f"{label:<{_LABEL_WIDTH}} {'  '.join(groups)}".rstrip())


def _figures(rates: Rates) -> str:
    shares = rates.novel_rejected, rates.known_rejected, rates.accuracy
    novel, known, accuracy = ("-" if share is None else f"{100 * share:.1f}" for share in shares)
    return _cells(novel, known, accuracy, f"{rates.auc:.2f}")


def _cells(novel: str, known: str, accuracy: str, auc: str) -> str:
    return f"{novel:>5}{known:>6}{accuracy:>9}{auc:>5}"
