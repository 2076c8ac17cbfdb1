"""Words for a track's mood and voice, from the network's tags."""

from mixcore.arrays import Floats
from mixcore.network.embedding import TAGS

SEPARATOR = "; "
# Each label's tag, and the probability that it must reach. Listeners use most of these tags
# rarely, so a small probability says much. The thresholds were set on GTZAN and game soundtracks.
# No label is part of another, as "male" is of "female", since beets' queries match substrings.
LABELS = {
    "mellow": ("mellow", 0.025),
    "chill": ("chillout", 0.08),
    "atmospheric": ("ambient", 0.2),
    "sad": ("sad", 0.013),
    "happy": ("happy", 0.006),
    "party": ("party", 0.012),
    "acoustic": ("acoustic", 0.06),
    "instrumental": ("instrumental", 0.06),
    "feminine vocals": ("female vocalists", 0.15),
    "masculine vocals": ("male vocalists", 0.018),
}
# Tags that rule a label out, from these probabilities on. Any singing raises "male vocalists".
VETOES = {
    "instrumental": [("male vocalists", 0.012), ("female vocalists", 0.12)],
    "masculine vocals": [("female vocalists", 0.1)],
}


def moods(tags: Floats) -> str:
    """The labels that the probabilities of TAGS leave little doubt of. There may be none."""

    def reaches(tag: str, threshold: float) -> bool:
        return bool(tags[TAGS.index(tag)] >= threshold)

    return SEPARATOR.join(
        label
        for label, rule in LABELS.items()
        if reaches(*rule) and not any(reaches(*veto) for veto in VETOES.get(label, []))
    )
