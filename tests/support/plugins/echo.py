"""A metadata source that finds exactly what the files say, so every match is a strong one."""

from beets.autotag import AlbumInfo, TrackInfo
from beets.metadata_plugins import MetadataSourcePlugin


def _track(item):
    return TrackInfo(
        title=item.title,
        artist=item.artist,
        track_id=item.title,
        index=item.track,
        length=item.length,
        data_source="Echo",
    )


class EchoPlugin(MetadataSourcePlugin):
    def album_for_id(self, album_id):
        return None

    def track_for_id(self, track_id):
        return None

    def candidates(self, items, artist, album, va_likely):
        tracks = [_track(item) for item in sorted(items, key=lambda item: item.track)]
        yield AlbumInfo(tracks, album=album, artist=artist, album_id=album, data_source="Echo")

    def item_candidates(self, item, artist, title):
        yield _track(item)
