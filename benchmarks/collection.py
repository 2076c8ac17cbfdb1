"""A folder of music as the benchmarks see it: models, tags and true genres."""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from mediafile import MediaFile

import mixcore
from mixcore.analysis import DEFAULT_SECONDS, analyse
from mixcore.descriptors import embed
from mixcore.errors import AudioError
from mixcore.model import TrackModel
from mixcore.tags import Tags, labels

SUFFIXES = {".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
_CACHE = Path(__file__).parents[1] / "build" / "benchmarks"
_ANALYSIS_SOURCES = "analysis.py audio/* features.py mixture/* model.py texture/*"


@dataclass(frozen=True)
class Collection:
    """`tags` has artists and albums but no genres; `genres` has the true ones, as labels."""

    paths: list[Path]
    models: list[TrackModel]
    vectors: np.ndarray
    tags: Tags
    genres: np.ndarray

    @property
    def tags_with_genres(self) -> Tags:
        return Tags(self.tags.artist, self.tags.album, self.genres)

    @property
    def genre_names(self) -> list[list[str]]:
        """The true genres as mixcore.evaluation takes them."""
        return [[str(genre)] for genre in self.genres]


def audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.resolve().rglob("*") if path.suffix in SUFFIXES)


def load(folder: Path, *, seconds: float | None = DEFAULT_SECONDS) -> Collection:
    """Model every track under `folder`. A track's genre is its first-level folder."""
    paths = audio_files(folder)
    found = for_each_file(partial(model_text, seconds=seconds), paths)
    texts = dict(zip(paths, found, strict=True))
    paths = [path for path in paths if texts[path]]
    models = [TrackModel.from_text(texts[path]) for path in paths]
    files = [MediaFile(path) for path in paths]
    albums = [f"{f.albumartist or f.artist}/{f.album}" if f.album else "" for f in files]
    tags = Tags.from_names([f.artist or "" for f in files], albums)
    genres = labels(path.relative_to(folder.resolve()).parts[0] for path in paths)
    return Collection(paths, models, embed(models), tags, genres)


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
        cache.write_bytes(pickle.dumps(Parallel(n_jobs=-1)(map(delayed(work), paths))))
    return pickle.loads(cache.read_bytes())


def model_text(path: Path, seconds: float | None = DEFAULT_SECONDS) -> str:
    """The model as the plugin stores it, or nothing for a file that gets none."""
    try:
        return analyse(path, seconds=seconds).to_text()
    except AudioError:
        return ""
