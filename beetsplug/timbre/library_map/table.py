"""What the page says about each track."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from beets.library import Item, Library
from beets.ui import UserError

from beetsplug.timbre.index.catalog import genre_list
from beetsplug.timbre.selection import among, full_path, select
from mixcore.tags import fold_name

_TRACKS = "SELECT path, artist, title, album, genres FROM items WHERE {} ORDER BY id"


def describe(lib: Library, ids: Sequence[int]) -> dict[str, Any]:
    """Columns with an entry for each of the ascending ids, and the names of the genres."""
    rows = select(lib, _TRACKS.format(among("id", ids)))
    if len(rows) < len(ids):
        raise UserError("tracks were removed while the map was being made; try again")
    stored_paths, artists, titles, albums, genres = zip(*rows, strict=True)
    paths = [Path(os.fsdecode(full_path(path))).absolute() for path in stored_paths]
    text = Item._type("title").from_sql
    names, numbers = _number_genres([next(iter(genre_list(value)), "") for value in genres])
    return {
        "id": list(ids),
        "url": [path.as_uri() for path in paths],
        "artist": list(map(text, artists)),
        "title": [text(title) or path.name for title, path in zip(titles, paths, strict=True)],
        "album": list(map(text, albums)),
        "genre": numbers,
        "genres": names,
    }


def _number_genres(genres: Sequence[str]) -> tuple[list[str], list[int]]:
    """The genres, commonest first and in their usual spelling, and each track's number or -1."""
    spellings = Counter(genres)
    folded = {spelling: fold_name(spelling) for spelling in spellings}
    usual = {folded[spelling]: spelling for spelling, _ in reversed(spellings.most_common())}
    ranking = Counter(folded[genre] for genre in genres if folded[genre]).most_common()
    rank = {genre: number for number, (genre, _) in enumerate(ranking)}
    return [usual[genre] for genre in rank], [rank.get(folded[genre], -1) for genre in genres]
