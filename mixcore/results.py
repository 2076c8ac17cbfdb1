"""The results of analysing a file, as the texts that are stored, by name.

The tempo is measured together with the signature. So a valid signature vouches for the tempo
beside it, and without one beside it, says that there is no beat.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from mixcore.energy import energy
from mixcore.errors import ModelError
from mixcore.model import Fingerprint, TrackModel
from mixcore.network.embedding import Embedding
from mixcore.network.moods import moods
from mixcore.signature import Signature

MODEL = "timbre_model"
SIGNATURE = "timbre_signature"
BPM = "timbre_bpm"
EMBEDDING = "timbre_embedding"
COMPONENTS = "timbre_components"
ENERGY = "timbre_energy"
MOODS = "timbre_moods"

MEASURED = MODEL, SIGNATURE, BPM, EMBEDDING  # These take the sound. The others follow from them.
NAMES = (*MEASURED, COMPONENTS, ENERGY, MOODS)

Results = Mapping[str, str]


def fitting(texts: Results, fingerprint: Fingerprint) -> dict[str, str]:
    """Those of the measured results that are valid, and of this very audio."""
    found = {}
    for name, kind in (MODEL, TrackModel), (SIGNATURE, Signature):
        with suppress(ModelError):
            if kind.from_text(texts.get(name, "")).fingerprint == fingerprint:
                found[name] = texts[name]
    with suppress(ModelError):
        if Embedding.from_text(texts.get(EMBEDDING, "")).digest == fingerprint.digest:
            found[EMBEDDING] = texts[EMBEDDING]
    if SIGNATURE in found and re.fullmatch("[0-9]{1,3}", texts.get(BPM, "")):
        found[BPM] = texts[BPM]
    return found


def with_derived(measured: Results) -> dict[str, str]:
    """Add what follows from the texts, so that every machine gets the same. Raises ModelError."""
    model = TrackModel.from_text(measured[MODEL])
    derived = {COMPONENTS: str(len(model.mixture)), ENERGY: f"{energy(model.texture):.2f}"}
    if EMBEDDING in measured and (words := moods(Embedding.from_text(measured[EMBEDDING]).tags)):
        derived[MOODS] = words
    return {**measured, **derived}
