"""What a file's name says."""

from pathlib import PurePath

from cluseq_cli.core.settings import STANDARD_STREAM

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
FASTA_EXTENSIONS = (".fa", ".fas", ".fasta", ".faa", ".fna", ".ffn")


def extension(path: str) -> str:
    """Return the extension in lower case, looking past that of a compression."""
    name = PurePath(path.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix


def openable(path: str) -> str:
    """Spell an input for a reader that does not know `-`."""
    return "/dev/stdin" if path == STANDARD_STREAM else path
