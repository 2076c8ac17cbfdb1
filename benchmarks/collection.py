"""A folder of music as the benchmarks see it: models, tags and true genres."""

import hashlib
import json
import pickle
import subprocess
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from mediafile import MediaFile
from threadpoolctl import threadpool_limits

import mixcore
from mixcore.analysis import DEFAULT_SECONDS, ModelListener, listen
from mixcore.audio import open_recording
from mixcore.descriptors import read_description, vectors_of
from mixcore.descriptors.embedding import BEST, EMBEDDING, ESTIMATED, embedding_vectors
from mixcore.descriptors.estimator import Estimator
from mixcore.descriptors.timbre import MODEL
from mixcore.errors import AudioError
from mixcore.model import TrackModel
from mixcore.network.forward import Network
from mixcore.network.listener import EmbeddingListener
from mixcore.tags import Tags, labels

SUFFIXES = {".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
BUILD = Path(__file__).parents[1] / "build"
_CACHE = BUILD / "benchmarks"
_ANALYSIS_SOURCES = "analysis.py audio/* features.py mixture/* model.py network/* texture/*"
# Names the estimator beside it that has not heard each file. training/estimator.py writes it.
HELD_OUT = BUILD / "held-out" / "index.json"

load_network = cache(Network.load)


@dataclass(frozen=True)
class Collection:
    """`tags` has artists and albums but no genres; `genres` has the true ones, as labels."""

    paths: list[Path]
    models: list[TrackModel]
    vectors: np.ndarray
    tags: Tags
    genres: np.ndarray
    embeddings: np.ndarray | None = None
    """As the network gave them, if it ran."""

    def measured_only(self, rows: np.ndarray | bool) -> "Collection":
        """As if the network had heard only the tracks that are marked."""
        return replace(self, vectors=measured_only(self.vectors, rows))

    @property
    def tags_with_genres(self) -> Tags:
        return Tags(self.tags.artist, self.tags.album, self.genres)

    @property
    def genre_names(self) -> list[list[str]]:
        """The true genres as mixcore.evaluation takes them."""
        return [[str(genre)] for genre in self.genres]


def audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.resolve().rglob("*") if path.suffix in SUFFIXES)


def measured_only(vectors: np.ndarray, rows: np.ndarray | bool) -> np.ndarray:
    vectors = vectors.copy()
    vectors[:, BEST] = np.where(np.reshape(rows, (-1, 1)), vectors[:, BEST], vectors[:, ESTIMATED])
    return vectors


def load(
    folder: Path,
    *,
    seconds: float | None = DEFAULT_SECONDS,
    wheel: Path | None = None,
    held_out: bool = False,
) -> Collection:
    """Model every track under `folder`. A track's genre is its first-level folder.

    With musicnn's `wheel`, the embeddings are measured. `held_out` is as in `vectors_from`.
    """
    paths = audio_files(folder)
    found = for_each_file(partial(stored_texts, seconds=seconds, wheel=wheel), paths)
    texts = {path: own for path, own in zip(paths, found, strict=True) if own}
    paths, descriptions = list(texts), list(map(read_description, texts.values()))
    files = [MediaFile(path) for path in paths]
    albums = [f"{f.albumartist or f.artist}/{f.album}" if f.album else "" for f in files]
    tags = Tags.from_names([f.artist or "" for f in files], albums)
    genres = labels(path.relative_to(folder.resolve()).parts[0] for path in paths)
    models = [description[MODEL.name] for description in descriptions]
    embeddings = np.array([d[EMBEDDING.name].vector for d in descriptions]) if wheel else None
    vectors = vectors_from(descriptions, paths, held_out=held_out)
    return Collection(paths, models, vectors, tags, genres, embeddings)


def vectors_from(descriptions: list[Any], paths: list[Path], *, held_out: bool) -> np.ndarray:
    """With `held_out`, each comes from an estimator that has not heard the file's artist."""
    vectors = vectors_of(descriptions)
    if held_out:
        index = json.loads(HELD_OUT.read_text())
        names = [index[str(path)] for path in paths]
        for name in set(names):
            estimator = Estimator.load(HELD_OUT.with_name(name))
            rows = np.flatnonzero(np.array(names) == name)
            own, features = [descriptions[row] for row in rows], vectors[rows, : ESTIMATED.start]
            vectors[rows, ESTIMATED.start :] = embedding_vectors(own, features, estimator)
    return vectors


def in_parallel(work: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """The results in order, from a process for each core."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_one_thread) as pool:
        return list(pool.map(work, items, chunksize=4))


def _one_thread() -> None:
    threadpool_limits(1)


def for_each_file(
    work: Callable[[Path], Any], paths: list[Path], *, ours: bool = True
) -> list[Any]:
    """Run `work` on all cores, or reuse what the same code made of the same files."""
    key = hashlib.sha256(pickle.dumps([work, [(str(p), p.stat().st_mtime) for p in paths]]))
    for pattern in _ANALYSIS_SOURCES.split() if ours else []:
        for source in sorted(Path(mixcore.__file__).parent.glob(pattern)):
            key.update(source.read_bytes() if source.is_file() else b"")
    cache = _CACHE / key.hexdigest()[:16]
    if not cache.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        cache.write_bytes(pickle.dumps(in_parallel(work, paths)))
    return pickle.loads(cache.read_bytes())


def stored_texts(
    path: Path, seconds: float | None = DEFAULT_SECONDS, wheel: Path | None = None
) -> dict[str, str]:
    """The descriptors as the plugin stores them, or none for a file without sound."""
    try:
        with open_recording(path) as recording:
            listeners = {MODEL.name: ModelListener(recording.fingerprint)}
            if wheel:
                network = load_network(wheel)
                listeners[EMBEDDING.name] = EmbeddingListener(network, recording.fingerprint)
            found = listen(recording.blocks(seconds), listeners)
    except AudioError:
        return {}
    return {name: value.to_text() for name, value in found.items()}


def reencoded(
    paths: list[Path], arguments: str, *, wheel: Path | None, held_out: bool
) -> np.ndarray:
    """The vectors of copies that `ffmpeg` makes. The last of its `arguments` is a file name."""
    texts = for_each_file(partial(_texts_of_copy, arguments, wheel), paths)
    return vectors_from(list(map(read_description, texts)), paths, held_out=held_out)


def _texts_of_copy(arguments: str, wheel: Path | None, path: Path) -> dict[str, str]:
    with TemporaryDirectory() as folder:
        command = ["ffmpeg", "-v", "fatal", "-i", path, "-vn", *arguments.split()]
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True)
        return stored_texts(Path(folder, arguments.split()[-1]), wheel=wheel)


def add_modes(parser: ArgumentParser) -> None:
    """The options that `load` takes."""
    parser.add_argument("--wheel", type=Path, help="musicnn's wheel, to measure its mode too")
    parser.add_argument("--held-out", action="store_true", help="see training/estimator.py")


def modes(collection: Collection) -> dict[str, Collection]:
    """The collection with estimated embeddings, and with measured ones if it has them."""
    default = {"timbre": collection.measured_only(False)}
    return default if collection.embeddings is None else default | {"network": collection}
