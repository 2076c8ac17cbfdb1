"""One mixture from the mixtures of two parts of a track."""

import numpy as np

from mixcore.mixture.gaussian import MAX_COMPONENTS, Mixture

# Two components stay apart, while there is room, if merging loses this many nats a frame.
_WORTH_A_COMPONENT = 0.2


def join(earlier: Mixture, later: Mixture, *, later_share: float) -> Mixture:
    """Pool the components, and merge the most alike down to the size of the larger mixture."""
    weights = np.concatenate([earlier.weights * (1 - later_share), later.weights * later_share])
    means = np.concatenate([earlier.means, later.means])
    variances = np.concatenate([earlier.variances, later.variances])
    while len(weights) > max(len(earlier), len(later)):
        a, b = np.triu_indices(len(weights), 1)
        weight = weights[a] + weights[b]
        share, gap = (weights[b] / weight)[:, None], means[b] - means[a]
        variance = (1 - share) * variances[a] + share * (variances[b] + (1 - share) * gap**2)
        entropies = weights * np.log(variances).sum(axis=1) / 2
        losses = weight * np.log(variance).sum(axis=1) / 2 - entropies[a] - entropies[b]
        pair = losses.argmin()
        if losses[pair] > _WORTH_A_COMPONENT and len(weights) <= MAX_COMPONENTS:
            break
        weights[a[pair]], variances[a[pair]] = weight[pair], variance[pair]
        means[a[pair]] += share[pair] * gap[pair]
        kept = np.arange(len(weights)) != b[pair]
        weights, means, variances = weights[kept], means[kept], variances[kept]
    return Mixture(weights / weights.sum(), means, variances)
