"""The map's page: its style, its scripts and its data in one text."""

import json
from importlib.resources import files
from string import Template
from typing import Any

# A page that is one file cannot import, so these are joined into one module, in this order.
_SCRIPTS = (
    *("dom", "tracks", "search", "colourings"),
    *("view", "plot", "gestures", "tooltip", "legend"),
    *("list", "details", "player", "panel"),
    "page",
)


def render(contents: dict[str, Any], query: str) -> str:
    """The page. Users' text enters it only as JSON, and the scripts show it only as text."""
    data = json.dumps({"query": query, **contents}, separators=(",", ":"), allow_nan=False)
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        data=data.replace("<", r"\u003c"),
        script="\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
