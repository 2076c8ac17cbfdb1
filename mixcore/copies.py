"""Whether two tracks are the same recording, however each is encoded, levelled or padded.

People delete files by this answer, so it errs towards no. It depends on the two tracks alone.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.search import row_batches
from mixcore.signature import MIN_STEPS, SMOOTHING, STEP_SECONDS, SUMMARY_LENGTH, Signature

# Raise this when tracks that were grouped earlier would be grouped differently.
REVISION = 1

# Two seconds of silence at each end, and an encoder's delay.
MAX_DURATION_GAP = 4.5
# That much silence moves a block by up to two seconds, and trimming it by a little more.
_MAX_LAG_SECONDS = 2.3
_LAGS_PER_STEP = 8
# Set on real music: about 99% of copies are within each of these limits.
_MAX_SUMMARY_DISTANCE = 19
_MAX_MISMATCH = 0.05
# A contour that varies less than this is flat, and two flat ones agree on nothing.
_FLAT = 0.003
# The variance that rounding to four bits adds to a contour, as a share of its own.
_ROUNDING = 0.005
# Among many tracks that sound alike, such as hours of rain, each is compared with only so many.
_MAX_CANDIDATES = 10
_ROWS_AT_ONCE = 64


def same_recording(a: Signature | None, b: Signature | None) -> bool:
    """Whether all the blocks of two tracks run alike. A track without a signature is no copy."""
    if a is None or b is None:
        return False
    if a == b:
        return True
    if abs(a.fingerprint.duration - b.fingerprint.duration) > MAX_DURATION_GAP:
        return False
    if _excess(summaries_of([a]), summaries_of([b])).item() > 0:
        return False
    a, b = sorted([a, b], key=lambda signature: signature.blocks)  # The answer is symmetric.
    blocks = range(min(len(a.blocks), len(b.blocks)))
    return bool(blocks) and all(
        mismatch(a.contours(block), b.contours(block)) <= _MAX_MISMATCH for block in blocks
    )


def mismatch(a: Floats, b: Floats) -> float:
    """How two blocks' contours differ at the best lag: 0 if they agree, about 1 if unrelated."""
    read_a, read_b = _overlaps(len(a), len(b))
    x, y = read_a @ a, read_b @ b  # Shape (lags, steps, contours)
    shared = np.einsum("lsc,lsc->lc", x, y)
    total = np.einsum("lsc,lsc->lc", x, x) + np.einsum("lsc,lsc->lc", y, y) + len(a) * _FLAT**2
    return float(1 - (2 * shared / total).mean(axis=1).max())


class Recordings:
    """A growing list of tracks, in which to look up the copies of one more."""

    def __init__(self) -> None:
        self._signatures: list[Signature | None] = []
        self._summaries = np.zeros((0, SUMMARY_LENGTH), np.float32)

    def add(self, signature: Signature | None) -> None:
        count = len(self._signatures)
        if count == len(self._summaries):
            self._summaries = np.pad(self._summaries, [(0, count + 1), (0, 0)])
        self._summaries[count] = summaries_of([signature])[0]
        self._signatures.append(signature)

    def copies_of(self, signature: Signature | None) -> list[int]:
        """The positions, in the order of adding, of the tracks that are the same recording."""
        if signature is None:
            return []
        excess = _excess(summaries_of([signature]), self._summaries[: len(self._signatures)])
        near = np.flatnonzero(excess <= 0).tolist()
        return [row for row in near if same_recording(signature, self._signatures[row])]


def group_recordings(signatures: Sequence[Signature | None]) -> Ints:
    """For each track, the row of the first one in its group, which is its own if it has no copy.

    Every two tracks of a group are the same recording, so no chain of likenesses can join others.
    """
    distinct = sorted(dict.fromkeys(filter(None, signatures)), key=_duration)
    group_of = {signature: [signature] for signature in distinct}
    for signature, candidates in _candidates(distinct):
        for candidate in candidates:
            group = group_of[candidate]
            if all(same_recording(signature, member) for member in group):
                group.append(signature)
                group_of[signature] = group
                break
    firsts: dict[Signature, int] = {}
    rows = [
        firsts.setdefault(group_of[signature][0], row) if signature else row
        for row, signature in enumerate(signatures)
    ]
    return np.array(rows, np.int64)


def summaries_of(signatures: Sequence[Signature | None]) -> Floats:
    """Shape (n, SUMMARY_LENGTH). They are whole numbers that fit in a signed byte."""
    packed = b"".join(one.summary if one else bytes(SUMMARY_LENGTH) for one in signatures)
    return np.frombuffer(packed, np.int8).reshape(-1, SUMMARY_LENGTH).astype(np.float32)


def may_be_copies(summaries: Floats, others: Floats) -> Mask:
    """Which of the summaries are near enough to one of the others to need `same_recording`."""
    batches = row_batches(len(summaries), len(others))
    return np.concatenate([(_excess(summaries[rows], others) <= 0).any(axis=1) for rows in batches])


def _candidates(by_duration: list[Signature]) -> Iterator[tuple[Signature, list[Signature]]]:
    """Each track with the earlier ones of about its duration and summary, nearest first."""
    durations = np.array([_duration(signature) for signature in by_duration])
    summaries = summaries_of(by_duration)
    starts = np.searchsorted(durations, durations - MAX_DURATION_GAP)
    rows = np.arange(len(durations))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        batch, start = slice(first, first + _ROWS_AT_ONCE), starts[first]
        excess = _excess(summaries[batch], summaries[start : batch.stop])
        np.fill_diagonal(excess[:, first - start :], np.inf)
        for row in rows[batch][excess.min(axis=1) <= 0]:
            earlier = excess[row - first, starts[row] - start : row - start]
            near = np.flatnonzero(earlier <= 0)
            nearest = starts[row] + near[np.argsort(earlier[near])[:_MAX_CANDIDATES]]
            yield by_duration[row], [by_duration[other] for other in nearest]


def _duration(signature: Signature) -> float:
    return signature.fingerprint.duration


def _excess(a: Floats, b: Floats) -> Floats:
    """By how much the squared distances of summaries pass the limit. Whole numbers, so exact."""
    excess = -2 * a @ b.T
    excess += np.vecdot(b, b)
    excess += np.vecdot(a, a)[:, None] - _MAX_SUMMARY_DISTANCE**2
    return excess


@lru_cache(maxsize=64)
def _overlaps(steps: int, other_steps: int) -> tuple[Floats, Floats]:
    """For each lag, the matrices that read two blocks' contours at the steps of the first.

    They give the values less their mean where the blocks overlap, and zeros elsewhere.
    """
    most = round(_MAX_LAG_SECONDS / STEP_SECONDS * _LAGS_PER_STEP)
    times = np.arange(-most, most + 1)[:, None] / _LAGS_PER_STEP + np.arange(steps)
    inside = (times >= 0) & (times <= other_steps - 1)
    enough = inside.sum(axis=1) >= MIN_STEPS
    times, inside = times[enough], inside[enough, :, None]
    centring = inside * (np.eye(steps) - inside.mT / inside.sum(axis=1, keepdims=True))
    return centring, centring @ _interpolation(times, other_steps)


def _interpolation(times: Floats, steps: int) -> Floats:
    """Gaussian-process regression, with the covariance that the smoothing gives to white noise."""
    known = np.arange(steps, dtype=float)

    def covariance(at: Floats) -> Floats:
        return np.exp(-((at[..., None] - known) ** 2) / (4 * SMOOTHING**2))

    return covariance(times) @ np.linalg.inv(covariance(known) + _ROUNDING * np.eye(steps))
