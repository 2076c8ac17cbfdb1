"""Models of how music sounds, and the distances between them. See docs/mixcore.md.

The names below are the public API. They load on first use, since `analyse` needs heavy libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mixcore.analysis import analyse as analyse
    from mixcore.descriptors import embed as embed
    from mixcore.errors import AudioError as AudioError
    from mixcore.errors import MixcoreError as MixcoreError
    from mixcore.errors import ModelError as ModelError
    from mixcore.errors import TooFewTracksError as TooFewTracksError
    from mixcore.model import TrackModel as TrackModel
    from mixcore.novelty.detector import Detector as Detector
    from mixcore.novelty.traits import describe as describe
    from mixcore.novelty.verdicts import Verdicts as Verdicts
    from mixcore.novelty.verdicts import outside as outside
    from mixcore.points import distances as distances
    from mixcore.search import nearest as nearest
    from mixcore.space import Space as Space
    from mixcore.tags import Tags as Tags

_NAMES = {
    "analysis": ["analyse"],
    "descriptors": ["embed"],
    "errors": ["AudioError", "MixcoreError", "ModelError", "TooFewTracksError"],
    "model": ["TrackModel"],
    "novelty.detector": ["Detector"],
    "novelty.traits": ["describe"],
    "novelty.verdicts": ["Verdicts", "outside"],
    "points": ["distances"],
    "search": ["nearest"],
    "space": ["Space"],
    "tags": ["Tags"],
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mixcore' has no attribute {name!r}")
    return getattr(import_module(f"mixcore.{_MODULE_OF[name]}"), name)
