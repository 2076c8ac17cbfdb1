"""A pool of worker processes in which a crash or a hang costs one file.

The pools built on multiprocessing would import beets again in every worker, and share locks
that a killed worker can take with it. Here each worker has a pipe and a thread of its own.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Self, TypeVar, cast

from beets import config

from beetsplug.timbre.settings import Settings
from mixcore.worker import Experiment, Failed, Job

_START_SECONDS = 600  # The first start compiles the loops, perhaps on a slow and busy machine.
_MAX_FALSE_STARTS = 3
_TICK_SECONDS = 0.25
_BYTES_PER_TIMEOUT = 50_000_000
_CRASH_SIGNALS = "SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL"
# The name of each crash by its exit status. Windows has codes of its own for them.
_CRASHES = {-one.value: one.name for one in signal.Signals if one.name in _CRASH_SIGNALS} | {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC0000094: "division by zero",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "abort",
}
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # Otherwise glibc gives each block's arrays back to the system, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}

Key = TypeVar("Key")


class _Worker:
    """One process, which speaks as mixcore.worker describes."""

    def __init__(self) -> None:
        self.ready = False
        self._patience = float("inf")
        self._process = subprocess.Popen(
            # -P keeps the current folder, which may hold anything, off the import path.
            [sys.executable, "-P", "-c", "from mixcore.worker import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if config["verbose"].get(int) else subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def do(self, job: Job | Experiment, timeout: float) -> Any:
        try:
            if not self.ready and (failure := self._receive(_START_SECONDS)):
                self.discard()
                return failure
            self.ready = True
            pickle.dump(job, self._jobs)
            self._jobs.flush()
            while (outcome := self._receive(timeout)) is None:
                pass
            return outcome
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._cause_of_death(timeout)

    def _receive(self, seconds: float) -> Any:
        self._patience = seconds
        reply = pickle.load(self._replies)
        self._patience = float("inf")
        return reply

    def _cause_of_death(self, timeout: float) -> Failed:
        timed_out = self._patience <= 0
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.discard()
        status = self._process.returncode
        if not self.ready:
            return Failed(f"the analysis cannot start (exit status {status})", lasting=False)
        if timed_out:
            return Failed(f"timed out after {timeout:g} s without progress", lasting=False)
        if status in _CRASHES:
            return Failed(f"the decoder crashed ({_CRASHES[status]})", lasting=True)
        return Failed(f"the analysis was killed (exit status {status})", lasting=False)

    def tick(self) -> None:
        # Counted down, not read off a clock: time spent suspended is no hang.
        self._patience -= _TICK_SECONDS
        if self._patience <= 0:
            self.kill()

    def kill(self) -> None:
        self._process.kill()

    def discard(self) -> None:
        self.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._jobs.close()


class Workers:
    """Starts workers as jobs need them, up to `threads`, and replaces those that die."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queue: SimpleQueue[tuple[Job | Experiment, Future[Any]] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._workers: dict[int, _Worker] = {}
        self._false_starts: list[Any] = []
        self._idle = threading.Semaphore(0)
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, job: Job | Experiment) -> Future[Any]:
        """The job's outcome, which is never an exception."""
        future: Future[Any] = Future()
        self._queue.put((job, future))
        with self._lock:
            if not self._threads:
                atexit.register(self.close)
                threading.Thread(target=self._watch, daemon=True).start()
            if not self._idle.acquire(False) and len(self._threads) < self._settings.workers:
                # A daemon, or Python would finish the whole queue before it exits.
                thread = threading.Thread(target=self._work, args=[len(self._threads)], daemon=True)
                self._threads.append(thread)
                thread.start()
        return future

    def map(self, jobs: Mapping[Key, Job | Experiment]) -> Iterator[tuple[Key, Any]]:
        """Each key, in order, with its job's outcome."""
        futures = {key: self.submit(job) for key, job in jobs.items()}
        return ((key, future.result()) for key, future in futures.items())

    def close(self) -> None:
        """End the workers now. Unfinished jobs are cancelled."""
        with self._lock:
            self._closed.set()
            for worker in self._workers.values():
                worker.kill()
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads:
            thread.join(_TICK_SECONDS)
        atexit.unregister(self.close)

    def _watch(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            with self._lock:
                for worker in self._workers.values():
                    worker.tick()

    def _work(self, slot: int) -> None:
        while entry := self._queue.get():
            job, future = entry
            if (outcome := self._attempt(slot, job)) is None:
                self._queue.put(entry)
                break
            self._idle.release()
            if self._closed.is_set():
                future.cancel()
            else:
                future.set_result(outcome)
        if worker := self._workers.get(slot):
            worker.discard()

    def _attempt(self, slot: int, job: Job | Experiment) -> Any:
        """None leaves the job to the other workers, if the system allows no more of them."""
        try:
            with self._lock:
                if self._closed.is_set():
                    return Failed("cancelled", lasting=False)
                worker = self._workers.get(slot)
                if worker is None or not worker.alive:
                    if len(self._false_starts) >= _MAX_FALSE_STARTS:
                        return self._false_starts[-1]
                    if worker:
                        worker.discard()
                    try:
                        worker = self._workers[slot] = _Worker()
                    except OSError:
                        if any(other.alive for other in self._workers.values()):
                            return None
                        raise
            outcome = worker.do(job, self._timeout(job))
        except Exception as error:
            return Failed(f"the analysis cannot start ({error})", lasting=False)
        if worker.ready:
            self._false_starts.clear()
        else:
            self._false_starts.append(outcome)
        return outcome

    def _timeout(self, job: Job | Experiment) -> float:
        """Longer for a large file, which may have to be searched for its sound first."""
        size = 0
        with suppress(OSError, ValueError):
            size = os.path.getsize(job.path)  # noqa: PTH202
        return self._settings.timeout * (1 + size // _BYTES_PER_TIMEOUT)
