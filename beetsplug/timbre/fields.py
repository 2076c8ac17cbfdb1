"""The names of the plugin's flexible attributes."""

from beets.library import Album, Item

MODEL = "timbre_model"
SIGNATURE = "timbre_signature"
EMBEDDING = "timbre_embedding"
COMPONENTS = "timbre_components"
BPM = "timbre_bpm"
ENERGY = "timbre_energy"
MOODS = "timbre_moods"
ERROR = "timbre_error"
STAMP = "timbre_stamp"
RECORDING = "timbre_recording"  # Computed, and never stored.
NOVELTY = "novelty"
NOVEL = "novel"
ALBUM_NOVELTY = "album_novelty"
ALBUM_NOVEL = "album_novel"

ITEM_FIELDS = (
    MODEL,
    SIGNATURE,
    EMBEDDING,
    COMPONENTS,
    BPM,
    ENERGY,
    MOODS,
    ERROR,
    STAMP,
    NOVELTY,
    NOVEL,
)
ALBUM_FIELDS = ALBUM_NOVELTY, ALBUM_NOVEL
ALL = ITEM_FIELDS + ALBUM_FIELDS
NOVELTY_OF = {Item: NOVELTY, Album: ALBUM_NOVELTY}
FLAG_OF = {Item: NOVEL, Album: ALBUM_NOVEL}

# What beets reads as true. It stores "1", but keeps the user's word when the plugin is off.
TRUE_WORDS = "1", "true", "yes", "t", "y"
