"""What a file's name says."""

from pathlib import PurePath

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def extension(path: str) -> str:
    """Return the extension in lower case, looking past that of a compression."""
    name = PurePath(path.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix
