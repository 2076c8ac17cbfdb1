"""The library's space: a learned metric, in which each track is a point."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, from_fields
from mixcore.descriptors import weights_for
from mixcore.hubs import MAX_ANCHORS, Anchors
from mixcore.metric import Metric
from mixcore.sampling import spread_sample
from mixcore.tags import Tags

# Raise this when a space or a detector that was saved earlier would place tracks differently.
REVISION = 14


@dataclass(frozen=True)
class Space:
    """A learned metric with its correction for hubs."""

    metric: Metric
    anchors: Anchors

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags, weights: Floats | None = None) -> Self:
        """Learn from one track or more. Of a large library, give a `spread_sample`."""
        # Genre tags are left out: coarse or wrong ones cost more than good ones gain.
        tags = replace(tags, genre=np.zeros_like(tags.genre))
        weights = weights_for(vectors) if weights is None else weights
        metric = Metric.fit(vectors, tags, weights, emphasis=0.5)
        rows = spread_sample(tags, MAX_ANCHORS)
        return cls(metric, Anchors.fit(metric.directions(vectors[rows]), tags.artist[rows]))

    def place(self, vectors: Floats, tags: Tags | None = None) -> Floats:
        """The tracks' points: each a direction and a hub factor that depend on no other of them."""
        artists = (tags or Tags.unknown(len(vectors))).artist
        directions = self.metric.directions(vectors)
        return np.column_stack([directions, self.anchors.hub_factors(directions, artists)])

    def to_arrays(self) -> dict[str, Any]:
        return vars(self.metric) | vars(self.anchors)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        return cls(from_fields(Metric, arrays), from_fields(Anchors, arrays))
