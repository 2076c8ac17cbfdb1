"""Decoding with FFmpeg, through PyAV. Neither the header nor seeking is taken on trust."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import av

from mixcore.audio.decoder import Chunk
from mixcore.audio.mp3 import Mp3Frames, frame_bounds
from mixcore.errors import AudioError

# Containers that hold their own sound. Playlists, such as hls and concat, would open other files.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,caf,dsf,dts,eac3,flac,iff,matroska,mov,mp3,mpc,mpc8,ogg,"
    "shn,tak,tta,w64,wav,wv"
)
_DEMUXER_OPTIONS = {
    "format_whitelist": FORMATS,
    "protocol_whitelist": "file,subfile",
    # Otherwise FFmpeg searches seconds of a WAV for other formats.
    "max_probe_packets": "8",
}
# Otherwise opening a file decodes its cover art.
_DECODER_OPTIONS = {"max_pixels": "1"}
# Before version 19, which has no such argument, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
# A lossy decoder needs some earlier packets before its output is right.
WARM_UP_SECONDS = 0.15
# Lengths that differ by less than this are the same length.
SLACK_SECONDS = 0.5
MAX_GAP_SECONDS = 5.0
MAX_READ_ERRORS = 100


class FFmpegDecoder:
    """A Decoder for the file's main audio stream."""

    def __init__(self, path: Path, file: BufferedReader) -> None:
        """`file` is the same file, open for as long as the decoder is."""
        self._file = file
        self._tag_bytes = _id3_bytes(file)
        self._url = _url(path, self._tag_bytes)
        self._options = dict(_DEMUXER_OPTIONS)
        self._has_clock = True
        self._first_byte = 0
        self._mp3_frames: Mp3Frames | None = None
        self._open()
        try:
            self._mend_header()
            self._mp3_frames = self._find_mp3_frames()
            self.duration = self._measure()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._container.close()

    def read(self, start: float, chunk_seconds: float) -> Iterator[Chunk]:
        time, frames = self._frames_before(start)
        for frame in frames:
            seconds = frame.samples / frame.sample_rate
            if time + seconds > start:
                skip = max(round((start - time) * frame.sample_rate), 0)
                yield from _gather(chain([frame], frames), chunk_seconds, skip)
                return
            time += seconds

    def _open(self) -> None:
        try:
            self._container = av.open(
                self._url,
                options=_DECODER_OPTIONS,
                container_options=self._options,
                **_ANY_TAGS,
            )
        except av.FFmpegError as error:
            raise AudioError("not audio, or its header is damaged") from error
        stream = self._container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or not stream.codec_context:
            self.close()
            raise AudioError("no audio in a known encoding")
        stream.codec_context.thread_count = 1
        self._stream = stream
        self._tick = float(stream.time_base or 0)
        self._origin = stream.start_time or 0

    def _rewind(self) -> None:
        """Opening the file again is the one way back that works in every format."""
        self.close()
        self._open()
        if self._first_byte:
            self._container.seek(self._first_byte, unsupported_byte_offset=True)

    def _mend_header(self) -> None:
        """Get past the two kinds of header that hide a file's sound from FFmpeg."""
        kind = self._container.format.name
        if kind == "wav" and self._understates_its_data():
            self._options["ignore_length"] = "1"
            self._rewind()
        elif kind == "mpc8" and not any(self._packets()):
            # A truncated Musepack file points to a seek table past its end. AP is an audio packet.
            self._file.seek(0)
            self._first_byte = max(self._file.read(256).find(b"AP"), 0)

    def _find_mp3_frames(self) -> Mp3Frames | None:
        """The frames of an MP3 that is intact, and as long as it claims to be."""
        if self._container.format.name != "mp3":
            return None
        match list(islice(self._packets(), 2)):
            case [av.Packet(pts=0, pos=int(first)), av.Packet(pts=int(ticks))] if ticks > 0:
                bounds = frame_bounds(self._file, self._tag_bytes + first)
                seconds = len(bounds[1:]) * ticks * self._tick
                if seconds and abs(seconds - self._claimed_duration()) < SLACK_SECONDS / 2:
                    return Mp3Frames(self._file, bounds, ticks)
        return None

    def _measure(self) -> float:
        """The real duration, from the last packets, all the packets, or else all the sound."""
        end = max(map(self._end, self._last_packets()), default=0.0)
        if end and abs(end - self._claimed_duration()) < SLACK_SECONDS:
            return end

        self._rewind()
        end = 0.0
        for packet in self._packets():
            if not -SLACK_SECONDS < self._time(packet) - end < MAX_GAP_SECONDS:
                end = 0.0
                break
            end = self._end(packet)
        if end:
            return end

        # Timestamps start again in each part of a chained Ogg, and jump over damage.
        self._has_clock = False
        self._rewind()
        if decoded := sum(frame.samples / frame.sample_rate for frame in _decode(self._packets())):
            return decoded
        raise AudioError("none of its audio can be decoded")

    def _claimed_duration(self) -> float:
        return (self._stream.duration or 0) * self._tick or (self._container.duration or 0) / 1e6

    def _last_packets(self) -> Iterator[av.Packet]:
        return self._packets_from(self._claimed_duration() - SLACK_SECONDS)

    def _understates_its_data(self) -> bool:
        """Whether a WAV's data is followed by more sound, and not by the name of a chunk."""
        ends = ((packet.pos or 0) + packet.size for packet in self._last_packets())
        self._file.seek(max(ends, default=0))
        return not re.match(rb"\0?([ -~]{3}|$)", self._file.read(4))

    def _frames_before(self, start: float) -> tuple[float, Iterator[av.AudioFrame]]:
        """Frames that begin no later than `start`, and the time at which they begin."""
        if self._has_clock and start > WARM_UP_SECONDS:
            packets = self._packets_from(start - WARM_UP_SECONDS)
            for packet in packets:
                frames = list(_decode([packet]))
                if frames and packet.pts is not None and self._end(packet) > start:
                    return self._time(packet), chain(frames, _decode(packets))
            return start, iter(())
        self._rewind()
        return 0.0, _decode(self._packets())

    def _packets_from(self, start: float) -> Iterator[av.Packet]:
        """The packets that end after `start`, wherever the seek lands, and even if it fails."""
        try:
            packets = self._seek(self._origin + int(max(start, 0) / self._tick))
            first = next(packets)
        except (av.FFmpegError, ArithmeticError, StopIteration):
            first = None
        if first and first.pts is not None and self._time(first) <= max(start, 0):
            packets = chain([first], packets)
        else:
            self._rewind()
            packets = self._packets()
        return dropwhile(lambda packet: self._end(packet) <= start, packets)

    def _seek(self, ticks: int) -> Iterator[av.Packet]:
        if self._mp3_frames:
            self._stream.codec_context.flush_buffers()
            return self._mp3_frames.packets(ticks, self._stream)
        self._container.seek(ticks, stream=self._stream)
        return self._packets()

    def _packets(self) -> Iterator[av.Packet]:
        """The rest of the stream. Reading goes on after damage."""
        for _ in range(MAX_READ_ERRORS):
            try:
                yield from (packet for packet in self._container.demux(self._stream) if packet.size)
            except av.FFmpegError:
                continue
            return

    def _time(self, packet: av.Packet) -> float:
        return ((packet.pts or 0) - self._origin) * self._tick

    def _end(self, packet: av.Packet) -> float:
        return self._time(packet) + (packet.duration or 0) * self._tick


def _id3_bytes(file: BufferedReader) -> int:
    """The length of the ID3 tag at the start of the file, if there is one."""
    file.seek(0)
    header = file.read(10)
    if not header.startswith(b"ID3"):
        return 0
    return len(header) + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[:5:-1]))


def _url(path: Path, tag_bytes: int) -> str:
    """The file without its ID3 tag, behind whose cover art FFmpeg can only guess the format."""
    return f"subfile,,start,{tag_bytes},end,0,,:file:{path}" if tag_bytes else f"file:{path}"


def _decode(packets: Iterable[av.Packet]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue


def _gather(frames: Iterable[av.AudioFrame], seconds: float, skip: int) -> Iterator[Chunk]:
    """Join frames, which are too small to be worth handling one by one in Python."""
    fifo, size = av.AudioFifo(), 0
    for frame in frames:
        frame.pts = None
        try:
            fifo.write(frame)
        except ValueError:  # The rate or the channels have changed.
            yield from _take(fifo, fifo.samples)
            fifo, size = av.AudioFifo(), 0
            fifo.write(frame)
        if not size:
            size = max(round(seconds * frame.sample_rate), 1)
            if skip:
                fifo.read(skip)
                skip = 0
        while fifo.samples >= size:
            yield from _take(fifo, size)
    yield from _take(fifo, fifo.samples)


def _take(fifo: av.AudioFifo, count: int) -> Iterator[Chunk]:
    if frame := fifo.read(count):
        samples = frame.to_ndarray()
        if frame.format.is_packed:
            samples = samples.reshape(frame.samples, -1).T
        yield Chunk(samples, frame.sample_rate)
