"""Families in sequences and topics in documents. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cluseq_cli.api.notebook import (
        CluseqError,
        Cluster,
        Leak,
        Member,
        Model,
        Partition,
        Result,
        cluster,
        leaks,
        load,
        partition,
        score,
        topics,
        train,
    )

__version__ = "0.3.0"
__all__ = [
    "CluseqError",
    "Cluster",
    "Leak",
    "Member",
    "Model",
    "Partition",
    "Result",
    "cluster",
    "leaks",
    "load",
    "partition",
    "score",
    "topics",
    "train",
]


def __getattr__(name: str) -> Any:
    """Load the interface on first use, so that the command starts without NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.notebook"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
