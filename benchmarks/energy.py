"""The energy of the music in each folder, and how much of it has a tempo.

Usage: python -m benchmarks.energy FOLDER..., with a row for each folder inside those.
With --tracks it lists every track by its energy.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.collection import audio_files
from benchmarks.table import print_table
from mixcore.analysis import DEFAULT_SECONDS, ModelListener, listen
from mixcore.audio import open_recording
from mixcore.energy import energy
from mixcore.errors import AudioError
from mixcore.tempo import TempoListener

# Anything shorter is a jingle or a sound effect.
MIN_SECONDS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--tracks", action="store_true")
    arguments = parser.parse_args()
    columns = {"Energy, 10th percentile": {}, "Median": {}, "90th": {}, "With a tempo, %": {}}
    for folder in (inner for outer in arguments.folders for inner in sorted(outer.iterdir())):
        tracks = sorted(filter(None, map(describe, audio_files(folder))))
        if not tracks:
            continue
        energies, _, tempos = zip(*tracks, strict=True)
        with_tempo = 100 * np.mean([tempo is not None for tempo in tempos])
        figures = *np.percentile(energies, [10, 50, 90]), with_tempo
        for column, figure in zip(columns.values(), figures, strict=True):
            column[f"{folder.name} ({len(tracks)})"] = figure
        if arguments.tracks:
            for level, path, tempo in tracks:
                print(f"{level:.2f} {tempo or '':>5} {path}")
    print_table(columns)


def describe(path: Path) -> tuple[float, Path, float | None] | None:
    with suppress(AudioError), open_recording(path) as recording:
        if recording.fingerprint.duration >= MIN_SECONDS:
            listeners = {"model": ModelListener(recording.fingerprint), "tempo": TempoListener()}
            found = listen(recording.blocks(DEFAULT_SECONDS), listeners)
            return float(energy(found["model"].texture)), path, found["tempo"]
    return None


if __name__ == "__main__":
    main()
