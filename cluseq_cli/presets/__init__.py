"""The kinds of input. Each is the value `PRESET` in the module of its name, which is loaded on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cluseq_cli.presets.preset import Preset

NAMES = ("protein", "dna", "text", "events", "log", "words")


def preset_named(name: str) -> "Preset":
    return import_module(f"{__name__}.{name}").PRESET
