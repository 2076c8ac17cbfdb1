"""A folder of music as the benchmarks see it: models, tags and true genres."""

import hashlib
import json
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import gettempdir

import numpy as np
from mediafile import MediaFile
from threadpoolctl import threadpool_limits

import mixcore
from mixcore.analysis import analyse
from mixcore.embedding import embed
from mixcore.errors import AudioError
from mixcore.model import TrackModel
from mixcore.tags import Tags, labels

SUFFIXES = {".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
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


def audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.resolve().rglob("*") if path.suffix in SUFFIXES)


def load(folder: Path, *, seconds: float | None = 30) -> Collection:
    """Model every track under `folder`. A track's genre is its first-level folder."""
    paths = audio_files(folder)
    texts = dict(zip(paths, _model_texts(paths, seconds), strict=True))
    paths = [path for path in paths if texts[path]]
    models = [TrackModel.from_text(texts[path]) for path in paths]
    files = [MediaFile(path) for path in paths]
    albums = [f"{f.albumartist or f.artist}/{f.album}" if f.album else "" for f in files]
    tags = Tags.from_names([f.artist or "" for f in files], albums)
    genres = labels(path.relative_to(folder.resolve()).parts[0] for path in paths)
    return Collection(paths, models, embed(models), tags, genres)


def _model_texts(paths: list[Path], seconds: float | None) -> list[str]:
    """Analyse the files, or reuse what the same code made of the same files."""
    key = hashlib.sha256(repr([seconds, [(p, p.stat().st_mtime) for p in paths]]).encode())
    for pattern in _ANALYSIS_SOURCES.split():
        for source in sorted(Path(mixcore.__file__).parent.glob(pattern)):
            key.update(source.read_bytes() if source.is_file() else b"")
    cache = Path(gettempdir()) / f"timbre-benchmark-{key.hexdigest()[:16]}.json"
    if not cache.exists():
        with get_context("spawn").Pool() as pool:
            texts = pool.starmap(_model_text, [(path, seconds) for path in paths])
        cache.write_text(json.dumps(texts))
    return json.loads(cache.read_text())


def _model_text(path: Path, seconds: float | None) -> str:
    threadpool_limits(1)
    try:
        return analyse(path, seconds=seconds).to_text()
    except AudioError:
        return ""
