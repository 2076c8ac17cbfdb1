"""Waiting in one of the import's threads, which beets joins before it gives way to Ctrl-C."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

_POLL_SECONDS = 0.1

T = TypeVar("T")


def is_stopping() -> bool:
    """Has beets told this thread to end, after Ctrl-C, an abort or an error?"""
    return getattr(threading.current_thread(), "abort_flag", False)


def result(future: Future[T]) -> T | None:
    """The future's result, or None if the import stops first."""
    while not future.done():
        if is_stopping():
            return None
        wait([future], _POLL_SECONDS)
    return future.result()


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start the work in a thread that nobody has to wait for."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # beets keeps the library's folder in a context variable.
    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future
