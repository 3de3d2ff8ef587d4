"""Limits on input, set above what users really bring. Past one, the run is refused at once."""

SEQUENCE_LETTERS = 1_000_000_000  # in one FASTA or FASTQ record; four times the longest human chromosome
LINE_CHARACTERS = 50_000_000  # in any other line, and in a log record with its indented lines
JSON_NESTING = 200  # arrays and objects inside one another
ALPHABET = 2_000_000  # distinct events, characters or words; three such symbols still fit one gram of a tree
