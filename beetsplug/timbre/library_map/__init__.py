"""The map's page: its style, its scripts and its data in one text."""

import json
from importlib.resources import files
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs


def render(tracks: dict[str, Any], query: str) -> str:
    """The page. Users' text enters it only as JSON, and the scripts show it only as text."""
    data = json.dumps({"query": query, **tracks}, separators=(",", ":"), allow_nan=False)
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        plotly=get_plotlyjs(),
        data=data.replace("<", r"\u003c"),
        script=_asset("plot.js") + _asset("page.js"),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
