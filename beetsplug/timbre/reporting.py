"""How work below the interfaces tells of its progress and its doubts, without printing."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import Any

from beets import logging

log = logging.getLogger("beets.timbre")


class Reporter:
    """This one only logs. An interface with a user passes its own."""

    def warn(self, text: str) -> None:
        log.debug("{}", text)

    @contextmanager
    def counter(self, task: str, total: int) -> Iterator[Callable[[int], object]]:
        """A function to call with each number of steps that has been done."""
        yield int

    def progress(self, steps: Iterable[Any], task: str, total: int = 0) -> Iterator[Any]:
        """The same steps, counted as they are taken."""
        with self.counter(task, len(steps) if isinstance(steps, Sized) else total) as advance:
            for step in steps:
                yield step
                advance(1)


def plural(count: int, noun: str) -> str:
    """`1 track`, `2,000 tracks`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
