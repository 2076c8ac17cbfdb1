"""A beets library of any size, made by perturbing the models of real music."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from beets.library import Album, Item

from beetsplug.timbre import fields
from beetsplug.timbre.service.stored import file_state, make_stamp
from benchmarks.collection import Collection
from benchmarks.harness import Library
from mixcore.model import Fingerprint, TrackModel
from mixcore.network.embedding import TAGS, Embedding
from mixcore.results import with_derived
from mixcore.signature import CONTOURS, SUMMARY_LENGTH, Signature
from mixcore.tags import groups

# How far each strays from the real model, in the real collection's standard deviations.
ARTIST_SPREAD = 0.3
ALBUM_SPREAD = 0.15
TRACK_SPREAD = 0.25
SINGLETON_SHARE = 0.2  # Of releases, so about 2% of tracks.


@dataclass(frozen=True)
class Track:
    artist: int
    release: int
    number: int  # 0 for a singleton.
    genre: str
    seconds: float
    results: dict[str, str]


def invent_tracks(real: Collection) -> Iterator[Track]:
    """Endless tracks. Each artist takes after a real one, and a few have very many albums."""
    rng = np.random.default_rng(0)
    means = [model.mixture.weights @ model.mixture.means for model in real.models]
    scale = np.r_[np.std(means, axis=0), np.std([model.texture for model in real.models], axis=0)]
    real_artists = groups(real.tags.artist)
    releases, heard = count(1), real.embeddings

    def stray(spread: float) -> np.ndarray:
        return spread * scale * rng.standard_normal(len(scale))

    for artist in count(1):
        idol = rng.integers(len(real.models))
        repertoire = np.flatnonzero(real_artists == real_artists[idol])
        genre = f"Genre {np.searchsorted(np.unique(real.genres), real.genres[idol]) + 1}"
        artist_shift = stray(ARTIST_SPREAD)
        for release in islice(releases, min(rng.zipf(2.0), 30)):
            album_shift = artist_shift + stray(ALBUM_SPREAD)
            single = rng.random() < SINGLETON_SHARE
            for number in [0] if single else range(1, rng.integers(8, 17)):
                source = rng.choice(repertoire)
                fingerprint = Fingerprint(rng.uniform(120, 360), rng.bytes(8))
                model = _shifted(
                    real.models[source], album_shift + stray(TRACK_SPREAD), fingerprint
                )
                results = _results(model, None if heard is None else heard[source], rng)
                yield Track(artist, release, number, genre, fingerprint.duration, results)


def _results(
    model: TrackModel, embedding: np.ndarray | None, rng: np.random.Generator
) -> dict[str, str]:
    """All that an analysis stores. The signature and the tempo are random."""
    summary, contours = rng.normal(0, 30, SUMMARY_LENGTH), rng.normal(size=(3, 18, CONTOURS))
    measured = {
        fields.MODEL: model.to_text(),
        fields.SIGNATURE: Signature.pack(model.fingerprint, summary, contours).to_text(),
        fields.BPM: str(rng.integers(60, 180)),
    }
    if embedding is not None:
        vector = embedding + TRACK_SPREAD * embedding.std() * rng.standard_normal(len(embedding))
        tags = rng.random(len(TAGS)) ** 8
        measured[fields.EMBEDDING] = Embedding(vector, tags, model.fingerprint.digest).to_text()
    return with_derived(measured)


def _shifted(model: TrackModel, shift: np.ndarray, fingerprint: Fingerprint) -> TrackModel:
    timbre, texture = np.split(shift, [model.mixture.means.shape[1]])
    mixture = replace(model.mixture, means=model.mixture.means + timbre)
    return TrackModel(mixture, model.texture + texture, fingerprint)


def build(home: Path, real: Collection, size: int) -> Library:
    """Fill a new library in `home` by SQL. An empty file stands in for each track's."""
    library = Library(home)
    library.beet("ls")
    with closing(sqlite3.connect(library.database)) as database, database:
        add_album, add_item = _Table(database, Album), _Table(database, Item)
        tracks = islice(invent_tracks(real), size)
        for release, members in groupby(tracks, lambda track: track.release):
            _add_release(release, list(members), home / "music", add_album, add_item)
    return library


def forget_scores(library: Library) -> None:
    """Remove the stored novelties."""
    with closing(sqlite3.connect(library.database)) as database, database:
        database.execute("DELETE FROM item_attributes WHERE key = ?", [fields.NOVELTY])
        database.execute("DELETE FROM album_attributes WHERE key = ?", [fields.ALBUM_NOVELTY])


class _Table:
    """Inserts rows as full as beets' own, so that they take as long to scan."""

    def __init__(self, database: sqlite3.Connection, kind: type[Item] | type[Album]) -> None:
        self.database, self.kind = database, kind
        self.blank = {name: type_.to_sql(type_.null) for name, type_ in kind._fields.items()}
        self.sql = (
            f"INSERT INTO {kind._table} ({','.join(self.blank)}) "
            f"VALUES ({','.join('?' * len(self.blank))})"
        )

    def __call__(self, attributes: dict[str, Any], **columns: Any) -> int | None:
        id_ = self.database.execute(self.sql, list((self.blank | columns).values())).lastrowid
        self.database.executemany(
            f"INSERT INTO {self.kind._flex_table} (entity_id, key, value) VALUES (?, ?, ?)",
            [(id_, key, value) for key, value in attributes.items()],
        )
        return id_


def _add_release(
    release: int, tracks: Sequence[Track], music: Path, add_album: _Table, add_item: _Table
) -> None:
    artist = f"Artist {tracks[0].artist}"
    shared: dict[str, Any] = {"genres": tracks[0].genre, "year": 1960 + release % 60}
    album_id = None
    if tracks[0].number:
        shared |= {"albumartist": artist, "album": f"Album {release}"}
        album_id = add_album({}, **shared)
    folder = Path(artist, shared.get("album", "Singles"))
    (music / folder).mkdir(parents=True, exist_ok=True)
    for track in tracks:
        title = f"Song {release}-{track.number}"
        path = folder / f"{title}.mp3"
        (music / path).touch()
        stamp = make_stamp(file_state(bytes(music / path)), track.results)
        add_item(
            {**track.results, fields.STAMP: stamp},
            **shared,
            album_id=album_id,
            artist=artist,
            title=title,
            track=track.number,
            length=track.seconds,
            format="MP3",
            path=path.as_posix().encode(),
        )
