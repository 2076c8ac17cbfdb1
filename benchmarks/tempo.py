"""How often the tempo is right, beside librosa's beat tracker.

Usage: python -m benchmarks.tempo FOLDER TEMPOS.csv, for music as genre/artist/clip and a table with
the columns `clip` (a file's name) and `bpm`. Each artist is judged by weights that were fitted
without them. With --write, weights fitted on all the clips replace those in mixcore.
"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.model_selection import GroupKFold

from benchmarks.collection import audio_files, for_each_file
from benchmarks.table import print_table
from mixcore.analysis import DEFAULT_SECONDS
from mixcore.arrays import Floats, Mask
from mixcore.audio import open_recording
from mixcore.block import Block
from mixcore.tempo import WEIGHTS_FILE, Candidates, TempoListener

TOLERANCE = 0.04
MULTIPLES = 1 / 3, 1 / 2, 1, 2, 3
FOLDS = 10
PENALTY = 0.01
# Fast music is rare in collections, and is what runners ask for, so it weighs more in the fit.
FAST, FAST_WEIGHT = (150, 200), 1.5
SLOW = 80
CREDIT = "Written by `python -m benchmarks.tempo --write`. See docs/benchmarks.md for the data."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tempos", type=Path)
    parser.add_argument("--quick", action="store_true", help="leave librosa out")
    parser.add_argument("--write", action="store_true", help="replace the weights in mixcore")
    arguments = parser.parse_args()
    with arguments.tempos.open(newline="") as table:
        annotated = {row["clip"]: float(row["bpm"]) for row in csv.DictReader(table)}
    paths = [path for path in audio_files(arguments.folder) if path.name in annotated]
    truth = np.array([annotated[path.name] for path in paths])
    clips = [candidates(path) for path in paths]

    found = {"timbre": cross_validated(clips, truth, [path.parent.name for path in paths])}
    if not arguments.quick:
        found["librosa"] = np.array(for_each_file(librosa_tempo, paths, ours=False))
    print(f"The tempo of {len(paths)} clips\n")
    print_table({name: figures(tempos, truth) for name, tempos in found.items()})
    if arguments.write:
        np.savetxt(str(WEIGHTS_FILE), fit(clips, truth), "%.4f", header=CREDIT)


def candidates(path: Path) -> Candidates | None:
    listener = TempoListener()
    with open_recording(path) as recording:
        for samples in recording.blocks(DEFAULT_SECONDS):
            listener.add(Block(samples))
    return listener.candidates()


def librosa_tempo(path: Path) -> float:
    """As beets' autobpm plugin asks for it."""
    import librosa

    samples, rate = librosa.load(path)
    return np.asarray(librosa.beat.beat_track(y=samples, sr=rate)[0]).item()


def cross_validated(
    clips: Sequence[Candidates | None], truth: Floats, artists: Sequence[str]
) -> Floats:
    """Each clip's tempo, or 0 where it has none."""
    tempos = np.zeros(len(clips))
    for known, tested in GroupKFold(FOLDS).split(truth, groups=artists):
        weights = fit([clips[row] for row in known], truth[known])
        tempos[tested] = [clips[row].best(weights) if clips[row] else 0 for row in tested]
    return tempos


def fit(clips: Sequence[Candidates | None], truth: Floats) -> Floats:
    """The weights under which a softmax over each clip's candidates best picks a right one."""
    examples = [
        (clip.cues, agree(clip.tempos, tempo), FAST_WEIGHT if is_fast(tempo) else 1)
        for clip, tempo in zip(clips, truth, strict=True)
        if clip and agree(clip.tempos, tempo).any()
    ]
    total = sum(importance for *_, importance in examples)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = PENALTY * weights @ weights / 2, PENALTY * weights
        for cues, right, importance in examples:
            chances = softmax(cues @ weights)
            success = chances[right].sum()
            loss -= importance / total * np.log(success)
            gradient += importance / total * (chances - right * chances / success) @ cues
        return loss, gradient

    start = np.zeros(examples[0][0].shape[1])
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x


def agree(tempos: Floats, truth: Floats | float) -> Mask:
    return np.abs(tempos / truth - 1) <= TOLERANCE


def is_fast(tempos: Floats) -> Mask:
    return (tempos >= FAST[0]) & (tempos < FAST[1])


def figures(tempos: Floats, truth: Floats) -> dict[str, float]:
    exact = agree(tempos, truth)
    shares = {
        "Exact, %": exact,
        "Up to a multiple, %": np.any([agree(tempos, truth * m) for m in MULTIPLES], axis=0),
        "No tempo given, %": tempos == 0,
        f"Exact, of the clips under {SLOW} bpm, %": exact[truth < SLOW],
        f"Exact, of the clips from {FAST[0]} to {FAST[1]} bpm, %": exact[is_fast(truth)],
        "Exact, of the answers in that range, %": exact[is_fast(tempos)],
    }
    return {name: 100 * hits.mean() for name, hits in shares.items()}


if __name__ == "__main__":
    main()
