"""The values of options that say which music a list may have, and how long it is."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from beets.ui import UserError

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service

# The queries of an option that may be given any number of times.
Queries = Sequence[str] | None

_TIME = re.compile(r"(?:([\d.]+) *h)? *(?:([\d.]+) *(?:min|m|$))? *(?:([\d.]+) *s)?", re.IGNORECASE)


def matches_of_each(service: Service, queries: Queries, option: str) -> list[list[int]]:
    """The tracks of each use of an option. Each must match some."""
    found = []
    for query in queries or ():
        found.append(service.matching(query))
        if not found[-1]:
            raise UserError(f"no track matches {option} {query}")
    return found


def from_option(service: Service, queries: Queries) -> list[int] | None:
    """The tracks that match any --from."""
    return _matches_of_any(service, queries, "--from")


def unlike_option(service: Service, queries: Queries) -> list[int] | None:
    """The tracks that match any --unlike."""
    return _matches_of_any(service, queries, "--unlike")


def _matches_of_any(service: Service, queries: Queries, option: str) -> list[int] | None:
    return sorted(set().union(*matches_of_each(service, queries, option))) or None


def asks_for(queries: Queries, *fields: str) -> bool:
    """Does a query have a term on one of these fields?"""
    return not set(fields).isdisjoint(re.findall(r"(\w+):", " ".join(queries or ())))


def bounds_length(queries: Queries) -> bool:
    """Does a query give both ends of a range of lengths? `length:..600` asks for no jingles."""
    return bool(re.search(r"\blength:[\d:.]+\.\.\d", " ".join(queries or ())))


def time_option(time: str | None) -> float:
    """The seconds in "1h30m", or in a bare number of minutes."""
    if time is None:
        return math.inf
    seconds = 0.0
    with suppress(ValueError):
        if parts := _TIME.fullmatch(time.strip()):
            hours, minutes, rest = map(float, parts.groups("0"))
            seconds = 3600 * hours + 60 * minutes + rest
    if not 0 < seconds < math.inf:
        raise UserError(f"--time must be minutes above 0, or a time such as 1h30m, but is {time!r}")
    return seconds
