"""What proteins and DNA share: fixed letters, either case, and marks that are no residues."""

from collections.abc import Iterator, Sequence

from cluseq_cli.core.corpus import UNKNOWN

GAPS = "-."
STOP = "*"


def encode_residues(texts: Sequence[str], symbols: dict[str, int]) -> Iterator[bytes]:
    """Drop gaps and a final stop; any letter without a symbol is unknown."""
    table = bytes(symbols.get(chr(code).upper(), UNKNOWN) for code in range(128)).ljust(256, b"\0")
    dropped, ending = f"{GAPS} \t\r\n".encode(), f"{GAPS}{STOP} \t\r\n"
    return (text.rstrip(ending).encode().translate(table, dropped) for text in texts)
