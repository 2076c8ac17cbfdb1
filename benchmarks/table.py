"""Prints figures as a Markdown table."""

from collections.abc import Mapping


def print_table(columns: Mapping[str, Mapping[str, float]]) -> None:
    """A row for each figure that any column has."""
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    rows = [["Figure", *columns], ["---"] * (len(columns) + 1)]
    rows += [[name, *(_cell(figures.get(name)) for figures in columns.values())] for name in names]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def _cell(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.{2 if abs(figure) < 10 else 1}f}"
