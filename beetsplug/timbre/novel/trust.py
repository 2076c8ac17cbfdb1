"""Whether a reference is enough for its verdicts to be trusted."""

import numpy as np

from beetsplug.timbre.console import plural
from beetsplug.timbre.index.catalog import Catalog
from beetsplug.timbre.novel.scores import album_tags
from mixcore.tags import UNKNOWN

MIN_TRACKS = 200
MIN_ARTISTS = 20
MIN_ANALYSED = 0.8


def too_little_analysed(tracks: Catalog) -> str | None:
    """A phrase for the user, if the modelled tracks do not stand for the library."""
    if len(tracks) >= MIN_ANALYSED * tracks.library_size:
        return None
    return (
        f"only {len(tracks):,} of the library's {plural(tracks.library_size, 'track')} "
        "are analysed (run `beet timbre`)"
    )


def too_small(members: Catalog) -> str | None:
    """A phrase for the user, if the threshold that the members give is rough."""
    tags = album_tags(members)
    named = tags.artist != UNKNOWN
    # Each album without an artist's name is taken for the work of one more artist.
    artists = len(np.unique(tags.artist[named])) + len(np.unique(tags.album[~named]))
    if len(members) >= MIN_TRACKS and artists >= MIN_ARTISTS:
        return None
    return (
        f"there is too little to compare with ({plural(len(members), 'track')} by "
        f"{plural(artists, 'artist')}; it takes {MIN_TRACKS} by {MIN_ARTISTS})"
    )
