"""The exceptions that mixcore raises on purpose."""


class MixcoreError(Exception):
    """The root of them all. The message is a short phrase for the user."""


class AudioError(MixcoreError):
    """A file gives no sound to model."""


class UnavailableError(AudioError):
    """A file cannot be reached just now, so a later try may succeed."""


class ModelError(MixcoreError):
    """A text is not a valid track model."""


class TagError(MixcoreError):
    """A file's tags cannot be read, or cannot be changed safely."""


class TooFewTracksError(MixcoreError):
    """There is too little music to answer the question."""


class WeightsError(MixcoreError):
    """The pretrained network's weights cannot be had."""
