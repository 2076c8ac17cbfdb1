"""The library's learned distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats
from mixcore.neighbors import row_blocks, smallest, unit
from mixcore.tags import Tags, groups

REVISION = 1


@dataclass(frozen=True)
class Space:
    mean: Floats
    projection: Floats
    anchors: Floats

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags) -> Self:
        mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-3
        z = (vectors - mean) / scale
        g = groups(tags.artist)
        sums = np.zeros((g.max() + 1, z.shape[1]))
        np.add.at(sums, g, z)
        r = z - (sums / np.bincount(g)[:, None])[g]
        values, axes = np.linalg.eigh(r.T @ r / len(z) + 0.4 * np.eye(z.shape[1]))
        white = axes / np.sqrt(values)
        y = z @ white
        projection = (white @ np.linalg.eigh(y.T @ y)[1][:, -32:] / scale[:, None]).astype("f4")
        return cls(mean, projection, unit((vectors - mean) @ projection)[:2000])

    def place(self, vectors: Floats) -> Floats:
        u = unit((vectors - self.mean) @ self.projection)
        blocks = row_blocks(len(u), len(self.anchors))
        near = np.concatenate([smallest(1 - u[b] @ self.anchors.T, 20)[1] for b in blocks])
        return np.column_stack([u, (near.mean(axis=1) + 0.01) ** -0.5]).astype(np.float32)

    def to_arrays(self) -> dict[str, Floats]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(arrays["mean"], arrays["projection"], arrays["anchors"])
