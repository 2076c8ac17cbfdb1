"""A process that models files for its parent, which can then outlive a crash or a hang.

It reads pickled jobs from stdin. On stdout it answers None when it is ready, and for each job
None after every block of sound, as a sign of life, and then the outcome.
"""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from queue import SimpleQueue
from typing import Any, BinaryIO

import numpy as np

from mixcore.arrays import Floats
from mixcore.descriptors import MODEL, Description
from mixcore.errors import MixcoreError, ModelError, UnavailableError
from mixcore.file_tags import read_tags
from mixcore.model import Fingerprint, TrackModel


@dataclass(frozen=True)
class Job:
    path: str | bytes | os.PathLike[str]
    seconds: float | None
    known: str | None = None  # A model that the file had before.
    force: bool = False  # Analyse even if that model, or one in the tags, fits the audio.


@dataclass(frozen=True)
class Experiment:
    """A job whose outcome is that of any function of a file, or Failed."""

    path: bytes
    function: Callable[[bytes], Any]


class Origin(Enum):
    ANALYSIS = auto()
    KNOWN = auto()
    TAG = auto()


@dataclass(frozen=True)
class Modelled:
    text: str
    components: int
    origin: Origin

    @property
    def description(self) -> Description:
        return {MODEL.name: TrackModel.from_text(self.text)}


@dataclass(frozen=True)
class Failed:
    reason: str
    lasting: bool  # Would the same file fail again?


Outcome = Modelled | Failed


def serve() -> None:
    """Do jobs until the parent closes stdin or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get between the replies.
    requests = os.fdopen(os.dup(0), "rb")
    # On Windows, loading a library that looks at stdin would wait for the listener's read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    jobs: SimpleQueue[Job | Experiment] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()

    def reply(message: Outcome | None = None) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        _warm_up()
    except Exception as error:
        reply(Failed(f"the analysis cannot start ({error!r})", lasting=False))
    else:
        reply()
        while True:
            reply(_do(jobs.get(), reply))
    threading.Event().wait()


def _listen(requests: BinaryIO, jobs: SimpleQueue[Job | Experiment]) -> None:
    """Runs beside the work, so that even a hung worker ends with its parent."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


def _warm_up() -> None:
    """Import and compile everything now, where it does not count against a file's time limit."""
    gc.disable()  # Imports leave little garbage, and looking for it takes a quarter of their time.
    from mixcore.analysis import analyse_blocks
    from mixcore.features import SAMPLE_RATE

    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 3 * SAMPLE_RATE).astype(np.float32)
    analyse_blocks([noise], Fingerprint(3.0, bytes(8)))
    gc.freeze()
    gc.enable()


def _do(job: Job | Experiment, show_life: Callable[[], None]) -> Outcome:
    try:
        return _model(job, show_life) if isinstance(job, Job) else job.function(job.path)
    except MixcoreError as error:
        return Failed(str(error), lasting=not isinstance(error, UnavailableError))
    except Exception as error:
        return Failed(f"unexpected {error!r}", lasting=False)


def _model(job: Job, show_life: Callable[[], None]) -> Modelled:
    from mixcore.analysis import analyse_blocks
    from mixcore.audio import open_recording

    def watched(blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            show_life()
            yield block

    with open_recording(job.path) as recording:
        fingerprint = recording.fingerprint
        known = _fitting(job.known, fingerprint, Origin.KNOWN)
        if not job.force and (found := known or _from_tag(job, fingerprint)):
            return found
        text = analyse_blocks(watched(recording.blocks(job.seconds)), fingerprint).to_text()
    # Read back, because whoever stores the text trusts it from then on.
    return Modelled(text, len(TrackModel.from_text(text).mixture), Origin.ANALYSIS)


def _fitting(text: str | None, fingerprint: Fingerprint, origin: Origin) -> Modelled | None:
    """The text, if it is a valid model of this very audio."""
    with suppress(ModelError):
        if text and (model := TrackModel.from_text(text)).fingerprint == fingerprint:
            return Modelled(text, len(model.mixture), origin)
    return None


def _from_tag(job: Job, fingerprint: Fingerprint) -> Modelled | None:
    try:
        text = read_tags(job.path).get(MODEL.name.upper())
    except Exception:  # Whatever is wrong with the tags, the sound can still be analysed.
        return None
    return _fitting(text, fingerprint, Origin.TAG)
