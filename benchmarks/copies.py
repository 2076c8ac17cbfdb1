"""Whether copies of a recording are found, and nothing else is taken for one.

Usage: python -m benchmarks.copies [--every N] FOLDER [FOLDER ...]

No two files in the folders should be one recording: any that match are named. It needs `ffmpeg`,
and keeps the copies that it makes under build/.
"""

import argparse
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.signal import butter, sosfilt

from benchmarks.collection import audio_files
from benchmarks.table import print_table
from mixcore.analysis import DEFAULT_SECONDS, listen
from mixcore.audio import open_recording
from mixcore.block import Block
from mixcore.copies import Recordings, group_recordings, same_recording
from mixcore.errors import AudioError
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint
from mixcore.signature import Signature
from mixcore.signature_listener import SignatureListener

# The encoders' fastest settings are also their worst.
ENCODINGS = [
    (".mp3", "-b:a 96k -ar 44100 -ac 2 -compression_level 9"),
    (".mp3", "-b:a 128k -ar 32000 -compression_level 9"),
    (".opus", "-b:a 64k -compression_level 0"),
    (".m4a", "-b:a 96k -ar 48000 -aac_coder fast"),
]
DECIBELS = [-12, -6, 0, 3]
PADDING_SECONDS = [0, 0.3, 1, 2]
# Shorter files, which are sound effects, are only checked for false matches.
MIN_SECONDS = 10
VOICE_DECIBELS = [-6, -10, -15]
LIBRARY_TRACKS = 100_000
_VOICE_BAND = butter(2, [200, 4_000], "bandpass", fs=SAMPLE_RATE, output="sos")
_COPIES = Path(__file__).parents[1] / "build" / "benchmarks" / "copies"


def make_copy(path: Path) -> Path:
    """Encode the file again, at another level and with silence at its ends, or reuse that copy."""
    seed = crc32(path.name.encode() + str(path.stat().st_size).encode())
    rng = np.random.default_rng(seed)
    suffix, options = ENCODINGS[rng.integers(len(ENCODINGS))]
    copy = _COPIES / f"{seed:08x}{suffix}"
    if not copy.exists():
        before, after = rng.choice(PADDING_SECONDS, 2)
        filters = f"volume={rng.choice(DECIBELS)}dB,adelay={1000 * before}:all=1"
        filters += f",apad=pad_dur={after}" if after else ""
        draft = copy.with_stem("draft")
        _COPIES.mkdir(parents=True, exist_ok=True)
        command = ["ffmpeg", "-v", "fatal", "-nostdin", "-y", "-i", path, "-vn", "-af", filters]
        subprocess.run([*command, *options.split(), draft], check=True)
        draft.rename(copy)
    return copy


def read(path: Path) -> tuple[list[np.ndarray], Fingerprint]:
    with open_recording(path) as recording:
        return list(recording.blocks(DEFAULT_SECONDS)), recording.fingerprint


def sign(blocks: list[np.ndarray], fingerprint: Fingerprint) -> Signature:
    return listen(blocks, {"signature": SignatureListener(fingerprint)})["signature"]


def with_voice(block: np.ndarray, other: np.ndarray, decibels: float) -> np.ndarray:
    """Mix in other music, cut to the range of a voice: a song to the block's instrumental."""
    voice = np.resize(sosfilt(_VOICE_BAND, other), len(block))
    return (block + voice * block.std() / voice.std() * 10 ** (decibels / 20)).astype(np.float32)


def listener_milliseconds(samples: list[np.ndarray], fingerprint: Fingerprint) -> float:
    """Without the mel bands, which the model needs anyway."""
    blocks = [block for block in map(Block, samples) if block.log_bands.size]
    start, listener = time.process_time(), SignatureListener(fingerprint)
    for block in blocks:
        listener.add(block)
    listener.finish().to_text()
    return 1000 * (time.process_time() - start)


def try_folder(folder: Path, every: int) -> tuple[dict[Path, Signature], dict[str, float]]:
    """Each file's signature, and the figures for every so many of the files."""
    signatures, found, costs, other = {}, [], [], None
    mixes: dict[int, list[bool]] = {decibels: [] for decibels in VOICE_DECIBELS}
    for number, path in enumerate(audio_files(folder)):
        try:
            blocks, fingerprint = read(path)
            signature = signatures[path] = sign(blocks, fingerprint)
            if fingerprint.duration < MIN_SECONDS or number % every:
                continue
            found.append(same_recording(signature, sign(*read(make_copy(path)))))
        except (AudioError, subprocess.CalledProcessError):
            continue
        costs.append(listener_milliseconds(blocks, fingerprint))
        for decibels, matches in mixes.items() if other is not None else ():
            mixed = [with_voice(block, other, decibels) for block in blocks]
            matches.append(same_recording(signature, sign(mixed, fingerprint)))
        other = blocks[0]
    figures = {"Tracks": len(signatures), "Copies": len(found), "Found, %": 100 * np.mean(found)}
    for decibels, matches in mixes.items():
        figures[f"Matched despite a voice at {decibels} dB, %"] = 100 * np.mean(matches)
    return signatures, figures | {"CPU ms a signature": np.median(costs)}


def false_matches(signatures: dict[Path, Signature]) -> list[tuple[Path, Path]]:
    paths, earlier, pairs = list(signatures), Recordings(), []
    for path, signature in signatures.items():
        pairs += [(paths[row], path) for row in earlier.copies_of(signature)]
        earlier.add(signature)
    return pairs


def grouping_seconds(real: list[Signature], durations: np.ndarray) -> float:
    """Read and group a library whose summaries spread as the real ones do. A tenth are copies."""
    rng = np.random.default_rng(0)
    real = [signature for signature in real if signature.fingerprint.duration >= MIN_SECONDS]
    known = np.array([np.frombuffer(signature.summary, np.int8) for signature in real])
    summaries = rng.multivariate_normal(known.mean(axis=0), np.cov(known.T), len(durations))
    library = []
    for row, summary in enumerate(summaries.clip(-128, 127).astype(np.int8)):
        fingerprint = Fingerprint(durations[row], rng.bytes(8))
        made = Signature(fingerprint, summary.tobytes(), real[row % len(real)].blocks)
        if row % 10 == 9:
            made = replace(
                library[-1], fingerprint=replace(fingerprint, duration=durations[row - 1])
            )
        library.append(made)
    texts = [signature.to_text() for signature in library]
    start = time.process_time()
    group_recordings([Signature.from_text(text) for text in texts])
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="copy only every Nth file")
    options = parser.parse_args()
    signatures, columns = {}, {}
    for folder in options.folders:
        found, columns[folder.name] = try_folder(folder, options.every)
        signatures |= found
    print_table(columns)
    pairs = false_matches(signatures)
    print(f"{len(pairs)} pairs of the {len(signatures)} tracks match", *pairs, sep="\n")
    songs = np.random.default_rng(0).lognormal(np.log(230), 0.3, LIBRARY_TRACKS)
    for name, durations in {"songs": songs, "30 s clips": np.full(LIBRARY_TRACKS, 30.0)}.items():
        seconds = grouping_seconds(list(signatures.values()), durations)
        print(f"Grouping {LIBRARY_TRACKS:,} {name} takes {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
