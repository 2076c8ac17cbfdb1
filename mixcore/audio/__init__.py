"""From a music file to blocks of mono sound."""

from mixcore.audio.files import open_recording
from mixcore.audio.recording import BLOCK_SECONDS, Recording

__all__ = ["BLOCK_SECONDS", "Recording", "open_recording"]
