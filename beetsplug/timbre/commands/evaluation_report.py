"""The experiments' results, as tables, as JSON or as ROC curves."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from io import BytesIO
from itertools import groupby
from typing import TYPE_CHECKING, Any

from beets.ui import print_

from beetsplug.timbre.console import print_json
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service.evaluation import Result
from mixcore.evaluation.rejection import Rates
from mixcore.evaluation.retrieval import Retrieval

if TYPE_CHECKING:  # It brings the decoder and the compiler along.
    from mixcore.evaluation.complexity import Study

_SETTING_NAMES = {"ratio": "s", "knn": "k", "default": "false_alarms"}
_COLUMNS = "novel", "known", "accuracy", "AUC"
_LABEL_WIDTH = 30
_BAR_WIDTH = 40


def print_results(results: Sequence[Result], false_alarms: float, *, as_json: bool) -> None:
    """Flexer's rates for each result, then precision and hubness. Marks the user's setting."""
    if as_json:
        for result in results:
            _print_records(result)
        return
    print_(f"Each genre of {plural(results[0].tracks, 'track')} is held out in turn. In percent:")
    print_("novel and known tracks rejected, and genre accuracy on the known tracks kept.")
    for result in results:
        _print_rates(result, false_alarms)
    print_()
    print_(f"{'Neighbours by other artists':<33}precision at 10  at 1  hubness  components")
    for result in results:
        if found := result.retrieval:
            print_(
                f"{result.name:<33}{100 * found.precision:15.1f}{100 * found.first_precision:6.1f}"
                f"{found.hubness:9.2f}{result.median_components:12g}"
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


def _print_records(result: Result) -> None:
    head = {"mixture": result.mixture, "distance": result.distance, "tracks": result.tracks}
    for split, rates in result.rates.items():
        for rate in rates:
            print_json({"experiment": "rejection", **head, "split": split, **asdict(rate)})
    found = {one.name: getattr(result.retrieval, one.name, None) for one in fields(Retrieval)}
    print_json({"experiment": "retrieval", **head, **found, "components": result.median_components})


def _print_rates(result: Result, false_alarms: float) -> None:
    print_()
    _print_row(result.name, [f"by {split}".center(25) for split in result.rates])
    _print_row("", [_cells(*_COLUMNS)] * len(result.rates))
    for row in zip(*result.rates.values(), strict=True):
        rule, setting = row[0].rule, row[0].setting
        yours = " *" if (rule, setting) == ("default", false_alarms) else ""
        _print_row(f"  {rule} {_SETTING_NAMES[rule]}={setting:g}{yours}", list(map(_figures, row)))
    if result.distance == "default":
        print_("  * your setting")


def _print_row(label: str, groups: list[str]) -> None:
    print_(f"{label:<{_LABEL_WIDTH}} {'  '.join(groups)}".rstrip())


def _figures(rates: Rates) -> str:
    shares = rates.novel_rejected, rates.known_rejected, rates.accuracy
    novel, known, accuracy = ("-" if share is None else f"{100 * share:.1f}" for share in shares)
    return _cells(novel, known, accuracy, f"{rates.auc:.2f}")


def _cells(novel: str, known: str, accuracy: str, auc: str) -> str:
    return f"{novel:>5}{known:>6}{accuracy:>9}{auc:>5}"


def draw_curves(results: Sequence[Result], file_format: str) -> bytes:
    """Flexer's figures 1 and 2, with a panel for each split."""
    from matplotlib.figure import Figure

    splits = list(dict.fromkeys(split for result in results for split in result.rates))
    figure = Figure(figsize=(5.5 * len(splits), 6.5), layout="constrained")
    panels = figure.subplots(1, len(splits), squeeze=False)[0]
    for panel, split in zip(panels, splits, strict=True):
        _draw_panel(panel, results, split)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    picture = BytesIO()
    figure.savefig(picture, format=file_format, dpi=130)
    return picture.getvalue()


def _draw_panel(panel: Any, results: Sequence[Result], split: str) -> None:
    for result in results:
        for rule, group in groupby(result.rates.get(split, []), key=lambda rates: rates.rule):
            points = list(group)
            known = [100 * point.known_rejected for point in points]
            novel = [100 * point.novel_rejected for point in points]
            name = "Default rule" if rule == "default" else f"{result.name}: {rule}-reject"
            (line,) = panel.plot(known, novel, "o-", markersize=4, label=name)
            accuracy = [point.accuracy and 100 * point.accuracy for point in points]
            panel.plot(known, accuracy, "--", color=line.get_color(), linewidth=1)
    panel.plot([0, 100], [0, 100], ":", color="grey", label="Chance")
    panel.set(
        title=f"Split by {split}",
        xlabel="Known tracks rejected, %",
        ylabel="Novel tracks rejected, % (dashed: accuracy on the rest)",
        xlim=(-2, 102),
        ylim=(-2, 102),
    )
    panel.grid(alpha=0.3)
