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
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from queue import SimpleQueue
from typing import Any, BinaryIO

import numpy as np

from mixcore.arrays import Floats
from mixcore.descriptors import Description, read_description
from mixcore.errors import MixcoreError, UnavailableError, WeightsError
from mixcore.file_tags import read_tags
from mixcore.model import Fingerprint
from mixcore.results import BPM, EMBEDDING, MODEL, SIGNATURE, Results, fitting, with_derived


@dataclass(frozen=True)
class Job:
    path: str | bytes | os.PathLike[str]
    seconds: float | None
    weights: str | None = None  # Where the network's are, if it is to run.
    known: Results = field(default_factory=dict)  # What the file gave before.
    force: bool = False  # Analyse even if that, or what is in the tags, fits the audio.


@dataclass(frozen=True)
class Experiment:
    """A job whose outcome is that of any function of a file, or Failed."""

    path: bytes
    function: Callable[[bytes], Any]


class Origin(Enum):
    ANALYSIS = auto()
    COMPLETION = auto()  # The model was there, and other results were added.
    KNOWN = auto()
    TAG = auto()


@dataclass(frozen=True)
class Modelled:
    results: Results
    origin: Origin

    @property
    def description(self) -> Description:
        return read_description(self.results) or {}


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
    from mixcore.features import SAMPLE_RATE

    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 6 * SAMPLE_RATE).astype(np.float32)
    _measure([noise], Fingerprint(6.0, bytes(8)), {MODEL, SIGNATURE})
    gc.freeze()
    gc.enable()


def _do(job: Job | Experiment, show_life: Callable[[], None]) -> Outcome:
    try:
        return _model(job, show_life) if isinstance(job, Job) else job.function(job.path)
    except MixcoreError as error:
        return Failed(str(error), lasting=not isinstance(error, UnavailableError | WeightsError))
    except Exception as error:
        return Failed(f"unexpected {error!r}", lasting=False)


def _model(job: Job, show_life: Callable[[], None]) -> Modelled:
    from mixcore.audio import open_recording

    def watched(blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            show_life()
            yield block

    wanted = {MODEL, SIGNATURE, EMBEDDING} if job.weights else {MODEL, SIGNATURE}
    with open_recording(job.path) as recording:
        fingerprint = recording.fingerprint
        known = fitting(job.known, fingerprint)
        found = known if wanted <= known.keys() else fitting(_tags(job), fingerprint) | known
        if lacking := wanted if job.force else wanted - found.keys():
            blocks = watched(recording.blocks(job.seconds))
            found = found | _measure(blocks, fingerprint, lacking, job.weights)
    if MODEL in lacking:
        origin = Origin.ANALYSIS
    elif MODEL in known:
        origin = Origin.KNOWN if found == known else Origin.COMPLETION
    else:
        origin = Origin.TAG
    return Modelled(with_derived({name: text for name, text in found.items() if text}), origin)


def _measure(
    blocks: Iterable[Floats], fingerprint: Fingerprint, names: set[str], weights: str | None = None
) -> dict[str, str]:
    """The named results, from one pass over the sound. Without a beat, the tempo is empty."""
    from mixcore import analysis
    from mixcore.signature_listener import SignatureListener
    from mixcore.tempo import TempoListener

    listeners: dict[str, Any] = {}
    if MODEL in names:
        listeners[MODEL] = analysis.ModelListener(fingerprint)
    if SIGNATURE in names:
        listeners |= {SIGNATURE: SignatureListener(fingerprint), BPM: TempoListener()}
    if EMBEDDING in names:
        from mixcore.network.listener import EmbeddingListener

        listeners[EMBEDDING] = EmbeddingListener(_network(weights), fingerprint)
    found = analysis.listen(blocks, listeners)
    texts = {name: result.to_text() for name, result in found.items() if name != BPM}
    if BPM in found:
        texts[BPM] = f"{found[BPM]:.0f}" if found[BPM] else ""
    return texts


@cache
def _network(weights: str) -> Any:
    from mixcore.network.forward import Network

    return Network.load(weights)


def _tags(job: Job) -> Results:
    try:
        return {name.lower(): text for name, text in read_tags(job.path).items()}
    except Exception:  # Whatever is wrong with the tags, the sound can still be analysed.
        return {}
