"""From a music file to blocks of mono sound."""

from mixcore.audio.files import open_recording
from mixcore.audio.recording import STRETCH_SECONDS, Recording

__all__ = ["STRETCH_SECONDS", "Recording", "open_recording"]
