"""Draws the ROC curves of the reject rules, as in Flexer's figures 1 and 2."""

from collections.abc import Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any

from beets.ui import UserError

from beetsplug.timbre.atomic import replace_file
from beetsplug.timbre.console import note
from beetsplug.timbre.evaluation.report import Method

_SUFFIXES = ".png", ".svg", ".pdf"


def checked_path(name: str) -> Path:
    """Where the picture goes. Called first, so that a slip does not waste the experiment."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"cannot draw to {name}: the name must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise UserError(f"cannot draw to {name}: there is no folder {path.parent}")
    return path


def draw(methods: Sequence[Method], path: Path) -> None:
    """One panel for each split: novel tracks rejected, and accuracy, against false alarms."""
    from matplotlib.figure import Figure

    splits = list(dict.fromkeys(split for method in methods for split in method.rates))
    figure = Figure(figsize=(5.5 * len(splits), 6.5), layout="constrained")
    panels = figure.subplots(1, len(splits), squeeze=False)[0]
    for panel, split in zip(panels, splits, strict=True):
        _draw_panel(panel, methods, split)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    picture = BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
    replace_file(path, picture.getvalue(), "the picture")
    note(f"Drew the ROC curves to {path}")


def _draw_panel(panel: Any, methods: Sequence[Method], split: str) -> None:
    for method in methods:
        for rule, group in groupby(method.rates.get(split, []), key=lambda rates: rates.rule):
            points = list(group)
            known = [100 * point.known_rejected for point in points]
            novel = [100 * point.novel_rejected for point in points]
            name = "Default rule" if rule == "default" else f"{method.name}: {rule}-reject"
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
